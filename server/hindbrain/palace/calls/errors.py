"""What identifies an error, whatever its paths, numbers and colours."""

import re
from collections.abc import Iterable

from hindbrain.base.shell import simple_commands
from hindbrain.palace.index.stop_words import STOP_WORDS

_READ_CHARS = 6_000
_LONGEST_LINE = 400
_LONGEST_KEY = 200
_MOST_ERRORS = 4
_SIGNS = (
    "error", "exception", "fatal", "panic", "fail", "denied", "refused", "not found", "cannot", "can't", "could not",
    "couldn't", "unable to", "no module", "not allowed", "unrecognized", "unknown", "invalid", "deprecated", "err!",
    "undefined", "unsupported", "not permitted", "not installed", "missing", "timed out", "already in use",
    "rejected]", "read-only", "are ignored", "not trusted",
)  # fmt: skip
# Errors whose cause is another each time, and lines that only sum others up.
_ANY_CAUSE = (
    "no such file", "is a directory", "not a directory", "syntax error", "syntaxerror", "parse error", "assert",
    "indentationerror", "task failed", "validation failed", "exit code", "exit status", "exited with", "traceback (",
    "command failed", "merge conflict", "merge failed", "complete log", "warning", "tool was called", "tool_use_error",
    "could not compile", "aborting due to", "above exception", "short test summary", "usage:",
    "failed to push some refs", "did not complete successfully", "'nonetype' object is not", "index out of",
    "mismatched types", "characters cut", "tool call errored", "for more information",
)  # fmt: skip
_CODE_STARTS = (
    "raise ", "throw ", "except", "at ", "file ", "return ", "if ", "$ ", "> ", "//", "func ", "want (", "have (",
    "--- ", "=== ", "fail\t", "ok ",
)  # fmt: skip
# What a compiler or a linter says of one place in the code is mended there, in another way each time.
_DIAGNOSTIC = r"\.\w+(?::\d+:\d+:? |\(\d+,\d+\): |:\d+: error: )|^error\[e\d+\]"
_OUTSIDE_THE_CODE = (
    "not permitted",
    "permission denied",
    "go.sum",
    "required module",
    "find module",
    "dial tcp",
    "unresolved import",
)
_PLACE = r"^(?:\[[\w:.-]+\] +)?(?:\S+\.\w+(?::\d+)+: )?| \[recovered.*"
_MISSING_THING = ("found", "module", "package", "installed")
_GENERIC = STOP_WORDS | frozenset(
    """
    bash build cannot code command denied e err error errors eval exception fail failed failing failure failures fatal
    file find found invalid line make module ms named npm occurred output package passed permission problem problems run
    running sh skipped something stderr stdout suites test tests total unable unexpected unknown went wrong zsh
    """.split()  # noqa: SIM905
)
_LOOKING = ("ls", "cat", "head", "tail", "grep", "rg", "find", "pwd", "which", "wc", "echo", "sed", "nl", "tree")
_FILTERS = ("sort", "uniq", "cut", "tr", "awk", "jq", "less", "more", "column", "true")
_GIT_LOOKING = ("status", "diff", "log", "show", "blame", "grep")
_RUNNER_WORDS = ("output", "bash", "zsh", "sh", "eval", "line", "e", "docker")
_COUNTING = r"(?<![\w:.])\d+ (?:errors?|fail\w+|problems?)\b(?!:| to )|\b(?:errors|failures|failed)[:=] ?\d+(?:[,)]|$)"
_VARYING = (
    r"^failed \S+ - |(?<!\S)\S+ -> \S+|(?:current branch|on endpoint) \S+"  # Names of tests, branches and containers.
    r"|^\[[\w:.-]+\] | \[recovered.*"  # A task runner's label, and what Go adds to a panic.
    r"|(?<!\S)(?!['\"]@)\S*[/\\]\S*"  # A path, but not a package's scope.
    r"|(?<![\w.-])[\w.-]+\.(?!(?:com|org|net|io)\b)[a-z]{1,4}(?![\w'])|\b(?:0x)?[a-f]*\d\w*"
)


def has_signs_of_an_error(text: str) -> bool:
    lowered = text.lower()
    return any(sign in lowered for sign in _SIGNS)


def errors_in(output: str) -> dict[str, str]:
    """The lines that name a particular error, the most telling first. Lines that mean the same have one key."""
    if len(output) > _READ_CHARS:
        output = f"{output[: _READ_CHARS // 2]}\n{output[-_READ_CHARS // 2 :]}"
    found: dict[str, str] = {}
    for line in re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", output).splitlines():
        line = line[:_LONGEST_LINE].strip()
        if _is_error(line.lower()):
            words = error_words(line)
            if len(telling(words)) >= (1 if words.intersection(_MISSING_THING) else 2):
                # Sorted, because shells put the same words in different orders.
                found.setdefault(" ".join(sorted(words))[:_LONGEST_KEY], re.sub(_PLACE, "", line))
    return dict(sorted(found.items(), key=lambda error: -len(telling(error[0].split())))[:_MOST_ERRORS])


def error_words(line: str) -> set[str]:
    return set(re.findall(r"[^\W\d]\w*", re.sub(_VARYING, " ", line.lower()))).difference(_RUNNER_WORDS)


def telling(words: Iterable[str]) -> set[str]:
    return set(words) - _GENERIC


def only_looks(command: str) -> bool:
    """Whether it just shows something, so that an error in its output is not its own and it mends nothing."""
    if ">" in command.replace("2>", "") or " -i" in command:
        return False
    return all(
        program in (*_LOOKING, *_FILTERS, "cd") or (program == "git" and rest and rest[0] in _GIT_LOOKING)
        for program, *rest in simple_commands(command)
    )


def _is_error(line: str) -> bool:
    # A traceback or a linter also quotes the code around the error.
    is_code = line.startswith(_CODE_STARTS) or line.endswith(("{", ",")) or " := " in line
    is_cut_summary = line.startswith("failed ") and line.endswith("...")
    if is_code or is_cut_summary or not has_signs_of_an_error(line) or any(cause in line for cause in _ANY_CAUSE):
        return False
    if re.search(_DIAGNOSTIC, line) and not any(cause in line for cause in _OUTSIDE_THE_CODE):
        return False
    return re.search(_COUNTING, line) is None
