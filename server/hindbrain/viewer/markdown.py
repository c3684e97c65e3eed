"""Finds the Markdown in a text that may hold none. A sign that could mean something else stays as it was typed.

A CommonMark parser cannot be used: by its rules `8*1024*1024` is emphasis, and a table's surplus cells are dropped.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

_DEEPEST = 8  # Lists and quotations nested further than this stay as they were typed.

# The patterns of blocks match whole lines. Their repeats are mostly possessive, so that a long text stays quick.
_FENCE = (
    r"(?P<indent>[ \t]*+)"
    r"(?P<mark>`{3,}+(?=[^`\n]*\n)|~~~(?=\w*\n))"  # Not a code span, nor a compiler's wavy underline.
    r"(?P<info>.*)\n"
    r"(?P<code>(?:.*\n)*?)"
    r"(?:(?P<end>[ \t]*+(?P=mark)[`~]*+[ \t]*\n)|\Z)"  # One that is never closed runs to the end.
)
_INNER_FENCE = _FENCE.replace("(?P<", "(?P<inner_").replace("(?P=", "(?P=inner_")  # Groups cannot share a name.
_DIFF_START = r"diff --git |@@ -\d|--- .*\n\+\+\+ |\*\*\* Begin Patch"
_DIFF_LINE = r"\n*+[ \t+@]|[-\\]|diff |index |(?:new|deleted|old) (?:file )?mode |similarity |rename |\*\*\* "
_VERBATIM = {"fence": _FENCE, "diff": rf"(?:{_DIFF_START}).*\n(?>(?:{_DIFF_LINE}).*\n)*+"}
_MARKDOWN = {
    "heading": r"#{2,6} (?!\S+\.\.\.\S)(?P<title>.*\S.*)\n",  # But not the first line of `git status -sb`.
    "title": (  # A comment in a script also begins with one "#", so a title must do more:
        r"(?:\A|(?<=\n\n)(?=.*\n(?:.*\n){0,12}## ))"  # open the text, or have a heading soon after it,
        r"# (?P<name>[^a-z\s].*)\n"  # begin with no small letter,
        r"(?=\n|## |\Z)"  # and stand alone.
    ),
    "rule": r"(?<=\n\n)---\n(?=\n|#|\Z)",
    "table": (
        r"(?=.*\|).*\n"  # The head.
        r"(?=.*\|) *+\|?(?> *+:?-++:? *+(?:\||(?=\n)))++ *\n"  # The dashes under it.
        r"(?>(?=.*\|).*\n)*+"  # The rows.
    ),
    "quote": r"(?!> \d+ )> .*\n(?>>(?: .*)?\n)*+",  # But not the numbered line that an error points at.
    "item": (
        r"(?P<pad> {0,3})"
        r"(?P<sign>\d{1,9}[.)] {1,2}|- |(?<! )\* {1,3})"  # An indented star belongs to a comment in code.
        r"(?![-*] )(?P<first>\S.*\n)"
        rf"(?P<rest>(?:\n*+(?=(?P=pad)[ \t])(?:{_INNER_FENCE}|.*\n))*)"  # All that is indented further.
    ),
}


def _any_of(rules: dict[str, str]) -> re.Pattern[str]:
    """A match's `lastgroup` is "is_" and the name of its rule."""
    return re.compile("^(?:" + "|".join(f"(?P<is_{kind}>{rule})" for kind, rule in rules.items()) + ")", re.MULTILINE)


_VERBATIM_BLOCK, _ANY_BLOCK = _any_of(_VERBATIM), _any_of(_VERBATIM | _MARKDOWN)
_FENCES = re.compile(f"^{_FENCE}", re.MULTILINE)
_LAID_OUT = re.compile(r"^(?:\t| {4}| *\|.*\|$)|[─-╿]{2}", re.MULTILINE)  # Indented, in columns, or in a drawn box.

# Each pattern of a span has two groups. Bold text and links are matched with the code spans blanked out.
_CODE_SPAN = re.compile(r"(?<![`\\])(`++)(.+?)(?<!`)\1(?!`)")
_BOLD = re.compile(
    r"(?<![A-Za-z0-9_*\\)\]])(\*\*\*?+)"  # Not after an operand, as in 2**8.
    r"(?![\s*/,)]|(?<=/\*\*)\W)"  # Not in a glob, such as src/**/*.ts.
    r"((?>[^*\n]|\*(?!\*))++)"
    r"(?<![\s(\\])\1(?![A-Za-z0-9_*])"  # The closing stars end a word, and begin none.
)
_LINK = re.compile(
    r"(?<![\w\])!\\])\[([^][\n]++)\]"  # Not an index, as in handlers[name](event.data), nor an image.
    r"\( ?((?=[^\s()]*[/.#])[^\s()]++) ?\)"  # An address holds a slash, a dot or a hash.
)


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
    """In a text that has a diff, a leading minus may be a removed line, so it starts no item."""
    done = at = 0
    while found := (_ANY_BLOCK if depth else _VERBATIM_BLOCK).search(text, at):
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
