"""What differed between a command that failed and the run of the same thing that then passed."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from hindbrain.base.shell import file_name, pipelines, split_heredocs, unquoted
from hindbrain.base.text import clipped
from hindbrain.palace.calls.danger import is_destructive
from hindbrain.palace.calls.edits import edits_of
from hindbrain.palace.calls.errors import error_words, errors_in, only_looks, telling
from hindbrain.palace.calls.outcomes import checks_in
from hindbrain.palace.calls.outside_text import LIBRARY_FOLDER, brings_outside_text, fetches
from hindbrain.palace.calls.steps import bare_command
from hindbrain.palace.index.attempt import Attempt, ChangeKind
from hindbrain.palace.records import Drawer
from hindbrain.palace.tool_calls import call_of

_MOST_STEPS = 2  # With more between the two runs, there is no telling which one helped.
_COMMAND_CHARS = 160
_ERROR_CHARS = 200
_CHANGE_CHARS = 240
_EXPLANATION_CHARS = 300
_SELECTING = r"-run|-k|-t|-short|-skip|--grep|--filter|--testNamePattern|--deselect|--ignore|--help|--dry-run"
_ONLY_SHOWING = r"-v+|-q|--verbose|--quiet|-count|-{1,2}timeout|--(?:no-)?color"
_WORDS_OF_A_KIND = {"sandbox": ("sandbox",), "retry": ("flaky", "flake", "transient")}
_ROUND_A_SAFEGUARD = r"--no-verify|--insecure|--admin|NO_VERIFY"
_ASKS_ONLY = r"(?:command -v|type|env|printenv|ps|lsof|stat|sleep|date)\b|.* (?:--version|version|--help)$"
# Private-use characters keep a `$(…)` in one word while the line is split.
_MASK = {ord(char): 0xE000 + ord(char) for char in "() |;&\n"}
_UNMASK = {masked: char for char, masked in _MASK.items()}


class _Run(NamedTuple):
    """One program of a command line."""

    before: list[str]  # Its variables and launchers, as typed.
    words: list[str]
    folder: str

    @property
    def head(self) -> list[str]:
        """The program and its subcommands."""
        names = re.match(r"(?: [a-z][\w:-]*(?= |$)){0,2}", "".join(f" {word}" for word in self.words[1:]))
        return [self.words[0], *(names[0].split() if names else ())]

    @property
    def flags(self) -> list[str]:
        return [word for word in self.words if word.startswith("-")]

    @property
    def operands(self) -> set[str]:
        words = map(unquoted, self.words[len(self.head) :])
        return {word.rstrip("/") for word in words if not word.startswith("-") and not re.search(r"\s", word)}

    @property
    def text(self) -> str:
        return " ".join([*self.before, *self.words])


class _Change(NamedTuple):
    kind: ChangeKind
    text: str
    added: Sequence[str] = ()
    commands: Sequence[str] = ()  # Those that were run in between.


def attempts_at(failure: Drawer, earlier: Sequence[Drawer], later: Sequence[Drawer]) -> dict[str, Attempt]:
    """For each of its errors, what the next run of the same thing changed, if it is known whether that helped."""
    later = [drawer for drawer in later if not drawer.is_rewound]
    found = {
        key: _attempt(failure, key, line, earlier, later) for key, line in errors_in(call_of(failure).result).items()
    }
    return {key: attempt for key, attempt in found.items() if attempt}


def _attempt(failure: Drawer, key: str, error: str, earlier: Sequence[Drawer], later: list[Drawer]) -> Attempt | None:
    failed = _culprit(call_of(failure).command, error)
    reruns = list(_reruns(failed, error, later)) if failed else []
    if not failed or not reruns:
        return None
    at, run = reruns[0]
    rerun, between = later[at], later[:at]
    change = _own_change(failure, failed, rerun, run, error) or _change_between(between, rerun, run)
    worked = key not in errors_in(call_of(rerun).result)
    if not change or any(map(is_destructive, [run.text, *change.commands])):
        return None
    if worked:
        # The next run may stop at another error. Its change counts if it was still there when the command passed.
        passes = ((later[at], run) for at, run in reruns if call_of(later[at]).outcome == "ok")
        passed, passing = next(passes, (None, run))
        if not passed or key in errors_in(call_of(passed).result) or not set(change.added) <= set(passing.text.split()):
            return None
        if is_destructive(passing.text) or (change.kind == "retry" and passed is not rerun):
            return None
    else:
        passed, passing = rerun, run
    fetched = [call_of(drawer).result for drawer in earlier if brings_outside_text(drawer)]
    quoted = " ".join([passing.text, *change.commands])
    is_new = change.kind != "sandbox" or not set(quoted.split()) <= set(failed.text.split())
    is_unvetted = (
        (is_new and any(map(brings_outside_text, between)))
        or any(text in page for page in fetched for text in [*change.added, *change.commands] if len(text) > 3)
        or LIBRARY_FOLDER in quoted
        or bool(re.search(_ROUND_A_SAFEGUARD, quoted))
    )
    explanation = _explanation(failure, earlier, later[: at + 3], error, change) if worked else ("", "")
    return Attempt(
        clipped(error, _ERROR_CHARS),
        change.kind,
        clipped(" ".join(change.text.split()), _CHANGE_CHARS),
        worked,
        clipped(" ".join(passing.text.split()), _COMMAND_CHARS),
        passed.id,
        list(change.added),
        *explanation,
        is_unvetted,
        fetches(call_of(failure).text),
    )


@lru_cache(512)  # Neighbouring failures look at the same commands.
def _runs(command: str) -> list[_Run]:
    """The programs that do something. Each has the variables that the line exported before it."""
    runs, exported, folder = [], list[str](), ""
    line = re.sub(r"\$\([^()]*\)", lambda inner: inner[0].translate(_MASK), split_heredocs(command)[0])
    for pipeline in pipelines(line):
        for stage in pipeline.stages:
            typed = [word.translate(_UNMASK) for word in stage]
            words = bare_command(typed)[0]
            if words[:1] == ["export"]:
                exported += words[1:]
            elif words[:1] == ["cd"]:
                folder = words[-1]
            elif words and not only_looks(" ".join(words)):
                start = [file_name(unquoted(word)) for word in typed].index(words[0])
                runs.append(_Run([*exported, *typed[:start]], [typed[start], *words[1:]], folder))
    return runs


def _culprit(command: str, error: str) -> _Run | None:
    """The program that the error names, or else the line's last check, or else its last program."""
    named = set(re.findall(r"[\w.-]+", error))
    runs = _runs(command)
    return max(reversed(runs), key=lambda run: (run.words[0] in named, bool(checks_in(run.text))), default=None)


