"""An open palace, and a session: the palace as used from one project, or by one member of a team."""

import os
import time
from _thread import allocate_lock
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Self

from hindbrain.base import names
from hindbrain.base.errors import ReadOnlyError
from hindbrain.base.project import current_branch, find_project
from hindbrain.base.settings import Settings
from hindbrain.palace.records import NO_WING
from hindbrain.palace.store import Store, open_store
from hindbrain.palace.wings import unknown_wing, wing_of_project

if TYPE_CHECKING:
    from hindbrain.palace.writer import Writer
    from hindbrain.search.model import Model
    from hindbrain.search.searcher import Searcher

# An annotation's text is what a tool tells the agent about that argument.
WingToWrite = Annotated[str, "Default: the current project"]
WingToRead = Annotated[str, "One project; default: all"]


class Palace:
    """What a process keeps open. Each part is made on first use, so that nobody pays for what they do not need."""

    def __init__(
        self, settings: Settings, patience: float = 60.0, create: bool = True, offers_scripts: bool = True
    ) -> None:
        """Without `offers_scripts`, no reply mentions a script or a suggestion, since nothing could act on one."""
        self.settings = settings
        self.offers_scripts = offers_scripts
        self._options = (patience, create)
        self.searched_at = float("-inf")  # By the monotonic clock.
        self._lock = allocate_lock()
        self._store: Store | None = None
        self._model: Model | None = None
        self._searcher: Searcher | None = None

    @property
    def store(self) -> Store:
        with self._lock:
            if self._store is None:
                self._store = open_store(self.settings.palace, *self._options, self._scrub_copies)
            return self._store

    def _scrub_copies(self) -> bool:
        from hindbrain.transfer.kept_copies import KeptCopies

        return KeptCopies(self.settings).scrub(self.store)

    @property
    def model(self) -> "Model":
        from hindbrain.search.model import Model

        with self._lock:
            self._model = self._model or Model(self.settings.model)
            return self._model

    @property
    def searcher(self) -> "Searcher":
        from hindbrain.search.searcher import Searcher

        store = self.store
        with self._lock:
            self._searcher = self._searcher or Searcher(store)
            return self._searcher

    def exists(self) -> bool:
        """Does not open it, which could create it. A database that a URL names counts as there."""
        return "://" in self.settings.palace or os.path.exists(self.settings.palace)

    def finish_index(self, deadline: float = float("inf")) -> None:
        """Builds what a reset of the index left to do, which tags need, until `deadline` by the monotonic clock."""
        with suppress(ReadOnlyError):
            while time.monotonic() < deadline and self.store.index.build_some():
                pass

    def catch_up(self) -> bool:
        """Readies the index for a search. False if some text has no vectors yet."""
        from hindbrain.search.backfill import catch_up

        self.finish_index()
        try:
            with self.searcher.reading_ahead():
                embedder = self.model.embedder()
            return catch_up(self.store, embedder)
        except ReadOnlyError:
            return False

    def why_no_model(self) -> str:
        return self.model.why_missing()

    def close(self) -> None:
        if self._store:
            self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()


class Session:
    def __init__(self, palace: Palace, folder: str | None = None) -> None:
        """`folder` is where the user works; None for this process's working directory, "" for nowhere."""
        self.palace = palace
        self.settings = palace.settings
        self.folder = working_folder() if folder is None else folder
        self.conversation = ""  # The one that is calling, where the host says.
        self.member = ""  # On a team's server, who is calling. This machine's files are then out of bounds.
        self._writer: Writer | None = None

    @property
    def store(self) -> Store:
        return self.palace.store

    @property
    def writer(self) -> "Writer":
        from hindbrain.palace.writer import Writer

        self._writer = self._writer or Writer(self.store, self.settings.allow)
        return self._writer

    def project_wing(self, bind: bool = False) -> str:
        project = find_project(self.folder)
        return wing_of_project(self.store, project, bind) if project else NO_WING

    def wing_to_write(self, wing: str) -> str:
        """The wing given, which may be new, else the current project's, else none."""
        if not wing.strip():
            return self.project_wing(bind=True)
        name = names.checked(self.writer.clean(wing), "wing")
        return self.store.wings.find(name) or name

    def wings_to_read(self, wing: str) -> tuple[str, ...] | None:
        """The wing given, or None for all."""
        if not wing.strip():
            return None
        if found := self.store.wings.find(wing):
            return (found,)
        # A hook names the project's wing to the agent before anything is in it.
        if names.fold(wing) == names.fold(self.project_wing()):
            return (wing,)
        raise unknown_wing(wing, [name for name in self.store.wings.numbers() if name])

    def wings_of_work(self, wing: str) -> tuple[str, ...] | None:
        """The wing given, else the current project's if it has one, else None for all."""
        own = None if wing.strip() else self.store.wings.find(self.project_wing())
        return (own,) if own else self.wings_to_read(wing)

    def branch(self) -> str:
        project = find_project(self.folder)
        return current_branch(project.checkout) if project else ""


def working_folder() -> str:
    try:
        return os.getcwd()
    except OSError:
        return ""
