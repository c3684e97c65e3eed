"""Runs a command with no shell, bounded output, and a process group that does not outlive the call."""

import atexit
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import IO, NamedTuple

from hindbrain.base.errors import HindbrainError

_CHECK_SECONDS = 0.05
_GRACE_SECONDS = 1.0
_running: set["subprocess.Popen[bytes]"] = set()


class Finished(NamedTuple):
    code: int
    stdout: str
    stderr: str
    stopped: str  # Why it was ended early; empty if it ended by itself.

    @property
    def is_ok(self) -> bool:
        return self.code == 0 and not self.stopped


class Limits(NamedTuple):
    seconds: float
    is_cancelled: Callable[[], bool] = lambda: False
    stdout_bytes: int = 20_000
    stderr_bytes: int = 6_000


def environment(extra: Mapping[str, str]) -> dict[str, str]:
    return {**os.environ, "PYTHONIOENCODING": "utf-8", **extra}


def exit_code(returned: int) -> int:
    """As a shell reports it: 128 plus the number of a signal that ended the process."""
    return returned if returned >= 0 else 128 - returned


def run(
    command: Sequence[str], folder: str | None, extra_environment: Mapping[str, str], limits: Limits, stdin: str = ""
) -> Finished:
    try:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            cwd=folder,
            env=environment({**extra_environment, **({"PWD": folder} if folder else {})}),
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise HindbrainError(f"`{command[0]}` could not be started: {getattr(error, 'strerror', error)}.") from error
    _running.add(process)
    stdout, stderr = _HeadAndTail(limits.stdout_bytes), _HeadAndTail(limits.stderr_bytes)
    readers = [_in_thread(stdout.drain, process.stdout), _in_thread(stderr.drain, process.stderr)]
    if process.stdin:
        _in_thread(_feed, process.stdin, stdin.encode("utf-8", "replace"))
    waiter = _in_thread(process.wait)
    try:
        stopped = _wait(waiter, limits)
        if stopped:
            _signal_group(process, signal.SIGTERM)
        _join([waiter, *readers])
    finally:
        _end(process)
    _join([waiter, *readers])
    return Finished(exit_code(process.wait()), stdout.text(), stderr.text(), stopped)


@atexit.register
def end_all() -> None:
    """For a server that is going away while scripts still run."""
    for process in list(_running):
        _end(process)


def _wait(waiter: threading.Thread, limits: Limits) -> str:
    deadline = time.monotonic() + limits.seconds
    while True:
        waiter.join(_CHECK_SECONDS)
        if not waiter.is_alive():
            return ""
        if limits.is_cancelled():
            return "cancelled"
        if time.monotonic() >= deadline:
            return f"timed out after {limits.seconds:g} s"


def _join(threads: Sequence[threading.Thread]) -> None:
    """Bounded, because a child that left the group can hold a pipe open for ever."""
    deadline = time.monotonic() + _GRACE_SECONDS
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))


def _end(process: "subprocess.Popen[bytes]") -> None:
    _signal_group(process, getattr(signal, "SIGKILL", signal.SIGTERM))
    _running.discard(process)


def _signal_group(process: "subprocess.Popen[bytes]", number: int) -> None:
    if sys.platform == "win32":
        if process.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
            process.kill()  # If taskkill was refused, the wait for the script would have no end.
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, number)


def _in_thread(work: Callable[..., object], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def _feed(pipe: IO[bytes], data: bytes) -> None:
    with suppress(OSError), pipe:
        rest = memoryview(data)
        while rest:
            rest = rest[pipe.write(rest) :]


class _HeadAndTail:
    """The head and the tail of a stream of any length."""

    def __init__(self, size: int) -> None:
        self._half = size // 2
        self._head = self._tail = b""
        self._total = 0

    def drain(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := pipe.read(1 << 16):
                self._total += len(chunk)
                room = self._half - len(self._head)
                self._head += chunk[:room]
                self._tail = (self._tail + chunk[room:][-self._half :])[-self._half :]

    def text(self) -> str:
        cut = self._total - len(self._head) - len(self._tail)
        mark = f"\n[… {cut:,} bytes cut …]\n".encode() if cut else b""
        return (self._head + mark + self._tail).decode(errors="replace").replace(os.linesep, "\n")
