import os
import sys
from collections.abc import Sequence

import anyio
from mcp.server.stdio import stdio_server

from hindbrain.mcp.server import build_server
from hindbrain.mcp.tool import Tool
from hindbrain.operations.session import Palace
from hindbrain.operations.upkeep import Upkeep


def serve_stdio(palace: Palace, tools: Sequence[Tool]) -> None:
    """Serve until the client closes stdin."""
    server = build_server(palace, tools)

    async def serve() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    upkeep = Upkeep(palace)
    upkeep.start()
    try:
        anyio.run(serve)
    finally:
        stopped = upkeep.stop()
        palace.close()
    if not stopped:
        # Python's shutdown can abort on a thread that is inside a native library. Nothing is left unsaved.
        sys.stdout.flush()
        os._exit(0)
