"""Files a transcript's events as drawers: incrementally, repeatably, and safely beside other processes."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from hindbrain.base import names, times
from hindbrain.base.project import is_filed_under_any, is_in_any
from hindbrain.ingest.chats import amendments, injected, resume_points
from hindbrain.ingest.chats.conversations import OpenConversations
from hindbrain.ingest.chats.driver import CHECKPOINT_BYTES, read_transcript
from hindbrain.ingest.events import (
    About,
    Checkpoint,
    Content,
    Event,
    FinalResult,
    LeftOut,
    Message,
    Misfiled,
    Origin,
    Problem,
    Rewound,
    ToolResult,
    ToolUse,
    Unreadable,
    drawer_id,
)
from hindbrain.ingest.tally import Tally, transcript_signature
from hindbrain.palace.copies import Copies
from hindbrain.palace.records import Bookmark, Conversation, Details, Drawer, Kind, conversation_key, make_id
from hindbrain.palace.store import Store
from hindbrain.palace.tool_calls import call_of, has_result, without_result
from hindbrain.palace.writer import Prepared, Preparer, Writer

ROOM = "conversations"
EXCLUDED = "its folder is in capture.exclude"
_TOO_LONG = "long"  # An omission: a message was left for a capture with no limit.
_LARGEST_BATCH = 2_000
_MOST_REMEMBERED = 10_000  # Folders, or calls without a result. It bounds memory on a large export.


class CaptureOptions(NamedTuple):
    wing: str = ""  # For new conversations, in place of their project's wing.
    folder: str = ""  # The project of a conversation whose transcript names none.
    exclude: Sequence[str] = ()
    dry_run: bool = False
    longest: float = float("inf")  # In characters. A longer message or result is left for `mine`.
    step: int = CHECKPOINT_BYTES  # How much of a file goes into one transaction.


class _Draft(NamedTuple):
    drawer: Drawer
    result: ToolResult | None = None
    original: tuple[str, str] | None = None  # For a certain copy: its id in its parent, and the parent's key.

    @property
    def basis(self) -> object:
        """All that preparing it depends on, which is all but its id and wing."""
        return self.drawer[2:], self.result and self.result.output

    def prepared_by(self, preparer: Preparer) -> Prepared:
        return preparer.prepare(self.drawer, self.result.output if self.result else None)


class Reading(NamedTuple):
    """What is to be read of a transcript. Two that are equal give the same events."""

    path: str
    signature: str
    resume: str
    step: int

    def events(self) -> Iterator[Event]:
        return read_transcript(self.path, self.resume, self.step)


class Ready(dict[str, tuple[object, Prepared]]):
    """Drawers that were prepared ahead, by id, each with the draft that it came from."""


# Gives what `prepared_ahead` made of a reading, if another process has taken it on.
ReadAhead = Callable[[Reading], Iterable[Event | Ready] | None]


def no_read_ahead(reading: Reading) -> None:
    return None


class Capture:
    def __init__(
        self,
        store: Store,
        writer: Writer,
        tally: Tally,
        options: CaptureOptions,
        read_ahead: ReadAhead = no_read_ahead,
    ) -> None:
        self._read_ahead = read_ahead
        self._ready = Ready()
        self._store = store
        self._writer = writer
        self._tally = tally
        self._options = options
        self._conversations = OpenConversations(store, writer, options.wing, options.folder, options.dry_run)
        self._is_excluded = lru_cache(_MOST_REMEMBERED)(lambda folder: is_in_any(folder, options.exclude))
        self._exclusion = make_id(*options.exclude)
        self._counted_in_dry_run: set[str] = set()
        self._awaiting_result: set[str] = set()
        self._is_kept_as_excluded = False
        self._holds_forgotten = False  # Whether the current file has forgotten text. Its bookmark then keeps no state.

    def transcript(self, path: str) -> Iterator[int]:
        """Capture what is new in a file. Yields the bytes read after each step; stopping there loses nothing."""
        source = self._writer.clean(path)
        try:
            status = os.stat(path)
            current = transcript_signature(path, status)
            bookmark = _bookmark_of(source, self._store, self._options)
            if _covers(bookmark, current):
                self._tally.files_unchanged += 1
                self._note_if_elsewhere(bookmark.wing)
                return
            reading = Reading(path, current, bookmark.resume, self._options.step)
            yield from self._file(self._read_ahead(reading) or reading.events(), bookmark, status, current)
        except OSError as error:
            self._tally.skip(path, (error.strerror or "cannot be read").lower())
        except Unreadable as reason:
            self._tally.skip(path, str(reason))

    def _file(
        self, events: Iterable[Event | Ready], bookmark: Bookmark, status: os.stat_result, current: str
    ) -> Iterator[int]:
        drafts: dict[str, _Draft] = {}
        said_at = times.stamp_of(status.st_mtime) or times.now()
        why_empty = "" if bookmark.resume else "a transcript with no messages"
        omissions, excluded_calls = set(bookmark.signature.split("|")[1:]), set()
        self._holds_forgotten = False
        # Some transcripts tell their folder only by where they are kept, and it may be gone.
        self._is_kept_as_excluded = is_filed_under_any(bookmark.path, self._options.exclude)
        for event in events:
            if isinstance(event, Ready):
                self._ready = event
            elif isinstance(event, Problem):
                self._tally.problem(bookmark.path, event.place, event.reason)
            elif isinstance(event, LeftOut):
                self._tally.left_out[event.reason] += 1
                why_empty = "" if event.reason == injected.OBSERVERS else why_empty
            elif isinstance(event, Checkpoint):
                # A file that gave nothing keeps no bookmark, so that it is warned of again, and
                # so that it is read whole once its folder is no longer excluded.
                if not why_empty:
                    signature = current if event.bytes_read >= status.st_size else ""
                    signature = "|".join([signature, *sorted(omissions)])
                    bookmark = bookmark._replace(signature=signature, resume=self._writer.clean(event.resume))
                    self._flush(drafts, bookmark)
                yield event.bytes_read
            elif isinstance(event, Rewound):
                if not self._options.dry_run:
                    self._flush(drafts, None)
                    amendments.mark_rewound(self._store, event)
            elif isinstance(event, Misfiled):
                if not self._options.dry_run:
                    amendments.refile(self._store, self._writer, event)
            elif isinstance(event, About):
                if not self._began_in_excluded_folder(event):
                    self._conversations.note(event)
            elif self._is_in_excluded_folder(event) or event.key in excluded_calls:
                omissions.add(self._exclusion)
                why_empty = why_empty and EXCLUDED
                if isinstance(event, ToolUse):  # A command that leaves the folder has its result recorded outside it.
                    excluded_calls.add(event.key)
            else:
                why_empty, said_at = "", event.said_at or said_at
                conversation = self._conversations.record_of(event.origin)
                if bookmark.wing != conversation.wing:
                    bookmark = bookmark._replace(wing=conversation.wing)
                self._note_if_elsewhere(conversation.wing)
                parent = "" if isinstance(event, ToolResult) else event.trace.parent
                if parent and not conversation.parent and not event.origin.agent:
                    self._conversations.note(About(event.origin, parent=parent))
                if len(event.output if isinstance(event, ToolResult) else event.text) > self._options.longest:
                    omissions.add(_TOO_LONG)
                    self._tally.problem(bookmark.path, "", "a very long message is left for `hindbrain mine`")
                else:
                    _collect(drafts, event, _drawer_of(event, conversation, said_at, bookmark.path))
                if len(drafts) >= _LARGEST_BATCH:
                    self._flush(drafts, None)
        if drafts:
            self._flush(drafts, None)
        if why_empty:
            raise Unreadable(why_empty)
        self._tally.files_read += 1

    def _is_in_excluded_folder(self, event: Content) -> bool:
        if isinstance(event, ToolUse) and event.workdir and self._is_excluded(event.workdir):
            return True
        return self._began_in_excluded_folder(event)

    def _began_in_excluded_folder(self, event: Content | About) -> bool:
        folder = event.origin.cwd or self._options.folder
        return self._is_excluded(folder) if folder else self._is_kept_as_excluded

    def _flush(self, drafts: dict[str, _Draft], bookmark: Bookmark | None) -> None:
        """The drawers and the bookmark that covers them go in together."""
        banned = self._writer.banned([draft.drawer for draft in drafts.values()])
        unseen = self._writer.unseen(list(drafts)) - banned
        self._holds_forgotten |= bool(banned)
        if self._options.dry_run:
            new_drawers = self._copies(drafts, unseen).new
            added = [drawer for key, drawer in new_drawers.items() if key not in self._counted_in_dry_run]
            completed = unseen & self._counted_in_dry_run
            self._counted_in_dry_run |= unseen
        else:
            prepared = [self._prepared(draft) for key, draft in drafts.items() if key in unseen]
            with self._store.writing(durable=False):
                copies = self._copies(drafts, unseen)
                added = copies.store(prepared)
                self._tally.joined += len(copies.displaced)
                for copy, kept in {(c.host, c.conversation): (c, k) for c, k in copies.pairs}.values():
                    if copy.conversation != kept.conversation:
                        self._conversations.note(About(Origin(copy.host, copy.conversation), parent=kept.conversation))
                new = {drawer.id for drawer in added}
                completed = self._complete([draft for key, draft in drafts.items() if key not in new])
                self._conversations.save()
                if bookmark:
                    keeps_state = not self._holds_forgotten or resume_points.are_marks(bookmark.resume)
                    self._store.ledger.put_bookmark(bookmark if keeps_state else bookmark._replace(resume=""))
        self._tally.count(added)
        self._tally.completed += len(completed - self._awaiting_result)
        self._tally.known += len(drafts) - len(added) - len(completed)
        if len(self._awaiting_result) > _MOST_REMEMBERED:
            self._awaiting_result.clear()
        self._awaiting_result |= {d.id for d in added if d.kind == "tool" and not has_result(d)}
        drafts.clear()

    def _prepared(self, draft: _Draft) -> Prepared:
        """What was prepared ahead rests on guesses, so it serves only for the very same draft."""
        basis, ready = self._ready.get(draft.drawer.id, (None, None))
        if not ready or basis != draft.basis:
            return draft.prepared_by(self._writer)
        wing = self._writer.clean_label(draft.drawer.wing)
        return Prepared(ready.drawer._replace(wing=wing, changed_at=times.precise_now()), ready.entries)

    def _copies(self, drafts: dict[str, _Draft], unseen: set[str]) -> Copies:
        originals = {key: draft.original for key, draft in drafts.items() if draft.original}
        ledger = self._store.ledger
        gone = ledger.tombstones("drawer", [key for key, _ in originals.values()])
        gone |= ledger.tombstones("conversation", list({parent for _, parent in originals.values()}))
        forgotten = {key for key, names in originals.items() if gone.keys() & names}
        copies = Copies(self._store, self._writer, [draft.drawer for draft in drafts.values()], unseen, forgotten)
        self._holds_forgotten |= copies.has_forgotten
        return copies

    def _complete(self, drafts: list[_Draft]) -> set[str]:
        """Give results to calls that were left open, and return those. Also mends branches and folders."""
        ids = [draft.drawer.id for draft in drafts]
        kept = self._store.drawers.ids_of_aliases(ids)
        stored = self._store.drawers.get([kept.get(key, key) for key in ids])
        completed, moved = [], []
        for drawer, result, _ in drafts:
            old = stored.pop(kept.get(drawer.id, drawer.id), None)
            if not old:
                continue
            new = self._placed(old, drawer) if old.id == drawer.id and _is_last_word(result, old) else old
            if result and (not has_result(old) or (isinstance(result, FinalResult) and call_of(old).exit_code is None)):
                answered = without_result(new).with_details({"outcome": result.outcome})._replace(changed_at="")
                completed.append(self._writer.prepare(answered, result.output))
            elif new != old:
                moved.append(self._writer.prepare(new._replace(changed_at="")))
        if completed or moved:
            self._writer.replace([*completed, *moved])
        return {item.drawer.id for item in completed}

    def _placed(self, old: Drawer, read: Drawer) -> Drawer:
        """Release 0.1.0 did not follow branches, and kept neither folder nor sandbox."""
        if "unsandboxed" in read.details:
            old = old.with_details({"unsandboxed": "yes"})
        if "folder" in read.details and "folder" not in old.details:
            old = old.with_details({"folder": read.details["folder"]})
        return (
            old._replace(branch=self._writer.clean_label(read.branch)) if read.branch or old.branch == "HEAD" else old
        )

    def _note_if_elsewhere(self, wing: str) -> None:
        if self._options.wing and names.fold(wing) != names.fold(self._options.wing):
            self._tally.note(f"Conversations that were first captured into the wing {wing} stay there.")


def readings_due(paths: Iterable[str], store: Store, options: CaptureOptions) -> Iterator[tuple[Reading, int]]:
    """What a capture would read for the first time, each with about how many bytes that is."""
    for path in paths:
        try:
            status = os.stat(path)
            current = transcript_signature(path, status)
        except OSError:
            continue  # The capture reports it.
        bookmark = _bookmark_of(path, store, options)
        # Most of a known file that is read from its top is stored already, and would be prepared for nothing.
        if not _covers(bookmark, current) and (bookmark.resume or not bookmark.wing):
            left = status.st_size - resume_points.bytes_done(bookmark.resume)
            yield Reading(path, current, bookmark.resume, options.step), left if left >= 0 else status.st_size


def prepared_ahead(reading: Reading, preparer: Preparer) -> Iterator[list[Event | Ready]]:
    """A reading's events in batches, each led by its drawers as a capture is likely to draft them."""
    events: list[Event | Ready] = []
    drafts: dict[str, _Draft] = {}
    conversations: dict[tuple[str, str], Conversation] = {}
    said_at = times.stamp_of(os.stat(reading.path).st_mtime) or times.now()
    try:
        for event in reading.events():
            events.append(event)
            if isinstance(event, Content):
                key, said_at = event.origin[:2], event.said_at or said_at
                if key not in conversations or not conversations[key].folder:
                    conversations[key] = Conversation(*key, folder=event.origin.cwd)
                _collect(drafts, event, _drawer_of(event, conversations[key], said_at, reading.path))
            if isinstance(event, Checkpoint | Rewound) or len(drafts) >= _LARGEST_BATCH:
                yield [_ready(drafts, preparer), *events]
                events, drafts = [], {}
    except (OSError, Unreadable):
        yield events
        raise


