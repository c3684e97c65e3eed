"""Renders skills, commands and rules from `integrations/templates`, for each host to lay out as its bundle."""

import json
import os
import shlex
from collections.abc import Mapping
from functools import cache

import jinja2
import tomlkit
import yaml

from hindbrain.hosts.host import NAME, BundleFiles, Host, ServerCommand
from hindbrain.install.protocols import AgentProtocol, integrations_folder, recall_protocol, script_protocol
from hindbrain.version import PYTHONS, VERSION

_DESCRIPTION = "A local memory for coding agents: past conversations, dated facts and tested scripts."
_COMMANDS = {
    "help": "Show what Hindbrain can do.",
    "init": "Set Hindbrain up and take in existing history.",
    "mine": "Take in conversations, commits or project files.",
    "resume": "Carry on where an earlier conversation stopped, in whichever agent.",
    "search": "Search past conversations, commits, files and notes.",
    "status": "Show what the palace holds, and whether it is healthy.",
    "why": "Trace a line, a file or a commit to the conversation that wrote it.",
}
_OPERATIONS_WHEN = (
    "Use when the user wants to set up Hindbrain, mine conversations, commits or files into its palace, or check its"
    " status, or when its tools are missing or failing."
)
# The host starts this in the user's project. `uv run` would execute that project's .venv; `uv tool run` does not.
# Without --no-cache, `uv cache clean` would wait for as long as the server runs.
PLUGIN_START = ["uv", "tool", "run", "-q", "--no-config", "--no-cache", "--python", PYTHONS, "python", "-I"]


class TemplateKit:
    """The `BundleKit` of a bundle whose host starts `server`, and whose agent types `shell` to run Hindbrain."""

    def __init__(
        self, server: ServerCommand, shell: str, shell_note: str = "", installed: bool = False, is_clone: bool = False
    ) -> None:
        self.identity: Mapping[str, object] = {"name": NAME, "version": VERSION, "description": _DESCRIPTION}
        about = {"license": "MIT", "keywords": ["memory", "search", "scripts", "mcp"]}
        self.manifest: Mapping[str, object] = {**self.identity, "author": {"name": "The Hindbrain authors"}, **about}
        self.servers: Mapping[str, object] = {"mcpServers": {NAME: Host().entry(server)}}
        self._values = {
            "shell": shell,
            "shell_note": shell_note,
            "installed": installed,
            "is_clone": is_clone,
            "python": PLUGIN_START[PLUGIN_START.index("--python") + 1],
            "start": shlex.join(PLUGIN_START),
        }

    def skills(self, folder: str = "", **front: object) -> dict[str, str]:
        """Each skill's file, with more front matter if that is given. `folder` ends in a slash."""
        descriptions = {name: protocol.when for name, protocol in _protocols().items()}
        return {
            f"{folder}{name}/SKILL.md": self.page(
                {"name": name, "description": description, **front}, self.text(f"skills/{name}")
            )
            for name, description in {NAME: _OPERATIONS_WHEN, **descriptions}.items()
        }

    def rules(self, path: str, **front: object) -> dict[str, str]:
        """Each protocol's short form. Its name goes in place of the {} in `path`."""
        return {
            path.format(name): self.page({"description": protocol.when, **front}, protocol.short + "\n")
            for name, protocol in _protocols().items()
        }

    def commands(self, prefix: str, arguments: str) -> list[tuple[str, str, str]]:
        """The name, description and body of each slash command. `arguments` stands for what the user typed."""
        return [(task, about, self.text("command", prefix, task, arguments)) for task, about in _COMMANDS.items()]

    def page(self, front: Mapping[str, object], body: str) -> str:
        """Markdown with front matter. Some hosts read that a line at a time, so no value may be folded."""
        return f"---\n{yaml.safe_dump(front, sort_keys=False, allow_unicode=True, width=10_000)}---\n\n{body}"

    def text(self, template: str, prefix: str = "", task: str = "", arguments: str = "") -> str:
        """One template, rendered. `prefix` is what the names of the host's slash commands start with."""
        found = _templates().get_template(f"{template}.md.j2")
        return found.render(self._values, prefix=prefix, task=task, arguments=arguments)


def bundle_files(host: Host, server: ServerCommand) -> dict[str, str]:
    """The text of each file of an installed bundle, by relative path."""
    kit = TemplateKit(server, _shell_line(server), installed=True)
    return as_texts(host.bundle(kit)) if host.bundle_folder else {}


def agents_snippet() -> str:
    return _templates().get_template("agents.md.j2").render()


def document_text(path: str, document: Mapping[str, object]) -> str:
    """Data in the format that the file's name calls for."""
    if path.endswith(".toml"):
        multiline = {
            k: tomlkit.string(v, multiline=True) for k, v in document.items() if isinstance(v, str) and "\n" in v
        }
        return tomlkit.dumps({**document, **multiline})
    if path.endswith(".yaml"):
        return yaml.safe_dump(document, sort_keys=False, allow_unicode=True)
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def as_texts(files: BundleFiles) -> dict[str, str]:
    return {path: held if isinstance(held, str) else document_text(path, held) for path, held in files.items()}


def _shell_line(server: ServerCommand) -> str:
    if os.name == "nt":
        return "& " + " ".join("'" + word.replace("'", "''") + "'" for word in server.command)
    # A model reads this line, so a URL, which may hold a password, stays in the server's entry alone.
    settings = [f"{name}={shlex.quote(value)}" for name, value in server.env.items() if "://" not in value]
    return " ".join([*settings, shlex.join(server.command)])


def _protocols() -> dict[str, AgentProtocol]:
    return {"hindbrain-recall": recall_protocol(), "hindbrain-scripts": script_protocol()}


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(integrations_folder() / "templates"),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    environment.globals.update(recall=recall_protocol(), scripts=script_protocol(), commands=_COMMANDS)
    return environment
