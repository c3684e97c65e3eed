import io
import os
import re
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import wraps
from typing import Any

import anyio
from mcp.server.stdio import stdio_server

from hindbrain.base.errors import HindbrainError
from hindbrain.mcp.handshake import serve_any_handshake
from hindbrain.mcp.server import build_server
from hindbrain.mcp.tool import Tool
from hindbrain.operations.follow import Follower
from hindbrain.operations.session import Palace
from hindbrain.operations.upkeep import Upkeep
from hindbrain.scripts.process import end_all

# Every escaped backslash and whole pair is matched too, so that neither is mistaken for half a pair.
_ESCAPES = re.compile(r"\\(?:\\|ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(ud[89a-f][0-9a-f]{2}))", re.IGNORECASE)


def without_half_characters(request: str) -> str:
    """Replaces half an emoji, which a host sends when it cuts a string and for which the SDK refuses the request."""
    return _ESCAPES.sub(lambda found: "\ufffd" if found[1] else found[0], request)


class _Requests(io.TextIOWrapper):
    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        return without_half_characters(super().readline(size))


def _take_stdin() -> _Requests:
    """Leaves the null device in its place, so that no child process can swallow a request."""
    descriptor = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    # Never closed, because a worker thread may still be waiting on it.
    return _Requests(os.fdopen(descriptor, "rb", closefd=False), encoding="utf-8", errors="replace")


class _LatePalace:
    """Made, and its upkeep started, once the settings can be read. Until then, each call tries them again."""

    def __init__(self, make: Callable[[], Palace], has_upkeep: bool) -> None:
        self._make = make
        self._has_upkeep = has_upkeep
        self._made: tuple[Palace, Upkeep, Follower] | None = None

    def get(self) -> Palace:
        if self._made is None:
            palace = self._make()
            upkeep, follower = Upkeep(palace), Follower(palace)
            self._made = palace, upkeep, follower
            if self._has_upkeep:
                upkeep.start()
                follower.start()
        return self._made[0]

    def kept_current(self, tool: Tool) -> Tool:
        """A tool that reads the palace first waits briefly for the hosts' new history."""

        @wraps(tool.handler)
        def handler(*call: Any, **arguments: Any) -> Any:
            if self._made:
                self._made[2].catch_up()
            return tool.handler(*call, **arguments)

        return replace(tool, handler=handler) if tool.effect == "reads" and tool.name.startswith("mempalace_") else tool

    def close(self) -> bool:
        """False if the upkeep could not be stopped."""
        if self._made is None:
            return True
        palace, upkeep, follower = self._made
        stopped = all([upkeep.stop(), follower.stop()])
        palace.close()
        return stopped


def serve_stdio(make_palace: Callable[[], Palace], tools: Sequence[Tool]) -> None:
    """Serve until the client closes stdin."""
    palace = _LatePalace(make_palace, has_upkeep=any(tool.name.startswith("mempalace_") for tool in tools))
    server = build_server(palace.get, [palace.kept_current(tool) for tool in tools])

    async def serve() -> None:
        async with stdio_server(anyio.wrap_file(_take_stdin())) as (reading, writing):
            await serve_any_handshake(server, reading, writing)

    # A server that exits can keep its host from starting, so a mistake in the settings is left to the tools to report.
    with suppress(HindbrainError):
        palace.get()
    signal.signal(signal.SIGTERM, _leave)
    try:
        anyio.run(serve)
    finally:
        stopped = palace.close()
    if not stopped:
        # Python's shutdown can abort on a thread that is inside a native library. Nothing is left unsaved.
        sys.stdout.flush()
        _leave()


def _leave(*signalled: object) -> None:
    """Scripts run in process groups of their own, and would otherwise outlive the server."""
    end_all()
    os._exit(0)
