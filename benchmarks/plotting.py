"""Latency against size as an SVG with log axes. Its colours can be read on a light page and on a dark one."""

import math
from collections.abc import Mapping, Sequence
from html import escape

_WIDTH, _HEIGHT = 680, 360
_LEFT, _RIGHT, _TOP, _BOTTOM = 80, 490, 20, 305
_INK = "#7d8590"
_COLOURS = ("#2f81f7", "#d9730d", "#2da44e")


def latency_plot(sizes: Sequence[int], lines: Mapping[str, Sequence[float]]) -> str:
    """`lines` has milliseconds for each size. They are coloured in pairs, the second of each dashed."""
    values = [math.log10(value) for line in lines.values() for value in line]
    low, high = math.floor(min(values)), math.floor(max(values)) + 1

    def x(size: int) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * math.log(size / sizes[0]) / (math.log(sizes[-1] / sizes[0]) or 1), 1)

    def y(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (math.log10(value) - low) / (high - low), 1)

    parts = ["<title>Search latency against the number of drawers</title>"]
    for tick in (step * 10**power for power in range(low, high + 1) for step in (1, 3) if power < high or step == 1):
        parts.append(f'<path d="M{_LEFT} {y(tick)}H{_RIGHT}" stroke="{_INK}" opacity="0.3"/>')
        parts.append(_text(_LEFT - 10, y(tick) + 5, f"{tick:,g} ms", "end"))
    parts += [_text(x(size), _BOTTOM + 22, f"{size:,}", "middle") for size in sizes]
    parts.append(_text((_LEFT + _RIGHT) / 2, _BOTTOM + 44, "Drawers", "middle"))
    for number, (name, line) in enumerate(lines.items()):
        colour, height = _COLOURS[number // 2], _TOP + 10 + 24 * number
        pen = f'fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{"6 4" if number % 2 else "none"}"'
        points = [(x(size), y(value)) for size, value in zip(sizes, line, strict=True)]
        parts.append(f'<path d="M{"L".join(f"{a} {b}" for a, b in points)}M{_RIGHT + 20} {height}h28" {pen}/>')
        parts += [f'<circle cx="{a}" cy="{b}" r="3" fill="{colour}"/>' for a, b in points]
        parts.append(_text(_RIGHT + 56, height + 5, name, "start"))
    frame = f'viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" font-family="sans-serif" font-size="14" fill="{_INK}"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', *parts, "</svg>\n"])


def _text(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{escape(words)}</text>'
