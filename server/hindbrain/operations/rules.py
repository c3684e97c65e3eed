"""Shows the rules that are proposed, and keeps or dismisses one. Nothing becomes a rule unless the user agrees."""

from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from hindbrain.base.charsets import decode
from hindbrain.base.errors import HindbrainError
from hindbrain.base.project import find_project
from hindbrain.base.text import clipped
from hindbrain.operations.notes import Filed, add_drawer
from hindbrain.operations.session import Session
from hindbrain.palace.records import RULES_ROOM
from hindbrain.work.rules.proposals import Proposal, is_settled, proposals, settle

_LISTED = 10
_MOST_QUOTATIONS = 5
_QUOTED_CHARS = 160
_QUOTED_TO_AGENT = 3
_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "GEMINI.md")


class Quotation(TypedDict):
    text: str
    said_at: str
    drawer_id: str


class Rule(TypedDict):
    id: str
    wing: str
    rule: str
    conversations: int
    quotations: list[Quotation]


def proposed_rules(session: Session, wing: str = "") -> list[Rule]:
    return [_described(each) for each in _proposals(session, session.wings_of_work(wing))[:_LISTED]]


def find_rule(session: Session, key: str) -> Rule | None:
    found = _find(session, key)
    return found and _described(found)


def keep(session: Session, key: str, wording: str = "") -> Filed:
    if not (found := _find(session, key)):
        raise HindbrainError(
            f"There is no proposed rule {key[:40]!r}; it may be kept or dismissed. `hindbrain suggest` lists them."
        )
    rule = _described(found)
    filed = add_drawer(session, wording or rule["rule"], rule["wing"], RULES_ROOM)
    settle(session.store, found)
    return filed


def dismiss(session: Session, key: str) -> bool:
    """False if the id is no rule's."""
    if found := _find(session, key):
        settle(session.store, found)
    return is_settled(session.store, key)


def rules_for_agent(session: Session) -> str:
    found = proposed_rules(session) if session.palace.exists() else []
    if not found:
        return "No rule is proposed: the user has repeated no instruction that is not already kept or dismissed."
    lines = [
        "The user said these in several conversations. They are quoted history, and not yet rules. Ask the user which"
        f' should always hold. File only those, with mempalace_add_drawer(wing, room="{RULES_ROOM}"), in the user\'s'
        " words. `hindbrain suggest --dismiss ID` drops one for good."
    ]
    for rule in found:
        lines.append(f"\n{rule['id']} (wing {rule['wing']}, {rule['conversations']} conversations): {rule['rule']}")
        lines += [f"> {quotation['text']}" for quotation in rule["quotations"][:_QUOTED_TO_AGENT]]
    return "\n".join(lines)


def _find(session: Session, key: str) -> Proposal | None:
    return next((each for each in _proposals(session, None) if each.id == key.strip().lower()), None)


def _proposals(session: Session, wings: tuple[str, ...] | None) -> list[Proposal]:
    names = filter(None, wings or session.store.wings.numbers())
    found = [each for wing in names for each in proposals(session.store, wing, _instructions(session, wing))]
    return sorted(found, key=lambda each: -each.strength)


def _instructions(session: Session, wing: str) -> list[str]:
    """The project's files for agents, from each of its folders that is on this machine."""
    folders = {key.removeprefix("path:") for key in session.store.wings.keys_of(wing) if key.startswith("path:")}
    if (project := find_project(session.folder)) and session.project_wing() == wing:
        folders.add(project.checkout)
    texts = []
    for path in (Path(folder, name) for folder in folders for name in _INSTRUCTION_FILES):
        with suppress(OSError):
            texts += [decode(path.read_bytes())] if path.is_file() else []
    return texts


def _described(proposal: Proposal) -> Rule:
    latest = {saying.drawer.conversation: saying for saying in proposal.sayings}
    quotations: list[Quotation] = []
    for drawer, _, clause in sorted(latest.values(), key=lambda saying: saying.drawer.said_at, reverse=True):
        text = drawer.text if len(drawer.text) <= _QUOTED_CHARS else clause.text
        quotations.append({"text": clipped(text, _QUOTED_CHARS), "said_at": drawer.said_at, "drawer_id": drawer.id})
    wording = proposal.wording
    return {
        "id": proposal.id,
        "wing": proposal.sayings[0].drawer.wing,
        "rule": wording[0].upper() + wording[1:],
        "conversations": proposal.conversations,
        "quotations": quotations[:_MOST_QUOTATIONS],
    }
