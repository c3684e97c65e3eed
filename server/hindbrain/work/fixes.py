"""The errors that a project met, and what mended them. All of it is read from tags, so hooks can afford it."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, get_args

from hindbrain.base.text import clipped
from hindbrain.palace.calls.errors import error_words, errors_in, telling
from hindbrain.palace.index.attempt import Attempt, ChangeKind
from hindbrain.palace.index.stop_words import STOP_WORDS
from hindbrain.palace.index.tags import Tagged
from hindbrain.palace.records import Filter
from hindbrain.palace.store import Store

_TELLING_ELSEWHERE = 3
_TRAP_CALLS = 12_000  # Older traps are left behind, which also bounds the time that a brief takes.
_TRAP_ERROR_CHARS = 100
_TRAP_CHANGE_CHARS = 80


class Fix(NamedTuple):
    key: str  # The error's.
    attempt: Attempt  # The latest that worked, or the latest of those that the agent explained.
    failure: str  # This and the next are of the drawer that it mended.
    said_at: str
    worked: int
    tried: int
    is_from_elsewhere: bool = False

    @property
    def is_good(self) -> bool:
        """Whether it is sure enough to be offered unasked."""
        is_repeated, is_explained = self.worked > 1, bool(self.attempt.explanation)
        # An edit stays made, so an error that comes back after one mostly has another cause.
        is_clear = {"edit": is_repeated and is_explained, "retry": is_repeated or is_explained}
        # Of several things that were added at once, some may have been for that one run.
        is_clear["command"] = is_repeated or is_explained or sum("=" in word for word in self.attempt.added) < 2
        return is_clear.get(self.attempt.kind, True) and 2 * self.worked > self.tried


class Trap(NamedTuple):
    fix: Fix
    conversations: int  # That met the error.

    @property
    def line(self) -> str:
        attempt = self.fix.attempt
        error = re.sub(r"(?<![\w:/])/(?:[^\s/]+/){2,}", "…/", attempt.error)
        return f'"{clipped(error, _TRAP_ERROR_CHARS)}": {attempt.change} ({self.conversations} conversations)'


def fix_to_offer(store: Store, wing: str, conversation: str, command: str, errors: Sequence[str]) -> Fix | None:
    """The best from other conversations that `command` does not already use. Another project's needs a rarer error."""

    def offers(where: Filter, keys: Sequence[str]) -> list[Fix]:
        tags = (tag for tag in store.drawers.tagged("fix", where, keys) if tag.conversation != conversation)
        fixes = (fix for fix in _fixes(tags, unasked=True) if fix.is_good)
        return [fix for fix in fixes if not (fix.attempt.added and set(fix.attempt.added) <= set(command.split()))]

    if own := offers(Filter((wing,)), errors):
        return own[0]
    rare = [key for key in errors if len(telling(key.split())) >= _TELLING_ELSEWHERE]
    others = (fix for fix in offers(Filter(), rare) if fix.attempt.kind != "edit")
    return next((fix._replace(is_from_elsewhere=True) for fix in others), None)


def worst_traps(store: Store, wing: str, limit: int = 3) -> list[Trap]:
    """The errors that came up in the most conversations, and in two at least, each with its best fix."""
    where, best = Filter((wing,), kinds=("tool",)), dict[str, Fix]()
    for oldest in store.drawers.newest(where, 1, offset=_TRAP_CALLS):
        where = where._replace(since=oldest.said_at)
    for fix in _fixes(store.drawers.tagged("fix", where), unasked=True):
        attempt = fix.attempt
        is_short = len(attempt.change) <= _TRAP_CHANGE_CHARS
        if fix.is_good and is_short and attempt.kind != "edit" and not attempt.is_error_fetched:
            best.setdefault(fix.key, fix)
    met = conversations_with(store, where, list(best))
    traps: dict[str, Trap] = {}
    for key in sorted(best, key=lambda key: -met[key]):
        if met[key] > 1:
            traps.setdefault(best[key].failure, Trap(best[key], met[key]))  # One failure may have several errors.
    return list(traps.values())[:limit]


def fixes_for(store: Store, where: Filter, text: str, is_whole: bool = False) -> list[Fix]:
    """Those of the errors in `text`, or of which it is a part. With `is_whole`, it must be most of the error."""
    keys, words = errors_in(text), telling(error_words(text))
    asked = words - STOP_WORDS  # A question may stand around the error.

    def fits(key: str) -> bool:
        known = telling(key.split())
        if key in keys or (len(known) > 2 and known <= words and 2 * len(known) > len(words)):
            return True
        shared = words & known
        is_held = shared == words or (len(shared) >= _TELLING_ELSEWHERE and 3 * len(shared) >= 2 * len(asked))
        return bool(words) and is_held and not (is_whole and (len(shared) < 2 or 3 * len(shared) < len(known)))

    distinct: dict[tuple[str, str], Fix] = {}
    for fix in _fixes(store.drawers.tagged("fix", where, fits), unasked=False):
        distinct.setdefault((fix.failure, fix.attempt.change), fix)
    return list(distinct.values())


def conversations_with(store: Store, where: Filter, keys: Sequence[str]) -> dict[str, int]:
    met: dict[str, set[tuple[str, str]]] = {key: set() for key in keys}
    for tag in store.drawers.tagged("error", where, keys):
        met[tag.key].add((tag.host, tag.conversation))
    return {key: len(conversations) for key, conversations in met.items()}


def _fixes(tags: Iterable[Tagged], unasked: bool) -> list[Fix]:
    """The best first. Unvetted attempts are left out of what is said unasked."""
    groups: dict[tuple[str, str], list[tuple[Attempt, Tagged]]] = {}
    for tag in tags:
        attempt = Attempt.decoded(tag.value)
        if not (unasked and attempt.is_unvetted and attempt.worked):
            groups.setdefault((tag.key, attempt.change), []).append((attempt, tag))
    fixes = []
    for tried in groups.values():
        if worked := [(attempt, tag) for attempt, tag in tried if attempt.worked]:
            attempt, tag = max(reversed(worked), key=lambda each: bool(each[0].explanation))
            fixes.append(Fix(tag.key, attempt, tag.drawer, tag.said_at, len(worked), len(tried)))
    fixes.sort(key=lambda fix: fix.said_at, reverse=True)
    kinds = get_args(ChangeKind)
    return sorted(fixes, key=lambda fix: (fix.attempt.kind == "retry", -fix.worked, kinds.index(fix.attempt.kind)))
