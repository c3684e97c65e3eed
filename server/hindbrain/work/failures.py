"""The failure that a conversation left unmended."""

import re

from hindbrain.palace.calls.errors import only_looks
from hindbrain.palace.calls.outcomes import checks_in
from hindbrain.palace.calls.steps import was_refused
from hindbrain.palace.records import Drawer, Filter
from hindbrain.palace.store import Store
from hindbrain.palace.tool_calls import call_of
from hindbrain.work.activity import drawers_of

_PURPOSES = {"test": r"test|spec|e2e|rspec|jest|mocha|tox", "lint": r"lint|vet|clippy|ruff|mypy|tsc|check|rubocop"}
_FOLLOWING_CALLS = 40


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
