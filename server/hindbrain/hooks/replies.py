"""Each host's way of saying the same two things."""

from hindbrain.hooks.payload import HookCall

HookReply = dict[str, object]


def adding_context(call: HookCall, text: str) -> HookReply:
    if not text:
        return {}
    if call.host == "cursor":
        return {"additional_context": text}
    return {"hookSpecificOutput": {"hookEventName": call.event, "additionalContext": text}}


def asking_for_a_turn(call: HookCall, text: str) -> HookReply:
    if call.host == "cursor":
        return {"followup_message": text}
    return {"decision": "deny" if call.host == "gemini" else "block", "reason": text}
