"""Where the marks of a chart go, in percent of its box. The templates draw them as SVG."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

from hindbrain.palace.records import Fact
from hindbrain.viewer.days import DAY, day_in_words, local_date, period_of, today

_MOST_BARS = 72
_FEWEST_BARS = 14


class ChartBar(NamedTuple):
    first: date
    last: date
    label: str
    drawers: int


class Chart(NamedTuple):
    unit: str
    bars: list[ChartBar]
    peak: ChartBar
    outside: int  # Drawers that are too old for the chart, or dated in the future.


class Spans(NamedTuple):
    first: date
    last: date
    today: float
    by_fact: dict[str, tuple[float, float]]  # Where each bar starts, and its width.


def activity_chart(days: Mapping[str, int]) -> Chart | None:
    """By day, week or month: the finest that fits."""
    tomorrow = today() + DAY
    counts = {date.fromisoformat(day): size for day, size in days.items() if "1970" <= day <= str(tomorrow)}
    if not counts:
        return None
    first, last = min(counts), max(counts)
    length = (last - first).days
    unit = "day" if length < _MOST_BARS else "week" if length < 7 * (_MOST_BARS - 1) else "month"
    sums: Counter[date] = Counter()
    for day, size in counts.items():
        sums[period_of(day, unit)[0]] += size
    bars: list[ChartBar] = []
    while len(bars) < _FEWEST_BARS or (last >= first and len(bars) < _MOST_BARS):
        start, end = period_of(last, unit)
        bars.insert(0, ChartBar(start, end, f"{start:%b %Y}" if unit == "month" else day_in_words(start), sums[start]))
        last = start - DAY
    outside = sum(days.values()) - sum(bar.drawers for bar in bars)
    return Chart(unit, bars, max(bars, key=lambda bar: bar.drawers), outside)


def fact_spans(facts: Sequence[Fact]) -> Spans:
    """A fact without a start or an end runs to that edge."""
    now = today()
    days = {at: local_date(at) for fact in facts for at in (fact.valid_from, fact.valid_to) if at}
    first, last = min([now - DAY, *days.values()]), max([now, *days.values()])

    def place(day: date) -> float:
        return round(3 + 94 * (day - first) / (last - first), 2)

    by_fact = {}
    for fact in facts:
        start = place(days[fact.valid_from]) if fact.valid_from else 0
        end = place(days[fact.valid_to]) if fact.valid_to else 100
        by_fact[fact.id] = (start, round(max(end - start, 1), 2))
    return Spans(first, last, place(now), by_fact)
