"""Calls tools through the SDK's client. Mark a test with `pytest.mark.anyio`, and import `anyio_backend`."""

import json
import os
from pathlib import Path

import mcp_types as types
import pytest

from hindbrain.mcp.server import build_server
from hindbrain.mcp.tool_sets import TOOL_SETS
from mcp import Client, StdioServerParameters
from support.commands import COMMAND

ERAS = ("auto", "legacy")
PATIENCE = 60  # Turns a hang into a failure.


@pytest.fixture
def anyio_backend():
    return "asyncio"


def connect(session, mode="auto", tools=TOOL_SETS["palace"], roots=None):
    """A client of a server in this process."""

    async def list_roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=Path(root).as_uri()) for root in roots])

    callback = None if roots is None else list_roots
    server = build_server(lambda: session.palace, tools)
    return Client(server, mode=mode, list_roots_callback=callback, read_timeout_seconds=PATIENCE)


def connect_to_process(*arguments):
    server = StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], *arguments], env=dict(os.environ))
    return Client(server, read_timeout_seconds=PATIENCE)


async def call(client, tool, /, **arguments):
    """The reply of a call that succeeds: parsed for a `mempalace_*` tool, else its text."""
    result = await client.call_tool(tool, arguments)
    (block,) = result.content
    assert not result.is_error, block.text
    return json.loads(block.text) if tool.startswith("mempalace_") else block.text


async def refusal(client, tool, /, **arguments):
    """The text of a call that fails."""
    result = await client.call_tool(tool, arguments)
    assert result.is_error, result.content
    return result.content[0].text
