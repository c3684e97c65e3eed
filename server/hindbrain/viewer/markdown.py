"""Finds the Markdown in a text that may hold none. A sign that could mean something else stays as it was typed.

A CommonMark parser cannot be used: by its rules `8*1024*1024` is emphasis, and a table's surplus cells are dropped.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from hindbrain.base.text import clipped

_DEEPEST = 8
_FENCE = (
    r"(?P<indent>[ \t]*+)(?P<mark>`{3,}+(?=[^`\n]*\n)|~~~(?=\w*\n))(?P<info>.*)\n"
    r"(?P<code>(?:.*\n)*?)(?:(?P<end>[ \t]*+(?P=mark)[`~]*+[ \t]*\n)|\Z)"
)
_DIFF_START = r"diff --git |@@ -\d|--- .*\n\+\+\+ |\*\*\* Begin Patch"
_DIFF_LINE = r"\n*+[ \t+@]|[-\\]|diff |index |(?:new|deleted|old) (?:file )?mode |similarity |rename |\*\*\* "
_FENCES = re.compile(f"^{_FENCE}", re.MULTILINE)
_VERBATIM = {"fence": _FENCE, "diff": rf"(?:{_DIFF_START}).*\n(?>(?:{_DIFF_LINE}).*\n)*+"}
_MARKDOWN = {
    "heading": r"#{2,6} (?!\S+\.\.\.\S)(?P<title>.*\S.*)\n",  # But not the first line of `git status -sb`.
    # A comment in a script looks the same, so this must stand alone, and open the text or have headings under it.
    "title": r"(?:\A|(?<=\n\n)(?=.*\n(?:.*\n){0,12}## ))# (?P<name>[^a-z\s].*)\n(?=\n|## |\Z)",
    "rule": r"(?<=\n\n)---\n(?=\n|#|\Z)",
    "table": r"(?=.*\|).*\n(?=.*\|) *+\|?(?> *+:?-++:? *+(?:\||(?=\n)))++ *\n(?>(?=.*\|).*\n)*+",
    "quote": r"(?!> \d+ )> .*\n(?>>(?: .*)?\n)*+",
    "item": r"(?P<pad> {0,3})(?P<sign>\d{1,9}[.)] {1,2}|- |(?<! )\* {1,3})(?![-*] )(?P<first>\S.*\n)"
    rf"(?P<rest>(?:\n*+(?=(?P=pad)[ \t])(?:{re.sub('(?<=P[<=])', 'inner_', _FENCE)}|.*\n))*)",
}
_TYPED_BLOCK, _WRITTEN_BLOCK = (
    re.compile("^(?:" + "|".join(f"(?P<is_{kind}>{rule})" for kind, rule in rules.items()) + ")", re.MULTILINE)
    for rules in (_VERBATIM, _VERBATIM | _MARKDOWN)
)
_LAID_OUT = re.compile(r"^(?:\t| {4}| *\|.*\|$)|[─-╿]{2}", re.MULTILINE)
_CODE_SPAN = re.compile(r"(?<![`\\])(`++)(.+?)(?<!`)\1(?!`)")
# These two are matched with the code spans blanked out.
_BOLD = re.compile(
    r"(?<![A-Za-z0-9_*\\)\]])(\*\*\*?+)(?![\s*/,)]|(?<=/\*\*)\W)((?>[^*\n]|\*(?!\*))++)(?<![\s(\\])\1(?![A-Za-z0-9_*])"
)
_LINK = re.compile(r"(?<![\w\])!\\])\[([^][\n]++)\]\( ?((?=[^\s()]*[/.#])[^\s()]++) ?\)")


class Block(NamedTuple):
    kind: Literal["paragraph", "heading", "quote", "rule", "table", "item", "code", "diff", "pasted"]
    text: str = ""
    label: str = ""  # An item's number, or the language of code.
    inner: Sequence["Block"] = ()


class Span(NamedTuple):
    kind: Literal["text", "code", "bold", "link"]
    text: str  # A link's is its address.
    inner: Sequence["Span"] = ()
    ticks: str = ""


def open_fence(text: str) -> str:
    """The line that opens a code block which the text does not close, without any code that stands on it."""
    for found in _FENCES.finditer(text.replace("\r\n", "\n") + "\n"):
        if not found["end"]:
            return found["indent"] + found["mark"] + "diff" * (found["info"] == "diff") + "\n"
    return ""


def blocks_of(text: str, is_markdown: bool = True) -> list[Block]:
    """Without `is_markdown`, only code and diffs are told from the rest."""
    text = text.replace("\r\n", "\n").strip("\n") + "\n"
    has_diff = bool(re.search(r"(?m)^(?: *\+|@@ )", _FENCES.sub("", text)))
    return list(_blocks(text, has_diff, _DEEPEST if is_markdown else 0))


def _blocks(text: str, has_diff: bool, depth: int) -> Iterator[Block]:
    done = at = 0
    while found := (_WRITTEN_BLOCK if depth else _TYPED_BLOCK).search(text, at):
        at = found.end()
        if not (has_diff and found.lastgroup == "is_item" and found["sign"] == "- "):
            yield from _paragraphs(text[done : found.start()])
            yield _block(found, has_diff, depth)
            done = at
    yield from _paragraphs(text[done:])


def _block(found: re.Match[str], has_diff: bool, depth: int) -> Block:
    match found.lastgroup:
        case "is_fence":
            code, info = _dedented(found["code"], len(found["indent"])), found["info"].strip()
            if re.fullmatch(r"[\w+#-]{0,20}", info):
                return Block("diff" if info == "diff" else "code", code, info)
            return Block("code", f"{info}\n{code}")
        case "is_item":
            text = found["first"] + _dedented(found["rest"], len(found["pad"] + found["sign"]))
            return Block("item", label=found["sign"].strip("-* "), inner=list(_blocks(text, has_diff, depth - 1)))
        case "is_heading" | "is_title":
            return Block("heading", found["title"] or found["name"])
        case "is_quote":
            return Block("quote", inner=list(_blocks(re.sub(r"(?m)^> ?", "", found[0]), has_diff, depth - 1)))
        case "is_rule":
            return Block("rule")
    return Block("table" if found.lastgroup == "is_table" else "diff", found[0])


def _dedented(text: str, width: int) -> str:
    return re.sub(rf"(?m)^ {{1,{width}}}", "", text) if width else text


def _paragraphs(text: str) -> Iterator[Block]:
    pasted: list[str] = []
    for run in re.findall(r"(?m)(?:^.*\S.*\n)+\n*", text):
        is_diff = re.search(r"(?m)^\+", run) and re.search(r"(?m)^-", run)
        if not is_diff and _LAID_OUT.search(run):
            pasted.append(run)
            continue
        if pasted:
            yield Block("pasted", "".join(pasted))
            pasted = []
        yield Block("diff" if is_diff else "paragraph", run.rstrip("\n"))
    if pasted:
        yield Block("pasted", "".join(pasted))


def rows_of(table: str) -> list[list[str]]:
    """The first is the head. What a row holds beyond the head's columns stays in its last cell, with its pipes."""
    head, _, *body = table.rstrip("\n").split("\n")
    names = _cells(head, len(head))
    return [names, *(_cells(row, len(names)) for row in body)]


