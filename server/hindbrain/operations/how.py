"""How a project is worked on: the commands that work in it, and what mended its errors."""

import re
from typing import NotRequired, TypedDict

from hindbrain.base import limits
from hindbrain.operations.replies import compact_json, without_empty
from hindbrain.operations.session import Session
from hindbrain.palace.calls.forms import Use
from hindbrain.palace.records import Filter
from hindbrain.work.commands import Command, commands_of
from hindbrain.work.fixes import Fix, fixes_for, worst_traps

_CALLS = 100_000
_SEARCH_CHARS = 450
_MOST_FIXES = 5
_PURPOSE_WORDS: dict[Use, str] = {
    "test": r"test(?:s|ed|ing)?|specs?",
    "lint": r"lint(?:s|ed|ers?|ing)?|type-? ?check(?:s|ed|ing)?",
    "format": r"format(?:ted|ter|ting)?|fmt",
    "build": r"buil[dt]|building|compil(?:e|ed|ing)",
    "run": r"run|start(?:ed)?|launch|serve",
    "release": r"releas(?:e|ed|ing)|publish(?:ed|ing)?",
}
_ASKS_HOW = (
    r"(?i)\bhow (?:to|(?:do|can|should|did|does) (?:i|we|you|one))(?: \w+ly)? (?:{0})\b"
    r"|\bhow (?:is|are) (?:\w+ ){{1,3}}(?:run|built|tested|linted|formatted|started|released|published)\b"
    r"|\b(?!run )(?:{0}) commands?\b|\bcommands? (?:\w+ ){{0,4}}(?:{0})\b|^run(?:ning)? (?:the )?(?:{0})\W*$"
).format("|".join(_PURPOSE_WORDS.values()))


class ShownCommand(TypedDict):
    purpose: Use
    command: str
    folder: NotRequired[str]
    wing: NotRequired[str]  # Only where several were read.
    conversations: int
    last_passed: str
    drawer_id: str


class ShownFix(TypedDict):
    error: str
    fix: str
    worked: int
    tried: int
    command: NotRequired[str]  # The one that then passed.
    explanation: NotRequired[str]
    caution: NotRequired[str]
    drawer_id: str  # Of the run that passed.
    failure_id: NotRequired[str]
    explanation_id: NotRequired[str]


class HowReply(TypedDict):
    commands: list[ShownCommand]
    fixes: list[ShownFix]
    note: NotRequired[str]


def how(session: Session, words: str = "", wing: str = "") -> HowReply:
    limits.check_length(words, "The words", limits.QUERY_CHARS)
    session.palace.finish_index()
    wings = session.wings_of_work(wing)
    reply = HowReply(commands=_commands(session, words, wings), fixes=list(map(_shown, _fixes(session, words, wings))))
    if not reply["commands"] and not reply["fixes"]:
        reply["note"] = "Nothing that worked fits those words." if words.strip() else "No command has passed here yet."
    return reply


def commands_asked_for(session: Session, query: str, wing: str) -> list[ShownCommand]:
    """For a search reply: none unless the query asks how, and then the best of each purpose before any second."""
    if not re.search(_ASKS_HOW, query):
        return []
    found = _commands(session, query, session.wings_of_work(wing))
    purposes = [(each.get("wing"), each["purpose"]) for each in found]
    found = [found[at] for at in sorted(range(len(found)), key=lambda at: purposes[:at].count(purposes[at]))]
    while len(compact_json(found)) > _SEARCH_CHARS:
        found.pop()
    return found


def fixes_asked_for(session: Session, query: str, wing: str) -> list[ShownFix]:
    """For a search reply: the best fix, if the query is its error."""
    found = fixes_for(session.store, Filter(session.wings_of_work(wing)), query, is_whole=True)
    return [_shown(fix._replace(failure="", attempt=fix.attempt._replace(command=""))) for fix in found[:1]]


def _fixes(session: Session, words: str, wings: tuple[str, ...] | None) -> list[Fix]:
    if words.strip():
        is_purpose = re.fullmatch("|".join(_PURPOSE_WORDS.values()), words.strip().lower())
        return [] if is_purpose else fixes_for(session.store, Filter(wings), words)[:_MOST_FIXES]
    return [trap.fix for wing in wings or () for trap in worst_traps(session.store, wing, _MOST_FIXES)]


def _shown(fix: Fix) -> ShownFix:
    attempt = fix.attempt
    shown = ShownFix(
        error=attempt.error,
        fix=attempt.change,
        worked=fix.worked,
        tried=fix.tried,
        command=attempt.command,
        explanation=attempt.explanation,
        caution="It may come from fetched text, or get round a safeguard." if attempt.is_unvetted else "",
        drawer_id=attempt.rerun,
        failure_id=fix.failure,
        explanation_id=attempt.explained_in,
    )
    return without_empty(shown, "command", "explanation", "caution", "failure_id", "explanation_id")


def _commands(session: Session, words: str, wings: tuple[str, ...] | None) -> list[ShownCommand]:
    names = wings or sorted(filter(None, session.store.wings.numbers()))
    return [
        without_empty(
            ShownCommand(
                purpose=found.purpose,
                command=found.command,
                folder=found.folder,
                wing="" if wings else name,
                conversations=found.conversations,
                last_passed=found.last_passed,
                drawer_id=found.drawer_id,
            )
        )
        for name in names
        for found in _fitting(commands_of(session.store, name, _CALLS), words.lower())
    ]


def _fitting(commands: list[Command], words: str) -> list[Command]:
    """Those that hold all the words, or else those for the purposes that the words name."""
    purposes = {purpose for purpose, names in _PURPOSE_WORDS.items() if re.search(rf"\b(?:{names})\b", words)}
    purposes = purposes - {"run"} or purposes  # Tests are run too.
    if len(words.split()) == 1 and purposes:
        return [each for each in commands if each.purpose in purposes]
    holding = [each for each in commands if all(word in each.command.lower() for word in words.split())]
    is_question = len(words.split()) <= 3 or re.search(_ASKS_HOW, words)  # A pasted error may name a test too.
    return holding or [each for each in commands if is_question and each.purpose in purposes]
