"""Lets a host send `initialize` after a `server/discover` that it gave up on, as hosts do when a start is slow."""

from collections.abc import AsyncIterable
from typing import Any

import anyio
from mcp.server.lowlevel import Server
from mcp.shared.message import SessionMessage
from mcp_types import JSONRPCRequest

_Incoming = SessionMessage | Exception


async def serve_any_handshake(server: Server[Any], reading: AsyncIterable[_Incoming], writing: Any) -> None:
    """The SDK fixes a connection's protocol at its first request, so each discovery gets a connection of its own."""
    forward, forwarded = anyio.create_memory_object_stream[_Incoming]()
    async with anyio.create_task_group() as tasks, forward:
        tasks.start_soon(server.run, forwarded, writing, server.create_initialization_options())
        async for incoming in reading:
            if _is_discovery(incoming):
                await writing.send(await _answer_alone(server, incoming))
            else:
                await forward.send(incoming)


def _is_discovery(incoming: _Incoming) -> bool:
    message = getattr(incoming, "message", None)
    return isinstance(message, JSONRPCRequest) and message.method == "server/discover"


async def _answer_alone(server: Server[Any], request: _Incoming) -> SessionMessage:
    ask, asked = anyio.create_memory_object_stream[_Incoming]()
    answer, answered = anyio.create_memory_object_stream[SessionMessage]()
    async with answered, anyio.create_task_group() as tasks, ask:
        tasks.start_soon(server.run, asked, answer, server.create_initialization_options())
        await ask.send(request)
        reply = await answered.receive()
    return reply  # noqa: RET504  # To mypy, a task group may swallow an error.
