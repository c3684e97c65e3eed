"""Sorts helpers into groups of much the same code, without comparing all pairs.

Each joins the group that it is most like, or starts one. Nothing is regrouped later, so a group keeps its id.
"""

from array import array
from collections import Counter
from itertools import chain

from hindbrain.palace.records import make_id
from hindbrain.scripts.likeness import features
from hindbrain.scripts.suggest.helper_code import Helper
from hindbrain.scripts.suggest.throwaways import Occurrence

_ALIKE = 0.5
_FEWEST_FEATURES = 14
# Similar sets nearly always share one of their few smallest hashes (bottom-k MinHash), so only those are indexed.
_SKETCH = 10
_FULL_BUCKET = 24
_COMPARED = 4
_MOST_EXAMPLES = 6
_NEARLY_THE_SAME = 0.85
_ID_LENGTH = 8
_MOST_EFFORT = 4_000  # Characters. One huge helper should not outrank one that is written every day.
_LEAST_EFFORT = 150
_FEWEST_LINES = 3
_PROGRAM_CHARS = 300  # Code of this length is a program, even if it was written on one line.


class HelperGroup:
    def __init__(self, first: Occurrence) -> None:
        self.id = make_id("suggestion", first.drawer, str(first.place))[:_ID_LENGTH]
        self.members: list[tuple[str, int]] = []
        self.best: dict[str, Occurrence] = {}  # By conversation: the last that worked, or else the last.
        self.examples: list[array[int]] = []
        self._sizes: dict[str, int] = {}
        self._with_program: set[str] = set()  # The conversations in which it was more than a one-liner.

    def add(self, occurrence: Occurrence, code: str) -> None:
        if len(code) >= _PROGRAM_CHARS or len(code.strip().splitlines()) >= _FEWEST_LINES:
            self._with_program.add(occurrence.conversation)
        self.members.append((occurrence.drawer, occurrence.place))
        known = self.best.get(occurrence.conversation)
        if known is None or preference(occurrence) >= preference(known):
            self.best[occurrence.conversation] = occurrence
            self._sizes[occurrence.conversation] = min(len(code), _MOST_EFFORT)

    @property
    def effort(self) -> int:
        """The characters that need not have been written: one version for each conversation but one."""
        return sum(self._sizes.values()) - max(self._sizes.values())

    @property
    def is_worth_saving(self) -> bool:
        """A one-liner is written again faster than a script is looked up."""
        may_work = any(occurrence.outcome != "failed" for occurrence in self.best.values())
        return len(self._with_program) > 1 and self.effort >= _LEAST_EFFORT and may_work


def preference(occurrence: Occurrence) -> tuple[int, str]:
    """Sorts a version that worked above one that did not, and then a later above an earlier."""
    return ("failed", "unknown", "ok").index(occurrence.outcome), occurrence.said_at


class Grouper:
    def __init__(self) -> None:
        self.groups: list[HelperGroup] = []
        self._by_hash: dict[int, HelperGroup | None] = {}
        self._examples: list[tuple[array[int], HelperGroup]] = []
        self._buckets: dict[int, list[int]] = {}

    def add(self, occurrence: Occurrence, helper: Helper) -> None:
        key = hash(helper.code)
        if key not in self._by_hash:
            found = features(helper.code)
            if hash(found) not in self._by_hash:
                self._by_hash[hash(found)] = self._place(occurrence, found) if len(found) >= _FEWEST_FEATURES else None
            self._by_hash[key] = self._by_hash[hash(found)]
        if group := self._by_hash[key]:
            group.add(occurrence, helper.code)

    def _place(self, occurrence: Occurrence, shape: frozenset[int]) -> HelperGroup:
        sketch = sorted(shape)[:_SKETCH]
        votes = Counter(chain.from_iterable(self._buckets.get(value, ()) for value in sketch))
        group, closest = None, 0.0
        for number, _ in votes.most_common(_COMPARED):
            example, owner = self._examples[number]
            shared = len(shape.intersection(example))
            alike = shared / (len(shape) + len(example) - shared)
            if alike >= _ALIKE and alike > closest:
                group, closest = owner, alike
        if group is None:
            group = HelperGroup(occurrence)
            self.groups.append(group)
        if closest < _NEARLY_THE_SAME and len(group.examples) < _MOST_EXAMPLES:
            group.examples.append(array("I", shape))
            for value in sketch:
                bucket = self._buckets.setdefault(value, [])
                if len(bucket) < _FULL_BUCKET:
                    bucket.append(len(self._examples))
            self._examples.append((group.examples[-1], group))
        return group
