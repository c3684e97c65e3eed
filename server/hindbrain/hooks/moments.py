"""What a hook does at each moment of a conversation."""

from collections.abc import Callable

from hindbrain.base.errors import HindbrainError
from hindbrain.base.log import describe_failure, log
from hindbrain.base.settings import local_settings
from hindbrain.hooks import backlog
from hindbrain.hooks.payload import HookCall, variable
from hindbrain.hooks.state import ConversationState
from hindbrain.hosts.hook_host import HookReply, Moment
from hindbrain.operations.session import Palace, Session

_LOCK_PATIENCE_SECONDS = 1.5
# How long a backlog may hold a conversation up. The next hook goes on from there.
_CAPTURE_SECONDS = {"stop": 3.0, "compact": 6.0}
_SHORT_CAPTURE_SECONDS = 1.0
_UNFLAGGED = "unflagged-follow-up"


def answer(call: HookCall) -> HookReply:
    only_recalls = call.event.moment == "prompt-with-recall" and call.host.announces_compaction
    captures = call.event.moment != "start" and not only_recalls
    try:
        settings = local_settings()
    except HindbrainError as error:
        if captures:
            backlog.put_off(_transcript(call), str(error))
        raise
    with Palace(settings, _LOCK_PATIENCE_SECONDS, captures and bool(call.transcript)) as palace:
        return _HANDLERS[call.event.moment](Session(palace, call.folder), call)


def _start(session: Session, call: HookCall) -> HookReply:
    with _state(call) as state:
        if not _is_first_firing(state, call):
            return {}
    backlog.catch_up(session, _SHORT_CAPTURE_SECONDS)
    return call.context_reply(
        _opening(session, call.conversation if call.host.follows_compaction(call.payload) else None)
    )


def _stop(session: Session, call: HookCall) -> HookReply:
    call.host.wait_for_transcript(call.payload, call.transcript)
    _capture(session, call)
    if backlog.is_excluded(session):
        return {}
    interval = _save_interval(call)
    with _state(call) as state:
        if not _ends_a_users_turn(state, call) or not interval:
            return {}
        if (state.firings(call.event.moment) - state.firings(_UNFLAGGED)) % interval == 0:
            state.mark("save")
        # Someone who pressed stop does not want the agent to go on, so the request waits a turn.
        if call.host.was_cut_short(call.payload) or not state.take("save"):
            return {}
        if not call.host.flags_follow_ups:
            state.mark("asked")
    from hindbrain.operations.wake_up import request_to_save

    return call.host.follow_up_reply(request_to_save(session, call.host.name))


def _ends_a_users_turn(state: ConversationState, call: HookCall) -> bool:
    if call.host.ends_a_follow_up(call.payload):
        state.take("asked")
        return False
    if not _is_first_firing(state, call):
        return False
    # We asked for this turn, although the host does not say so.
    if state.take("asked"):
        state.count(_UNFLAGGED, call.file_owner, call.started)
        return False
    return True


def _compact(session: Session, call: HookCall) -> HookReply:
    if call.host.announces_compaction:
        with _state(call) as state:
            state.mark("save")
    _capture(session, call)
    return {}


def _end(session: Session, call: HookCall) -> HookReply:
    _capture(session, call)
    return {}


def _prompt(session: Session, call: HookCall) -> HookReply:
    return call.context_reply(_brief_if_compacted(session, call))


def _prompt_with_recall(session: Session, call: HookCall) -> HookReply:
    from hindbrain.hooks.reminders import Listener, recall_for_prompt

    texts = ["" if call.host.announces_compaction else _brief_if_compacted(session, call)]
    if not backlog.is_excluded(session):
        listener = Listener(call.host.name, call.conversation)
        texts.append(recall_for_prompt(session, listener, call.host.prompt(call.payload)))
    return call.context_reply("\n".join(filter(None, texts)))


def _brief_if_compacted(session: Session, call: HookCall) -> str:
    _capture(session, call)
    with _state(call) as state:
        was_compacted = state.take("brief")
    return _opening(session, call.conversation) if was_compacted else ""


def _capture(session: Session, call: HookCall) -> None:
    seconds = _CAPTURE_SECONDS.get(call.event.moment, _SHORT_CAPTURE_SECONDS)
    # Before the first turn has ended, a transcript may rightly be missing or empty.
    is_expected = call.event.moment == "stop" or (call.event.moment == "compact" and call.host.announces_compaction)
    met_a_summary = backlog.capture(session, _transcript(call), seconds, is_expected)
    if met_a_summary and not call.host.announces_compaction:
        with _state(call) as state:
            state.mark("brief")
            state.mark("save")


def _opening(session: Session, compacted: str | None) -> str:
    from hindbrain.operations.wake_up import opening_context

    try:
        return opening_context(session, compacted)
    except HindbrainError as error:
        log("hook", describe_failure(error))
        return ""


def _transcript(call: HookCall) -> backlog.LiveTranscript:
    return backlog.LiveTranscript(call.host.name, call.transcript, call.conversation, call.folder)


def _state(call: HookCall) -> ConversationState:
    return ConversationState(call.host.name, call.conversation)


def _is_first_firing(state: ConversationState, call: HookCall) -> bool:
    return state.count(call.event.moment, call.file_owner, call.started) or not call.conversation


def _save_interval(call: HookCall) -> int:
    default = call.host.save_interval
    given = variable("SAVE_INTERVAL")
    if given.isascii() and given.isdigit() and len(given) < 10:
        return int(given)
    if given:
        log("hook", f"The save interval {given[:20]!r} is not a whole number, so {default} is used.")
    return default


_HANDLERS: dict[Moment, Callable[[Session, HookCall], HookReply]] = {
    "start": _start,
    "stop": _stop,
    "compact": _compact,
    "end": _end,
    "prompt": _prompt,
    "prompt-with-recall": _prompt_with_recall,
}
