"""Lays out a conversation's turns: the prompt and the conclusion in view, and the steps between them folded."""

from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from hindbrain.palace.records import Drawer

_AGENTS = ("assistant", "subagent")
_LONGEST_NARRATION = 1_500  # A longer message is a reply, even if the agent went on working after it.
_MOST_REPLIES = 6  # In view in one turn. An agent that runs for hours can write thousands.
_STEPS_A_PAGE = 100
_FOLD_SIZES = (60, 40, 25, 15, 10)  # The largest that keeps a page within its steps is taken.


class Fold(NamedTuple):
    """A run of tool calls and narration. The page holds only `steps[start:stop]`."""

    steps: list[Drawer]
    start: int
    stop: int
    is_open: bool
    calls: int
    failures: int
    files: list[str]


def turn_starts(outline: Sequence[tuple[str, str]]) -> list[int]:
    """From each drawer's kind and speaker. The first always starts a turn: it may be a subagent's brief, or a plan."""
    return [n for n, (kind, speaker) in enumerate(outline) if not n or (kind == "message" and speaker not in _AGENTS)]


def laid_out(drawers: list[Drawer], shown_id: str, edits: Mapping[str, list[str]]) -> list[list[Drawer | Fold]]:
    """`drawers` are whole turns, and `edits` has the names of the files that each changed, by its id."""
    starts = turn_starts([(drawer.kind, drawer.speaker) for drawer in drawers])
    turns = [_runs(drawers[start:stop]) for start, stop in pairwise([*starts, len(drawers)])]
    lengths = [len(run) for turn in turns for run in turn if isinstance(run, list)]
    size = next((size for size in _FOLD_SIZES if sum(min(n, size) for n in lengths) <= _STEPS_A_PAGE), _FOLD_SIZES[-1])
    return [[_fold(run, size, shown_id, edits) if isinstance(run, list) else run for run in turn] for turn in turns]


def _runs(turn: list[Drawer]) -> list[Drawer | list[Drawer]]:
    messages = [drawer for drawer in turn if drawer.kind == "message"]
    replies = [d for d in messages if d is messages[-1] or len(d.text) > _LONGEST_NARRATION]
    in_view = {d.id for d in (turn[0], *replies[-_MOST_REPLIES:]) if d.kind == "message"}
    runs: list[Drawer | list[Drawer]] = []
    for is_in_view, group in groupby(turn, lambda drawer: drawer.id in in_view):
        run = list(group)
        runs += run if is_in_view else [run]
    return runs


def _fold(steps: list[Drawer], size: int, shown_id: str, edits: Mapping[str, list[str]]) -> Fold:
    place = next((n for n, step in enumerate(steps) if step.id == shown_id), None)
    start = 0
    if place is not None:
        size = _FOLD_SIZES[0]
        start = max(0, min(place - size // 4, len(steps) - size))
    return Fold(
        steps,
        start,
        min(start + size, len(steps)),
        is_open=place is not None,
        calls=sum(step.kind == "tool" for step in steps),
        failures=sum(step.details.get("outcome") == "failed" for step in steps),
        files=list(dict.fromkeys(name for step in steps for name in edits.get(step.id, ()))),
    )