def _ready(drafts: dict[str, _Draft], rules: Preparer) -> Ready:
    ready, preparer = Ready(), rules.preparer()
    for key, draft in drafts.items():
        prepared = draft.prepared_by(preparer)
        if preparer.taken_out:
            preparer = rules.preparer()  # The writer does this one again, and counts its secrets if it stores it.
        else:
            ready[key] = draft.basis, prepared
    return ready


def _bookmark_of(source: str, store: Store, options: CaptureOptions) -> Bookmark:
    """A signature ends with what was left out: `|long`, or `|` and a hash of the excluded folders.

    A capture that would not leave the same out reads the file again from its start.
    """
    bookmark = store.ledger.bookmark(source)
    same_omissions = {make_id(*options.exclude), *[_TOO_LONG] * (options.longest < float("inf"))}
    if bookmark and bookmark.kind == "transcript" and same_omissions.issuperset(bookmark.signature.split("|")[1:]):
        return bookmark
    return Bookmark(source, "transcript", "")


def _covers(bookmark: Bookmark, signature: str) -> bool:
    return bookmark.signature.partition("|")[0] == signature


def _is_last_word(result: ToolResult | None, stored: Drawer) -> bool:
    """A call is on the branch that its last result shows. A second reading may not have come that far yet."""
    if result is None:
        return not has_result(stored)
    return result.outcome != "unknown" or call_of(stored).exit_code is None


