"""The things that a palace holds."""

import hashlib
from collections.abc import Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple, NewType, TypedDict, cast, get_args

from hindbrain.base.names import fold
from hindbrain.palace.tool_calls import Action, Outcome

Kind = Literal["message", "tool", "file", "commit", "note", "diary"]
Role = Literal["user", "assistant", "subagent", "tool"]
Name = NewType("Name", str)  # Of a person or an agent, as its source gives it.
Speaker = Role | Name | Literal[""]
Order = Literal["relevance", "newest", "oldest"]
TombstoneKind = Literal["drawer", "fact", "tunnel", "conversation", "source", "text"]

KINDS: tuple[Kind, ...] = get_args(Kind)
ROLES: tuple[Role, ...] = get_args(Role)
NO_WING = ""
IDENTITY_ROOM = "identity"  # A note here, in no wing, opens every brief.
RULES_ROOM = "rules"  # Notes here are their wing's standing instructions.
NEXT_POSITION = -1  # Asks the store to put a drawer at the end of its thread.
ID_LENGTH = 20  # Hex digits: 80 bits.
# The starts of aliases that are marks. Drawers with one exact mark are one message. A likely mark can also be
# shared by chance, so it counts only where a host has shown one of the two to be a copy.
EXACT_MARK = "="
LIKELY_MARK = "~"
# For a host that records a conversation in several forms. A drawer has one that all forms share, and one for its own
# form. Two drawers that share both are different tries, and stay apart.
TWIN_MARK = "^"
EDITABLE_KINDS: tuple[Kind, ...] = ("note", "diary")
# The ranks of a conversation's title: a summary that serves as one, one that the host made up, and the user's own.
TITLE_RANKS = SUMMARY_TITLE, HOST_TITLE, USER_TITLE = range(3)


def make_id(*identity: str) -> str:
    """An id that depends on nothing but the identity, so that every palace gives a thing the same one."""
    joined = "\0".join(identity).encode("utf-8", "replace")
    return hashlib.sha256(joined).hexdigest()[:ID_LENGTH]


class Details(TypedDict, total=False):
    """What only some drawers have. An import may bring further keys, which are kept."""

    path: str  # Of a file, relative to its project.
    lines: str  # Of a file's part, such as "10-24".
    tool: str
    action: Action
    outcome: Outcome
    hidden_failure: str  # "yes" if a check in a command failed although the command exited with 0.
    unsandboxed: str  # "yes" if a command asked to run outside the host's sandbox.
    call_chars: int  # Where a tool call's result starts. Only `tool_calls.py` uses it.
    folder: str  # Where a tool call ran, if that is not where its conversation began.
    rewound: str  # "yes" if the user took its turn back. It is text because a 0.1.0 server accepts no flag.
    topic: str
    added_by: str
    aliases: list[str]  # Ids that it had elsewhere, and the ids and marks of its copies.
    copied: str  # "yes" if it was read from a host's copy. The original takes its place, once that is read.
    edited: list[str]  # The change times of its earlier versions.
    author: str  # This and the next are set by a team's palace.
    edited_by: str


class Drawer(NamedTuple):
    id: str
    wing: str
    room: str
    kind: Kind
    text: str
    speaker: Speaker = ""
    said_at: str = ""
    changed_at: str = ""
    source: str = ""
    position: int = NEXT_POSITION
    host: str = ""
    conversation: str = ""
    agent: str = ""
    branch: str = ""
    details: Details = cast(Details, MappingProxyType({}))

    @property
    def is_rewound(self) -> bool:
        return bool(self.details.get("rewound"))

    def with_details(self, changes: Details) -> "Drawer":
        return self._replace(details={**self.details, **changes})

    def without_details(self, *names: str) -> "Drawer":
        return self._replace(details=cast(Details, {k: v for k, v in self.details.items() if k not in names}))


class Fact(NamedTuple):
    id: str
    wing: str
    subject: str
    predicate: str
    object: str
    valid_from: str = ""  # A date, a time, or empty for "always".
    valid_to: str = ""  # A date includes that day; a time is the first instant at which it no longer holds.
    changed_at: str = ""
    source_drawer: str = ""
    source_file: str = ""
    added_by: str = ""
    ended_by: str = ""


