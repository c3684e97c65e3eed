"""The default tools that answer about whole conversations."""

from typing import Annotated, Any

from hindbrain.mcp.tool import Call, tool
from hindbrain.operations.conversations import list_conversations
from hindbrain.operations.replies import AnyReply
from hindbrain.operations.resume import resume
from hindbrain.operations.why import why


@tool("reads", arguments_of=list_conversations, aliases={"query": "words"})
def mempalace_conversations(call: Call, **arguments: Any) -> AnyReply:
    """List past conversations and their commits, newest first: what was done in a week, on a branch, in a PR."""
    return list_conversations(call.session, **arguments)


@tool("reads")
def mempalace_resume(
    call: Call,
    conversation: Annotated[str, "Id or title; default: the last on this branch"] = "",
    wing: str = "",
    branch: str = "",
) -> AnyReply:
    """Where work stopped, in any agent: requests, open tasks, files, commits, unmended failure, last reply."""
    return resume(call.session, conversation, wing, branch)


@tool("reads", uses_disk=True)
def mempalace_why(call: Call, path: str = "", line: int | None = None, commit: str = "") -> AnyReply:
    """The conversation, request and reason behind a line, a file or a commit. `guess`: unproven."""
    return why(call.session, path, line, commit)
