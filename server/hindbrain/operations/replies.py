"""What the replies of all operations share. Each reply's own type is beside the operation that returns it."""

import json
import re
from collections.abc import Mapping
from typing import Annotated, NotRequired, TypedDict, TypeVar, cast

from hindbrain.base import limits

REPLY_BUDGET = 8_900  # Characters of JSON in a default reply. Codex cuts a tool's result near 12,000.

AnyReply = Mapping[str, object]  # For code that passes a reply on without reading it.
ReplyT = TypeVar("ReplyT", bound=AnyReply)
Limit = Annotated[int, "Most to list; default: all"]


class Done(TypedDict):
    success: bool
    note: NotRequired[str]


class Counts(TypedDict):
    drawers: int
    facts: int
    tunnels: int


class Paged(TypedDict):
    total: int
    count: int
    offset: int
    limit: int


def compact_json(reply: object) -> str:
    """What a tool returns and `--json` prints. A lone surrogate, as in an undecodable file name, is no valid JSON."""
    return re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(reply, ensure_ascii=False, separators=(",", ":")))


def at_most(limit: int) -> slice:
    """The part of a listing that a `Limit` asks for."""
    limits.check_range(limit, "limit", 0, limits.OFFSET)
    return slice(limit or None)


def without_empty(reply: ReplyT, *only: str) -> ReplyT:
    """Drops the keys whose value is empty or False, but not 0. If keys are named, it drops no others."""
    empty = {key for key in only or reply if reply[key] in ("", None, [], {}) or reply[key] is False}
    return cast(ReplyT, {key: value for key, value in reply.items() if key not in empty})
