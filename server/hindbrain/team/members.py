"""A session for someone on another machine. Operations reach the palace only through it, so each honours the grant."""

from hindbrain.base import names
from hindbrain.operations.session import Palace, Session
from hindbrain.palace.guarded.grant import Grant
from hindbrain.palace.guarded.store import GuardedStore
from hindbrain.palace.guarded.writer import GuardedWriter
from hindbrain.palace.records import NO_WING, Filter, Order
from hindbrain.palace.slots import TOKENS
from hindbrain.search.embedder import Embedder
from hindbrain.search.query import Query
from hindbrain.search.searcher import Found, Searcher


class MemberSession(Session):
    def __init__(self, whole: Palace, grant: Grant) -> None:
        grant = grant._replace(wings=grant.wings and _with_other_names(whole, grant.wings))
        super().__init__(_GuardedPalace(whole, grant), folder="")
        self.grant = grant
        self.member = grant.name
        self._writer = GuardedWriter(whole.store, grant, whole.settings.allow)
        self._whole = whole

    def colleagues(self) -> set[str]:
        """The other tokens' names, folded. Empty if the member has no token, since any of them might be theirs."""
        holders = {names.fold(token["name"]) for token in self._whole.store.ledger.value(TOKENS)}
        own = names.fold(self.member)
        return holders - {own} if own in holders else set()

    def project_wing(self, bind: bool = False) -> str:
        wings = {self.store.wings.find(wing) or wing for wing in self.grant.wings or ()}
        return wings.pop() if len(wings) == 1 else NO_WING

    def wing_to_write(self, wing: str) -> str:
        name = super().wing_to_write(wing)
        self.grant.check_write(name)
        return name


def _with_other_names(whole: Palace, wings: tuple[str, ...]) -> tuple[str, ...]:
    """A token follows its wings through a merge or a renaming, and their former names go on working."""
    spellings = {names.fold(wing): wing for wing in wings}
    for name in whole.store.wings.names_of(wings):
        spellings.setdefault(names.fold(name), name)
    return tuple(spellings.values())


class _GuardedPalace(Palace):
    """Shares the server's model and its in-memory index."""

    def __init__(self, whole: Palace, grant: Grant) -> None:
        super().__init__(whole.settings, offers_scripts=False)
        self._store = GuardedStore(whole.store, grant)
        self._whole = whole
        self._model = whole.model
        self._searcher = _GuardedSearcher(whole.searcher, grant)

    def finish_index(self, deadline: float = float("inf")) -> None:
        self._whole.finish_index(deadline)

    def catch_up(self) -> bool:
        return self._whole.catch_up()

    def why_no_model(self) -> str:
        return "The team server has no model loaded."


class _GuardedSearcher(Searcher):
    def __init__(self, whole: Searcher, grant: Grant) -> None:
        self._whole = whole
        self._grant = grant

    def search(
        self,
        query: Query,
        where: Filter,
        limit: int,
        embedder: Embedder | None,
        project: str = "",
        order: Order = "relevance",
    ) -> Found:
        found = self._whole.search(query, self._grant.narrowed(where), limit, embedder, project, order)
        return found._replace(hits=[hit for hit in found.hits if self._grant.admits(hit.passage.drawer.wing)])
