"""Keeps a message once, however many conversations a host has copied it into.

Besides the ids of its copies, a drawer's aliases hold marks: hashes that a reader gives alike to every copy.
"""

from collections.abc import Sequence, Set

from hindbrain.base import times
from hindbrain.palace.records import EXACT_MARK, LIKELY_MARK, TWIN_MARK, Drawer, Filter, Tombstone
from hindbrain.palace.revisions import ID_OR_MARK
from hindbrain.palace.store import Store
from hindbrain.palace.writer import Prepared, Writer


class Copies:
    """Sorts one batch of drawers. If it is to be stored, the caller holds the write lock from the start."""

    def __init__(
        self, store: Store, writer: Writer, batch: Sequence[Drawer], unseen: Set[str], forgotten: Set[str] = frozenset()
    ) -> None:
        """`unseen` has the ids that are neither stored nor forgotten, and `forgotten` those whose original was."""
        self._store = store
        self._writer = writer
        self.pairs: list[tuple[Drawer, Drawer]] = []  # Each copy, and what is kept in its place.
        self._tombstones: list[Tombstone] = []

        named = [(drawer, _names(drawer)) for drawer in batch]
        # An unseen id needs no looking up, unless it is all that could show its drawer to be a known copy.
        names = [name for _, own in named for name in own if name not in unseen or len(own) == 1]
        self._buried = store.ledger.tombstones("drawer", names).keys() | forgotten
        self._holders = store.drawers.ids_of_aliases(names)
        ids = [name for name in names if not name.startswith((EXACT_MARK, LIKELY_MARK, TWIN_MARK))]
        self._stored = store.drawers.get([*ids, *self._holders.values()])
        self._kept = dict(self._stored)
        banned = writer.banned(batch)
        for drawer, own in named:
            if drawer.id in banned:
                # Forgetting a fork leaves what it took from its parent.
                if not (_is_copy(drawer) or drawer.id in self._holders):
                    self._forget(drawer)
            elif not self._buried.isdisjoint(self._deciding(drawer, own)):
                self._forget(drawer)
            elif self._holders.keys().isdisjoint(own) and self._kept.keys().isdisjoint(own):
                self._hold(drawer, own)
            elif drawer.text:  # A result that comes without its call has none yet, and displaces nothing.
                self._join(drawer, own)
        self.new = {key: drawer for key, drawer in self._kept.items() if key not in self._stored}
        self.displaced = [key for key in self._stored if key not in self._kept]

    @property
    def has_forgotten(self) -> bool:
        return bool(self._buried)

    def store(self, prepared: Sequence[Prepared]) -> list[Drawer]:
        """Add those of `prepared` that are new, bring the stored ones up to date, and return what was added."""
        drawers, writer = self._store.drawers, self._writer
        drawers.remove(self.displaced)
        corrected = []
        for key, old in self._stored.items():
            kept = self._kept.get(key, old)
            if (kept.speaker, kept.said_at) != (old.speaker, old.said_at):
                corrected.append(writer.prepare(kept._replace(changed_at="")))
            elif kept != old:
                drawers.reposition(kept)
        if corrected:
            writer.replace(corrected)
        ready = {item.drawer.id: item for item in prepared}
        new = [_with_aliases_of(drawer, ready.get(key) or writer.prepare(drawer)) for key, drawer in self.new.items()]
        added = writer.add(new)
        if self.displaced:
            self._store.conversations.remove_empty()
        if self._tombstones:
            writer.bury(self._tombstones)
        return added

    def _deciding(self, drawer: Drawer, names: list[str]) -> list[str]:
        """Parallel agents get one prompt in one second, so a likely mark never removes what stands on its own."""
        stands_alone = drawer.id in self._stored and not _is_copy(drawer)
        return [name for name in names if not (stands_alone and name.startswith(LIKELY_MARK))]

    def _forget(self, drawer: Drawer) -> None:
        """An older tombstone names only one copy, so it is extended to the marks that find the others."""
        names = [name for name in _aliases(drawer) if name not in self._buried]
        # Its own id keeps out a call's result that is read later.
        if _aliases(drawer) and (drawer.id in self._stored or drawer.id not in self._buried):
            names.append(drawer.id)
        self._tombstones += [Tombstone("drawer", name, times.precise_now(), drawer.wing) for name in names]

    def _join(self, drawer: Drawer, names: list[str]) -> None:
        own = self._kept.get(drawer.id)
        if own and _is_copy(drawer) and _aliases(drawer) and not _aliases(own):
            # Format 1 gave a copy the time of copying, and the speaker of the thread that it was copied into.
            own = own._replace(speaker=drawer.speaker, said_at=drawer.said_at).with_details({"copied": "yes"})
        twins: dict[str, Drawer] = {}
        free = []
        for name in names:
            holder = self._kept.get(self._holders.get(name, name))
            if holder and holder.id != drawer.id and _are_one(drawer, holder, name):
                twins[holder.id] = holder
            elif not holder and name != drawer.id:
                free.append(name)
        # Of equals the first is kept, so what is stored stays.
        kept, *copies = sorted([*twins.values(), own or drawer], key=_lateness)
        if kept is drawer and _aliases(drawer):
            kept = drawer.without_details("aliases")
        names = [*_aliases(kept), *free, *(name for copy in copies for name in _names(copy))]
        if aliases := [name for name in dict.fromkeys(names) if name != kept.id]:
            kept = kept.with_details({"aliases": aliases})
        for copy in copies:
            self._kept.pop(copy.id, None)
            self.pairs.append((copy, kept))
        self._hold(kept, _names(kept))

    def _hold(self, drawer: Drawer, names: list[str]) -> None:
        self._kept[drawer.id] = drawer
        for name in names:
            self._holders[name] = drawer.id


