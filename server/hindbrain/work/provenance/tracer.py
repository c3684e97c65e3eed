"""Joins git's record with the palace's, to name the conversations behind a line, a commit or a file."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from hindbrain.base import times
from hindbrain.base.project import Project
from hindbrain.base.shell import file_name
from hindbrain.palace.records import Drawer, Filter
from hindbrain.palace.store import Store
from hindbrain.work.provenance.changes import Change, Changes
from hindbrain.work.provenance.likeness import TELLING_CHARS, Line, distinct, shared, squeezed
from hindbrain.work.provenance.makers import CLOCK_SECONDS, Maker, Makers
from hindbrain.work.provenance.repository import Repository, Revision

WROTE = "wrote this line"
WROTE_BEFORE = "wrote this line before it was moved or reformatted"
WROTE_ALIKE = "wrote a line like it"
WROTE_PART = "wrote part of the commit"
COMMITTED = "made the commit"
JOINED = "made a commit that was squashed or merged into it"
REPLAYED = "rebased or cherry-picked the commit"
CHANGED = "changed this file"
NEARBY = "spoke of the file just before the commit"

_DAY_SECONDS = 86_400
_UNCOMMITTED_SECONDS = 14 * _DAY_SECONDS  # How long work is taken to lie uncommitted.
_NEARBY_SECONDS = 3_600
_MOST_NEARBY = 10
_MOST_PATHS = 60


class Lead(NamedTuple):
    """A conversation that had a part in something."""

    drawer: Drawer  # Where it had that part.
    role: str
    is_guess: bool = False
    path: str = ""
    lines: Sequence[str] = ()  # What it wrote there.
    revisions: Sequence[Revision] = ()  # The commits that it made of that.


class Trace(NamedTuple):
    leads: list[Lead]  # One for each conversation.
    revision: Revision | None = None
    unexplained: int = 0  # Of a file's commits.


class Tracer:
    def __init__(self, store: Store, project: Project, repository: Repository | None) -> None:
        self._store = store
        self._repository = repository
        self._changes = Changes(store, project, repository)
        self._makers = Makers(store, self._changes.is_ours)

    def line(self, path: str, lines: Sequence[str], index: int) -> Trace:
        line, git = Line.at(lines, index), self._repository
        committed = git.committed_text(path) if git else None
        number = _number_in(committed.split("\n"), lines, index) if committed else 0
        if not git or not number:
            leads = self._writers(line, [path], None, [])
            if git and not _has_writer(leads) and len(line.text) >= TELLING_CHARS:
                places = git.places_of(lines[index].strip())
                if len(places) == 1:  # It has been moved since the last commit.
                    return self._committed_line(git, line, *places[0])
            return Trace(_one_each(leads))
        return self._committed_line(git, line, path, number)

    def commit(self, revision: Revision) -> Trace:
        makers = self._makers.of(revision)
        leads = self._commit_leads(revision, makers)
        return Trace(_one_each(leads or self._nearby(revision, list(revision.added)[:1])), revision)

    def lost_commit(self, name: str) -> list[Maker]:
        return self._makers.named(name)

    def file(self, path: str) -> Trace:
        """Oldest first."""
        history = self._repository.history(path) if self._repository else []
        makers = {revision.hash: self._makers.of(revision)[:1] for revision in history}
        known = {maker.drawer.conversation for found in makers.values() for maker in found}
        names = {path, *(name for revision in history for name in revision.added)}
        leads: dict[str, Lead] = {}
        changes = self._changes.of(names, known=known)
        for change in sorted(changes, key=lambda change: len(change.edit.after) - len(change.edit.before)):
            leads[change.drawer.conversation] = _lead(change, CHANGED)  # Its largest edit stays.
        for revision in reversed(history):
            for drawer, _, is_sure in makers[revision.hash]:
                lead = leads.get(drawer.conversation) or Lead(drawer, COMMITTED, not is_sure, path)
                leads[drawer.conversation] = lead._replace(revisions=[*lead.revisions, revision])
        unexplained = sum(not found for found in makers.values())
        return Trace(
            sorted(leads.values(), key=lambda lead: lead.drawer.said_at), next(iter(history), None), unexplained
        )

    def _committed_line(self, git: Repository, line: Line, path: str, number: int) -> Trace:
        blame = git.blame(path, number)
        # A root commit adds every file, which would be slow to read.
        if not (revision := git.revision(blame.hash, *[blame.path] * blame.is_root)):
            return Trace([])
        makers = self._makers.of(revision)
        leads = self._writers(line, [blame.path, path, *_left_by(line, revision)], revision, makers)
        origin = git.blame(path, number, follows_moves=True) if _left_by(line, revision) else blame
        if origin.hash != blame.hash and (first := git.revision(origin.hash, origin.path)):
            earlier = self._writers(line, [origin.path], first, self._makers.of(first))
            leads = [
                *(lead for lead in leads if lead.role == WROTE),
                *(lead._replace(role=WROTE_BEFORE) for lead in earlier if not lead.is_guess),
                *leads,
            ]
        if _has_writer(leads):
            others = [_maker_lead(maker, revision) for maker in makers if maker.is_sure]
            return Trace(_one_each([*(lead for lead in leads if not lead.is_guess), *others]), revision)
        # Whoever made the commit may have found the line there, so all that is left are guesses.
        guesses = [*self._commit_leads(revision, makers, blame.path), *leads] or self._nearby(revision, [blame.path])
        return Trace(_one_each(lead._replace(is_guess=True) for lead in guesses), revision)

    def _writers(self, line: Line, paths: list[str], revision: Revision | None, makers: list[Maker]) -> list[Lead]:
        """The edits that wrote the line's text, likeliest first. `paths` begins with the file's name in `revision`."""
        known = {maker.drawer.conversation for maker in makers if maker.is_sure and not maker.commit.is_replayed}
        since, before = _span_of(revision) if revision else ("", "")
        added = distinct(text for path in paths for text in revision.added.get(path, [])) if revision else set()
        was_there = bool(revision and _left_by(line, revision))
        ranked = []
        for order, change in enumerate(self._changes.of(paths, before=before, known=known)):
            if not (agreed := line.written_by(change.edit)):
                continue
            is_maker = change.drawer.conversation in known
            is_recent = is_maker or not "" < change.drawer.said_at < since
            is_in_commit = is_recent and shared(change.edit, added, set()) > 0
            is_complete = agreed >= len(line.text)
            # The text points at this very line, and not at a twin of it.
            is_telling = agreed >= TELLING_CHARS and (line.is_unique or agreed > len(line.text))
            if is_maker or is_in_commit:
                is_sure = is_telling or line.is_unique or (is_maker and is_in_commit)
            elif is_complete:
                is_sure = is_telling and (is_recent or was_there) if revision else is_telling or line.is_unique
            else:
                is_small = change.edit.is_scripted or len(change.edit.after) == 1
                is_sure = is_recent and is_small and line.is_unique and 2 * agreed >= len(line.text)
            if not (is_sure or is_maker or is_in_commit or line.is_unique or len(line.text) >= TELLING_CHARS):
                continue  # Everyone has written such a line.
            # Writing a file whole repeats its old lines, so there the first to hold a line wrote it.
            lateness = -order if change.edit.is_whole else order
            rank = (is_sure, is_maker, is_in_commit, is_complete, min(agreed, 3 * TELLING_CHARS), lateness)
            is_earlier = was_there and not (is_in_commit and change.path == paths[0])
            role = WROTE_ALIKE if not is_sure else WROTE_BEFORE if is_earlier else WROTE
            ranked.append((rank, _lead(change, role, not is_sure, [revision] if revision and is_maker else [])))
        leads = [lead for _, lead in sorted(ranked, key=lambda pair: pair[0], reverse=True)]
        return leads[:1] + [lead._replace(role=WROTE_ALIKE, is_guess=True) for lead in leads[1:]]

    def _commit_leads(self, revision: Revision, makers: list[Maker], main: str = "") -> list[Lead]:
        """Those who made a commit and those who wrote it. Each is shown at its largest edit, if possible in `main`."""
        paths = sorted(revision.added, key=lambda path: -len(revision.added[path]))[:_MOST_PATHS]
        added = {path: (distinct(revision.added[path]), distinct(revision.removed.get(path, []))) for path in paths}
        known = {maker.drawer.conversation for maker in makers}
        edits: dict[str, list[tuple[int, Change]]] = {}
        for change in self._changes.of(paths, *_span_of(revision), known):
            if size := shared(change.edit, *added.get(change.path, (set(), set()))):
                edits.setdefault(change.drawer.conversation, []).append((size, change))
        # A few common lines agree by chance, unless they are most of the commit.
        enough = min(5 * TELLING_CHARS, sum(len(text) for new, old in added.values() for text in new or old) / 2)
        writers = {}
        for name, sized in sorted(edits.items(), key=lambda pair: -sum(size for size, _ in pair[1])):
            _, change = max(sized, key=lambda pair: (pair[1].path == main, pair[0]))
            is_enough = sum(size for size, _ in sized) >= enough
            is_fresh = change.drawer.said_at >= _shifted(revision.authored_at, -_DAY_SECONDS)
            if is_enough or is_fresh or name in known:
                writers[name] = _lead(change, WROTE_PART, not is_enough)
        leads = []
        for maker in makers:
            lead = _maker_lead(maker, revision)
            if writer := writers.get(maker.drawer.conversation):
                lead = writer._replace(role=lead.role, is_guess=False, revisions=[revision])
            leads.append(lead)
        return sorted([*leads, *writers.values()], key=lambda lead: (lead.is_guess, lead.role == REPLAYED))

    def _nearby(self, revision: Revision, paths: list[str]) -> list[Lead]:
        since, before = _shifted(revision.authored_at, -_NEARBY_SECONDS), _shifted(revision.authored_at, 1)
        where = Filter(kinds=("message", "tool"), since=since, before=before)
        return [
            Lead(drawer, NEARBY, True, path)
            for path in paths
            for drawer in self._store.drawers.containing(file_name(path), where, _MOST_NEARBY)
            if not drawer.is_rewound and self._changes.is_ours(drawer)
        ]


def _number_in(committed: Sequence[str], lines: Sequence[str], index: int) -> int:
    """The number that a line of the working file has in the committed one; 0 if it is new."""
    if committed[: index + 1] == lines[: index + 1]:
        return index + 1
    old, new = (["".join(line.split()) for line in version] for version in (committed, lines))
    for start, new_start, size in SequenceMatcher(None, old, new).get_matching_blocks():
        if new_start <= index < new_start + size:
            return start + index - new_start + 1
    return 0


def _left_by(line: Line, revision: Revision) -> list[str]:
    """The files from which a commit took the line's text, as it does when it moves or reformats code."""
    is_telling = line.is_unique and len(line.text) >= TELLING_CHARS
    text = line.text if is_telling else "".join([*line.above[:1], line.text, *line.below[:1]])
    return [
        path
        for path, lines in revision.removed.items()
        if (removed := squeezed("".join(lines)))
        and (text in removed or (line.is_unique and line.text in distinct(lines)))
    ]


