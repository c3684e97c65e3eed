"""Cline and Roo Code write calls, results and the user's words into plain text, between tags and set phrases."""

import re

from hindbrain.ingest.chats.tool_text import with_exit_code
from hindbrain.palace.tool_calls import Outcome

RESULT_HEADING = re.compile(r"(?s)\A\[\w+(?: (?:for|to|in) .*?)?\] Result:\s*")
# A tool's name has an underscore, and its element holds only elements. That tells it from quoted HTML.
_CALL = re.compile(r"(?s)(?:^|(?<=[\s.:]))<([a-z]+(?:_[a-z]+)+)>\s*(<\w+>.*?</\w+>)\s*</\1>")
_ARGUMENT = re.compile(r"(?s)<(\w+)>\n?(.*)\n?</\1>")
_NOT_SAID = re.compile(r"(?s)<thinking>.*?</thinking>|\[Response interrupted[^\]]*\]")
_TYPED = re.compile(r"(?s)<(task|feedback|answer|user_message|user_input)(?: [^<>]*)?>(.*?)</\1>")
_HOST_TEXT = re.compile(
    r"\s*(?:\[[A-Z]|<|# (?:TODO|task_progress|Todo|Next Steps)|Tool \[|Skipping tool|Task was interrupted)"
)
_FEEDBACK = re.compile(r"The user (?:denied|approved|provided)[^\n]*:\n<feedback>")
_RESUMED = ("[TASK RESUMPTION]", "New instructions for task", "New message to respond to")
_FAILURE = re.compile(r'The user denied this operation|The tool execution failed|\{"status":"(?:error|denied)"')
_EXIT_CODE = re.compile(r"\[?Command (?:exited|executed|failed)[^\n]*?(?:[Ee]xit code:?|with code) (\d{1,10})[^\n]*\n?")


def split_reply(text: str) -> tuple[str, str, dict[str, str]]:
    """The agent's words, and the name and arguments of the one call that may follow them."""
    text = _NOT_SAID.sub("", text)
    calls = (call for call in _CALL.finditer(text) if text.count("```", 0, call.start()) % 2 == 0)
    if not (call := next(calls, None)):
        return text.strip(), "", {}
    arguments = {name: value.strip("\n") for name, value in _ARGUMENT.findall(call[2])}
    # Roo Code can wrap the arguments of several files.
    if len(paths := re.findall(r"<path>(.*?)</path>", arguments.get("args", ""))) == 1:
        arguments["path"] = paths[0]
    return (text[: call.start()] + text[call.end() :]).strip(), call[1], arguments


def tagged(text: str) -> str:
    """Files that the user mentioned follow their words, so only the first element counts."""
    found = _TYPED.search(text)
    return found[2].strip() if found else ""


def typed(text: str, follows_result: bool = False) -> str:
    """The user's words in a block. After a result, a block that does not announce them may be more output."""
    if follows_result and not (_TYPED.match(text) or _FEEDBACK.match(text) or text.lstrip().startswith(_RESUMED)):
        return ""
    return tagged(text) or ("" if _HOST_TEXT.match(text) else text)


def feedback(output: str) -> str:
    """What the user said on approving or denying a call. A file that was read may hold the same tags."""
    return tagged(output) if _FEEDBACK.match(output) else ""


def is_only_feedback(output: str) -> bool:
    """An approval with a comment is a result of its own, before the tool's."""
    return output.startswith(("The user provided", "The user approved")) and output.rstrip().endswith("</feedback>")


def judged(output: str, failed: bool) -> tuple[str, Outcome]:
    if ended := _EXIT_CODE.match(output):
        return with_exit_code(output[ended.end() :].removeprefix("Output:\n"), int(ended[1]))
    if failed or _FAILURE.match(output):
        return output, "failed"
    return output, "unknown" if output.startswith(("Command executed", "Command is still running")) else "ok"
