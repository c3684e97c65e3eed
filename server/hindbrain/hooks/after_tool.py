"""What a hook does after a command or a write. It runs often, so it imports only what each case needs."""

from hindbrain.hooks.payload import HookCall
from hindbrain.hosts.hook_host import HookReply
from hindbrain.ingest.chats.tool_text import content_text, describe_call
from hindbrain.palace.tool_calls import ToolCall

_LAST_LINES = 6


def answer(call: HookCall) -> HookReply:
    used = describe_call(*call.host.tool_call(call.payload))
    output = _output_if_failed(call, used.command) if used.command else ""
    return call.context_reply((output and _about_failure(call, used.command, output)) or _about_helpers(call, used))


def _about_failure(call: HookCall, command: str, output: str) -> str:
    from hindbrain.palace.calls.errors import errors_in

    errors = list(errors_in(output))
    if not errors or _is_excluded(call):
        return ""
    from hindbrain.base.settings import local_settings
    from hindbrain.hooks.reminders import Listener, recall_for_failure
    from hindbrain.operations.session import Palace, Session

    with Palace(local_settings(), patience=0.5, create=False) as palace:
        listener = Listener(call.host.name, call.conversation)
        return recall_for_failure(Session(palace, call.folder), listener, command, errors)


def _about_helpers(call: HookCall, used: ToolCall) -> str:
    from hindbrain.scripts.suggest.helper_code import helpers_in

    # Someone who works on a library knows of its scripts.
    helpers = [] if ".muscle-memory" in used.text else helpers_in(used)
    if not helpers or _is_excluded(call):
        return ""
    from hindbrain.hooks.reminders import Listener, recall_for_helpers

    listener = Listener(call.host.name, call.conversation)
    return recall_for_helpers(call.folder, listener, [helper.code for helper in helpers])


def _is_excluded(call: HookCall) -> bool:
    from hindbrain.base.project import is_in_any
    from hindbrain.base.settings import local_settings

    return is_in_any(call.folder, local_settings().exclude)


def _output_if_failed(call: HookCall, command: str) -> str:
    if call.event.is_failure:
        return call.host.tool_error(call.payload)
    output = content_text(call.host.command_output(call.payload))
    failed = call.host.command_failed(call.payload, output)
    if failed is None and output:
        failed = _ends_badly(output, command)
    return output if failed or _hides_failure(output, command) else ""


def _hides_failure(output: str, command: str) -> bool:
    """As when a test's output is piped to `tail`."""
    lowered = output.lower()
    if not any(joint in command for joint in "|;\n") or not ("fail" in lowered or "error" in lowered):
        return False
    from hindbrain.palace.calls.outcomes import hides_failure

    return hides_failure(command, output, 0)


def _ends_badly(output: str, command: str) -> bool:
    from hindbrain.palace.calls.errors import has_signs_of_an_error, only_looks

    ending = "\n".join(output[-2_000:].splitlines()[-_LAST_LINES:])
    return has_signs_of_an_error(ending) and not only_looks(command)
