"""Where the marks of a chart go, in percent of its box. The templates draw them as SVG."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from hindbrain.base import times
from hindbrain.palace.records import Fact

_MOST_BARS = 72
_FEWEST_BARS = 14
_DAY = timedelta(days=1)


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


class Week(NamedTuple):
    first: date
    last: date
    label: str


class Spans(NamedTuple):
    first: date
    last: date
    today: float
    by_fact: dict[str, tuple[float, float]]  # Where each bar starts, and its width.


def activity_chart(days: Mapping[str, int]) -> Chart | None:
    """By day, week or month: the finest that fits."""
    tomorrow = _today() + _DAY
    counts = {date.fromisoformat(day): size for day, size in days.items() if "1970" <= day <= str(tomorrow)}
    if not counts:
        return None
    first, last = min(counts), max(counts)
    length = (last - first).days
    unit = "day" if length < _MOST_BARS else "week" if length < 7 * (_MOST_BARS - 1) else "month"
    sums: Counter[date] = Counter()
    for day, size in counts.items():
        sums[_period(day, unit)[0]] += size
    bars: list[ChartBar] = []
    while len(bars) < _FEWEST_BARS or (last >= first and len(bars) < _MOST_BARS):
        start, end = _period(last, unit)
        bars.insert(0, ChartBar(start, end, f"{start:%b %Y}" if unit == "month" else day_in_words(start), sums[start]))
        last = start - _DAY
    outside = sum(days.values()) - sum(bar.drawers for bar in bars)
    return Chart(unit, bars, max(bars, key=lambda bar: bar.drawers), outside)


def _period(day: date, unit: str) -> tuple[date, date]:
    if unit == "week":
        return (monday := day - day.weekday() * _DAY), monday + 6 * _DAY
    if unit == "month":
        return (first := day.replace(day=1)), (first + 31 * _DAY).replace(day=1) - _DAY
    return day, day


def week_of(stamp: str) -> Week:
    first, last = _period(min(local_date(stamp), date.max - 7 * _DAY), "week")
    name = {0: "This week", 1: "Last week"}.get((_today() - first).days // 7)
    return Week(first, last, name or f"Week of {day_in_words(first)}")


def local_date(stamp: str) -> date:
    return date.fromisoformat(times.local_day(stamp))


def _today() -> date:
    return datetime.now().astimezone().date()


def day_in_words(day: date) -> str:
    return f"{day.day} {day:%b} {day.year}"


def fact_spans(facts: Sequence[Fact]) -> Spans:
    """A fact without a start or an end runs to that edge."""
    today = _today()
    days = {at: local_date(at) for fact in facts for at in (fact.valid_from, fact.valid_to) if at}
    first, last = min([today - _DAY, *days.values()]), max([today, *days.values()])

    def place(day: date) -> float:
        return round(3 + 94 * (day - first) / (last - first), 2)

    by_fact = {}
    for fact in facts:
        start = place(days[fact.valid_from]) if fact.valid_from else 0
        end = place(days[fact.valid_to]) if fact.valid_to else 100
        by_fact[fact.id] = (start, round(max(end - start, 1), 2))
    return Spans(first, last, place(today), by_fact)
