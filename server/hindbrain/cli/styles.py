"""Terminal text. Stored text passes through `printable`, so that it cannot steer the terminal."""

import os
import re
import textwrap

import click

_CONTROL = re.compile(r"\x1b\[[0-9;]*m|\r(?=\n)|([\x00-\x08\x0b-\x1f\x7f-\x9f])")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda found: repr(found[1])[1:-1] if found[1] else "", text)


def styled(text: str, colour: str | None = None, bold: bool = False, dim: bool = False) -> str:
    text = printable(text)
    return text if os.environ.get("NO_COLOR") else click.style(text, fg=colour, bold=bold or None, dim=dim or None)


def dim(text: str) -> str:
    return styled(text, dim=True)


def indented(text: str, width: int = 3) -> str:
    return textwrap.indent(text, " " * width)
