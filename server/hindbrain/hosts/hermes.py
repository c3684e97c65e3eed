import sys

from hindbrain.hosts.host import History, Host, folder_from


class HermesHost(Host):
    name = "hermes"
    title = "Hermes"
    folder_variable = "HERMES_HOME"
    server_files = ("config.yaml",)
    server_keys = ("mcp_servers",)

    def folder(self) -> str:
        on_windows = folder_from("LOCALAPPDATA", "~/AppData/Local", "hermes")
        return folder_from(self.folder_variable, on_windows if sys.platform == "win32" else "~/.hermes")

    def profile_names(self) -> list[str]:
        """The default profile has one name on every system."""
        return [super().folder()]

    def history(self) -> list[History]:
        """Each profile has a database of its own."""
        from glob import escape, glob

        homes = (self.folder(), self.path("~/.hermes"))
        profiles = [profile for home in homes for profile in sorted(glob(f"{escape(home)}/profiles/*"))]
        return [History([*homes, *profiles], "", r"state\.db", is_flat=True)]
