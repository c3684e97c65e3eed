"""What identifies an error, whatever its paths, numbers and colours."""

import re

from hindbrain.base.shell import simple_commands
from hindbrain.palace.index.stop_words import STOP_WORDS

Signature = tuple[str, ...]

_READ_CHARS = 6_000
_LONGEST_LINE = 400
_MOST_SIGNATURES = 8
_SIGNS = (
    "error", "exception", "fatal", "panic", "fail", "denied", "refused", "not found", "cannot", "can't", "could not",
    "couldn't", "unable to", "no module", "not allowed", "unrecognized", "unknown", "invalid", "deprecated", "err!",
    "undefined", "unsupported", "not permitted", "not installed", "missing", "timed out", "already in use",
    "rejected]",
)  # fmt: skip
# Errors whose cause is another each time, and lines that only sum others up.
_ANY_CAUSE = (
    "no such file", "is a directory", "not a directory", "syntax error", "syntaxerror", "parse error", "assert",
    "indentationerror", "task failed", "validation failed", "exit code", "exit status", "exited with", "traceback (",
    "command failed", "merge conflict", "merge failed", "complete log", "warning", "tool was called", "tool_use_error",
    "could not compile", "aborting due to", "above exception", "short test summary", "usage:",
    "failed to push some refs", "did not complete successfully", "'nonetype' object is not", "index out of",
    "mismatched types",
)  # fmt: skip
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
    r"|(?<!\S)(?!['\"]@)\S*[/\\]\S*"  # A path, but not a package's scope.
    r"|(?<![\w.-])[\w.-]+\.[a-z]{1,4}(?![\w'])|\b(?:0x)?[a-f]*\d\w*"
)


def has_signs_of_an_error(text: str) -> bool:
    lowered = text.lower()
    return any(sign in lowered for sign in _SIGNS)


def signatures(output: str) -> list[Signature]:
    """The words of each line that names a particular error, the most telling first."""
    if len(output) > _READ_CHARS:
        output = f"{output[: _READ_CHARS // 2]}\n{output[-_READ_CHARS // 2 :]}"
    found = {_words(line) for line in map(str.lower, output.splitlines()) if _is_error(line[:_LONGEST_LINE])}
    particular = (words for words in found if len(telling(words)) >= (1 if _misses_something(words) else 2))
    return sorted(particular, key=lambda words: (-len(telling(words)), words))[:_MOST_SIGNATURES]


def telling(signature: Signature) -> list[str]:
    return [word for word in dict.fromkeys(signature) if word not in _GENERIC]


def only_looks(command: str) -> bool:
    """Whether it just shows something, so that an error in its output is not its own and it mends nothing."""
    if ">" in command.replace("2>", "") or " -i" in command:
        return False
    return all(
        program in (*_LOOKING, *_FILTERS, "cd") or (program == "git" and rest and rest[0] in _GIT_LOOKING)
        for program, *rest in simple_commands(command)
    )


def _is_error(line: str) -> bool:
    # A traceback also quotes the code around the error.
    is_code = line.lstrip().startswith(("raise ", "throw ", "except", "at ", "file ", "return ", "if ", "$ ", "> "))
    is_cut_summary = line.startswith("failed ") and line.endswith("...")
    if is_code or is_cut_summary or not has_signs_of_an_error(line) or any(cause in line for cause in _ANY_CAUSE):
        return False
    return re.search(_COUNTING, line) is None


def _words(line: str) -> Signature:
    plain = re.sub(r"\x1b\[[\d;?]*[a-z]", "", line[:_LONGEST_LINE])
    # Sorted, because shells put the same words in different orders.
    return tuple(sorted(set(re.findall(r"[^\W\d]\w*", re.sub(_VARYING, " ", plain))).difference(_RUNNER_WORDS)))


def _misses_something(signature: Signature) -> bool:
    return any(word in signature for word in _MISSING_THING)
