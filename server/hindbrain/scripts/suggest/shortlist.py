"""The best suggestions of the last scan, kept in the ledger. The wake-up hook imports this.

It holds ids and numbers, never text, so forgetting has nothing to erase here.
"""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from hindbrain.base.names import fold
from hindbrain.palace.records import make_id
from hindbrain.palace.slots import Slot, T
from hindbrain.palace.store import Store
from hindbrain.palace.tool_calls import Outcome

MOST_KEPT = 100
_MENTIONED = 3


class HelperVersion(NamedTuple):
    drawer: str
    place: int
    outcome: Outcome
    wing_key: str


class Candidate(NamedTuple):
    id: str
    conversations: int
    effort: int
    versions: list[HelperVersion]  # Of different conversations, the best first.


def wing_key(wing: str) -> str:
    return make_id("wing", fold(wing))[:8]


class LastScan(NamedTuple):
    last: str = ""  # The id of the newest drawer that it saw.
    at: float = 0
    seconds: float = 0


def _json_slot(name: str, read: Callable[[Any], T], write: Callable[[T], object]) -> Slot[T]:
    """A damaged value counts as empty, since a scan makes most of it again."""

    def parse(text: str) -> T:
        try:
            return read(json.loads(text))
        except (ValueError, TypeError, AttributeError):
            return read({})

    return Slot(name, parse, lambda value: json.dumps(write(value), separators=(",", ":")))


# The names of these two slots change with what counts as a helper, so that an upgrade starts a new scan.
CANDIDATES: Slot[list[Candidate]] = _json_slot(
    "helpers",
    lambda stored: [
        Candidate(key, n, effort, list(map(HelperVersion._make, v))) for key, (n, effort, v) in stored.items()
    ],
    lambda candidates: {candidate.id: candidate[1:] for candidate in candidates[:MOST_KEPT]},
)
LAST_SCAN: Slot[LastScan] = _json_slot("helpers scanned", lambda stored: LastScan(**stored), LastScan._asdict)
# Suggestions that were dismissed or saved. By suggestion id or script key: its helpers, each as a drawer and a place.
HANDLED: Slot[dict[str, list[tuple[str, int]]]] = _json_slot(
    "suggestions settled", lambda stored: {key: list(map(tuple, pairs)) for key, pairs in stored.items()}, dict
)


def mark_handled(store: Store, reason: str, candidate: Candidate) -> None:
    """`reason` is the dismissed id or the saved script's key. Later variants join the same group, so stay out too."""
    with store.writing():
        handled = store.ledger.value(HANDLED)
        handled[reason] = [version[:2] for version in candidate.versions] + handled.get(reason, [])
        store.ledger.set_value(HANDLED, handled)
        store.ledger.set_value(
            CANDIDATES, [other for other in store.ledger.value(CANDIDATES) if other.id != candidate.id]
        )


def unmark_handled(store: Store, reason: str) -> None:
    with store.writing():
        handled = store.ledger.value(HANDLED)
        store.ledger.set_value(HANDLED, {key: value for key, value in handled.items() if key != reason})
        store.ledger.set_value(LAST_SCAN, None)


def without_forgotten(store: Store, candidate: Candidate, wing: str | None = None) -> Candidate | None:
    """Without the drawers that have been forgotten. None if too little is left, or nothing in the wing."""
    wanted = None if wing is None else wing_key(wing)
    if wanted and all(version.wing_key != wanted for version in candidate.versions):
        return None
    existing = store.drawers.existing([version.drawer for version in candidate.versions])
    left = [version for version in candidate.versions if version.drawer in existing]
    if len(left) < 2 or left[0].outcome == "failed" or (wanted and all(each.wing_key != wanted for each in left)):
        return None
    return candidate._replace(
        conversations=candidate.conversations - len(candidate.versions) + len(left), versions=left
    )


def mention(store: Store, wing: str | None = None) -> str:
    """One line, or none. It reaches an agent unasked, so it quotes nothing that was stored."""
    found = []
    for candidate in store.ledger.value(CANDIDATES):
        if left := without_forgotten(store, candidate, wing):
            found.append(f"{left.id} (in {left.conversations} conversations)")
        if len(found) == _MENTIONED:
            break
    if not found:
        return ""
    return f"Helpers written more than once and not saved: {', '.join(found)}. mm_list(suggestion=ID) shows one."