def with_unmarked_copies(store: Store, drawer: Drawer) -> list[Drawer]:
    """A message, and the copies that format 1 kept in its conversation's other threads, until they are mined again."""
    if drawer.kind != "message" or not (drawer.conversation and drawer.source) or _aliases(drawer):
        return [drawer]
    said = store.drawers.each(Filter(wings=(drawer.wing,), kinds=("message",), conversation=drawer.conversation))
    same = [other for other in said if other.text == drawer.text and not _aliases(other)]
    is_from_parent = any(not other.agent for other in same)
    return [drawer, *(other for other in same if is_from_parent and other.agent != drawer.agent)]


def _aliases(drawer: Drawer) -> Sequence[str]:
    """Ids from another program take no part, since they are free text that is not yet redacted."""
    aliases = drawer.details.get("aliases", ())
    return aliases if drawer.conversation and all(map(ID_OR_MARK.fullmatch, map(str, aliases))) else ()


def _names(drawer: Drawer) -> list[str]:
    return [drawer.id, *_aliases(drawer)]


def _is_copy(drawer: Drawer) -> bool:
    return "copied" in drawer.details


def _are_one(drawer: Drawer, holder: Drawer, shared: str) -> bool:
    if shared.startswith(TWIN_MARK):
        return drawer.id in _aliases(holder) or not set(_aliases(drawer)) <= set(_aliases(holder))
    if not shared.startswith(LIKELY_MARK):
        return bool(drawer.conversation and holder.conversation)
    if all(any(name.startswith(EXACT_MARK) for name in _aliases(d)) for d in (drawer, holder)):
        return False  # Their exact marks decide.
    threads = {(d.host, d.conversation, d.agent) for d in (drawer, holder)}
    return len(threads) > 1 and (_is_copy(drawer) or _is_copy(holder))


def _lateness(drawer: Drawer) -> tuple[bool, bool, str]:
    if any(name.startswith(TWIN_MARK) for name in _aliases(drawer)):
        return False, False, ""  # Neither form is the original, so the stored one keeps its place and its result.
    return bool(drawer.agent) and drawer.speaker == "subagent", _is_copy(drawer), drawer.said_at


def _with_aliases_of(drawer: Drawer, item: Prepared) -> Prepared:
    if drawer.details.get("aliases") == item.drawer.details.get("aliases") or not _aliases(drawer):
        return item
    return item._replace(drawer=item.drawer.with_details({"aliases": drawer.details["aliases"]}))
