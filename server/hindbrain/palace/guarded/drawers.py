from collections import Counter
from collections.abc import Iterator, Sequence

from hindbrain.base import limits
from hindbrain.palace.guarded.grant import Grant, RefusedError
from hindbrain.palace.index.passages import IndexEntry
from hindbrain.palace.index.tags import LastTagged, Tagged, TagKeys, TagKind
from hindbrain.palace.records import ConversationSummary, Drawer, Filter, Thread
from hindbrain.palace.store import Drawers


class GuardedDrawers:
    def __init__(self, drawers: Drawers, grant: Grant) -> None:
        self._drawers = drawers
        self._grant = grant

    def add(self, drawers: Sequence[tuple[Drawer, list[IndexEntry]]]) -> None:
        self._grant.check_write(*(drawer.wing for drawer, _ in drawers))
        for conversation in {drawer.conversation for drawer, _ in drawers} - {""}:
            # Joining another wing's conversation would reveal the path of its transcript.
            where = Filter(conversation=conversation)
            if any(thread.source for thread in set(self._drawers.threads(where)) - set(self.threads(where))):
                raise RefusedError(f"This token cannot add to the conversation {conversation[:80]!r}. Leave it out.")
        self._drawers.add(drawers)

    def remove(self, ids: Sequence[str]) -> None:
        self._grant.check_write()
        self._drawers.remove(list(self.existing(ids)))

    def reposition(self, drawer: Drawer) -> None:
        self._grant.check_write()
        if self.existing([drawer.id]):
            self._drawers.reposition(drawer)

    def get(self, ids: Sequence[str]) -> dict[str, Drawer]:
        return {key: drawer for key, drawer in self._drawers.get(ids).items() if self._grant.admits(drawer.wing)}

    def existing(self, ids: Sequence[str]) -> set[str]:
        return self._drawers.existing(ids) if self._grant.wings is None else set(self.get(ids))

    def hidden(self, ids: Sequence[str]) -> set[str]:
        """Those of `ids` that are in other wings. For the guard's own use: no reply may depend on it."""
        if self._grant.wings is None:
            return set()
        return {key for key, drawer in self._drawers.get(ids).items() if not self._grant.admits(drawer.wing)}

    def ids_of_aliases(self, aliases: Sequence[str]) -> dict[str, str]:
        found = self._drawers.ids_of_aliases(aliases)
        visible = self.existing(list(found.values()))
        return {alias: key for alias, key in found.items() if key in visible}

    def each(self, where: Filter) -> Iterator[Drawer]:
        return self._still_inside(self._drawers.each(self._grant.narrowed(where)))

    def threads(self, where: Filter) -> list[Thread]:
        return self._drawers.threads(self._grant.narrowed(where))

    def each_in(self, thread: Thread, where: Filter) -> Iterator[Drawer]:
        return self._still_inside(self._drawers.each_in(thread, self._grant.narrowed(where)))

    def around(self, drawer: Drawer, count: int) -> tuple[list[Drawer], list[Drawer]]:
        return self._drawers.around(drawer, count) if self._grant.admits(drawer.wing) else ([], [])

    def newest(self, where: Filter, limit: int, offset: int = 0) -> list[Drawer]:
        return self._drawers.newest(self._grant.narrowed(where), limit, offset)

    def oldest(self, where: Filter, limit: int) -> list[Drawer]:
        return self._drawers.oldest(self._grant.narrowed(where), limit)

    def ids(self, where: Filter) -> list[str]:
        return self._drawers.ids(self._grant.narrowed(where))

    def is_empty(self) -> bool:
        return not self.newest(Filter(), 1)

    def count(self, where: Filter) -> int:
        return self._drawers.count(self._grant.narrowed(where))

    def count_by_room(self, where: Filter) -> list[tuple[str, str, int]]:
        return self._drawers.count_by_room(self._grant.narrowed(where))

    def containing(self, text: str, where: Filter, limit: int, among: int = limits.SCANNED_DRAWERS) -> list[Drawer]:
        return self._drawers.containing(text, self._grant.narrowed(where), limit, among)

    def last_stored(self) -> tuple[int, str]:
        return self._drawers.last_stored() if self._grant.wings is None else (0, "")

    def tool_calls(self, after: int, until: int) -> list[Drawer]:
        return [call for call in self._drawers.tool_calls(after, until) if self._grant.admits(call.wing)]

    def tagged(self, kind: TagKind, where: Filter, keys: TagKeys = None) -> list[Tagged]:
        return self._drawers.tagged(kind, self._grant.narrowed(where), keys)

    def last_tagged(self, kind: TagKind, where: Filter, calls: int) -> list[LastTagged]:
        return self._drawers.last_tagged(kind, self._grant.narrowed(where), calls)

    def holding(self, terms: Sequence[str], where: Filter, limit: int) -> list[Drawer]:
        return self._drawers.holding(terms, self._grant.narrowed(where), limit)

    def passages_holding(self, terms: Sequence[str], where: Filter) -> Counter[tuple[str, str]]:
        return self._drawers.passages_holding(terms, self._grant.narrowed(where))

    def conversations(self, where: Filter) -> list[ConversationSummary]:
        return self._drawers.conversations(self._grant.narrowed(where))

    def wing_of_conversation(self, host: str, conversation: str) -> str | None:
        wing = self._drawers.wing_of_conversation(host, conversation)
        return wing if wing is not None and self._grant.admits(wing) else None

    def _still_inside(self, drawers: Iterator[Drawer]) -> Iterator[Drawer]:
        """A drawer may be moved to another wing between the query for ids and the read of its text."""
        return (drawer for drawer in drawers if self._grant.admits(drawer.wing))
