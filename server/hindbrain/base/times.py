"""Times are stored as UTC text that sorts in time order: `2025-03-04T10:00:00Z`.

People read and write them in this machine's zone. A bare date is stored as it is, and means that day here.
"""

from datetime import UTC, datetime

from hindbrain.base.errors import HindbrainError

_MILLISECONDS_FROM = 1e11  # As seconds this is the year 5138; as milliseconds, 1973.
_OUT_OF_RANGE = (ValueError, OverflowError, OSError)  # The system knows no zone for the first and the last years.


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat()[: len("2025-03-04T10:00:00")] + "Z"


def now() -> str:
    return stamp(datetime.now(UTC))


def precise_now() -> str:
    """For change times, which decide a merge and so must tell apart two writes in one second."""
    return datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def parse(text: str) -> datetime:
    """Read an ISO 8601 date or time; one without a zone is UTC."""
    moment = datetime.fromisoformat(text.strip().upper())
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def stamp_of(value: object) -> str | None:
    """Normalise a time from another program's file: ISO text, or seconds or milliseconds since 1970."""
    try:
        if isinstance(value, str):
            return stamp(parse(value))
        if isinstance(value, int | float) and not isinstance(value, bool):
            return stamp(datetime.fromtimestamp(value / 1000 if value > _MILLISECONDS_FROM else value, UTC))
    except (ValueError, OverflowError, OSError):
        pass
    return None


def date_or_time(value: str, argument: str) -> str:
    """Check a time that a caller gave. A bare date stays a date, because it stands for the whole day."""
    normal = stamp_of(value)
    if normal is None:
        raise HindbrainError(
            f"{argument} is {value[:40]!r}, which is not a date. Write 2025-03-04 or 2025-03-04T10:00:00Z."
        )
    return normal[:10] if len(value.strip()) <= len("2025-03-04") else normal


def typed(value: str, argument: str) -> str:
    """Like `date_or_time`, for what a user wrote: a time without a zone is local. A blank stays blank."""
    if not value.strip():
        return ""
    normal = date_or_time(value, argument)
    return _from_local(value.strip().upper()) if "T" in normal else normal


def start_of(value: str) -> str:
    """The first instant of a local day. A time or a blank stays as it is."""
    return value if "T" in value or not value else _from_local(value)


def last_second_of(value: str) -> str:
    """Of a local day. A time stays as it is."""
    return value if "T" in value else _from_local(value + "T23:59:59")


def local_time(value: str) -> str:
    """For people: `2025-03-04 02:00 PST`. A bare date stays as it is."""
    if "T" not in value:
        return value
    try:
        moment = parse(value).astimezone()
    except _OUT_OF_RANGE:
        moment = parse(value)
    zone = moment.tzname() or ""
    # Many zones have no abbreviation, only an offset such as +04.
    return f"{moment.date()} {moment:%H:%M} {'UTC' if zone.startswith(('+', '-')) else ''}{zone}"


def local_day(value: str) -> str:
    return local_time(value)[: len("2025-03-04")]


def _from_local(text: str) -> str:
    try:
        return stamp(datetime.fromisoformat(text))
    except _OUT_OF_RANGE:
        return stamp(parse(text))


def epoch_seconds(value: str) -> int:
    return int(parse(value).timestamp())
