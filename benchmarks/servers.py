"""A server process that is watched while it works. Linux only: its memory and CPU time come from /proc."""

import os
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from harness import connect, timed_call
from mcp import Client


class Watched(NamedTuple):
    client: Client
    process: Path
    start_seconds: float  # Until it had listed its tools.

    async def search(self, query: str, **arguments: object) -> tuple[float, str]:
        return await timed_call(self.client, "mempalace_search", query=query, **arguments)

    def megabytes(self, *, peak: bool) -> float:
        status = dict(line.split(":", 1) for line in (self.process / "status").read_text(encoding="utf-8").splitlines())
        return int(status["VmHWM" if peak else "VmRSS"].split()[0]) * 1024 / 1e6

    def cpu_seconds(self) -> float:
        user, system = (self.process / "stat").read_text(encoding="utf-8").rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


@asynccontextmanager
async def watched(command: Sequence[object]) -> AsyncIterator[Watched]:
    with tempfile.NamedTemporaryFile("r") as pid_file:
        client = connect(
            *map(str, command), command=["sh", "-c", 'echo $$ > "$0"; exec "$@" 2> /dev/null', pid_file.name]
        )
        started = time.perf_counter()
        async with client:
            await client.list_tools()
            seconds = time.perf_counter() - started
            yield Watched(client, Path("/proc", pid_file.read().strip()), seconds)
