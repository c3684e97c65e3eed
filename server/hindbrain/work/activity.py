"""What conversations did, as their tags tell it: files, commits, pull requests and failures."""

import posixpath
import re
from collections.abc import Sequence

from hindbrain.base.project import short_name
from hindbrain.palace.calls.delegation import Task, task_list
from hindbrain.palace.calls.outcomes import checks_in
from hindbrain.palace.calls.steps import was_refused
from hindbrain.palace.index.tags import NAMED, OPENED, Tagged, pulls_in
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
    """The project's own that it opened or worked on, and not those that it only spoke of."""
    linked = [] if where.branch or where.since else pulls_in(" ".join(record.pull_requests))
    tags = (tag for tag in store.drawers.tagged("pull", where) if not tag.value.startswith(NAMED))
    numbers = [*(number for _, number in linked), *(tag.key for tag in tags if is_own_pull(tag, record))]
    return sorted(set(map(int, numbers)))


def is_own_pull(tag: Tagged, record: Conversation) -> bool:
    how, _, repository = tag.value.partition(" ")
    names = (record.wing, record.folder, record.remote)
    return how == OPENED or any(short_name(name).startswith(short_name(repository)) for name in names)


def tasks_of(store: Store, where: Filter) -> list[Task]:
    own = [tag for tag in store.drawers.tagged("tasks", where) if not tag.agent]
    return task_list(map(call_of, drawers_of(store, own)))


def unmended_failure(store: Store, where: Filter, last_turn_began: str) -> Drawer | None:
    """The last check that failed and never passed again, or else the last turn's last command, if that failed."""
    checks = store.drawers.tagged("check", where)
    passed: set[str] = set()
    for tag in reversed(checks):
        if tag.value == "ok":
            passed.add(tag.key)
        for drawer in drawers_of(store, [tag]) if tag.value == "failed" and tag.key not in passed else ():
            # A line of several checks does not say which one failed, so any of them may be the one that was mended.
            failed = [other.key for other in checks if other.drawer == drawer.id]
            if not any(_covers(later, check, call_of(drawer).result) for later in passed for check in failed):
                return drawer
    for drawer in store.drawers.newest(where._replace(kinds=("tool",), since=last_turn_began), _FOLLOWING_CALLS):
        call = call_of(drawer)
        if call.action == "run" and not (only_looks(call.command) or drawer.agent or drawer.is_rewound):
            is_own_failure = call.outcome == "failed" and not was_refused(call) and not checks_in(call.command)
            return drawer if is_own_failure else None
    return None


def _covers(passed: str, failed: str, output: str) -> bool:
    """Whether one check's passing ends another's failure: it is of the same kind, and reaches what failed."""
    if _purpose(failed) == "build":
        return True  # Nothing passes that does not build.
    reached = f"{failed} {' '.join(re.findall(r'(?m)^.*FAIL.*', output))}"
    words = [word for selector in _selectors(passed) for word in selector.split("|")[:1]]
    return _purpose(passed) == _purpose(failed) and all(word in reached for word in words)


def _purpose(check: str) -> str:
    start = " ".join(check.split()[:3])
    return next((purpose for purpose, words in _PURPOSES.items() if re.search(words, start)), "build")


def _selectors(check: str) -> list[str]:
    """The paths and the names of tests that it keeps to. A path that stands for everything is none."""
    paths = (word.strip("'\"") for word in check.split()[1:] if "/" in word and not word.startswith("-"))
    names = re.findall(r" (?:-run|-k|-t|--grep|--filter|--testNamePattern)[ =]['\"^]*([^\s'\"$]+)", check)
    return list(filter(None, [*(path.removeprefix("./").removesuffix("...").rstrip("/") for path in paths), *names]))
