"""How a turn ended, which is worth more than what the agent said on the way."""

import re

from hindbrain.palace.records import Drawer
from hindbrain.palace.store import Store

# Most turns are short, so a few drawers are read before many.
_READ_AHEAD = (6, 30, 120)
_ANNOUNCES = r"(?i)(?:(?:now|next|first),? )?(?:let me (?!know)|i(?:.ll| will|.m going to|.m \w+ing) )"
_LONGEST_ANNOUNCEMENT = 400


def conclusion_of(store: Store, drawer: Drawer) -> Drawer | None:
    """The agent's last message in the drawer's turn. A turn that was cut short has none."""
    last = drawer
    for count in _READ_AHEAD:
        later = store.drawers.around(last, count)[1]
        for following in later:
            if following.speaker == "user" or following.is_rewound:
                return last if _concludes(last) else None
            last = following
        if len(later) < count:
            return last if _concludes(last) else None
    return None


def _concludes(last: Drawer) -> bool:
    if last.kind != "message" or last.speaker == "user":
        return False
    return len(last.text) > _LONGEST_ANNOUNCEMENT or not re.match(_ANNOUNCES, last.text)
