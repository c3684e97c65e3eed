"""What conversations did, as their tags tell it: files, commits, pull requests and failures."""

import posixpath
import re
from collections.abc import Sequence

from hindbrain.palace.calls.delegation import Task, task_list
from hindbrain.palace.calls.outcomes import checks_in
from hindbrain.palace.calls.steps import was_refused
from hindbrain.palace.index.tags import NAMED, Tagged, pull_numbers
from hindbrain.palace.records import Conversation, Drawer, Filter
from hindbrain.palace.store import Store
from hindbrain.palace.tool_calls import call_of
from hindbrain.work.error_lines import only_looks

_SCRATCH = r"(?:/private)?/(?:tmp|var/folders|dev)/|\$|.*/(?:AppData/Local/Temp|\.\w+/(?:plans|projects))/"
_PURPOSES = {"test": r"test|spec|e2e|rspec|jest|mocha|tox", "lint": r"lint|vet|clippy|ruff|mypy|tsc|check|rubocop"}
_FOLLOWING_CALLS = 40


def drawers_of(store: Store, tags: Sequence[Tagged]) -> list[Drawer]:
    found = store.drawers.get([tag.drawer for tag in tags])
    return [found[tag.drawer] for tag in tags if tag.drawer in found]


def files_changed(store: Store, where: Filter, checkout: str) -> list[str]:
    """The last changed first, relative to the checkout. Scratch files outside it are left out."""
    inside = checkout.replace("\\", "/").rstrip("/") + "/"
    paths = (tag.value.replace("\\", "/") for tag in reversed(store.drawers.tagged("changed", where)))
    paths = (posixpath.normpath(path.removeprefix(inside) if checkout else path) for path in paths)
    return [path for path in dict.fromkeys(paths) if not re.match(_SCRATCH, path)]


def commit_lines(store: Store, where: Filter) -> list[str]:
    """Each is a short hash, if one was shown, and a subject. An amended commit stands once."""
    hashes: dict[str, str] = {}
    for tag in store.drawers.tagged("commit", where):
        hashes[tag.value] = tag.key or hashes.get(tag.value, "")
    return [f"{name} {subject}".lstrip() for subject, name in hashes.items()]


def pull_requests(store: Store, where: Filter, record: Conversation) -> list[int]:
    """Those that it opened or worked on, and not those that it only spoke of."""
    handled = [tag.key for tag in store.drawers.tagged("pull", where) if tag.value != NAMED]
    return list(dict.fromkeys(map(int, [*pull_numbers(" ".join(record.pull_requests)), *handled])))


def tasks_of(store: Store, where: Filter) -> list[Task]:
    own = [tag for tag in store.drawers.tagged("tasks", where) if not tag.agent]
    return task_list(map(call_of, drawers_of(store, own)))


def unmended_failure(store: Store, where: Filter, last_turn_began: str) -> Drawer | None:
    """The last check that failed and never passed again, or else a command of the last turn that did not."""
    passed: list[str] = []
    for tag in reversed(store.drawers.tagged("check", where)):
        if tag.value == "ok":
            passed.append(tag.key)
        elif tag.value == "failed" and not any(_covers(later, tag.key) for later in passed):
            (drawer,) = drawers_of(store, [tag])
            # A line of several checks does not say which one failed, so any of them may be the one that was mended.
            if not any(_covers(later, check) for later in passed for check in checks_in(call_of(drawer).command)):
                return drawer
    for drawer in store.drawers.newest(where._replace(kinds=("tool",), since=last_turn_began), _FOLLOWING_CALLS):
        call = call_of(drawer)
        if call.action == "run" and not (only_looks(call.command) or drawer.agent or drawer.is_rewound):
            is_own_failure = call.outcome == "failed" and not was_refused(call) and not checks_in(call.command)
            return drawer if is_own_failure else None
    return None


def _covers(passed: str, failed: str) -> bool:
    """Whether one check's passing shows that another's failure is over: it is of the same kind, and no narrower."""
    if _purpose(failed) == "build":
        return True  # Nothing passes that does not build.
    narrowing = [word for word in _selectors(passed) if not any(word in other for other in _selectors(failed))]
    return _purpose(passed) == _purpose(failed) and not narrowing


def _purpose(check: str) -> str:
    start = " ".join(check.split()[:3])
    return next((purpose for purpose, words in _PURPOSES.items() if re.search(words, start)), "build")


def _selectors(check: str) -> list[str]:
    """The paths that it keeps to. One that stands for everything is none."""
    paths = (
        word.strip("'\"").removeprefix("./").removesuffix("...").rstrip("/")
        for word in check.split()[1:]
        if "/" in word
    )
    return [path for path in paths if path and not path.startswith("-")]
