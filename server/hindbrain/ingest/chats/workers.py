"""Reads, redacts and analyses transcripts in other processes, ahead of the one capture that stores them in order.

Workers never open the palace. Each is given its files at the start, and sends what it makes of them down a pipe.
"""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from queue import Queue

from hindbrain.base.errors import HindbrainError
from hindbrain.ingest.chats.capture import Reading, Ready, prepared_ahead
from hindbrain.ingest.events import Event, Unreadable
from hindbrain.palace.writer import Preparer

_MESSAGES_AHEAD = 6  # For each worker.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # A batch is many objects and no cycles.

# A reading's number, and a batch of it, the error that ended it, or None at its end.
_Message = tuple[int, list[Event | Ready] | OSError | Unreadable | None]


class Workers:
    def __init__(self, due: Sequence[tuple[Reading, int]], preparer: Preparer, count: int, stack: ExitStack) -> None:
        """They run until `stack` is closed. Readings are to be asked for in the order of `due`, and may be left out."""
        shares: list[list[tuple[int, Reading]]] = [[] for _ in range(min(count, len(due)))]
        loads = [0] * len(shares)
        for number, (reading, size) in enumerate(due):
            idlest = loads.index(min(loads))
            shares[idlest].append((number, reading))
            loads[idlest] += size
        self._waiting: dict[Reading, tuple[int, Connection]] = {}
        self._last_asked = -1
        stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        context = multiprocessing.get_context("spawn")
        for share in shares:
            pipe, theirs = context.Pipe()
            stack.enter_context(pipe)
            with theirs, _safe_path(), _ctrl_c_held():
                worker = context.Process(target=_work, args=(share, preparer, theirs), daemon=True)
                worker.start()
                stack.callback(worker.join)
                stack.callback(worker.kill)
            self._waiting |= {reading: (number, pipe) for number, reading in share}

    def events_of(self, reading: Reading) -> Iterator[Event | Ready] | None:
        """None if no worker has it, as when the file or its bookmark has changed since they started."""
        number, pipe = self._waiting.pop(reading, (-1, None))
        if not pipe or number < self._last_asked:
            return None
        self._last_asked = number
        return _received(pipe, number, reading.path)


@contextmanager
def _safe_path() -> Iterator[None]:
    """Otherwise a spawned Python would import a project's own `signal.py` or the like from the working folder."""
    before = os.environ.get("PYTHONSAFEPATH")
    os.environ["PYTHONSAFEPATH"] = "1"
    try:
        yield
    finally:
        if before is None:
            del os.environ["PYTHONSAFEPATH"]
        else:
            os.environ["PYTHONSAFEPATH"] = before


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """A worker inherits this, and so prints no traceback for a Ctrl-C that comes while it starts."""
    if sys.platform == "win32":
        yield
    else:
        resource_tracker.ensure_running()  # Starting it later would lift the hold.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _received(pipe: Connection, wanted: int, path: str) -> Iterator[Event | Ready]:
    while True:
        try:
            number, batch = pipe.recv()
        except (EOFError, OSError):
            raise HindbrainError(
                f"The process that was reading {path} ended early. What was stored so far is kept: mine again."
            ) from None
        if number == wanted:
            if batch is None:
                return
            if isinstance(batch, Exception):
                raise batch
            yield from batch


def _work(share: Sequence[tuple[int, Reading]], preparer: Preparer, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which ends its workers.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    outbox: Queue[bytes] = Queue(_MESSAGES_AHEAD)
    if parent := multiprocessing.parent_process():
        _exit_after(parent.join)
    _exit_after(lambda: _send(outbox, pipe))
    for message in _messages(share, preparer):
        outbox.put(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    outbox.join()


def _messages(share: Sequence[tuple[int, Reading]], preparer: Preparer) -> Iterator[_Message]:
    for number, reading in share:
        try:
            yield from ((number, batch) for batch in prepared_ahead(reading, preparer))
            yield number, None
        except (OSError, Unreadable) as error:
            yield number, error


def _send(outbox: Queue[bytes], pipe: Connection) -> None:
    with suppress(OSError):
        while True:
            pipe.send_bytes(outbox.get())
            outbox.task_done()


def _exit_after(task: Callable[[], None]) -> None:
    """Runs it on a thread, and then ends the process, whatever else that is doing."""

    def run() -> None:
        task()
        os._exit(0)

    threading.Thread(target=run, daemon=True).start()
