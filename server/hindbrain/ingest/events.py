"""What a transcript reader yields. Readers know formats; they know nothing of the palace."""

from collections.abc import Sequence
from typing import NamedTuple

from hindbrain.palace.records import HOST_TITLE, Kind, Speaker, make_id
from hindbrain.palace.tool_calls import Action, Outcome


class Origin(NamedTuple):
    """Where something was said."""

    host: str
    conversation: str
    agent: str = ""  # A subagent's id; empty in the main thread.
    cwd: str = ""
    branch: str = ""
    remote: str = ""  # The repository's URL, where the host records it.
    room: str = ""  # Where a host has named places, such as Slack's channels.


def drawer_id(kind: Kind, origin: Origin, key: str) -> str:
    return make_id(kind, origin.host, origin.conversation, key)


class Trace(NamedTuple):
    """How to know a message or a call in a host's copies of its conversation."""

    marks: Sequence[str] = ()  # The same in every copy. `palace/records.py` describes the kinds.
    is_copy: bool = False  # As far as the host shows.
    parent: str = ""  # The conversation that it is certainly copied from.


class Message(NamedTuple):
    origin: Origin
    key: str  # Unique in the conversation, and the same however often and from whichever copy it is read.
    speaker: Speaker
    text: str
    said_at: str | None
    trace: Trace = Trace()


class ToolUse(NamedTuple):
    origin: Origin
    key: str
    tool: str
    action: Action
    text: str
    said_at: str | None
    workdir: str = ""  # Where it ran, if it names a folder. The origin stays the conversation's, which may be excluded.
    trace: Trace = Trace()
    is_unsandboxed: bool = False


class ToolResult(NamedTuple):
    origin: Origin
    key: str  # The key of its call, which an earlier capture may have read.
    output: str
    outcome: Outcome
    said_at: str | None


class FinalResult(ToolResult):
    """All the output of a command that was still running at its first result, whose place it takes."""


class About(NamedTuple):
    """Something that a transcript says about its conversation as a whole. It may come before or after any message."""

    origin: Origin
    commit: str = ""  # What was checked out when it began.
    pull_request: str = ""  # The URL of one that it opened or worked on.
    parent: str = ""  # The id of the conversation that it was forked or copied from.
    title: str = ""
    title_rank: int = HOST_TITLE
    titled_at: str = ""  # Or the time of the last thing said before it was given.


class Rewound(NamedTuple):
    """The user went back in the conversation. Keys are those of messages and calls that any capture has read."""

    origin: Origin
    keys: Sequence[str]  # What was taken back.
    restored: Sequence[str] = ()  # What had been taken back, and now stands again.


class Misfiled(NamedTuple):
    """A message that release 0.1.0 filed as the user's, or with other text. It mends that drawer, and makes none."""

    origin: Origin
    key: str
    speaker: Speaker
    text: str = ""  # Empty to keep the stored text.


class Problem(NamedTuple):
    """Something that could not be read. It never quotes the file, whose text is not yet redacted."""

    place: str  # Such as "line 12"; empty for the file as a whole.
    reason: str


class Unfinished(Problem):
    """The rest of the file could not be read, so the next run tries it again."""


class LeftOut(NamedTuple):
    """Something that is not captured, on purpose."""

    reason: str  # A plural noun phrase from a small fixed set, such as "compaction summaries".


class Checkpoint(NamedTuple):
    """Once everything yielded before it is stored, `resume` makes a later read go on from here."""

    resume: str
    bytes_read: int


Content = Message | ToolUse | ToolResult
Event = Content | About | Rewound | Misfiled | Problem | LeftOut | Checkpoint


class StartOver(Exception):
    """A reader that was resumed needs records from before that point, so the file is read from the top."""


class Unreadable(Exception):
    """A whole file is skipped. The message is the reason, as a short phrase with no path."""
