"""Which of each host's events we listen to, and what each means to us. Hooks import this, so it stays light."""

from __future__ import annotations

from typing import NamedTuple

# The moments that every host's events come down to.
START = "start"
STOP = "stop"
COMPACT = "compact"
END = "end"
PROMPT = "prompt"
BEFORE_TOOL = "before-tool"
AFTER_TOOL = "after-tool"

VARIANTS = ("full", "minimal")


class Wire(NamedTuple):
    """One entry in a host's hook file."""

    event: str
    moment: str
    timeout_seconds: int = 10
    matcher: str | None = None


_FULL = {
    "cursor": (Wire("sessionStart", START), Wire("stop", STOP), Wire("preCompact", COMPACT, 30)),
    "claude": (
        Wire("SessionStart", START),
        Wire("Stop", STOP),
        Wire("PreCompact", COMPACT, 30),
        Wire("SessionEnd", END),
    ),
    "codex": (
        Wire("SessionStart", START),
        Wire("Stop", STOP),
        Wire("PreCompact", COMPACT, 30),
        Wire("SessionEnd", END),
    ),
    "gemini": (
        Wire("SessionStart", START),
        # Gemini starts no session after a compression, so the brief comes back with the next prompt.
        Wire("BeforeAgent", PROMPT),
        Wire("AfterAgent", STOP),
        Wire("PreCompress", COMPACT, 30),
        Wire("SessionEnd", END),
    ),
}

HOOK_HOSTS = tuple(_FULL)


def wires(host: str, variant: str = "full") -> tuple[Wire, ...]:
    """The entries that an install writes."""
    return tuple(wire for wire in _FULL[host] if variant == "full" or wire.moment == STOP)


def moment_of(host: str, event: str) -> str | None:
    return next((wire.moment for wire in _FULL.get(host, ()) if wire.event == event), None)
