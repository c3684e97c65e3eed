"""Finds the later edit or commit that took away what a text names, or changed a value that it states.

The palace sees only part of a project's history, so any sign that the thing lives on means silence.
"""

import re
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from typing import NotRequired, TypedDict

from hindbrain.base import times
from hindbrain.base.text import clipped
from hindbrain.palace.calls.commits import commits_made
from hindbrain.palace.calls.definitions import (
    CODE_SUFFIX,
    code_of,
    constants_in,
    defined_in,
    is_code,
    key_of,
    names_in,
    retired_by,
    uses,
)
from hindbrain.palace.calls.edits import edits_of
from hindbrain.palace.commits import commit_of
from hindbrain.palace.index.analyser import count_terms
from hindbrain.palace.index.tags import SHORT_HASH, Tagged
from hindbrain.palace.records import Drawer, Filter
from hindbrain.palace.store import Store
from hindbrain.palace.tool_calls import ToolCall, call_of

_MOST_CHARS = 3_000
_MOST_TRIED = 3
_MOST_SIGHTINGS = 12
_SUBJECT_CHARS = 72
_SAME_WORK = timedelta(minutes=10)
_UNTIL_COMMIT = timedelta(minutes=30)
_STEPS_UNTIL_COMMIT = 40
_PHRASE_CHARS = 80  # How far apart a phrase's words may stand.
_REMOVAL = (
    r"(?i)\b(?:remov|delet|drop|renam|replac|inlin(?:e|ing)\b|unused|dead\b|deprecat|no longer|get rid)|` (?:→|->) `"
)


class Outdated(TypedDict):
    change: str
    at: str
    drawer_id: str
    commit: NotRequired[str]  # Its hash, if that was shown, and its subject.
    branch: NotRequired[str]  # If it is not the text's own, since it may never have been merged.


def outdated(store: Store, drawer: Drawer, text: str) -> Outdated | None:
    """`text` is the part of the drawer that is shown."""
    if drawer.kind == "file" or not drawer.wing or not drawer.said_at:
        return None
    text = text[:_MOST_CHARS]
    later = Filter((drawer.wing,), since=drawer.said_at)
    names = {key_of(name): name for name in names_in(text)}
    for finder in (_changed_values, _removed_names):
        for change, tag in finder(store, drawer, text, names, later):
            return _mark(store, drawer, change, tag)
    for change, tag in _retired_phrases(store, drawer, text, later):
        return _mark(store, drawer, change, tag, tag.value.partition("\n")[2])
    return None


def _removed_names(
    store: Store, drawer: Drawer, text: str, names: dict[str, str], later: Filter
) -> Iterator[tuple[str, Tagged]]:
    removals = {tag.value.partition("\n")[2]: tag for tag in store.drawers.tagged("removed", later, list(names))}
    tried = (
        (name, removals[name])
        for name in names.values()
        if name in removals and _is_later_work(removals[name], drawer) and not _tells_of_removal(drawer.text, name)
    )
    # The first removal is what ended the state that the text describes.
    for name, removal in sorted(tried, key=lambda each: each[1].said_at)[:_MOST_TRIED]:
        if not _is_defined(store, removal.key, Filter(later.wings)) and not _is_seen_again(store, name, removal, later):
            yield f"{name} was removed", removal


def _changed_values(
    store: Store, drawer: Drawer, text: str, names: dict[str, str], later: Filter
) -> Iterator[tuple[str, Tagged]]:
    changes = store.drawers.tagged("revalued", later, list(names))
    for key, last in list({tag.key: tag for tag in changes}.items())[:_MOST_TRIED]:
        name, new = names[key], last.value.partition("\n")[2]
        old = next(tag.value.partition("\n")[0] for tag in changes if tag.key == key)
        said = "\n".join(re.findall(rf"\b{name}\b(.{{0,60}})", text))
        if _is_later_work(last, drawer) and _states(said, old) and not _states(said, new):
            shown = (
                constants_in(_source_shown(call_of(seen))).get(name)
                for seen in _sightings(store, name, last, later)
                if seen.said_at > last.said_at
            )
            if next(filter(None, shown), new) == new:
                yield f"{name} changed from {old} to {new}", last


def _retired_phrases(store: Store, drawer: Drawer, text: str, later: Filter) -> Iterator[tuple[str, Tagged]]:
    """Prose often describes code without naming it, in the words of the commit that removes it."""
    if drawer.kind == "tool":
        return
    text = re.sub(r"`[^`\n]*`", "", text)  # The parts of a name or a path are not prose.
    terms = count_terms(text)
    tags = [tag for tag in store.drawers.tagged("retired", later, list(terms)) if _is_later_work(tag, drawer)]
    phrases = ((tag.value.partition("\n")[0], tag) for tag in tags)
    for phrase, tag in islice((each for each in phrases if count_terms(each[0]).keys() <= terms.keys()), _MOST_TRIED):
        wanted = set(count_terms(phrase))
        sentences = [each for each in re.split(r"\n|[.!?] ", text) if _stand_close(wanted, each)]
        if sentences and not re.search(_REMOVAL, " ".join(sentences)) and not _is_back(store, phrase, tag, later):
            yield f"“{phrase}” was removed or replaced", tag


