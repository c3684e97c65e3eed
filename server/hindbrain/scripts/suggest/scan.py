"""Scans the tool calls for helpers that were written again, and keeps the shortlist of them fresh."""

import gc
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from hindbrain.base.errors import HindbrainError
from hindbrain.palace.store import Store
from hindbrain.scripts import feature_cache
from hindbrain.scripts.libraries import Libraries
from hindbrain.scripts.suggest import shortlist
from hindbrain.scripts.suggest.groups import Grouper, HelperGroup, preference
from hindbrain.scripts.suggest.shortlist import CANDIDATES, HANDLED, LAST_SCAN, Candidate, HelperVersion, LastScan
from hindbrain.scripts.suggest.throwaways import Watcher

SAVED_SHARE = 0.6  # A helper counts as saved once a script holds this share of its features.
_PAGE = 400
_MOST_VERSIONS = 12
_QUICK_SECONDS = 0.25
_REST_PER_SECOND = 100  # Seconds of pause for each second that the last scan took.


class Scan:
    """Done a page at a time, so that a server can answer calls in between."""

    def __init__(self, store: Store, folder: str) -> None:
        self._store, self._folder = store, folder
        self._last_stored = store.drawers.last_stored()
        self._seconds = 0.0
        self._repeated: list[HelperGroup] = []
        self._steps = self._work()

    def step(self) -> bool:
        """Whether there is more to do."""
        started = time.thread_time()
        has_more = next(self._steps, False)
        self._seconds += time.thread_time() - started
        return has_more

    def finish(self, must_keep: bool = False) -> list[HelperGroup]:
        """The groups that are neither saved nor dismissed, those with the most repeated code first."""
        with _collector_paused():
            while self.step():
                pass
        store = self._store
        if not self._last_stored[0]:
            return []
        groups = self._not_handled()
        # A palace that is read-only or busy can still be asked for suggestions.
        with nullcontext() if must_keep else suppress(HindbrainError), store.writing(durable=False):
            groups = self._not_handled()
            store.ledger.set_value(CANDIDATES, [candidate_of(group) for group in groups[: shortlist.MOST_KEPT]])
            store.ledger.set_value(LAST_SCAN, LastScan(self._last_stored[1], time.time(), self._seconds))
        return groups

    def _not_handled(self) -> list[HelperGroup]:
        by_reason = self._store.ledger.value(HANDLED)
        handled = {pair for pairs in by_reason.values() for pair in pairs}
        return [group for group in self._repeated if handled.isdisjoint(group.members)]

    def _work(self) -> Iterator[bool]:
        watcher, grouper = Watcher(), Grouper()
        for start in range(0, self._last_stored[0], _PAGE):
            for call in self._store.drawers.tool_calls(start, start + _PAGE):
                for occurrence, helper in watcher.see(call):
                    grouper.add(occurrence, helper)
            yield True
        groups = [group for group in grouper.groups if group.is_worth_saving]
        with suppress(HindbrainError):
            for library in Libraries(self._folder).usable if groups else ():
                saved = feature_cache.load(str(library.root))
                groups = [group for group in groups if not _is_saved(group, saved)]
                yield True
        self._repeated = sorted(groups, key=lambda group: -group.effort)


def is_due(store: Store) -> bool:
    scanned = store.ledger.value(LAST_SCAN)
    if store.drawers.last_stored()[1] == scanned.last:
        return False
    return scanned.seconds < _QUICK_SECONDS or abs(time.time() - scanned.at) > _REST_PER_SECOND * scanned.seconds


def refresh(store: Store, folder: str) -> None:
    if is_due(store):
        Scan(store, folder).finish()


def candidate_of(group: HelperGroup) -> Candidate:
    ranked = sorted(group.best.values(), key=preference, reverse=True)
    # A wing's brief names only suggestions with a version in that wing, so every wing's best is kept first.
    firsts = {occurrence.wing: occurrence for occurrence in reversed(ranked)}
    chosen = sorted(ranked, key=lambda each: each is not firsts[each.wing])[:_MOST_VERSIONS]
    chosen.sort(key=preference, reverse=True)
    versions = [HelperVersion(each.drawer, each.place, each.outcome, shortlist.wing_key(each.wing)) for each in chosen]
    return Candidate(group.id, len(ranked), group.effort, versions)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A scan makes many objects and no cycles. Looking for cycles took an eighth of its time."""
    if was_on := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _is_saved(group: HelperGroup, saved: feature_cache.FeatureCache) -> bool:
    return any(each.shared >= SAVED_SHARE * len(code) for code in group.examples for each in saved.overlaps(code))
