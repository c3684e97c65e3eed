"""What every format's reader shares: keys for messages, and leaving out Hindbrain's own text and calls."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, TypeGuard

from hindbrain.base.charsets import whole_characters
from hindbrain.ingest.chats import branches, injected, own_calls, tool_text
from hindbrain.ingest.chats.fields import Record, detail
from hindbrain.ingest.events import About, Event, LeftOut, Message, Misfiled, Origin, ToolResult, ToolUse, Trace
from hindbrain.palace.records import HOST_TITLE, LIKELY_MARK, Name, Role, Speaker, make_id
from hindbrain.palace.tool_calls import Outcome

_OWN_CALLS_REMEMBERED = 200
_GIT_CALLS_REMEMBERED = 20
_WORKDIRS = ("workdir", "dir_path", "directory", "cwd")  # What shell tools call the folder to run in.
_FEW_TEXTS = 20
HIDDEN_ID = "REDACTED"  # What tools that publish transcripts write for an id that looks like a secret.
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_PROGRAM = Name("program")


def is_dialogue(role: str) -> TypeGuard[Role]:
    return role in ("user", "assistant")


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=10).hexdigest()


def is_uuid(text: str) -> bool:
    return bool(_UUID.fullmatch(text))


def turn_mark(turn_began: str, role: str, text: str) -> str:
    """A mark from what survives when one host imports another's conversation: the words, and their prompt's time."""
    return LIKELY_MARK + make_id(turn_began, role, text.strip())


def stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def with_questions(answers: Iterable[tuple[str, str]]) -> str:
    """An answer such as "the second" means nothing without its question."""
    given = ((question, answer.strip()) for question, answer in answers if answer.strip())
    return "\n\n".join(f"Q: {question}\nA: {answer}" if question else answer for question, answer in given)


class Occurrences:
    """Keys for hosts without stable ids: the role, the text, and which occurrence of that text it is."""

    def __init__(self, saved: str = "") -> None:
        self._saved = saved
        self._added: list[str] = []
        self._counts: Counter[str] = Counter()
        self._is_counted = not saved

    def saved(self) -> str:
        """A short mark for each text so far."""
        return " ".join([self._saved, *self._added]).lstrip()

    def has(self, role: str, text: str) -> bool:
        return self._count(_mark(role, digest(text))) > 0

    def key(self, role: str, text: str) -> str:
        name = digest(text)
        mark = _mark(role, name)
        self._added.append(mark)
        self._counts[mark] += 1
        return f"{role}:{name}:{self._count(mark)}"

    def last_key(self, role: str, text: str) -> str:
        name = digest(text)
        return f"{role}:{name}:{self._count(_mark(role, name))}"

    def _count(self, mark: str) -> int:
        # For the few texts of one turn, searching the marks is quicker than counting them all.
        if not self._is_counted and len(self._added) > _FEW_TEXTS:
            self._counts.update(self._saved.split())
            self._is_counted = True
        return self._counts[mark] + (0 if self._is_counted else self._saved.count(mark))


def _mark(role: str, name: str) -> str:
    return role[0] + name[:10]


class BaseReader:
    """Turns records into events, in order. What it yields may depend on earlier records, never on later ones."""

    records_branch = False  # Whether every record names the branch, so that there is no need to follow git commands.

    def __init__(self, path: str, state: Record) -> None:
        self.origin = Origin(*state.get("origin") or ("", stem(path)))
        self.said_at: str | None = state.get("said_at")
        self.own_calls: list[str] = list(state.get("own_calls", ()))
        self.occurrences = Occurrences(state.get("occurrences", ""))
        self._git_calls: dict[str, str] = dict(state.get("git_calls", ()))  # Unanswered, with the branch asked for.

    def read(self, record: Record) -> Iterator[Event]:
        raise NotImplementedError

    def beside(self) -> Iterable[Event]:
        """What the host's other files say. A line reader is asked after its last record."""
        return ()

    def title(self, text: str, rank: int = HOST_TITLE, at: str | None = None) -> Iterator[About]:
        """A subagent's is not its conversation's."""
        if text and not self.origin.agent:
            yield About(self.origin, title=text, title_rank=rank, titled_at=at or self.said_at or "")

    def state(self) -> Record | None:
        """What a new reader needs to go on from here, or None to have the records since the last state replayed."""
        return {
            "origin": self.origin,
            "said_at": self.said_at,
            "own_calls": list(self.own_calls),
            "occurrences": self.occurrences.saved(),
            "git_calls": dict(self._git_calls),
        }

    def message(self, key: str, role: Speaker, text: str) -> Iterator[Event]:
        if role == "user" and injected.is_follow_up(text):
            yield LeftOut(injected.HOOK_TEXT)
            return
        kept = injected.without_recall(text)
        if len(kept) != len(text):
            yield LeftOut(injected.RECALLED)
        if kept.strip():
            speaker, trace = self.speaker(role), self.trace(key, role, kept)
            yield Message(self.origin, self._scoped(key), speaker, kept, self.said_at, trace)

    def speaker(self, role: Speaker) -> Speaker:
        return "subagent" if self.origin.agent else role

    def trace(self, key: str, role: Speaker, text: str) -> Trace:
        """For hosts that copy history. It is called once for each message and call, in order."""
        return Trace()

    def corrected(self, key: str, role: Speaker, text: str) -> Iterator[Event]:
        """A message that release 0.1.0 read otherwise. With no text, none of what it stored was the user's."""
        yield from self.message(key, role, text)
        # Several messages may share an id that was hidden, and the drawer is then only the first one's.
        if not self.origin.agent and HIDDEN_ID not in key:
            kept = injected.without_recall(text) if text.strip() else ""
            yield Misfiled(self.origin, key, role if kept else _PROGRAM, whole_characters(kept))

    def message_without_id(self, role: Speaker, text: str) -> Iterator[Event]:
        """For text that people may save again: its key does not depend on spacing."""
        return self.message(self.occurrences.key(role, " ".join(text.split())), role, text)

    def call(self, key: str, tool: str, arguments: Any) -> Iterator[Event]:
        call = tool_text.describe_call(tool, arguments)
        if own_calls.is_own_tool(tool, arguments) or own_calls.runs_hindbrain(call.command):
            self.remember_own(key)
            yield LeftOut(injected.OWN_CALLS)
        else:
            if call.command and not self.records_branch:
                self._watch_branch(key, call.command, arguments)
            text = injected.without_recall(call.text)
            yield ToolUse(
                self.origin,
                self._scoped(key),
                tool,
                call.action,
                text,
                self.said_at,
                trace=self.trace(key, "tool", text),
                is_unsandboxed=tool_text.leaves_sandbox(arguments),
            )

    def result(self, key: str, output: str, outcome: Outcome) -> Iterator[Event]:
        if key not in self.own_calls:
            output = injected.without_recall(tool_text.without_noise(output))
            if key in self._git_calls:
                asked = self._git_calls[key] if outcome == "unknown" else self._git_calls.pop(key)
                branch = branches.branch_after(asked, output, outcome)
                self.origin = self.origin._replace(branch=branch or self.origin.branch)
            yield ToolResult(self.origin, self._scoped(key), output, outcome, self.said_at)

    def remember_own(self, key: str) -> None:
        self.own_calls = [*self.own_calls[1 - _OWN_CALLS_REMEMBERED :], key]

    def _watch_branch(self, key: str, command: str, arguments: Any) -> None:
        workdir = next(filter(None, (detail(arguments, name) for name in _WORKDIRS)), "")
        asked = branches.branch_asked_for(command, workdir, self.origin.cwd, self.origin.branch)
        if asked is not None:
            self._git_calls = dict([*self._git_calls.items(), (key, asked)][-_GIT_CALLS_REMEMBERED:])

    def _scoped(self, key: str) -> str:
        return f"{self.origin.agent}/{key}" if self.origin.agent else key
