"""Which folder the client works in. A server's own working directory is unreliable in some hosts."""

import os
import time
from typing import Any
from urllib.parse import urlsplit

import anyio
import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from mcp import MCPError

_REQUEST = "roots"
_FRESH_SECONDS = 5.0  # One server may outlive a workspace, and not every client announces the change.
_PATIENCE_SECONDS = 3.0


class Roots:
    def __init__(self) -> None:
        self._folder: str | None = None
        self._good_until = 0.0

    async def folder(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> str | types.InputRequiredResult | None:
        """The first root; None if there is none; or a result that asks the client to call again with its roots."""
        capabilities = context.session.client_capabilities
        if capabilities is None or capabilities.roots is None:
            return None
        if params.input_responses is not None or params.request_state is not None:
            self._take((params.input_responses or {}).get(_REQUEST))
        elif time.monotonic() > self._good_until:
            if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
                return types.InputRequiredResult(input_requests={_REQUEST: types.ListRootsRequest()})
            try:
                with anyio.fail_after(_PATIENCE_SECONDS):
                    self._take(await context.session.send_request(types.ListRootsRequest(), types.ListRootsResult))
            except (MCPError, TimeoutError, ValueError):
                self._good_until = time.monotonic() + 60 * _FRESH_SECONDS
        return self._folder

    def _take(self, answer: object) -> None:
        from urllib.request import url2pathname

        roots = answer.roots if isinstance(answer, types.ListRootsResult) else []
        folders = (url2pathname(urlsplit(str(root.uri)).path) for root in roots)
        self._folder = next(filter(os.path.isdir, folders), None)
        self._good_until = time.monotonic() + _FRESH_SECONDS
