import os

from hindbrain.base.settings import absolute
from hindbrain.hosts.host import Host, folder_from


class OpenClawHost(Host):
    name = program = "openclaw"
    title = "OpenClaw"
    server_files = ("openclaw.json",)
    server_keys = ("mcp", "servers")
    reads_json5 = True
    entry_extras = {"requestTimeoutMs": 3_660_000}  # It gives a call 60 s, and a script may be given an hour.
    team_extras = {"transport": "streamable-http"}

    def folder(self) -> str:
        profile = os.environ.get("OPENCLAW_PROFILE", "").strip()
        suffix = "" if profile.lower() in ("", "default") else f"-{profile}"
        return folder_from("OPENCLAW_STATE_DIR", folder_from("OPENCLAW_HOME", "~", f".openclaw{suffix}"))

    def path(self, name: str) -> str:
        moved = os.environ.get("OPENCLAW_CONFIG_PATH") if name in self.server_files else ""
        return absolute(moved) if moved else super().path(name)

    def profile_names(self) -> list[str]:
        """0.1.0 always wrote to the default folder. That was a mistake unless OpenClaw has run there."""
        default = super().folder()
        is_another_profile = self.folder() != default and os.path.isdir(os.path.join(default, "agents"))
        return [self.server_file(), *([] if is_another_profile else [default])]
