"""Places where programs keep conversations in a format that has no reader."""

import os

from hindbrain.hosts.host import History, config_folder
from hindbrain.hosts.registry import host_named


def unread_places() -> dict[str, list[History]]:
    """By the program's name."""
    data = (os.environ.get("XDG_DATA_HOME"), "~/.local/share")
    antigravity = [f"~/.gemini/antigravity{edition}" for edition in ("", "-cli", "-ide")]
    openclaw = r"[^/]+/(?:agent/openclaw-agent\.sqlite|sessions/[^/]+\.jsonl)"
    return {
        "Amp": [History(data, "amp/threads", r".*\.json")],
        "Antigravity": [
            History(antigravity, "conversations", r".*\.(?:pb|db)"),
            History(antigravity, "brain", r"[^/]+/\.system_generated/logs/transcript\.jsonl"),
        ],
        "Continue": [History(("~/.continue",), "sessions", r"(?!sessions\.json).*\.json")],
        "Cursor CLI": [History(("~/.cursor", config_folder("cursor")), "chats", r".*/store\.db")],
        "Factory Droid": [History(("~/.factory",), "sessions", r".*\.jsonl")],
        "Goose": [History(data, "goose/sessions", r".*\.(?:db|jsonl)")],
        "LM Studio": [History((host_named("lmstudio").folder(),), "conversations", r".*\.json")],
        "OpenClaw": [History((host_named("openclaw").folder(),), "agents", openclaw, "(?!(?:agent|sessions)$).*")],
        "older OpenCode": [History(data, "opencode/storage/session", r".*\.json")],
        "older Qwen Code": [History(("~/.qwen",), "tmp", r"[^/]+/chats/[^/]+\.json", "(?!chats$).*")],
        "Windsurf": [History(("~/.codeium/windsurf",), "cascade", r".*\.pb")],
        "Zed": [History((*data, "~/Library/Application Support"), "zed/threads", r"threads\.db")],
    }