def _drawer_of(event: Content, conversation: Conversation, said_at: str, source: str) -> Drawer:
    origin = event.origin
    kind: Kind = "message" if isinstance(event, Message) else "tool"
    return Drawer(
        drawer_id(kind, origin, event.key),
        conversation.wing,
        origin.room or ROOM,
        kind,
        "" if isinstance(event, ToolResult) else event.text,
        event.speaker if isinstance(event, Message) else "tool",
        said_at,
        source=source,
        host=origin.host,
        conversation=origin.conversation,
        agent=origin.agent,
        branch=origin.branch,
        details=_details_of(event, conversation),
    )


def _details_of(event: Content, conversation: Conversation) -> Details:
    details: Details = {}
    if isinstance(event, ToolUse):
        details = {"tool": event.tool, "action": event.action, "outcome": "unknown"}
        if (folder := event.workdir or event.origin.cwd) not in ("", conversation.folder):
            details["folder"] = folder
        if event.is_unsandboxed:
            details["unsandboxed"] = "yes"
    if not isinstance(event, ToolResult) and event.trace.marks:
        details["aliases"] = list(event.trace.marks)
        if event.trace.is_copy:
            details["copied"] = "yes"
    return details


def _original_of(event: Content, drawer: Drawer) -> tuple[str, str] | None:
    if isinstance(event, ToolResult) or not (parent := event.trace.parent):
        return None
    key = event.key.removeprefix(f"{drawer.agent}/")
    original = drawer_id(drawer.kind, Origin(drawer.host, parent), key)
    return original, conversation_key(Conversation(drawer.host, parent))


def _collect(drafts: dict[str, _Draft], event: Content, drawer: Drawer) -> None:
    """Of two events with one id the first is kept, just as a later capture never replaces a stored drawer."""
    draft = drafts.setdefault(drawer.id, _Draft(drawer, None, _original_of(event, drawer)))
    if isinstance(event, ToolResult) and (draft.result is None or isinstance(event, FinalResult)):
        answered = draft.drawer.with_details({"outcome": event.outcome})._replace(branch=drawer.branch)
        drafts[drawer.id] = draft._replace(drawer=answered, result=event)
