"""Writes the generated bundles into the repository, and removes what is no longer generated."""

import shlex
import shutil
from pathlib import Path

from hindbrain.hosts.host import NAME, BundleFiles, ServerCommand, under
from hindbrain.hosts.registry import host_named
from hindbrain.install.bundles import PLUGIN_START, TemplateKit, agents_snippet, as_texts

ROOT = Path(__file__).resolve().parents[1]
# This script owns everything in these.
GENERATED_FOLDERS = (
    ".antigravity-plugin",
    ".claude-plugin",
    ".cursor-plugin",
    "examples/cursor/rules",
    "integrations/agents",
    "integrations/openclaw",
)
START_SCRIPT = "integrations/start.py"
SERVER_SCHEMA = "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json"


def repository_files() -> dict[str, str]:
    """The text of each generated file, by its path in the repository."""
    kit = TemplateKit(ServerCommand([NAME], {}), NAME)
    claude = plugin_kit("${CLAUDE_PLUGIN_ROOT}", f'"${{CLAUDE_PLUGIN_ROOT}}/{START_SCRIPT}"')
    cursor = plugin_kit(
        "${CURSOR_PLUGIN_ROOT}",
        f"~/.cursor/plugins/local/{NAME}/{START_SCRIPT}",
        f"If the plugin is installed elsewhere, `{START_SCRIPT}` is beside the `.cursor-plugin` folder of this file.",
    )
    files = {
        # No `packages` until there is a published one: anybody could take the bare name.
        "server.json": {"$schema": SERVER_SCHEMA, **kit.identity, "name": f"local/{NAME}", "title": "Hindbrain"},
        **under(".antigravity-plugin", host_named("antigravity").bundle(kit)),
        **with_nested_manifest(".claude-plugin", host_named("claude").bundle(claude), kit),
        **with_nested_manifest(".cursor-plugin", host_named("cursor").bundle(cursor), kit),
        ".cursor-plugin/marketplace.json": {
            "name": NAME,
            "owner": kit.manifest["author"],
            "plugins": [{"name": NAME, "source": "./", "description": kit.manifest["description"]}],
        },
        **under("examples/cursor/rules", cursor_rules(kit)),
        "integrations/agents/AGENTS.snippet.md": agents_snippet(),
        **kit.skills("integrations/openclaw/", metadata={"openclaw": {"requires": {"bins": [NAME]}}}),
    }
    return as_texts(files)


def plugin_kit(root: str, script_in_shell: str, note: str = "") -> TemplateKit:
    """For a plugin that is a copy of this repository, which the host's config calls `root`."""
    server = ServerCommand([*PLUGIN_START, f"{root}/{START_SCRIPT}"], {})
    return TemplateKit(server, f"{shlex.join(PLUGIN_START)} {script_in_shell}", note, is_clone=True)


def with_nested_manifest(folder: str, bundle: BundleFiles, kit: TemplateKit) -> BundleFiles:
    """Makes `folder` a plugin when it is copied alone. It shares the pages, but starts the server of `kit`."""
    manifest = bundle[f"{folder}/plugin.json"]
    assert not isinstance(manifest, str)
    paths = {part: f"./{part}" for part in ("commands", "skills", "rules") if part in manifest}
    # In the copy, the unchanged `mcpServers` path leads to the nested file. Cursor lets that override the outer one.
    return {**bundle, **under(f"{folder}/{folder}", {"plugin.json": {**manifest, **paths}, "mcp.json": kit.servers})}


def cursor_rules(kit: TemplateKit) -> BundleFiles:
    return {
        **kit.rules("{}.mdc", alwaysApply=False),
        "hindbrain-recall-always.mdc": kit.rules("{}", alwaysApply=True)["hindbrain-recall"],
        "README.md": kit.text("readmes/cursor-rules"),
    }


def main() -> None:
    files = repository_files()
    for folder in GENERATED_FOLDERS:
        shutil.rmtree(ROOT / folder, ignore_errors=True)
    for name, text in files.items():
        (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
        (ROOT / name).write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
