"""Reads a command line just well enough to see the programs in it. Nothing is expanded or run."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_HEREDOC = r"""(?<!<)<<-?[ \t]*\\?(['"]?)([A-Za-z_][\w-]*)\1"""
_TOKEN = (
    r"""(?s)(\|\||&&|[;\n()`]|&(?!>))|(\|&?)|\#[^\n]*|\\\n"""
    r"""|((?>[^\s'"\\|;&()`]++|'[^']*+'|"(?>[^"\\]++|\\.)*+"|\\[^\n]|(?<=[<>])&|&(?=>))++)"""
)
_QUOTED = r"""(?s)'([^']*+)'|"((?>[^"\\]++|\\.)*+)"|\\(.)"""


class Heredoc(NamedTuple):
    line: str  # The one that opens it.
    body: str


class Pipeline(NamedTuple):
    stages: list[list[str]]  # The words of each command, still in their quotes.
    start: int
    stop: int


def split_heredocs(command: str) -> tuple[str, list[Heredoc]]:
    """The command without the bodies of its heredocs, and those."""
    if "<<" not in command:
        return command, []
    next_opening = re.compile(_HEREDOC).search
    kept, heredocs, done = [], [], 0
    while (opening := next_opening(command, done)) and (line_end := command.find("\n", opening.end())) > 0:
        closing = _line_of(opening[2], command, line_end)
        if closing is None:
            break
        line_start = max(done, command.rfind("\n", 0, opening.start()) + 1)
        heredocs.append(Heredoc(command[line_start:line_end], command[line_end + 1 : closing[0]]))
        kept.append(command[done:line_end])
        done = closing[1]
    return "".join([*kept, command[done:]]), heredocs


def pipelines(command: str) -> list[Pipeline]:
    found: list[Pipeline] = []
    stages: list[list[str]] = [[]]
    start = stop = 0
    for token in re.finditer(_TOKEN, command + "\n;"):
        if token.lastindex == 3:
            start, stop = start if stages[0] else token.start(), token.end()
            stages[-1].append(token[3])
        elif token.lastindex == 2 and stages[-1]:
            stages.append([])
        elif token.lastindex == 1 and stages[0] and (stages[-1] or token[1] != "\n"):
            found.append(Pipeline([words for words in stages if words], start, stop))
            stages = [[]]
    return found


def simple_commands(command: str) -> Iterator[list[str]]:
    """The words of every command that would run, without their quotes. Those inside `"$(…)"` count too."""
    for pipeline in pipelines(split_heredocs(command)[0]):
        for words in pipeline.stages:
            yield [unquoted(word) for word in words]
            for word in words:
                for inner in re.findall(r"\$\(([^()]*)", word) if not word.startswith("'") else ():
                    yield from simple_commands(inner)


def unquoted(word: str) -> str:
    if "'" not in word and '"' not in word:
        return word
    return re.sub(_QUOTED, lambda part: part[1] or part[3] or re.sub(r'\\([\\"$`])', r"\1", part[2] or ""), word)


def file_name(path: str) -> str:
    return path.strip("'\"").replace("\\", "/").rpartition("/")[2]


def _line_of(word: str, text: str, position: int) -> tuple[int, int] | None:
    """The span of the next line that holds just this word, with the line break before it."""
    while (found := text.find(word, position)) >= 0:
        end = text.find("\n", found)
        position = len(text) if end < 0 else end
        start = text.rfind("\n", 0, found)
        if text[start + 1 : position].strip() == word:
            return start, position
    return None
