import math
import time
from collections.abc import Callable


class RateLimit:
    """A bucket for each name, which holds a minute's requests and refills evenly."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self.per_minute = per_minute
        self._clock = clock
        self._buckets: dict[str, tuple[float, float]] = {}

    def seconds_to_wait(self, name: str) -> int:
        """0 admits the request, and counts it."""
        if not self.per_minute:
            return 0
        now, per_second = self._clock(), self.per_minute / 60
        left, then = self._buckets.get(name, (self.per_minute, now))
        left = min(self.per_minute, left + (now - then) * per_second)
        self._buckets[name] = (left - 1 if left >= 1 else left, now)
        return 0 if left >= 1 else math.ceil((1 - left) / per_second)
