"""Finds the periods of time that a query names, in English or as ISO dates."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import NamedTuple


class Period(NamedTuple):
    start: datetime
    end: datetime  # Not included.
    words: str


_Span = tuple[datetime, datetime]
_Reader = Callable[[re.Match[str], datetime], list[_Span]]


class _Mention(NamedTuple):
    first: int
    last: int
    spans: list[_Span]  # Newest first; several where the year is left open.


_DAY = timedelta(days=1)
_YEARS_BACK = 10
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}  # Northern, by first month.
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_WEEKS = {"first": 0, "1st": 0, "second": 1, "2nd": 1, "third": 2, "3rd": 2, "fourth": 3, "4th": 3}
_THIRDS = {"early": 0, "beginning": 0, "start": 0, "mid": 1, "middle": 1, "late": 2, "end": 2}

_YEAR = r"(?P<year>(?:19[7-9]|20\d)\d)"
_MONTH = (
    r"(?P<month>january|february|march|april|june|july|august|september|october|november|december|may"
    r"|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)(?:\.(?= \d))?)"
)
_OF_YEAR = rf"(?:(?:, ?| of | ){_YEAR}|(?: of)? (?P<which_year>last|this) year)?"
_DATE = r"(?P<day>\d\d?)(?P<ordinal>st|nd|rd|th)?"
_UNTIL = r"(?:(?: ?[-–] ?| to | and )(?P<until>\d\d?)(?:st|nd|rd|th)?)?"
_PART = rf"(?:(?:(?P<week>{'|'.join(_WEEKS)}|last|final) week (?:of|in) |(?P<third>{'|'.join(_THIRDS)})(?: of | |-)))?"
_COUNT = rf"(?P<count>\d{{1,3}}|an?|(?:a )?couple(?: of)?|(?:a )?few|several|{'|'.join(_NUMBERS)})"
_UNIT = r"(?P<unit>hour|day|weekend|week|month|quarter|year)s?"
_WEEKDAY = rf"(?P<weekday>{'|'.join(_WEEKDAYS)})"
_LEADS_TO_A_DATE = r"(?i)\b(?:in|on|during|since|from|between|until|till|before|after|around|by|of|for)(?: the)? $"
# Every reading holds one of these. Most queries do not, and are spared the compiling of all the patterns.
_HINTS = (*_MONTHS, *_SEASONS, "day", "night", "morning", "noon", "evening", "hour", "week", "month", "quarter", "year")
_RANGE_WORDS = (("between ", " and "), ("from ", " to "), ("from ", " until "), ("from ", " through "))


def named_periods(query: str, now: datetime) -> list[Period]:
    """The periods named, in UTC. A date with no year gives one period for each of the last ten, newest first.

    Days are those of `now`'s time zone; a naive `now` is taken as UTC. Weeks start on Monday.
    """
    if not re.search(r"\d{4}", query) and not any(hint in query.lower() for hint in _HINTS):
        return []
    now = now if now.tzinfo else now.replace(tzinfo=UTC)
    text = re.sub(r"\s", " ", query)
    periods: dict[_Span, Period] = {}
    for first, last, spans in _join_ranges(text, list(_mentions(text, now))):
        for start, end in spans:
            periods.setdefault((start, end), Period(start.astimezone(UTC), end.astimezone(UTC), query[first:last]))
    return list(periods.values())


def _mentions(text: str, now: datetime) -> Iterator[_Mention]:
    """In order. Where readings overlap, the one that starts first wins, and then the longest."""
    found = []
    for pattern, read in _readers():
        for match in pattern.finditer(text):
            try:
                spans = read(match, now)
            except (ValueError, OverflowError):
                continue  # No such date.
            if spans:
                found.append(_Mention(*match.span(), spans))
    position = 0
    for mention in sorted(found, key=lambda mention: (mention.first, -mention.last)):
        if mention.first >= position:
            position = mention.last
            yield _with_its_week(text, mention)


def _with_its_week(text: str, mention: _Mention) -> _Mention:
    """As in "the week of 15 June"."""
    opening = re.search(r"(?i)\b(?:the )?week of $", text[max(0, mention.first - 12) : mention.first])
    if not opening or any(end - start > _DAY for start, end in mention.spans):
        return mention
    weeks = [_unit_span("week", 0, start) for start, _ in mention.spans]
    return _Mention(mention.first - len(opening[0]), mention.last, weeks)


def _join_ranges(text: str, mentions: list[_Mention]) -> list[_Mention]:
    joined: list[_Mention] = []
    for right in mentions:
        left = joined[-1] if joined else None
        opening = left and _range_opening(text, left, right)
        if left and opening and (spans := _spans_between(left.spans, right.spans)):
            joined[-1] = _Mention(left.first - len(opening), right.last, spans)
        else:
            joined.append(right)
    return joined


def _range_opening(text: str, left: _Mention, right: _Mention) -> str:
    before, gap = text[max(0, left.first - 8) : left.first].lower(), text[left.last : right.first].lower()
    return next((opening for opening, link in _RANGE_WORDS if before.endswith(opening) and gap == link), "")


def _spans_between(lefts: list[_Span], rights: list[_Span]) -> list[_Span]:
    """A side with no year takes the nearest one that keeps the range in order."""
    if len(lefts) == 1:
        ends = [end for _, end in rights if end > lefts[0][0]]
        return [(lefts[0][0], min(ends))] if ends else []
    starts = [(max((start for start, _ in lefts if start < end), default=None), end) for _, end in rights]
    return [(start, end) for start, end in starts if start]


@cache
def _readers() -> list[tuple[re.Pattern[str], _Reader]]:
    table: list[tuple[str, _Reader]] = [
        (rf"{_YEAR}(?P<sign>[-/])(?P<month>\d\d)(?:(?P=sign)(?P<day>\d\d)(?:T[\d:.]{{2,18}}Z?)?)?", _iso_date),
        (rf"{_DATE}{_UNTIL}(?: of | ){_MONTH}{_OF_YEAR}", _day_of_month),
        (rf"{_MONTH} (?:the )?{_DATE}{_UNTIL}{_OF_YEAR}", _day_of_month),
        (rf"{_PART}(?:(?P<which>last|this) )?{_MONTH}{_OF_YEAR}", _month),
        (rf"{_PART}(?:(?P<which>last|this) )?(?P<season>{'|'.join(_SEASONS)}){_OF_YEAR}", _season),
        (rf"q(?P<quarter>[1-4])(?: of)? {_YEAR}", _quarter),
        (rf"{_PART}{_YEAR}(?! ?(?:ms|[kmg]i?b|(?:byte|line|row|token|file|second|character|step)s)\b)", _year),
        (r"today|tonight|this (?:morning|afternoon|evening)|(?:day before )?yesterday|last night", _recent_day),
        (rf"(?:(?P<which>last|this|on) ){_WEEKDAY}", _weekday),
        (rf"{_PART}(?P<which>last|previous|this) {_UNIT}(?! of )", _calendar_unit),
        (rf"{_COUNT} {_UNIT} (?:ago|back)", _ago),
        (
            rf"(?:past|(?:last|previous)(?= {_COUNT.replace('P<count>', ':')} )|in the last)"
            rf"(?: {_COUNT})? {_UNIT}(?! of )",
            _up_to_now,
        ),
    ]
    # The guards keep out pieces of identifiers, paths, versions, addresses and ports.
    guarded = r"(?<![\w./@#=-])(?<!\w:)(?:{})(?![\w/]|[.:-]\w)"
    return [(re.compile(guarded.format(source), re.IGNORECASE | re.ASCII), read) for source, read in table]


def _iso_date(match: re.Match[str], now: datetime) -> list[_Span]:
    start = datetime(int(match["year"]), int(match["month"]), int(match["day"] or 1), tzinfo=now.tzinfo)
    return [(start, start + _DAY if match["day"] else _add_months(start, 1))]


def _day_of_month(match: re.Match[str], now: datetime) -> list[_Span]:
    if _may_be_another_word(match) and not (match["ordinal"] and _ends_phrase(match)):
        capitalised = match["month"].istitle()
        if not capitalised and not (_follows_preposition(match) and _ends_phrase(match)):
            return []
    month = _month_number(match)

    def in_year(year: int) -> _Span:
        start = datetime(year, month, int(match["day"]), tzinfo=now.tzinfo)
        return start, max(start, start.replace(day=int(match["until"] or match["day"]))) + _DAY

    return _in_years(match, now, in_year)


def _month(match: re.Match[str], now: datetime) -> list[_Span]:
    if not (match["year"] or match["which_year"]):
        led = _follows_preposition(match) or _closes_range(match)
        qualified = match["week"] or match["third"] or match["which"]
        if not _may_be_another_word(match):
            # April, June and August are also people.
            if not (led or qualified or match["month"].lower() not in ("april", "june", "august")):
                return []
        elif match["month"].istitle():
            if not (led or qualified):
                return []
        elif not ((led or qualified) and _ends_phrase(match)) or _word(match, "which") == "this":
            return []
    month = _month_number(match)
    return _in_years(match, now, lambda year: _part_of(match, _months(year, month, 1, now)))


def _season(match: re.Match[str], now: datetime) -> list[_Span]:
    season = _word(match, "season")
    if not (match["year"] or match["which_year"]):
        before = match.string[max(0, match.start() - 12) : match.start()]
        led = match["which"] or match["third"] or re.search(r"(?i)\b(?:in|during|over)(?: the)? $", before)
        # Spring is also a framework, and things fall back.
        if not led or (season in ("spring", "fall") and (match["season"].istitle() or not _ends_phrase(match))):
            return []
    spans = _in_years(match, now, lambda year: _part_of(match, _months(year, _SEASONS[season], 3, now)))
    if season == "winter" and match["year"]:  # A year has a winter at each end.
        spans.append(_part_of(match, _months(int(match["year"]) - 1, 12, 3, now)))
    return spans


def _quarter(match: re.Match[str], now: datetime) -> list[_Span]:
    return [_months(int(match["year"]), int(match["quarter"]) * 3 - 2, 3, now)]


def _year(match: re.Match[str], now: datetime) -> list[_Span]:
    before = match.string[max(0, match.start() - 12) : match.start()]
    led = re.search(r"(?i)\b(?:in|during|since|between|from|year|throughout) $", before) or _closes_range(match)
    if int(match["year"]) > now.year + 1 or not (led or match["third"] or match["week"]):
        return []
    return [_part_of(match, _months(int(match["year"]), 1, 12, now))]


def _recent_day(match: re.Match[str], now: datetime) -> list[_Span]:
    words = match[0].lower()
    back = 2 if words.startswith("day") else 1 if words in ("yesterday", "last night") else 0
    start, end = _unit_span("day", back, now)
    return [(start, end + _DAY / 4 if words == "last night" else end)]


def _weekday(match: re.Match[str], now: datetime) -> list[_Span]:
    back = now.weekday() - _WEEKDAYS.index(_word(match, "weekday"))
    which = _word(match, "which")
    return [_unit_span("day", back if which == "this" else back % 7 or (7 if which == "last" else 0), now)]


def _calendar_unit(match: re.Match[str], now: datetime) -> list[_Span]:
    return [_part_of(match, _unit_span(_word(match, "unit"), int(_word(match, "which") != "this"), now))]


def _ago(match: re.Match[str], now: datetime) -> list[_Span]:
    fewest, most = _count(match)
    unit = _word(match, "unit")
    if unit == "week":  # The days around that one, which a calendar week could have at its very edge.
        return [(_unit_span("day", most * 7 + 3, now)[0], _unit_span("day", fewest * 7 - 3, now)[1])]
    return [(_unit_span(unit, most, now)[0], _unit_span(unit, fewest, now)[1])]


def _up_to_now(match: re.Match[str], now: datetime) -> list[_Span]:
    count, unit = _count(match)[1], _word(match, "unit")
    if unit == "weekend":
        return [(_unit_span(unit, count, now)[0], _unit_span(unit, 1, now)[1])]
    if unit == "hour":
        return [(now - timedelta(hours=count), _unit_span(unit, 0, now)[1])]
    days = {"day": 1, "week": 7, "month": 31, "quarter": 92, "year": 366}[unit] * count
    return [(_unit_span("day", days, now)[0], _unit_span("day", 0, now)[1])]


def _unit_span(unit: str, back: int, now: datetime) -> _Span:
    """The calendar unit that lies `back` units before the present one."""
    if unit == "hour":
        start = now.replace(minute=0, second=0, microsecond=0) - timedelta(hours=back)
        return start, start + timedelta(hours=1)
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    if unit == "day":
        return today - back * _DAY, today - (back - 1) * _DAY
    if unit in ("week", "weekend"):
        monday = today - (today.weekday() + 7 * back) * _DAY
        return monday + (5 if unit == "weekend" else 0) * _DAY, monday + 7 * _DAY
    length = {"month": 1, "quarter": 3, "year": 12}[unit]
    start = _add_months(today, -((now.month - 1) % length) - back * length)
    return start, _add_months(start, length)


def _in_years(match: re.Match[str], now: datetime, in_year: Callable[[int], _Span]) -> list[_Span]:
    if match["year"]:
        return [in_year(int(match["year"]))]
    if match["which_year"]:
        return [in_year(now.year - (_word(match, "which_year") == "last"))]
    spans = []
    for year in range(now.year, now.year - _YEARS_BACK - 1, -1):
        try:
            spans.append(in_year(year))
        except ValueError:
            continue  # 29 February.
    which = _word(match, "which")
    begun = [(start, end) for start, end in spans if (end if which == "last" else start) <= now]
    return begun[: 1 if which else _YEARS_BACK]


def _part_of(match: re.Match[str], whole: _Span) -> _Span:
    start, end = whole
    if week := _word(match, "week"):
        start = start + 7 * _WEEKS[week] * _DAY if week in _WEEKS else end - 7 * _DAY
        return start, start + 7 * _DAY
    if (third := _word(match, "third")) and (length := (end - start).days // 3 * _DAY):
        index = _THIRDS[third]
        return start + index * length, end if index == 2 else start + (index + 1) * length
    return whole


def _months(year: int, month: int, length: int, now: datetime) -> _Span:
    start = datetime(year, month, 1, tzinfo=now.tzinfo)
    return start, _add_months(start, length)


def _add_months(moment: datetime, count: int) -> datetime:
    year, month = divmod(moment.year * 12 + moment.month - 1 + count, 12)
    return moment.replace(year=year, month=month + 1, day=1)


def _count(match: re.Match[str]) -> tuple[int, int]:
    """The fewest and the most that the words could mean."""
    count = _word(match, "count")
    if count in ("", "a", "an"):
        return 1, 1
    if count.isdigit() or count in _NUMBERS:
        exact = int(count) if count.isdigit() else _NUMBERS.index(count) + 1
        return exact, exact
    return (2, 3) if "couple" in count else (2, 6)


def _word(match: re.Match[str], group: str) -> str:
    return (match.groupdict().get(group) or "").lower()


def _month_number(match: re.Match[str]) -> int:
    return _MONTHS.index(_word(match, "month")[:3]) + 1


def _may_be_another_word(match: re.Match[str]) -> bool:
    month = _word(match, "month")
    is_bare_abbreviation = len(month) <= 4 and month not in ("june", "july") and not _word(match, "day")
    return not (match["year"] or match["which_year"]) and (month in ("may", "march") or is_bare_abbreviation)


def _follows_preposition(match: re.Match[str]) -> bool:
    return bool(re.search(_LEADS_TO_A_DATE, match.string[max(0, match.start() - 14) : match.start()]))


def _closes_range(match: re.Match[str]) -> bool:
    before = match.string[max(0, match.start() - 40) : match.start()]
    return bool(re.search(r"(?i)\b(?:between .+ and|from .+ (?:to|through)) $", before))


def _ends_phrase(match: re.Match[str]) -> bool:
    """Whether what comes next could not follow a verb such as "may"."""
    following = r"(?i) ?(?:$|[?.,;:!)])| (?:and|or|to|about|when|what|which|that|for|with|we|i|did|was|were)\b"
    return bool(re.compile(following).match(match.string, match.end()))
