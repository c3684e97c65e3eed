"""What a host's module says about it. It overrides only where the host differs from these defaults."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from hindbrain.base.settings import absolute

NAME = "hindbrain"
TOKEN_VARIABLE = "HINDBRAIN_TOKEN"

ServerEntry = dict[str, Any]
# By relative path: a file's text, or the data of a .json or .toml file.
BundleFiles = Mapping[str, str | Mapping[str, object]]


class ServerCommand(NamedTuple):
    command: list[str]
    env: dict[str, str]


class History(NamedTuple):
    """Where a host keeps transcripts: in the folder `below` each of `roots`. An unset root is passed over."""

    roots: Sequence[str | None]
    below: str
    layout: str  # A pattern for a transcript's path inside that folder, with / between names.
    skipped: str = "node_modules"  # A pattern for names of deeper folders that are large and hold no transcript.
    is_flat: bool = False  # Only the folder's own files count. Its subfolders may be anything, such as projects.


class BundleKit(Protocol):
    """The ready-made parts that a host lays out as its bundle. `install/bundles.py` renders and describes them."""

    identity: Mapping[str, object]
    manifest: Mapping[str, object]
    servers: Mapping[str, object]

    def skills(self, folder: str = "", **front: object) -> dict[str, str]: ...
    def rules(self, path: str, **front: object) -> dict[str, str]: ...
    def commands(self, prefix: str, arguments: str) -> list[tuple[str, str, str]]: ...
    def page(self, front: Mapping[str, object], body: str) -> str: ...
    def text(self, template: str, prefix: str = "") -> str: ...


class Host:
    """An agent program. One that can run hooks extends `HookHost` instead. Paths are as `path` takes them."""

    name: str  # As typed after `hindbrain install`. Up to any hyphen, it is also the name of its module.
    title: str
    is_installable = True  # False for a host of which only the history is read.
    folder_variable = ""  # The variable that moves its folder away from ~/.NAME.
    conversation_variable = ""  # The variable in which it gives the id of the conversation to what it starts.
    reopen = ""  # The command that carries a conversation on, when its id is added.
    # It is on this machine if this program is on the PATH, or one of these paths exists.
    program = ""
    signs: Sequence[str] = (".",)
    next_step = "Start a new session."

    # Servers are listed in the last of these files that exists, else in the first, under these keys.
    server_files: Sequence[str] = ("mcp.json",)
    server_keys: Sequence[str] = ("mcpServers",)
    reads_json5 = False
    entry_extras: Mapping[str, object] = {}
    # Its install link. {base64} is the entry, and {json} is the entry with the server's name in it.
    link = ""

    team_url_key = "url"
    team_extras: Mapping[str, object] = {}
    token_reference = f"${{{TOKEN_VARIABLE}}}"  # How its config names that variable. Empty if it cannot.

    bundle_folder = "skills"  # Where `bundle` is installed. Empty for a host that takes no skills.
    has_plugin = False  # Whether the bundle names the server itself, so that `server_files` are left alone.

    def folder(self) -> str:
        """The folder of the user's settings."""
        return folder_from(self.folder_variable, f"~/.{self.name}")

    def profile_names(self) -> list[str]:
        """What tells this install from those in its other profiles, then any name that an earlier release used."""
        return [self.folder()]

    def heir(self) -> "Host | None":
        """The host into whose config it may move its servers."""
        return None

    def history(self) -> list[History]:
        """What `hindbrain mine` reads when it is given no path."""
        return []

    def entry(self, server: ServerCommand) -> ServerEntry:
        """The local server, as written in its config."""
        program, *arguments = server.command
        env = {"env": server.env} if server.env else {}
        return {**self.entry_extras, "command": program, "args": arguments, **env}

    def team_entry(self, url: str, token: str) -> ServerEntry:
        """A team server, as written in its config. `token` only stands for the real one."""
        return {**self.team_extras, self.team_url_key: url, "headers": {"Authorization": f"Bearer {token}"}}

    def bundle(self, kit: BundleKit) -> BundleFiles:
        """What `hindbrain install` puts into `bundle_folder`."""
        return kit.skills()

    def path(self, name: str) -> str:
        """A name is relative to the host's folder, unless it starts with ~."""
        return absolute(name if name.startswith("~") else os.path.join(self.folder(), name))

    def server_file(self) -> str:
        paths = [self.path(name) for name in self.server_files]
        return next(filter(os.path.exists, reversed(paths)), paths[0])

    def is_present(self) -> bool:
        import shutil

        return any(os.path.exists(self.path(sign)) for sign in self.signs) or bool(shutil.which(self.program))


def folder_from(variable: str, default: str, *below: str) -> str:
    return os.path.join(absolute(os.environ.get(variable) or default), *below)


def config_folder(*below: str) -> str:
    return folder_from("XDG_CONFIG_HOME", "~/.config", *below)


def under(folder: str, files: BundleFiles) -> BundleFiles:
    return {f"{folder}/{path}": content for path, content in files.items()}
