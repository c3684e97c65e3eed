"""Finds the tests, builds and linters in a command line, and their failures that its exit code hides."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from hindbrain.base import shell
from hindbrain.palace.calls.steps import bare_command
from hindbrain.palace.records import Details, Drawer
from hindbrain.palace.tool_calls import call_of

_CHECKERS = (
    r"pytest|py\.test|unittest|tox|nox|mypy|pyright|basedpyright|ruff|flake8|pylint|pre-commit"
    r"|jest|vitest|mocha|ava|tsc|vue-tsc|eslint|biome|oxlint|webpack"
    r"|golangci-lint|staticcheck|gotestsum|rustc|gcc|g\+\+|cc|clang|clang\+\+|ctest|ninja|javac|msbuild|xcodebuild"
    r"|rspec|rubocop|phpunit|phpstan|pest|shellcheck|bats|swiftlint"
)
# These do many things. They check if a subcommand, task or script has one of the names below.
_RUNNERS = (
    r"go|cargo|npm|pnpm|yarn|bun|deno|turbo|nx|next|vite|ng|playwright|make|just|task|mise|rake|rails|gradlew?|mvnw?"
    r"|sbt|dotnet|swift|mix|zig|dart|flutter|bazel|cmake|meson|composer|cabal|stack|hatch"
)
_TASKS = (
    r"(?:^|[:_/-])(?:(?:next|vi)?test|spec|e2e|build|compile|assemble|package|lint|vet|clippy|(?:type)?check|verify"
    r"|analyze|tsc|jest|ci|all)s?(?:$|[:_A-Z-])"
)
_OTHER_SUBCOMMANDS = ("add", "remove", "install", "get", "list", "ls", "doc", "env", "mod", "view", "why", "tasks")
_ONLY_ASKS = ("--version", "version", "--help", "-h", "help", "--dry-run", "--collect-only")
_PRINTS_A_LOG = r"gh run view|(?:docker|podman|kubectl)(?: compose)? logs|journalctl"
_PRINTERS = ("cat", "head", "tail", "grep", "rg", "sed", "less")
_LOG_ENDINGS = (".log", ".txt", ".out", ".output")

# Each is matched at the start of a line, after any label that a task runner puts there.
_FAILURES = (
    # Go
    r"[ \t]*--- FAIL: |FAIL(?:\s|$)|panic: |(?:vet: )?\S+\.go:\d+:\d+: (?!can inline|inlining|.*escapes? to heap)"
    r"|[1-9]\d* issues:|\* \w+: [1-9]\d*$|level=error |DONE \d+ tests.* \d+ (?:failure|error)"
    # Python
    r"|(?:FAILED|ERROR) (?:\S+\.py|\((?:failures|errors)=)|(?:=+ )?(?:\d+ \w+, )*[1-9]\d* (?:failed|errors?)\b.* in \d"
    r"|Found [1-9]\d* errors?\b(?! \(\d+ fixed, 0 remaining)|\S+\.py:\d+:\d+: [EF]\d+|.*\.{5}Failed$"
    # JavaScript
    r"|[ \t]*(?:FAIL |(?:Tests|Test Suites|Test Files):? +[1-9]\d* failed|[1-9]\d* (?:failing|failed|fail)$)"
    r"|[#ℹ] fail [1-9]|.*\berror TS\d+:|✖ \d+ problems? \([1-9]|npm (?:ERR!|error) |[^\S\n]*ELIFECYCLE "
    r"|Failed to compile|error Command failed|error during build"
    # Rust, C, Java, .NET and other compilers
    r"|error(?:\[E\d+\]|: could not compile|: test failed)|test result: FAILED|test \S+ \.\.\. FAILED"
    r"|\S+:\d+(?::\d+)?:? (?:- |fatal )?error: |.*: error [A-Z]+\d+:|Build FAILED|Failed! +- Failed:"
    r"|(?:\[INFO\] |\*\* )?(?:BUILD|TEST) FAIL(?:ED|URE)|FAILURE: Build failed|\[ERROR\] (?:Failed to exec|Tests run)"
    r"|The following tests FAILED|ninja: build stopped"
    # Ruby, Elixir and PHP
    r"|\d+ (?:examples|runs|tests), (?:\d+ assertions, )?[1-9]\d* failure|.* [1-9]\d* offenses? detected|FAILURES!"
    # Task runners
    r"|g?make(?:\[\d+\])?: \*\*\* |(?:mise )?ERROR task failed|mise ERROR |error: [Rr]ecipe .* failed"
    r"|task: Failed to run task"
)
_LABEL = r"(?:\[[\w:.-]+\] +|\S+:(?:test|build|lint): )?"
_HIDDEN: Details = {"outcome": "failed", "hidden_failure": "yes"}


class _Check(NamedTuple):
    command: str
    decides_exit_code: bool


def checks_in(command: str) -> list[str]:
    """Its test, build and lint commands, without launchers, variables, folders of programs, redirections and pipes."""
    return list(dict.fromkeys(check.command for check in _checks(command)))


def judged(drawer: Drawer) -> Drawer:
    """Any drawer. A call whose check failed gets that outcome, and keeps the exit code that the host gave."""
    call = call_of(drawer)
    if call.command and call.outcome != "failed" and hides_failure(call.command, call.result, call.exit_code):
        return drawer.with_details({"outcome": "failed"} if call.exit_code is None else _HIDDEN)
    return drawer


def hides_failure(command: str, output: str, exit_code: int | None) -> bool:
    """Whether a check reports that it failed, where the exit code is unknown or belongs to another program."""
    is_hidden = any(exit_code is None or not check.decides_exit_code for check in _checks(command))
    return is_hidden and failure_start(output) is not None and not _prints_a_log(command)


def failure_start(output: str) -> int | None:
    """Where the first line stands in which a check reports a failure."""
    found = re.search(f"(?m)^{_LABEL}(?:{_FAILURES})", output)
    return found.start() if found else None


@lru_cache(256)  # Agents repeat their commands, and each is both judged and tagged.
def _checks(command: str) -> Sequence[_Check]:
    if not re.search(rf"\b(?:{_CHECKERS}|{_RUNNERS})(?![\w/-])|\.sh\b", command):
        return ()
    checks = []
    line = shell.split_heredocs(command)[0]
    found = shell.pipelines(line)
    joints = [line[one.stop : following.start] for one, following in pairwise(found)]
    for number, pipeline in enumerate(found):
        for words in pipeline.stages:
            if (plain := bare_command(words)[0]) and _is_check(plain):
                is_last = words is pipeline.stages[-1] and all("&&" in joint for joint in joints[number:])
                checks.append(_Check(" ".join(plain), is_last))
    return checks


def _is_check(words: list[str]) -> bool:
    program, *arguments = map(shell.unquoted, words)
    if any(word in _ONLY_ASKS for word in arguments):
        return False
    if re.fullmatch(_CHECKERS, program):
        return True
    if program.endswith(".sh"):
        return bool(re.search(_TASKS, program.removesuffix(".sh")))
    if not re.fullmatch(_RUNNERS, program):
        return False
    names = [word for word in arguments if not word.startswith("-") or word == "--build"]
    if program in ("go", "cargo", "dotnet", "swift"):  # What follows `run` there is the user's own program.
        names = [name for name in names if not name.startswith("+")][:1]
    if not names:
        return program == "make"
    if names[0] in _OTHER_SUBCOMMANDS or (program, names[0]) == ("npm", "ci"):
        return program.startswith("mvn")
    return any(re.search(_TASKS, name) or re.fullmatch(_CHECKERS, name) for name in names[:3])


def _prints_a_log(command: str) -> bool:
    """Whether it prints a log that it did not write itself, so that errors in its output may be old ones."""
    for words in shell.simple_commands(command):
        logs = [word for word in words[1:] if word.endswith(_LOG_ENDINGS) and ">" not in word]
        if words[0] in _PRINTERS and any(
            not re.search(rf"(?:>[^\w>]*|\btee .*){re.escape(log)}", command) for log in logs
        ):
            return True
        if re.match(_PRINTS_A_LOG, " ".join(words)):
            return True
    return False
