"""Finds the throwaway programs in a tool call. Hooks import this, so it is light and compiles nothing until used."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from hindbrain.base.shell import Heredoc, Pipeline, file_name, pipelines, split_heredocs, unquoted
from hindbrain.palace.tool_calls import ToolCall

SHELL = "shell"
_LONGEST_CALL = 100_000
_SHORTEST_CODE = 40
_SHORTEST_PIPELINE = 60
_LONG_FILTER = 60

# Each language's interpreters, the flag that gives them code, and its file extensions.
_LANGUAGES = {
    "python": ("python py pypy", r"-[A-Za-z]*c", "py"),
    "javascript": ("node nodejs bun deno tsx ts-node", r"-p?e|-p|--eval|--print|eval", "js mjs cjs ts mts"),
    "ruby": ("ruby", r"-[a-z]*e", "rb"),
    "perl": ("perl", r"-[a-z0-9]*[eE]", "pl"),
    "php": ("php", r"-r", "php"),
    "r": ("Rscript", r"-e", "r"),
    "lua": ("lua", r"-e", "lua"),
    "elixir": ("elixir", r"-e", "exs"),
    "powershell": ("pwsh powershell", r"(?i)-c|-command", "ps1"),
    "sql": ("psql sqlite mysql duckdb", r"-c|-e", "sql"),
    SHELL: ("bash sh zsh dash", r"-[a-z]*c", "sh bash zsh"),
}
_BY_PROGRAM = {program: name for name, (programs, _, _) in _LANGUAGES.items() for program in programs.split()}
_BY_EXTENSION = {extension: name for name, (_, _, extensions) in _LANGUAGES.items() for extension in extensions.split()}
_WRAPPERS = {"sudo", "env", "time", "timeout", "nice", "nohup", "exec", "xargs", "do", "then", "else", "if", "!", "{"}
_WRAPPERS |= {"uv", "uvx", "poetry", "pipenv", "pdm", "conda", "npx", "pnpm", "bunx", "bundle", "docker", "kubectl"}
# `grep`, `head` and their kin only choose what to look at. These compute something.
_FILTERS = {"awk", "gawk", "jq", "yq", "sed", "sort", "uniq", "cut", "tr", "xargs", "paste", "comm", "join", "bc"}
_ONLY_LOOKING = (["sed", "-n"], *(["xargs", name] for name in ("grep", "rg", "cat", "head", "ls")))
_PATCH = "apply_patch"
_SCRATCH_FOLDER = r"(?i)(?:^|/)(?:\.?te?mp|scratch|scratchpad|\$\{?te?mp\w*\}?|%te?mp%|\$env:temp|var/folders/.*/T)/"
_SCRATCH_NAME = r"(?i)[._]*(?:tmp|temp|scratch)[\d_.-]"


class Helper(NamedTuple):
    code: str
    language: str
    path: str = ""  # The file that it was written to. Empty for code that went straight to an interpreter.


def helpers_in(call: ToolCall) -> list[Helper]:
    """Every script file that is written counts, since one call cannot tell a helper from a file of the project."""
    if len(call.text) > _LONGEST_CALL:
        return []
    found: Iterator[Helper] = iter(())
    if call.action == "run":
        found = _in_command(call.command)
    elif call.action == "write":
        found = _in_file(*call.written)
    elif call.action == "edit":
        found = _in_patch(call.text)
    return [helper for helper in found if len(helper.code.strip()) >= _SHORTEST_CODE]


def is_temporary(path: str) -> bool:
    path = path.replace("\\", "/")
    return bool(re.search(_SCRATCH_FOLDER, path) or re.match(_SCRATCH_NAME, file_name(path)))


def files_run_and_removed(command: str) -> tuple[set[str], set[str]]:
    """The names, without their folders, of the files that a command may run, and of those that it removes."""
    run: set[str] = set()
    removed: set[str] = set()
    for pipeline in pipelines(split_heredocs(command)[0]):
        for words in pipeline.stages:
            program, *arguments = _from_program(words)
            if program in ("rm", "del", "Remove-Item"):
                removed.update(map(file_name, arguments))
            elif _language_of(program) or program in ("source", "."):
                run.update(map(file_name, arguments if "-m" not in arguments[:1] else ()))
            else:
                run.update(map(file_name, [program, *arguments] if program in _WRAPPERS else [program]))
    return run, removed


def _in_file(path: str, content: str) -> Iterator[Helper]:
    _, dot, extension = file_name(path).rpartition(".")
    language = _BY_EXTENSION.get(extension.lower()) if dot else None
    if not language and content.startswith("#!"):
        language = next(filter(None, map(_language_of, content[:100].partition("\n")[0].split())), None)
    if language and path:
        yield Helper(content, language, path)


def _in_patch(patch: str) -> Iterator[Helper]:
    if "*** Add File: " in patch:
        for path, lines in re.findall(r"(?m)^\*\*\* Add File: (.+)\n((?>\+.*\n?)*+)", patch):
            yield from _in_file(path.strip(), lines[1:].replace("\n+", "\n"))


def _in_command(command: str, depth: int = 0) -> Iterator[Helper]:
    command, heredocs = split_heredocs(command)
    for heredoc in heredocs:
        yield from _in_heredoc(heredoc)
    if depth > 2 or not _may_hold_code(command):
        return
    loop_starts: list[int] = []
    for pipeline in pipelines(command):
        inline = [helper for words in pipeline.stages for helper in _inline(words, depth)]
        yield from inline
        if any(words[words[0] == "do" and len(words) > 1] in ("for", "while", "until") for words in pipeline.stages):
            loop_starts.append(pipeline.start)
        elif pipeline.stages[0][0] == "done" and loop_starts:
            start = loop_starts.pop()
            loop = command[start : pipeline.stop]
            only_retries = "&& break" in loop and "|" not in loop and "$" not in loop
            if not loop_starts and len(loop) >= _SHORTEST_PIPELINE and not only_retries:
                yield Helper(loop, SHELL)
        elif not inline and not loop_starts and _computes(pipeline):
            yield Helper(command[pipeline.start : pipeline.stop], SHELL)


def _in_heredoc(heredoc: Heredoc) -> Iterator[Helper]:
    language, path = _destination(heredoc.line)
    if language == _PATCH:
        yield from _in_patch(heredoc.body)
    elif language:
        yield Helper(heredoc.body, language)
    elif path:
        yield from _in_file(path, heredoc.body)


@lru_cache(maxsize=256)
def _destination(line: str) -> tuple[str, str]:
    """The language that a heredoc is run as, or else the file that it is written to."""
    for pipeline in pipelines(line):
        opener = next((at for at, words in enumerate(pipeline.stages) if any("<<" in word for word in words)), None)
        for words in [] if opener is None else pipeline.stages[opener : opener + 2]:
            program, *arguments = _from_program(words)
            if language := _language_of(program):
                return language if language == "sql" or _reads_code_from_stdin(arguments, language) else "", ""
            if program not in ("cat", "tee"):
                return _PATCH if program == _PATCH else "", ""
            target = r"(?<![>\d])>(?!>)\s*([^\s<>]+)" if program == "cat" else r"^([^\s<>-][^\s<>]*)"
            if path := re.search(target, " ".join(arguments)):
                return "", unquoted(path[1])
    return "", ""


@cache
def _hint_of_code() -> re.Pattern[str]:
    """Most commands are routine, and this quick look spares reading them word by word."""
    return re.compile(r" (?:done|g?awk |[jy]q |sed (?!-n )|sort|uniq|cut |tr |xargs |eval |-[-\w]*[ceEprtld] +['\"])")


def _may_hold_code(command: str) -> bool:
    return bool(_hint_of_code().search(" " + command.replace("|", " ").replace("\n", " ").replace(";", " ")))


def _reads_code_from_stdin(arguments: list[str], language: str) -> bool:
    """Otherwise the heredoc is the input of a program that is named."""
    for word in arguments:
        if word in ("-", "-s", "/dev/stdin") or word.startswith("<<"):
            return True
        if re.fullmatch(_LANGUAGES[language][1], word) or not (word.startswith("-") or ">" in word or word == "run"):
            return False
    return True


def _inline(words: list[str], depth: int) -> Iterator[Helper]:
    program, *arguments = _from_program(words)
    if not (language := _language_of(program)):
        return
    for flag, code in zip(arguments, arguments[1:], strict=False):  # noqa: RUF007
        if re.fullmatch(_LANGUAGES[language][1], flag):
            if language == SHELL:
                yield from _in_command(unquoted(code), depth + 1)
            else:
                yield Helper(unquoted(code).strip("\n"), language)
            return
        if language != "sql" and (flag == "-m" or not flag.startswith("-")):
            return


def _computes(pipeline: Pipeline) -> bool:
    if pipeline.stop - pipeline.start < _SHORTEST_PIPELINE:
        return False
    filters = [words for words in pipeline.stages if words[0] in _FILTERS and words[:2] not in _ONLY_LOOKING]
    programs = [word for words in filters if words[0] in ("awk", "gawk", "jq", "yq") for word in words]
    is_long = len(filters) >= 2 and len(pipeline.stages) >= 3
    return is_long or any(len(word) >= _LONG_FILTER and word[0] in "'\"" for word in programs)


def _from_program(words: list[str]) -> list[str]:
    """Without the variables that are set first, and without what only starts an interpreter."""
    first = next((at for at, word in enumerate(words) if "=" not in word), 0)
    if words[first] in _WRAPPERS:
        first = next((at for at in range(first, len(words)) if _language_of(words[at])), first)
    return words[first:]


@lru_cache(maxsize=256)
def _language_of(program: str) -> str | None:
    return _BY_PROGRAM.get(file_name(program).removesuffix(".exe").rstrip("0123456789."))