class Tunnel(NamedTuple):
    id: str
    source_wing: str
    source_room: str
    target_wing: str
    target_room: str
    label: str = ""
    source_drawer: str = ""
    target_drawer: str = ""
    created_at: str = ""
    changed_at: str = ""
    added_by: str = ""


class Wing(NamedTuple):
    name: str
    keys: Sequence[str] = ()  # Of the projects that it stands for.
    former_names: Sequence[str] = ()  # From merging and renaming. They go on answering.
    is_automatic: bool = False  # Hindbrain made and named it, so it may be merged without asking.


class Conversation(NamedTuple):
    """What only its transcript can tell about a conversation. It is kept for as long as that has a drawer."""

    host: str
    conversation: str
    wing: str = NO_WING  # That of its first drawer.
    folder: str = ""  # Where it began.
    remote: str = ""  # Of that folder, as `host/owner/name`, where the host records it.
    commit: str = ""  # What was checked out when it began, where the host records it.
    pull_requests: Sequence[str] = ()  # URLs.
    parent: str = ""  # The id of the conversation that it was forked or copied from.
    title: str = ""  # The host's own. Empty if it has none.
    title_rank: int = SUMMARY_TITLE
    titled_at: str = ""

    def updated(self, later: "Conversation") -> "Conversation":
        """What is known stays, and pull requests add up. The title of the higher rank wins, and then the later."""
        merged = Conversation._make(known or new for known, new in zip(self, later, strict=True))
        named = max(later, self, key=lambda one: (bool(one.title), one.title_rank, one.titled_at))
        return merged._replace(
            pull_requests=list(dict.fromkeys([*self.pull_requests, *later.pull_requests])),
            title=named.title,
            title_rank=named.title_rank,
            titled_at=named.titled_at,
        )


class Thread(NamedTuple):
    """One agent's part of a conversation, or else all that came from one source."""

    number: int
    host: str
    conversation: str
    agent: str
    source: str


class ThreadSummary(NamedTuple):
    """What a list shows of a thread."""

    thread: int
    agent: str
    first_drawer: str
    size: int


class ConversationSummary(NamedTuple):
    host: str
    name: str
    wing: str
    started_at: str
    last_said_at: str
    branch: str  # The last that it was on.


class Tombstone(NamedTuple):
    """Marks something as forgotten. It is never removed, so palaces can be merged in any order."""

    kind: TombstoneKind
    key: str
    forgotten_at: str
    wing: str = NO_WING


Stored = Wing | Tombstone | Drawer | Conversation | Fact | Tunnel


def conversation_key(of: Drawer | Thread | Conversation) -> str:
    return make_id("conversation", of.host, of.conversation)


def source_key(of: Drawer | Thread) -> str:
    return make_id("source", of.source)


def tunnel_id(one: tuple[str, str], other: tuple[str, str]) -> str:
    """From the wing and room at each end, whichever way round."""
    first, second = sorted([fold(name) for name in end] for end in (one, other))
    return make_id("tunnel", *first, *second)


class Bookmark(NamedTuple):
    """How far a source has been read."""

    path: str
    kind: Literal["transcript", "file"]
    # Size and modification time; empty while the source is only partly read.
    # A transcript's omissions follow, each after a |.
    signature: str
    resume: str = ""
    wing: str = NO_WING


class Filter(NamedTuple):
    """Which drawers to look at. An empty field does not filter."""

    wings: tuple[str, ...] | None = None
    room: str = ""
    kinds: tuple[Kind, ...] = ()
    speaker: Speaker = ""
    source: str = ""
    conversation: str = ""
    since: str = ""
    before: str = ""
    host: str = ""
    branch: str = ""

    def admits(self, wing: str) -> bool:
        return self.wings is None or fold(wing) in map(fold, self.wings)


class Passage(NamedTuple):
    """An indexed span of a drawer. Numbers only grow and are never used again."""

    number: int
    drawer: Drawer
    start: int
    stop: int

    @property
    def text(self) -> str:
        return self.drawer.text[self.start : self.stop]
