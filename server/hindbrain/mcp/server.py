"""The MCP server: checks a call's arguments, runs it on a thread of its own, and formats the result."""

import itertools
import threading
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import anyio
import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from hindbrain.base.errors import HindbrainError, describe_os_error
from hindbrain.base.log import describe_bug, log
from hindbrain.install.protocols import server_instructions
from hindbrain.mcp.roots import Roots
from hindbrain.mcp.tool import Call, Tool
from hindbrain.operations.replies import compact_json
from hindbrain.operations.session import Palace, Session
from hindbrain.version import VERSION

Context = ServerRequestContext[Any]
SessionOf = Callable[[Context, types.CallToolRequestParams], Awaitable[Session | types.InputRequiredResult]]

_SECONDS_BETWEEN_REPORTS = 0.2
_SECONDS_BETWEEN_HEARTBEATS = 2


def build_server(palace: Callable[[], Palace], tools: Sequence[Tool]) -> Server[Any]:
    """For the user of this machine."""
    roots = Roots()

    async def session_of(context: Context, params: types.CallToolRequestParams) -> Session | types.InputRequiredResult:
        folder = await roots.folder(context, params)
        if isinstance(folder, types.InputRequiredResult):
            return folder
        session = Session(palace(), folder)
        session.conversation = _conversation_of(params)
        return session

    return server_of(tools, server_instructions([tool.name for tool in tools]), session_of, _explain)


def server_of(
    tools: Sequence[Tool], instructions: str, session_of: SessionOf, explain: Callable[[str, Exception], str]
) -> Server[Any]:
    by_name = {tool.name: tool for tool in tools}

    async def list_tools(context: Context, params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tool.definition() for tool in tools])

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        tool = by_name.get(params.name)
        if tool is None:
            return _failure(params.name, f"There is no tool {params.name[:60]!r}. The tools are {', '.join(by_name)}.")
        async with anyio.create_task_group() as tasks:
            if tool.effect == "runs":
                tasks.start_soon(_heartbeat, context)
            result = await answer(context, tool, params)
            tasks.cancel_scope.cancel()
        return result

    async def answer(
        context: Context, tool: Tool, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        try:
            arguments = tool.checked(params.arguments or {})
            session = await session_of(context, params)
            if isinstance(session, types.InputRequiredResult):
                return session
            return _result(await _run(context, tool, session, arguments))
        except Exception as error:
            return _failure(tool.name, explain(tool.name, error))

    return Server(
        "hindbrain", version=VERSION, instructions=instructions, on_list_tools=list_tools, on_call_tool=call_tool
    )


def _explain(tool: str, error: Exception) -> str:
    if isinstance(error, HindbrainError):
        return str(error)
    if isinstance(error, OSError):
        return describe_os_error(error)
    log(tool, describe_bug(error))
    return f"Hindbrain hit a bug ({type(error).__name__}). `hindbrain doctor` shows where."


def _conversation_of(params: types.CallToolRequestParams) -> str:
    """Codex names it in each call."""
    thread = dict(params.meta or {}).get("threadId")
    return thread if isinstance(thread, str) else ""


async def _run(context: Context, tool: Tool, session: Session, arguments: dict[str, Any]) -> str:
    cancelled = threading.Event()
    call = Call(session, _Reporter(context, cancelled), cancelled.is_set)
    try:
        reply = await anyio.to_thread.run_sync(lambda: tool.handler(call, **arguments), abandon_on_cancel=True)
    finally:
        cancelled.set()
    return reply if isinstance(reply, str) else compact_json(reply)


async def _heartbeat(context: Context) -> None:
    """A script does not say how far it is, and a host may give up on a call that stays silent."""
    for seconds in itertools.count(_SECONDS_BETWEEN_HEARTBEATS, _SECONDS_BETWEEN_HEARTBEATS):
        await anyio.sleep(_SECONDS_BETWEEN_HEARTBEATS)
        await context.session.report_progress(seconds, None, f"Running for {seconds} s")


class _Reporter:
    """Sends a worker thread's progress to the client, as one figure that only grows across stages."""

    def __init__(self, context: Context, cancelled: threading.Event) -> None:
        self._session = context.session
        self._cancelled = cancelled
        self._stages: list[str] = []
        self._reported = -1.0
        self._quiet_until = 0.0

    def __call__(self, stage: str, done: int, total: int) -> None:
        if self._cancelled.is_set():
            raise HindbrainError("The call was cancelled.")
        if stage not in self._stages:
            self._stages.append(stage)
        percent = 100 * done / (total or 1)
        figure = 100 * self._stages.index(stage) + percent
        if figure > self._reported and (done == total or time.monotonic() >= self._quiet_until):
            self._reported, self._quiet_until = figure, time.monotonic() + _SECONDS_BETWEEN_REPORTS
            report = (figure, 100 * len(self._stages), f"{stage}: {percent:.0f}%")
            anyio.from_thread.run(self._session.report_progress, *report)


def _result(text: str, is_error: bool = False) -> types.CallToolResult:
    text = text.encode("utf-8", "replace").decode()
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=is_error)


def _failure(tool: str, message: str) -> types.CallToolResult:
    is_json = tool.startswith("mempalace_")
    return _result(compact_json({"success": False, "error": message}) if is_json else message, is_error=True)
