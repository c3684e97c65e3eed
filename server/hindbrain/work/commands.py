"""The commands that work in a project, best first for each purpose."""

from collections import defaultdict
from typing import NamedTuple, cast

from hindbrain.palace.calls.forms import USES, Form, Use
from hindbrain.palace.index.tags import LastTagged, TagKind
from hindbrain.palace.records import Filter
from hindbrain.palace.store import Store

_HOOK_CALLS = 3_000  # As many as a hook has time for.
_MOST = 3
_HALF_LIFE = 12  # In conversations that ran something for the same purpose.
_TASK_WEIGHT = 4  # What the project defines for itself is what its people run.
_RUNNER_UP_SHARE = 0.15
_FAILING_AFTER = 3  # Conversations in a row in which it never passed.
_REPLACED_AFTER = 3  # Conversations in which only its successor passed.


class Command(NamedTuple):
    purpose: Use
    command: str
    folder: str  # In the project; empty for its root.
    conversations: int  # In which it passed.
    last_passed: str
    drawer_id: str


class _History(NamedTuple):
    form: Form
    passes: list[LastTagged]  # One for each conversation, oldest first.
    failures: list[LastTagged]  # Since the last pass.


def commands_of(store: Store, wing: str, calls: int = _HOOK_CALLS) -> list[Command]:
    """The best few for each purpose, going by that many of the newest tool calls."""
    found = _histories(store, wing, "command", calls)
    if not any(history.form.use == "test" for history in found):
        found += _histories(store, wing, "narrowed", calls)
    return [command for use in USES for command in _best([one for one in found if one.form.use == use])[:_MOST]]


def _histories(store: Store, wing: str, kind: TagKind, calls: int) -> list[_History]:
    by_key = defaultdict(list)
    for tag in store.drawers.last_tagged(kind, Filter((wing,)), calls):
        by_key[tag.key].append(tag)
    found = []
    for key, tags in by_key.items():
        fetched_in = {tag.conversation for tag in tags if tag.value == "fetched"}
        if passes := [tag for tag in tags if tag.value == "ok" and tag.conversation not in fetched_in]:
            later = tags[tags.index(passes[-1]) + 1 :]
            found.append(_History(_form_of(key), passes, [tag for tag in later if tag.value in ("failed", "missing")]))
    return found


def _form_of(key: str) -> Form:
    use, command, folder = key.split("\n", 2)
    return Form(cast(Use, use), command, folder)


def _best(rivals: list[_History]) -> list[Command]:
    newest_first = sorted((tag for one in rivals for tag in one.passes), key=lambda tag: tag.said_at, reverse=True)
    ages = {name: age for age, name in enumerate(dict.fromkeys(tag.conversation for tag in newest_first))}
    working = [one for one in rivals if not _is_failing(one)]
    established = [one for one in working if len(one.passes) >= _REPLACED_AFTER]
    scored = []
    for form, passes, failures in working:
        last = passes[-1]
        if not any(_replaces(other, form, last) for other in established):
            score = sum(0.5 ** (ages[tag.conversation] / _HALF_LIFE) for tag in passes) / (1 + len(failures))
            command = Command(*form, len(passes), last.said_at, last.drawer)
            scored.append((score * (_TASK_WEIGHT if form.is_task else 1), last.said_at, command))
    scored.sort(reverse=True)
    # A runner-up that passed in one conversation was most likely for that one alone.
    return [
        command
        for rank, (score, _, command) in enumerate(scored)
        if not rank or (command.conversations > 1 and score >= scored[0][0] * _RUNNER_UP_SHARE)
    ]


def _is_failing(history: _History) -> bool:
    return len(history.failures) >= _FAILING_AFTER or any(tag.value == "missing" for tag in history.failures)


def _replaces(other: _History, form: Form, last_pass: LastTagged) -> bool:
    """Whether it began where the form ended. Two that were in use side by side do different jobs."""
    first = other.passes[0]
    began_after = first.said_at > last_pass.said_at or first.conversation == last_pass.conversation
    return began_after and other.form.folder == form.folder and other.form.is_task >= form.is_task
