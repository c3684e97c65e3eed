"""What an agent is told when a conversation starts, and asked to save before it is lost. Light."""

from typing import TypedDict

from hindbrain.base.errors import HindbrainError
from hindbrain.base.marks import FOLLOW_UP_PREFIX
from hindbrain.operations.session import Session
from hindbrain.palace.records import Filter
from hindbrain.recall.quotes import HISTORY_NOTICE, marked_block
from hindbrain.scripts.suggest import shortlist
from hindbrain.work.brief import MAX_CHARS, standing_rules, wake_up_brief

# After a compaction. Together they stay well under what any host takes from a hook.
_RESUME_CHARS = 6_000
_LASTING_CHARS = 1_000


class WakeUp(TypedDict):
    wing: str
    brief: str


def wake_up(session: Session, wing: str = "") -> WakeUp:
    (wing,) = session.wings_to_read(wing) or (session.project_wing(),)
    rules, closing = standing_rules(session.store, wing, session.member), _suggested(session, wing)
    heading = "\n\n".join(filter(None, [wing and f"Wing: {wing}", rules]))
    branch = session.branch() if wing == session.project_wing() else ""
    session.palace.finish_index()
    brief = wake_up_brief(session.store, wing, heading=heading, closing=closing, branch=branch) or (rules and heading)
    if not brief:
        nothing = f"Nothing is known of the wing {wing} yet. `hindbrain mine` takes in past conversations."
        brief = nothing if wing else "This folder is in no project. Name a wing with --wing."
    return {"wing": wing, "brief": brief}


def opening_context(session: Session, compacted: str | None = None) -> str:
    """`compacted` is the id of a conversation that has just lost its context. It is told of itself, and no other."""
    wing = session.project_wing()
    if wing:
        advice = (
            f'This project is the wing "{wing}" of the Hindbrain palace. For questions about its past work or'
            f' decisions, call mempalace_search with wing="{wing}" first, and without it if that finds nothing.'
        )
    else:
        advice = "This folder is in no project. For questions about past work, call mempalace_search with no wing."
    rules = standing_rules(session.store, wing, session.member)
    if compacted is None:
        room, closing = MAX_CHARS - len(rules), _suggested(session, wing)
        brief = wake_up_brief(session.store, wing, room, closing=closing, branch=session.branch())
    else:
        lasting = wake_up_brief(session.store, wing, _LASTING_CHARS, branch=None)
        brief = "\n\n".join(filter(None, [_own_resume(session, compacted), lasting]))
    return marked_block(rules, advice, brief and HISTORY_NOTICE, brief)


def _own_resume(session: Session, conversation: str) -> str:
    from hindbrain.operations.resume import fitted
    from hindbrain.operations.resume_text import resume_text
    from hindbrain.work.resume import standing_of

    for summary in session.store.drawers.conversations(Filter(conversation=conversation)) if conversation else ():
        reply = fitted(summary, standing_of(session.store, summary), room=_RESUME_CHARS)
        return "This conversation, before it was compacted:\n" + resume_text({**reply, "reopen": ""})
    return ""


def _suggested(session: Session, wing: str) -> str:
    return shortlist.mention(session.store, wing) if session.palace.offers_scripts else ""


def request_to_save(session: Session, agent: str) -> str:
    try:
        wing = session.project_wing()
    except HindbrainError:
        wing = ""  # The capture has logged why the palace does not open.
    where = f' Use wing="{wing}".' if wing else ""
    return (
        f"{FOLLOW_UP_PREFIX} Checkpoint. The conversation itself is saved already. File each decision made since the"
        " last checkpoint, with its reason, using mempalace_add_drawer. Then write one short entry with"
        f' mempalace_diary_write (agent_name="{agent}"): what was done and what is left.{where} Then stop.'
    )
