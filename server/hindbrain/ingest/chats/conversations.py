"""Chooses each conversation's wing during a capture, and gathers its record."""

from hindbrain.base.charsets import whole_characters
from hindbrain.base.project import find_project, normalise_remote
from hindbrain.ingest.events import About, Origin
from hindbrain.palace.records import Conversation, conversation_key
from hindbrain.palace.store import Store
from hindbrain.palace.wings import wing_of_project
from hindbrain.palace.writer import Writer

_MOST_REMEMBERED = 10_000  # It bounds memory on a large export.


class OpenConversations:
    def __init__(self, store: Store, writer: Writer, wing: str, folder: str, dry_run: bool) -> None:
        """`wing` replaces the project's for new conversations. `folder` is for those whose transcript names none."""
        self._store = store
        self._writer = writer
        self._wing = wing
        self._folder = folder
        self._dry_run = dry_run
        self._records: dict[tuple[str, str], Conversation] = {}
        self._unsaved: set[tuple[str, str]] = set()

    def record_of(self, origin: Origin) -> Conversation:
        """For a conversation that is about to get a drawer. Its wing is chosen once, and then stays."""
        record = self._open(origin)
        if not record.wing or (origin.cwd and not record.folder):
            folder = origin.cwd or self._folder
            wing = record.wing or self._choose_wing(origin, folder)
            place = record._replace(wing=wing, folder=folder, remote=normalise_remote(origin.remote))
            record = self._records[origin[:2]] = record.updated(place)
        return record

    def note(self, about: About) -> None:
        record, urls = self._open(about.origin), [about.pull_request] if about.pull_request else []
        said = record._replace(commit=about.commit, pull_requests=urls, parent=about.parent)
        # Its spacing stays, because a text that is to be forgotten is found only as it was written.
        if title := whole_characters(about.title.strip()):
            said = said._replace(title=title, title_rank=about.title_rank, titled_at=about.titled_at)
        self._records[about.origin[:2]] = record.updated(said)

    def save(self) -> None:
        """To be called once the drawers are stored, since only a conversation with drawers gets a record."""
        for key in self._unsaved:
            self._writer.put_conversation(self._records[key])
        self._unsaved.clear()
        while len(self._records) > _MOST_REMEMBERED:
            del self._records[next(iter(self._records))]

    def _open(self, origin: Origin) -> Conversation:
        key = origin[:2]
        if key not in self._records:
            new = Conversation(*key)
            stored = self._store.conversations.get([conversation_key(new)])
            self._records[key] = next(iter(stored.values()), new)._replace(wing="")
        self._unsaved.add(key)
        return self._records[key]

    def _choose_wing(self, origin: Origin, folder: str) -> str:
        first = self._store.drawers.wing_of_conversation(origin.host, origin.conversation)
        if wing := first or self._wing:
            return wing
        project = find_project(folder, origin.remote)
        return wing_of_project(self._store, project, bind=not self._dry_run) if project else origin.host
