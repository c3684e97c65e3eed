"""The form in which a call tested, linted, formatted, built, ran or released a project, fit to be run again."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple, get_args

from hindbrain.base.shell import pipelines, split_heredocs, unquoted
from hindbrain.palace.calls.danger import is_destructive
from hindbrain.palace.calls.steps import bare_command, joined, was_refused, without_redirections
from hindbrain.palace.tool_calls import ToolCall

Use = Literal["test", "lint", "format", "build", "run", "release"]
USES: tuple[Use, ...] = get_args(Use)
# missing: the program or the task does not exist. fetched: a page showed it, and it was not run.
Verdict = Literal["ok", "failed", "missing", "fetched"]

_TASK_RUNNERS = r"npm|pnpm|yarn|bun|deno|turbo|nx|make|just|task|mise|rake|composer|hatch|poe"
_NAMES_TASK_NEXT = r"(?:npm|pnpm|yarn|bun|turbo|nx|mise|composer|hatch) run(?:-script)?|deno task"
_TOOLCHAINS = (
    r"go|cargo|dotnet|swift|mix|zig|dart|flutter|bazel|gradlew?|mvnw?|sbt|cabal|stack|meson|rails|next|vite|ng"
    r"|playwright|uv|poetry|ruff|biome"
)
# What a task, a subcommand or a script is called. The first that fits decides.
_NAMES: dict[Use, str] = {
    "format": r"fmt|format|prettier",
    "lint": r"lint|vet|clippy|type-?check|tsc|analyze|mypy|eslint",
    "test": r"(?:next|vi|py)?tests?|spec|e2e|jest|verify",
    "release": r"release|publish",
    "build": r"build|compile|assemble|package",
    "run": r"run|dev|start|serve|server|bootRun",
}
_PROGRAMS: dict[Use, str] = {
    "test": r"pytest|py\.test|unittest|tox|nox|jest|vitest|mocha|ava|gotestsum|ctest|rspec|phpunit|pest|bats"
    r"|node --test|python[\d.]* manage\.py test",
    "lint": r"mypy|(?:based)?pyright|flake8|pylint|pre-commit run|(?:vue-)?tsc|eslint|oxlint|golangci-lint run"
    r"|staticcheck|rubocop|phpstan|swiftlint",
    "format": r"gofmt|gofumpt|goimports|black|isort|prettier|golangci-lint fmt",
    "build": r"webpack|ninja|cmake --build|msbuild|xcodebuild|build|docker build|mkdocs build",
    "run": r"uvicorn|flask run|python[\d.]* manage\.py runserver|docker[ -]compose up",
    "release": r"goreleaser release|twine upload|semantic-release|changeset publish",
}
_ANY_PROGRAM = "|".join([_TASK_RUNNERS, _TOOLCHAINS, *_PROGRAMS.values()])
_ONLY_ASKS = r"--version|--help|-h|--dry-run|--collect-only|--co|--list\w*|-list"
# These change only how much is printed or repeated.
_NOISE = (
    r"-v+|-q+|-x|-[xvsq]{2,}|--(?:verbose|quiet|silent|no-header|nocapture|no-colou?r|no-cache)|-j\d*"
    r"|--?(?:count|timeout|tb|colou?r|reporter|maxfail|durations|message-format)(?:=.*)?"
)
_PICKS_TESTS = r"--?(?:run|k|t|grep|filter|testNamePattern|tests?|bench|skip|lf)(?:=.*)?|-Dtest=.*"
_TAKES_VALUE = (
    r"--?(?:j|count|timeout|tb|reporter|maxfail|run|k|t|grep|filter|testNamePattern|tests?|bench|skip"
    r"|tags|features|config|c|C|f|m|n|o|p|e|D|W|project|package|target|profile|bin|workspace|prefix|dir|port)"
)
_WHOLE_PROJECT = r"\.|\./\.\.\.|(?:\./)?(?:src|lib|app|tests?|spec)/?"
# A path outside the project, something expanded, something fetched, or a secret.
_NOT_PORTABLE = (
    r"""(?:^|[\s=:'",])(?:/|~|\.\./|[A-Za-z]:[\\/])|[$`\n]|://|\w@[\w^~]|\[redacted:"""
    r"|(?i:(?:token|secret|passw(?:or)?d|key|credentials?|otp)=|--(?:token|password|otp) )"
)
_MISSING = (
    r"(?im)command not found|: not found$|missing script|no rule to make target|no task .{0,60}found|no such command"
    r"|command \S+ not found|does not contain recipe|no module named \w+$|is not recognized as|failed to spawn"
)
_UNFINISHED = r"(?i)Command running in background|.{0,80}Process running with session"
_LONGEST = 140
_PAGE_CHARS = 20_000


class Form(NamedTuple):
    use: Use
    command: str
    folder: str = ""  # In the project; empty for its root.

    @property
    def is_task(self) -> bool:
        """Whether the project itself defines it."""
        return bool(re.search(rf"(?:^| )(?:{_TASK_RUNNERS})(?: (?!exec |x )|$)|\.sh\b", self.command))


class Run(NamedTuple):
    form: Form
    verdict: Verdict
    is_narrowed: bool  # It ran on some files or tests only, which the form leaves out.


def runs_shown_by(page: str) -> list[Run]:
    shown = re.findall(r"(?m)(?:^[ \t$>]*|`)([\w.][^`\n]{2,140})(?=`|$)", page[:_PAGE_CHARS])
    return [Run(form, "fetched", False) for line in shown for form, _ in _forms(line, "")]


def runs_in(call: ToolCall, folder: str = "") -> list[Run]:
    if not call.command or not (found := _recent_forms(call.command, folder)):
        return []
    if call.outcome == "unknown" or was_refused(call) or re.match(_UNFINISHED, call.result[:200].replace("\n", " ")):
        return []
    verdict: Verdict = "ok" if call.outcome == "ok" else "failed"
    if any(_is_missing(form, call.result) for form, _ in found):
        verdict = "missing"
    if verdict != "ok" and len(found) > 1:
        return []  # Nothing says which of them it was.
    return [Run(form, verdict, is_narrowed) for form, is_narrowed in found]


def _is_missing(form: Form, output: str) -> bool:
    complaints = [line for line in output[:400].splitlines() if re.search(_MISSING, line)]
    return any(not set(re.findall(r"[\w-]+(?::[\w-]+)*", line)).isdisjoint(form.command.split()) for line in complaints)


@lru_cache(256)  # Agents repeat their commands.
def _recent_forms(command: str, folder: str) -> Sequence[tuple[Form, bool]]:
    return list(_forms(command, folder))


def _forms(command: str, folder: str) -> Iterator[tuple[Form, bool]]:
    if not re.search(rf"\b(?:{_ANY_PROGRAM})(?![\w/-])|\.sh\b", command):
        return
    line = split_heredocs(command)[0]
    activation: list[str] = []
    exported: list[str] = []
    inside = ""  # Where relative `cd`s led. An absolute one is taken to lead to the root.
    for pipeline in pipelines(line):
        typed = without_redirections(pipeline.stages[0])[0]
        bare = bare_command(typed)[0]
        if not bare:
            continue
        if bare[0] in ("cd", "pushd"):
            folder = joined(folder or ".", unquoted(bare[-1]))
            inside = joined(inside or ".", unquoted(bare[-1])) if bare[1:] else ""
            inside = "" if re.match(r"[/\\~]|[A-Za-z]:|[.-]$|\.\.", inside) else inside
        elif bare[0] == "export":
            exported += bare[1:]
        elif bare[0] in ("source", ".") and bare[-1].endswith("/activate"):
            activation = ["source", bare[-1], "&&"]
        elif (known := _use_of(bare)) and not re.match(r"(?:/private)?/tmp\b|/var/folders|\.\.|\$", folder):
            use, named = known
            start = len(typed) - len(bare)
            arguments, is_narrowed = _lasting(use, bare, named)
            launch = re.sub(
                r"\b(?:g?timeout(?: -\S+)* \S+|time|do|then|else|if|env(?! -)) ", "", " ".join([*typed[:start], ""])
            )
            text = " ".join([*activation, *exported, launch + typed[start], *bare[1:named], *arguments])
            if _may_be_offered(text):
                yield Form(use, text, inside), is_narrowed


def _may_be_offered(command: str) -> bool:
    without_caches = re.sub(r"\b[A-Z_]+=/tmp/[\w.-]+ ", "", command)  # Every machine has that folder.
    return len(command) <= _LONGEST and not re.search(_NOT_PORTABLE, without_caches) and not is_destructive(command)


def _use_of(words: list[str]) -> tuple[Use, int] | None:
    """What it is for, and how many of the words it takes to say so."""
    program = words[0]
    if any(re.fullmatch(_ONLY_ASKS, word) for word in words) or (program == "make" and "-n" in words):
        return None
    for use, programs in _PROGRAMS.items():
        if found := re.match(rf"(?:{programs})(?: run)?(?= |$)", " ".join(words)):
            return use, found[0].count(" ") + 1
    if program.endswith(".sh"):
        return (named, 1) if (named := _named(program.removesuffix(".sh"))) else None
    has_tasks = re.fullmatch(_TASK_RUNNERS, program)
    if not has_tasks and not re.fullmatch(_TOOLCHAINS, program):
        return None
    for at, word in enumerate(words[1:], 1):
        is_option = word[0] in "-+" or "=" in word or _takes_value(program, words[at - 1])
        if is_option or word == "clean" or re.fullmatch(_NAMES_TASK_NEXT, f"{program} {word}"):
            continue
        if word == "check":
            return "test" if program == "make" else "lint", at + 1
        is_task = has_tasks or program.startswith("gradle") or word.isalpha()
        return (named, at + 1) if is_task and (named := _named("build" if word == "all" else word)) else None
    return ("build", 1) if program == "make" and "clean" not in words else None


def _takes_value(program: str, option: str) -> bool:
    if (program, option) in (("npm", "-w"), ("go", "-c"), ("cargo", "--workspace"), ("cargo", "--tests")):
        return program == "npm"
    return bool(re.fullmatch(_TAKES_VALUE, option))


def _named(task: str) -> Use | None:
    for part in re.split(r"[:_/]|(?<!type)-", task):
        for use, names in _NAMES.items():
            if re.fullmatch(names, part) and (part != "run" or task == "run"):
                return use
    return None


def _lasting(use: Use, words: list[str], named: int) -> tuple[list[str], bool]:
    """The arguments that are not for this once, and whether the others narrowed it."""
    is_go = words[0] in ("go", "golangci-lint", "staticcheck")
    kept: list[str] = []
    is_narrowed = False
    rest = iter(words[named:])
    for word in rest:
        option = [word, next(rest, "")] if _takes_value(words[0], word) else [word]
        if use in ("run", "release"):
            if word == "--" or (is_go and kept and kept[-1][0] != "-") or re.fullmatch(r"(?:\w+=)?v?\d+\.\d\S*", word):
                break  # The rest is the program's own input, or this release's number.
            kept += option
        elif re.fullmatch(_NOISE, word) or (word == "-s" and use == "test") or (word == "-o" and is_go):
            continue
        elif (
            (use == "test" and re.fullmatch(_PICKS_TESTS, word))
            or (is_go and re.fullmatch(r"--?(?:new-from-\w+|coverprofile)=.*", word))
            or (words[0], word) == ("cargo", "-p")
        ):
            is_narrowed = True
        elif word[0] == "-" or re.fullmatch(_WHOLE_PROJECT + r"|\w+=.*", word) or _is_target(use, words[0], word):
            kept += option
        else:
            is_narrowed = True
            kept += ["./..."] * (is_go and "./..." not in kept)
    return kept[:-1] if kept[-1:] == ["--"] else list(filter(None, kept)), is_narrowed


def _is_target(use: Use, program: str, word: str) -> bool:
    """A further task, or a folder at the top. After a test command, a plain word is rather a test's name."""
    return bool(re.fullmatch(r"[\w:-]+/?", word)) and (
        use != "test" or program == "make" or word in ("run", "discover")
    )
