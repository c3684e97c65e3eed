import re
from pathlib import Path

import hindbrain

_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^]\\])*\]|\(\?>|\(|\)(?:(?:[*+?]|\{[\d,]+\})\+)?")


def repeats_a_plain_group_possessively(line):
    opened = []
    for token in _TOKEN.findall(line):
        if token.startswith("("):
            opened.append(token)
        elif token.startswith(")") and (opened.pop() if opened else "(") == "(" and token != ")":
            return True
    return False


def test_only_atomic_groups_are_repeated_possessively():
    """Python before 3.11.5, as in Debian 12, keeps what a failed last round of `(?:…)++` took. `(?>…)++` is right."""
    assert repeats_a_plain_group_possessively(r"(?:a(?>b)*+c)++")
    lines = (
        line for file in Path(hindbrain.__file__).parent.rglob("*.py") for line in file.read_text("utf-8").split("\n")
    )
    assert [line for line in lines if repeats_a_plain_group_possessively(line)] == []
