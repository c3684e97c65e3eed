"""Local days and weeks, and how they are written."""

from datetime import date, datetime, timedelta
from typing import NamedTuple

from hindbrain.base import times

DAY = timedelta(days=1)


class Week(NamedTuple):
    first: date
    last: date
    label: str


def period_of(day: date, unit: str) -> tuple[date, date]:
    if unit == "week":
        return (monday := day - day.weekday() * DAY), monday + 6 * DAY
    if unit == "month":
        return (first := day.replace(day=1)), (first + 31 * DAY).replace(day=1) - DAY
    return day, day


def week_of(stamp: str) -> Week:
    first, last = period_of(min(local_date(stamp), date.max - 7 * DAY), "week")
    name = {0: "This week", 1: "Last week"}.get((today() - first).days // 7)
    return Week(first, last, name or f"Week of {day_in_words(first)}")


def local_date(stamp: str) -> date:
    return date.fromisoformat(times.local_day(stamp))


def today() -> date:
    return datetime.now().astimezone().date()


def day_in_words(day: date) -> str:
    return f"{day.day} {day:%b} {day.year}"


def day(stamp: object) -> str:
    try:
        return day_in_words(local_date(str(stamp)))
    except ValueError:
        return str(stamp)


def moment(stamp: str) -> str:
    return f"{day(stamp)}, {times.local_time(stamp)[11:16]}".rstrip(", ")
