from hindbrain.base.settings import absolute
from hindbrain.hosts.host import BundleFiles, BundleKit, Host


class AntigravityHost(Host):
    name = program = "antigravity"
    title = "Antigravity"
    signs = ("antigravity", "antigravity-cli", "config/plugins")
    next_step = "Restart Antigravity."
    server_files = ("config/mcp_config.json",)
    team_url_key = "serverUrl"
    token_reference = ""
    bundle_folder = "config/plugins/hindbrain"
    has_plugin = True

    def folder(self) -> str:
        return absolute("~/.gemini")

    def bundle(self, kit: BundleKit) -> BundleFiles:
        rules = kit.rules("rules/{}.md", trigger="model_decision")
        pages = {"README.md": kit.text("readmes/antigravity"), **kit.skills("skills/"), **rules}
        return {"plugin.json": kit.identity, "mcp_config.json": kit.servers, **pages}
