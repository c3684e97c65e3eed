"""Processes that are watched while they work. Linux only: their memory and CPU time come from /proc."""

import os
import tempfile
import threading
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from harness import Run, connect, timed_call
from mcp import Client

_SAMPLE_SECONDS = 0.2


class Watched(NamedTuple):
    client: Client
    process: Path
    start_seconds: float  # Until it had listed its tools.

    async def search(self, query: str, **arguments: object) -> tuple[float, str]:
        return await timed_call(self.client, "mempalace_search", query=query, **arguments)

    def megabytes(self, *, peak: bool) -> float:
        return _megabytes(self.process, "VmHWM" if peak else "VmRSS")

    def cpu_seconds(self) -> float:
        user, system = _stat(self.process)[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


@asynccontextmanager
async def watched(command: Sequence[object]) -> AsyncIterator[Watched]:
    with tempfile.NamedTemporaryFile("r") as pid_file:
        client = connect(
            *map(str, command), command=["sh", "-c", 'echo $$ > "$0"; exec "$@" 2> /dev/null', pid_file.name]
        )
        started = time.perf_counter()
        async with client:
            await client.list_tools()
            seconds = time.perf_counter() - started
            yield Watched(client, Path("/proc", pid_file.read().strip()), seconds)


def under_load(clients: Sequence[Callable[[], object]], seconds: float) -> tuple[float, list[float]]:
    """Calls a second, and each call's time. A client makes its next call as soon as the last is answered."""

    def keep_calling(call: Callable[[], object]) -> list[float]:
        times = []
        while (began := time.perf_counter()) < start + seconds or len(times) < 2:
            call()
            times.append(time.perf_counter() - began)
        return times

    start = time.perf_counter()
    with ThreadPoolExecutor(len(clients)) as pool:
        times = [each for of_one in pool.map(keep_calling, clients) for each in of_one]
    return len(times) / (time.perf_counter() - start), times


def with_all_memory(work: Callable[[], Run]) -> Run:
    """Its `peak_mb` sums the peaks of all processes that ran at once, so pages that they share count in each."""
    ended = threading.Event()

    def watch() -> float:
        peak = 0.0
        while not ended.wait(_SAMPLE_SECONDS):
            with suppress(OSError):  # One of them has just ended.
                peak = max(peak, sum(_megabytes(process, "VmHWM") for process in _descendants()))
        return peak

    with ThreadPoolExecutor(1) as pool:
        peak = pool.submit(watch)
        try:
            result = work()
        finally:
            ended.set()
        return result._replace(peak_mb=peak.result())


def _descendants() -> list[Path]:
    children: dict[str, list[Path]] = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            children.setdefault(_stat(process)[1], []).append(process)
    found = children.get(str(os.getpid()), [])
    for process in found:  # The list grows as it is walked.
        found += children.get(process.name, [])
    return found


def _stat(process: Path) -> list[str]:
    """The fields after the process's name."""
    return (process / "stat").read_bytes().rpartition(b")")[2].decode().split()


def _megabytes(process: Path, key: str) -> float:
    status = dict(line.split(":", 1) for line in (process / "status").read_text(encoding="utf-8").splitlines())
    return int(status.get(key, "0").split()[0]) * 1024 / 1e6  # A process that has ended has no memory.