def _reruns(failed: _Run, error: str, later: Sequence[Drawer]) -> Iterator[tuple[int, _Run]]:
    for at, drawer in enumerate(later):
        call = call_of(drawer)
        if call.outcome != "unknown" and file_name(failed.words[0]) in call.command:
            yield from [(at, run) for run in _runs(call.command) if _is_same_thing(failed, run, error)][:1]


def _is_same_thing(failed: _Run, run: _Run, error: str) -> bool:
    """A run of fewer tests, or of other ones, proves nothing by passing."""
    if file_name(run.words[0]) != file_name(failed.words[0]):
        return False
    if "command not found" in error and failed.words[0] in error.replace(":", " ").split():
        return not re.search(_ASKS_ONLY, run.text) or bool(run.before)
    if run.head[1:] != failed.head[1:]:
        return False
    new_flags = {flag.partition("=")[0] for flag in run.flags} - {flag.partition("=")[0] for flag in failed.flags}
    if any(re.fullmatch(_SELECTING, flag) for flag in new_flags) and checks_in(failed.text):
        return False
    dropped = {word for word in failed.operands - run.operands if not _is_blamed(word, error)}
    return not dropped or (run.operands <= {"./...", "."} and bool(checks_in(run.text)))


def _is_blamed(word: str, error: str) -> bool:
    return any(re.search(rf"""[ '"`]{re.escape(part)}(?:['"`]|$)""", error) for part in word.split(",") if part)