def _is_back(store: Store, phrase: str, retirement: Tagged, later: Filter) -> bool:
    """Whether a later commit speaks of it, other than to take it away again, as a rebased copy does."""
    terms = set(count_terms(phrase))
    where = Filter(later.wings, kinds=("tool", "commit"), since=retirement.said_at)
    for seen in store.drawers.holding(list(terms), where, _MOST_SIGHTINGS):
        made = commits_made(call_of(seen)) if seen.kind == "tool" else []
        for message in [commit_of(seen).message] if seen.kind == "commit" else [commit.message for commit in made]:
            if phrase not in retired_by(message) and _stand_close(terms, message[:_MOST_CHARS]):
                return True
    return False


def _stand_close(terms: set[str], sentence: str) -> bool:
    starts = (word.start() for word in re.finditer(r"\w+", sentence))
    windows = (sentence[start : start + _PHRASE_CHARS] for start in starts)
    return terms <= count_terms(sentence).keys() and any(terms <= count_terms(window).keys() for window in windows)


def _states(text: str, literal: str) -> bool:
    """Prose writes `30 * time.Second` as 30s, and a string without its quotes."""
    value = literal[1:-1] if literal[0] in "\"'" else re.sub(r" ?\* ?[A-Za-z][\w.]*$", "", literal)
    end = r"(?![\d,_.]?\d)" if value[-1].isdigit() else r"(?![\w/-])"
    return bool(re.search(rf"(?<![\w.:/-]){re.escape(value)}{end}", text))


def _is_later_work(tag: Tagged, drawer: Drawer) -> bool:
    """What is said or read just before a change is part of making it."""
    return tag.said_at > _shifted(
        drawer.said_at, _SAME_WORK if tag.conversation == drawer.conversation else timedelta()
    )


def _tells_of_removal(text: str, name: str) -> bool:
    mentions = islice(re.finditer(re.escape(name), text), _MOST_SIGHTINGS)
    return any(re.search(_REMOVAL, text[max(0, found.start() - 120) : found.end() + 80]) for found in mentions)


def _is_defined(store: Store, key: str, wing: Filter) -> bool:
    """Whether any file gained the name and has not lost it since, as after a move."""
    lost = {tag.value.partition("\n")[0]: tag.said_at for tag in store.drawers.tagged("removed", wing, [key])}
    return any(tag.said_at >= lost.get(tag.value, "") for tag in store.drawers.tagged("defined", wing, [key]))


def _sightings(store: Store, name: str, change: Tagged, later: Filter) -> list[Drawer]:
    where = Filter(later.wings, kinds=("tool",), since=_shifted(change.said_at, -_SAME_WORK))
    terms = list(count_terms(name))
    return store.drawers.holding(terms if name.startswith("--") else terms[:1], where, _MOST_SIGHTINGS)


def _is_seen_again(store: Store, name: str, removal: Tagged, later: Filter) -> bool:
    """Whether code still had the name when it last came up. Not every move or revert is made by a recorded edit."""
    is_settled = False
    for seen in _sightings(store, name, removal, later):
        call = call_of(seen)
        edits = [edit for edit in edits_of(call) if is_code(edit.path) and not edit.is_scripted]
        if any(uses(code_of(edit.added), name) for edit in edits):
            return True
        is_settled = is_settled or seen.said_at <= removal.said_at or any(uses(code_of(e.removed), name) for e in edits)
        if not is_settled and _shows(call, name):
            return True
    return False


def _shows(call: ToolCall, name: str) -> bool:
    if name.lower().lstrip("-") not in call.result.lower():
        return False
    if call.action == "read" and any(map(is_code, call.paths)):
        return uses(_source_shown(call), name)
    matches = re.findall(rf"(?m)^\S+{CODE_SUFFIX}:(?:\d+:)?(?!\d+: )(.*)", call.result)
    return uses(code_of(matches), name) or name in defined_in(_source_shown(call))


def _source_shown(call: ToolCall) -> str:
    """The code in a call's result, without line numbers. What git shows may be from any time."""
    lines = [] if re.search(r"\bgit (?:show|log|diff)|\bgh pr diff", call.command) else call.result.splitlines()
    return code_of(re.sub(r"^(?:\S+:)? *\d+[:\t→]", "", line) for line in lines)


def _commit_after(store: Store, edit: Drawer) -> str:
    until = _shifted(edit.said_at, _UNTIL_COMMIT)
    steps = [edit, *store.drawers.around(edit, _STEPS_UNTIL_COMMIT)[1]]
    calls = (call_of(step) for step in steps if step.said_at < until and not step.is_rewound)
    return next((f"{made.hash[:SHORT_HASH]} {made.subject}" for call in calls for made in commits_made(call)), "")


def _mark(store: Store, drawer: Drawer, change: str, tag: Tagged, commit: str = "") -> Outdated:
    mark = Outdated(change=change, at=tag.said_at, drawer_id=tag.drawer)
    for changer in store.drawers.get([tag.drawer]).values():
        if commit := commit or _commit_after(store, changer):
            mark["commit"] = clipped(commit.strip(), _SUBJECT_CHARS)
        if changer.branch not in ("", "main", "master", drawer.branch):
            mark["branch"] = changer.branch
    return mark


def _shifted(time: str, by: timedelta) -> str:
    return times.stamp(times.parse(time) + by)