def _cells(row: str, most: int) -> list[str]:
    row = re.sub(r"^\||(?<!\\)\|$", "", row.strip())
    pipes = [pipe.start() for pipe in re.finditer(r"(?<![\\|])\|(?!\|)", _without_code(row))][: most - 1]
    return [row[start + 1 : stop].strip() for start, stop in zip([-1, *pipes], [*pipes, len(row)], strict=True)]


def _without_code(text: str) -> str:
    return _CODE_SPAN.sub(lambda code: "§" * len(code[0]), text)


def spans_of(text: str, patterns: Sequence[re.Pattern[str]] = (_BOLD, _LINK, _CODE_SPAN)) -> Iterator[Span]:
    """Each of the patterns is looked for inside and between the matches of those before it."""
    if not patterns:
        yield Span("text", text)
        return
    pattern, *others = patterns
    done = 0
    for found in pattern.finditer(text if pattern is _CODE_SPAN else _without_code(text)):
        yield from spans_of(text[done : found.start()], others)
        first, second = (text[slice(*found.span(group))] for group in (1, 2))
        if pattern is _BOLD:
            yield Span("bold", "", list(spans_of(second, others)))
        elif pattern is _LINK:
            yield Span("link", second, list(spans_of(first, others)))
        else:
            yield Span("code", second, ticks=first)
        done = found.end()
    yield from spans_of(text[done:], others)


def code_spans_of(text: str) -> Iterator[Span]:
    return spans_of(text, [_CODE_SPAN])


def plain(text: str, size: int = 400) -> str:
    """On one line of at most `size` characters, without the signs that only format it. It is not yet escaped."""
    read = text[: 4 * size + 1000]
    return clipped(" ".join(map(_plain_block, blocks_of(read))) + " …" * (read != text), size)


def _plain_block(block: Block) -> str:
    match block.kind:
        case "code" | "diff" | "pasted":
            return block.text if block.text.strip() else block.label
        case "item":
            return " ".join([block.label or "•", *map(_plain_block, block.inner)])
        case "quote":
            return f"“{' '.join(map(_plain_block, block.inner))}”"
        case "table":
            return "; ".join(" · ".join(_words(spans_of(cell)) for cell in row if cell) for row in rows_of(block.text))
        case "heading":
            return _words(spans_of(block.text)) + ":" * (block.text[-1].isalnum() or block.text[-1] in "`)")
    return _words(spans_of(block.text))


def _words(spans: Iterable[Span]) -> str:
    return "".join(_words(span.inner) + (f" ({span.text})" if span.kind == "link" else span.text) for span in spans)