def _own_change(failure: Drawer, failed: _Run, rerun: Drawer, run: _Run, error: str) -> _Change | None:
    if "unsandboxed" in rerun.details and "unsandboxed" not in failure.details:
        return _Change("sandbox", "ask to run it outside the sandbox")
    gained = [word for word in run.before if word not in failed.before and word != "env"]
    variables = [word for word in gained if re.match(r"\w+=", word)]
    launcher = [word for word in gained if word not in variables and "timeout" not in gained]
    flags = [
        flag
        for flag in run.flags
        if flag not in failed.flags and not re.fullmatch(_ONLY_SHOWING, flag.partition("=")[0])
    ]
    blamed = [word for word in failed.words[1:] if word not in run.words and _is_blamed(word.partition("=")[0], error)]
    program = [run.words[0]] if run.words[0] != failed.words[0] else []
    values = {flag: word for flag, word in pairwise(run.words) if word in run.operands - failed.operands}
    options = [word for flag in flags for word in (flag, values.get(flag)) if word]
    parts = {"set": variables, "run it through": launcher, "call it as": program, "add": options, "leave out": blamed}
    if run.folder != failed.folder and run.folder and run.folder[0] not in "/~$\"'":
        parts["run it in"] = [run.folder]
    text = ", and ".join(f"{verb} `{' '.join(words)}`" for verb, words in parts.items() if words)
    return _Change("command", text, " ".join([*variables, *launcher, *program, *flags]).split()) if text else None


def _change_between(between: Sequence[Drawer], rerun: Drawer, run: _Run) -> _Change | None:
    calls = [call_of(drawer) for drawer in between if drawer.kind == "tool"]
    files = list(dict.fromkeys(file_name(edit.path) for call in [*calls, call_of(rerun)] for edit in edits_of(call)))
    same_line = _runs(call_of(rerun).command)
    done = [step for call in calls if call.outcome == "ok" and not edits_of(call) for step in _runs(call.command)]
    steps = (step.text for step in [*done, *same_line[: same_line.index(run)]])
    commands = [step for step in dict.fromkeys(steps) if not checks_in(step) and not re.match(_ASKS_ONLY, step)]
    # What was discarded or stashed may be what helped, and is nothing to offer.
    discards = any(is_destructive(call.command) or "git stash" in call.command for call in [*calls, call_of(rerun)])
    if discards or len(files) + len(commands) > _MOST_STEPS:
        return None
    if files or commands:
        parts = [*(f"edit `{file}`" for file in files), *(f"first run `{command}`" for command in commands)]
        return _Change("edit" if files else "steps", ", and ".join(parts), commands=commands)
    if any(drawer.speaker == "user" for drawer in between):
        return None  # The user may have mended it.
    return _Change("retry", "run it again unchanged")


def _explanation(
    failure: Drawer, earlier: Sequence[Drawer], later: Sequence[Drawer], error: str, change: _Change
) -> tuple[str, str]:
    """The agent's sentence that has most in common with the error and the change, with the next, and their drawer."""
    turn = max((at for at, drawer in enumerate(earlier) if drawer.speaker == "user"), default=0)
    if any(map(brings_outside_text, [*earlier[turn:], failure])):
        return "", ""  # The agent may be repeating a page.
    wanted = telling(error_words(f"{error} {' '.join([*change.added, *change.commands]).replace('=', ' ')}"))
    wanted.update(_WORDS_OF_A_KIND.get(change.kind, ()))
    best = (0, "", "")
    for drawer in later:
        if brings_outside_text(drawer):
            break
        if drawer.kind == "message" and drawer.speaker != "user" and not drawer.text.startswith("{"):
            sentences = re.split(r"(?<=[.!?])\s+|\n+", drawer.text[:2_000])
            for at, sentence in enumerate(sentences):
                text = " ".join(" ".join(sentences[at : at + 2]).split())
                shared = len(wanted.intersection(re.findall(r"\w+", sentence.lower())))
                if shared > best[0] and not any(map(is_destructive, [text, *re.findall(r"`([^`]+)`", text)])):
                    best = (shared, clipped(text, _EXPLANATION_CHARS), drawer.id)
    return best[1:]
