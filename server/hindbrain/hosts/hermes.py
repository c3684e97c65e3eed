from hindbrain.hosts.host import History, Host


class HermesHost(Host):
    name = "hermes"
    title = "Hermes"
    folder_variable = "HERMES_HOME"
    server_files = ("config.yaml",)
    server_keys = ("mcp_servers",)

    def history(self) -> list[History]:
        """Each profile has a database of its own."""
        from glob import escape, glob

        homes = (self.folder(), self.path("~/.hermes"))
        profiles = [profile for home in homes for profile in sorted(glob(f"{escape(home)}/profiles/*"))]
        return [History([*homes, *profiles], "", r"state\.db", is_flat=True)]
