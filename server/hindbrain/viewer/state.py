"""What one run of the viewer keeps: its token, its palace, and the work that no page should wait for."""

import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hindbrain.base.log import describe_failure, log
from hindbrain.base.settings import Settings
from hindbrain.operations.rules import proposed_rules
from hindbrain.operations.search import search
from hindbrain.operations.session import Palace, Session, working_folder
from hindbrain.scripts.suggest.scan import Scan, is_due

ADDRESS = "127.0.0.1"
_SCAN_PATIENCE_SECONDS = 0.1


class Viewer:
    def __init__(self, settings: Settings, port: int) -> None:
        self.port = port
        self.token = secrets.token_urlsafe(32)
        self.link = f"http://{ADDRESS}:{port}/?token={self.token}"
        self._palace = Palace(settings, create=False)
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._chores: dict[str, threading.Thread] = {}

    def palace(self) -> Palace | None:
        """None until there is one."""
        return self._palace if self._palace.exists() else None

    @contextmanager
    def session(self) -> Iterator[Session]:
        """A palace that is missing reads as empty, and is looked for again at the next request."""
        if palace := self.palace():
            yield Session(palace)
        else:
            with Palace(self._palace.settings, create=False) as empty:
                yield Session(empty)

    def warm_up(self) -> None:
        """Loads the model and the index before the first search needs them, and reads the prompts for rules."""
        if palace := self.palace():
            self._start("warm-up", lambda: search(Session(palace), "warm up"))
            self._start("rules", lambda: proposed_rules(Session(palace, "")))

    def scan_for_suggestions(self) -> bool:
        """Starts a scan if one is due, and says whether it is still going on."""
        if not (palace := self.palace()) or not is_due(palace.store):
            return False
        scanning = self._start("scan", lambda: self._scan(palace))
        scanning.join(_SCAN_PATIENCE_SECONDS)
        return scanning.is_alive()

    def close(self) -> None:
        self._closing.set()
        # Ending the interpreter under a thread that is loading the model can abort the process.
        for chore in self._chores.values():
            chore.join(timeout=5)
        self._palace.close()

    def _scan(self, palace: Palace) -> None:
        scan = Scan(palace.store, working_folder())
        while scan.step():
            if self._closing.wait(0.002):
                return
        scan.finish()

    def _start(self, name: str, work: Callable[[], object]) -> threading.Thread:
        def logged() -> None:
            try:
                work()
            except Exception as error:
                log("viewer", describe_failure(error))

        with self._lock:
            if name not in self._chores or not self._chores[name].is_alive():
                self._chores[name] = threading.Thread(target=logged, name=name, daemon=True)
                self._chores[name].start()
            return self._chores[name]
