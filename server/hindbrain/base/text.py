"""Fitting text into a given room."""

from collections.abc import Callable, Sequence


def share_room(lengths: Sequence[int], room: int, fit: Callable[[int, int], str], gap: int = 0) -> list[str]:
    """Texts of these lengths in `room` characters: short ones stay whole, and long ones share what is left.

    `fit(index, size)` gives one of them in that size. Each also costs `gap` characters.
    """
    texts = [""] * len(lengths)
    for done, index in enumerate(sorted(range(len(lengths)), key=lengths.__getitem__)):
        texts[index] = fit(index, room // (len(lengths) - done) - gap)
        room -= len(texts[index]) + gap
    return texts


def clipped(text: str, size: int) -> str:
    """On one line, and at most `size` characters."""
    text = " ".join(text.split(maxsplit=size)[:size])
    return text if len(text) <= size else text[: size - 1].rstrip() + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def both_ends(text: str, size: int) -> str:
    """At most `size` characters, with the middle cut out: what is left to do tends to stand at the end."""
    if len(text) <= size:
        return text
    tail = size // 3
    return f"{text[: size - tail - 5].rstrip()} […] {text[-tail:].lstrip()}"