def _span_of(revision: Revision) -> tuple[str, str]:
    """When the edits in a commit can have been made."""
    return _shifted(revision.authored_at, -_UNCOMMITTED_SECONDS), _shifted(revision.committed_at, CLOCK_SECONDS)


def _has_writer(leads: Iterable[Lead]) -> bool:
    return any(not lead.is_guess for lead in leads)


def _lead(change: Change, role: str, is_guess: bool = False, revisions: Sequence[Revision] = ()) -> Lead:
    return Lead(change.drawer, role, is_guess, change.path, change.edit.added or change.edit.removed, revisions)


def _maker_lead(maker: Maker, revision: Revision) -> Lead:
    is_same = maker.commit.subject == revision.subject or revision.hash.startswith(maker.commit.hash or "?")
    role = REPLAYED if maker.commit.is_replayed else COMMITTED if is_same else JOINED
    return Lead(maker.drawer, role, not maker.is_sure, revisions=[revision])


def _one_each(leads: Iterable[Lead]) -> list[Lead]:
    firsts: dict[str, Lead] = {}
    for lead in leads:
        firsts.setdefault(lead.drawer.conversation, lead)
    return list(firsts.values())


def _shifted(time: str, seconds: int) -> str:
    return times.stamp_of(times.epoch_seconds(time) + seconds) or time
