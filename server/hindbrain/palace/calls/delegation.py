"""What an agent set itself or another to do: task lists, plans and subagents' briefs."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from hindbrain.palace.tool_calls import ToolCall

Purpose = Literal["tasks", "plan", "subagent"]

_TOOLS: dict[Purpose, str] = {
    "tasks": "todowrite todo_write write_todos update_plan manage_todo_list taskcreate taskupdate tasklist",
    "plan": "exitplanmode exit_plan_mode createplan create_plan",
    "subagent": "task agent spawn_agent runsubagent delegate_to_agent",
}
_PURPOSES = {tool: purpose for purpose, tools in _TOOLS.items() for tool in tools.split()}
# The arguments of those tools. A value runs until the next one of these.
_ARGUMENTS = (
    "activeForm agent_type agentName allowedPrompts addBlockedBy addBlocks content description explanation fork_context"
    " id isolation merge message metadata model name owner plan planFilePath priority prompt reasoning_effort"
    " run_in_background status step subagent_type subject taskId title todos"
)
_NAME = f"({_ARGUMENTS.replace(' ', '|')}): "
_DONE = ("completed", "done", "cancelled", "canceled", "deleted")


class Task(NamedTuple):
    text: str
    status: str

    @property
    def is_open(self) -> bool:
        return self.status not in _DONE


class Writing(NamedTuple):
    """Where a brief or plan lies in its call's text, and the call's other arguments."""

    start: int
    stop: int
    arguments: dict[str, str]


def purpose_of(call: ToolCall) -> Purpose | None:
    return _PURPOSES.get(_tool(call)) if call.action == "other" else None


def task_list(calls: Iterable[ToolCall]) -> list[Task]:
    """As it stands after these calls. Some hosts write the whole list each time, and some one change."""
    tasks: dict[str, Task] = {}
    for call in calls:
        if call.outcome == "failed":
            continue
        head, *items = map(_arguments, call.text.split("\n- "))
        if _tool(call) == "tasklist":
            listed = re.findall(r"(?m)^#(\d+) \[(\w+)\] (.+)", call.result)
            tasks = {number: Task(text, status) for number, status, text in listed} or tasks
        elif _tool(call) == "taskcreate":
            given = re.search(r"#(\d+)", call.result)
            tasks[given[1] if given else str(len(tasks) + 1)] = Task(head.get("subject", ""), "pending")
        elif _tool(call) == "taskupdate":
            fields = _arguments(call.text)
            if old := tasks.get(key := fields.get("taskId", "")):
                tasks[key] = Task(fields.get("subject", old.text), fields.get("status", old.status))
        else:
            tasks = tasks if "merge: true" in call.text else {}
            for number, item in enumerate(items):
                old = tasks.get(key := item.get("id", str(number)), Task("", "pending"))
                text = next(filter(None, map(item.get, ("content", "step", "title", "description"))), old.text)
                tasks[key] = Task(text, item.get("status", old.status))
    return [task for task in tasks.values() if task.text]


def plan_in(call: ToolCall) -> str:
    return _long_argument(call.text, "plan")


def brief_in(call: ToolCall) -> str:
    """What a subagent was asked to do: the call's own label for it, or else the whole brief."""
    return _arguments(call.text).get("description") or _long_argument(call.text, "(?:prompt|message)")


def writing_in(call: ToolCall) -> Writing | None:
    """Prose may hold the names of arguments, so only one in the last line ends it."""
    text, name = call.text, {"subagent": "(?:prompt|message)", "plan": "plan"}.get(purpose_of(call) or "")
    if not (found := name and re.search(rf"(?:^\w+ |, ){name}: ", text)):
        return None
    following = re.compile(f", {_NAME}").search(text, max(found.end(), text.rfind("\n")))
    stop = following.start() if following else len(text)
    return Writing(found.end(), stop, _arguments(text[: found.start()] + text[stop:]))


def _tool(call: ToolCall) -> str:
    return "".join(call.text[:40].split(maxsplit=1)[:1]).lower()


def _arguments(text: str) -> dict[str, str]:
    _, *parts = re.split(rf"(?:^(?:\w+ )?|, ){_NAME}", text)
    return {name: value.strip() for name, value in reversed(list(zip(parts[::2], parts[1::2], strict=True)))}


def _long_argument(text: str, name: str) -> str:
    """Prose may hold the names of arguments, so this one runs to the end."""
    found = re.search(rf"(?s)(?:^\w+ |, ){name}: (.*)", text)
    return re.sub(r", planFilePath: [^\n]*$", "", found[1]).strip() if found else ""
