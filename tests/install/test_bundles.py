import json
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import PurePosixPath

import click
import pytest
import yaml

from hindbrain.cli.main import cli
from hindbrain.hosts.host import ServerCommand
from hindbrain.hosts.registry import installable_hosts
from hindbrain.install.bundles import agents_snippet, bundle_files
from hindbrain.install.protocols import recall_protocol, script_protocol
from hindbrain.mcp.tool_sets import TOOL_SETS
from hindbrain.version import VERSION
from make_bundles import GENERATED_FOLDERS, SERVER_SCHEMA, repository_files
from support.commands import REPOSITORY, git
from support.mcp_clients import connect

COMMAND = ["/home/Zoë's \"a\\b\" '''/python", "-I", "-m", "hindbrain"]
ENV = {"HINDBRAIN_HOME": "/data/my palace", "HINDBRAIN_PALACE": "postgresql://me:hunter2@db/palace"}
INSTALLED = {
    name: bundle_files(host, ServerCommand(COMMAND, ENV))
    for name, host in installable_hosts().items()
    if host.bundle_folder
}
BUNDLES = {"repository": repository_files(), **INSTALLED}
TASKS = ["help", "init", "mine", "resume", "search", "status", "why"]
SKILLS = ["hindbrain", "hindbrain-recall", "hindbrain-scripts"]
CURSOR_KEYS = {
    *("name", "displayName", "description", "version", "minClientVersions", "author", "publisher", "homepage"),
    *("repository", "license", "logo", "keywords", "category", "tags", "commands", "agents", "skills", "rules"),
    *("hooks", "variables", "mcpServers"),
}

every_bundle = pytest.mark.parametrize("files", BUNDLES.values(), ids=BUNDLES)


def copied_alone(kind):
    folder = f".{kind}-plugin/"
    return {path.removeprefix(folder): text for path, text in BUNDLES["repository"].items() if path.startswith(folder)}


def every_copy(kind):
    copies = {"repository": BUNDLES["repository"], "installed": BUNDLES[kind], "alone": copied_alone(kind)}
    return pytest.mark.parametrize("files", copies.values(), ids=copies)


def front_matter(text):
    before, front, body = text.split("---\n", 2)
    assert not before and body.strip()
    return yaml.safe_load(front)


def discovered(files, folder, pattern):
    """Front matter by name, for what a host finds in a manifest's folder."""
    assert isinstance(folder, str) and re.fullmatch(r"\./[\w./-]+", folder) and ".." not in folder
    matches = (re.fullmatch(f"{re.escape(folder[2:])}/{pattern}", path) for path in sorted(files))
    return {match[1]: front_matter(files[match[0]]) for match in matches if match}


def test_the_committed_bundles_are_what_make_bundles_writes():
    expected = BUNDLES["repository"]
    found = [path for folder in GENERATED_FOLDERS for path in (REPOSITORY / folder).rglob("*") if path.is_file()]
    committed = {
        path.relative_to(REPOSITORY).as_posix(): path.read_text(encoding="utf-8")
        for path in [*found, REPOSITORY / "server.json"]
    }
    assert committed == expected, "Run `make bundles`."


@every_copy("cursor")
def test_cursor_accepts_the_manifest_and_discovers_every_part(files):
    manifest = json.loads(files[".cursor-plugin/plugin.json"])
    assert {"name", "description"} <= set(manifest) <= CURSOR_KEYS
    assert re.fullmatch(r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?", manifest["name"])
    assert set(manifest["author"]) <= {"name", "email"}
    skills = discovered(files, manifest["skills"], r"([^/]+)/SKILL\.md")
    commands = discovered(files, manifest["commands"], r"([^/]+)\.md")
    assert sorted(skills) == SKILLS
    assert list(commands) == [f"hindbrain-{task}" for task in TASKS]
    assert all(front["name"] == name and front["description"] for name, front in (skills | commands).items())
    rules = discovered(files, manifest["rules"], r"([^/]+)\.mdc")
    assert list(rules) == ["hindbrain-recall", "hindbrain-scripts"]
    assert all(rule["alwaysApply"] is False and rule["description"] and "globs" not in rule for rule in rules.values())
    assert list(json.loads(files[manifest["mcpServers"][2:]])["mcpServers"]) == ["hindbrain"]


@pytest.mark.parametrize(("copy", "kind"), [("repository", "cursor"), ("repository", "claude"), ("claude", "claude")])
def test_a_marketplace_lists_the_plugin_at_its_root(copy, kind):
    market = json.loads(BUNDLES[copy][f".{kind}-plugin/marketplace.json"])
    assert market["name"] == "hindbrain" and market["owner"]["name"]
    assert [(plugin["name"], plugin["source"]) for plugin in market["plugins"]] == [("hindbrain", "./")]


@pytest.mark.parametrize(("kind", "init"), [("cursor", "hindbrain-init"), ("claude", "init")])
def test_a_folder_copied_alone_starts_the_installed_command_and_says_how_to_install_it(kind, init):
    files = copied_alone(kind)
    servers = json.loads(files[json.loads(files[f".{kind}-plugin/plugin.json"])["mcpServers"][2:]])
    assert servers == {"mcpServers": {"hindbrain": {"command": "hindbrain", "args": []}}}
    assert "uv tool install" in files[f"commands/{init}.md"]


@every_copy("claude")
def test_claude_code_discovers_every_part(files):
    manifest = json.loads(files[".claude-plugin/plugin.json"])
    assert manifest["name"] == "hindbrain"
    assert not {"rules", "hooks"} & set(manifest)
    assert sorted(discovered(files, manifest["skills"], r"([^/]+)/SKILL\.md")) == SKILLS
    assert list(discovered(files, manifest["commands"], r"([^/]+)\.md")) == TASKS
    assert "$ARGUMENTS" in files[manifest["commands"][2:] + "/search.md"]
    assert list(json.loads(files[manifest["mcpServers"][2:]])["mcpServers"]) == ["hindbrain"]


def test_the_gemini_extension_has_its_context_file_and_commands():
    files = BUNDLES["gemini"]
    assert files[json.loads(files["gemini-extension.json"])["contextFileName"]] == agents_snippet()
    commands = {task: tomllib.loads(files[f"commands/hindbrain/{task}.toml"]) for task in TASKS}
    assert all(set(command) == {"description", "prompt"} for command in commands.values())
    assert all("{{args}}" in commands[task]["prompt"] for task in ("resume", "search", "why"))
    assert shlex.join(COMMAND) in commands["status"]["prompt"]


def test_only_the_example_that_says_so_applies_always():
    rules = {path: front_matter(text) for path, text in BUNDLES["repository"].items() if path.endswith(".mdc")}
    always = [path for path, front in rules.items() if front["alwaysApply"] is not False]
    assert always == ["examples/cursor/rules/hindbrain-recall-always.mdc"]
    assert rules[always[0]]["alwaysApply"] is True


@pytest.mark.parametrize(
    ("kind", "path"),
    [
        ("cursor", ".cursor-plugin/mcp.json"),
        ("claude", ".claude-plugin/mcp.json"),
        ("gemini", "gemini-extension.json"),
        ("antigravity", "mcp_config.json"),
    ],
)
def test_an_installed_server_entry_holds_the_exact_command(kind, path):
    entry = {"command": COMMAND[0], "args": COMMAND[1:], "env": ENV}
    assert json.loads(BUNDLES[kind][path])["mcpServers"] == {"hindbrain": entry}


@pytest.mark.parametrize("kind", INSTALLED)
def test_the_agent_gets_a_shell_command_that_needs_no_path_and_shows_no_password(kind):
    (skill,) = (text for path, text in BUNDLES[kind].items() if path.endswith("hindbrain/SKILL.md"))
    assert shlex.split(re.search(r"```sh\n(.*)\n```", skill)[1]) == ["HINDBRAIN_HOME=/data/my palace", *COMMAND]
    assert not any("hunter2" in text for path, text in BUNDLES[kind].items() if not path.endswith(".json"))


@every_bundle
def test_skills_are_named_after_their_folders_and_their_links_resolve(files):
    skills = {PurePosixPath(path): text for path, text in files.items() if path.endswith("SKILL.md")}
    assert sorted({path.parent.name for path in skills}) == SKILLS
    for path, text in skills.items():
        assert front_matter(text)["name"] == path.parent.name
        links = [path.parent.parent / link.removeprefix("../") for link in re.findall(r"\]\((.*?)\)", text)]
        assert set(links) <= set(skills)
        assert path.parent.name != "hindbrain" or path.parent.parent / "hindbrain-recall/SKILL.md" in links


@every_bundle
def test_every_version_is_the_packages(files):
    documents = [json.loads(text) for path, text in files.items() if path.endswith(".json")]
    assert {document["version"] for document in documents if "version" in document} <= {VERSION}


@every_bundle
def test_every_tool_and_argument_that_a_prompt_names_exists(files):
    tools = {tool.name: set(tool.definition().input_schema["properties"]) for tool in TOOL_SETS["default"]}
    reply_keys, commands = (
        {"more", "stale", "outdated", "weak", "note", "output", "guess", "reopen"},
        {"doctor", "hindbrain"},
    )
    for path, text in files.items():
        if not path.endswith("README.md"):
            words = set(re.findall(r"`([a-z_]+)`", re.sub(r"(?m)^\|.*", "", text)))
            named = set(re.findall(r"\b(?:mempalace|mm)_\w+", text))
            assert named <= set(tools), path
            assert words <= named.union(reply_keys, commands, *(tools[name] for name in named)), path


def test_every_shell_command_that_a_bundle_names_exists():
    text = " ".join(" ".join(text.split()) for files in BUNDLES.values() for text in files.values())
    named = set(re.findall(r"(?:`hindbrain |shell command (?:below )?with `|`m\w+` \| `)([a-z-]+)", text))
    assert {"doctor", "hooks", "install", "search"} <= named <= set(cli.list_commands(click.Context(cli)))


def test_the_repository_arms_nothing_and_fetches_nothing_by_name():
    tracked = set(git(REPOSITORY, "ls-files").splitlines())
    assert not tracked & {"hooks/hooks.json", ".cursor/hooks.json", ".mcp.json", "mcp.json", "plugin.json"}
    assert not {path.split("/")[0] for path in tracked} & {"skills", "commands", "rules", "agents"}
    assert not any(path.endswith("hooks.json") for files in BUNDLES.values() for path in files)
    texts = "".join(BUNDLES["repository"].values()).replace(SERVER_SCHEMA, "")
    assert not re.search(r'https?://|uvx hindbrain|"packages"', texts)
    assert json.loads(BUNDLES["repository"]["server.json"])["$schema"] == SERVER_SCHEMA


def test_no_sentence_of_a_protocol_is_written_anywhere_else():
    parts = " ".join(" ".join(part.split()) for part in (*recall_protocol(), *script_protocol()))
    sentences = [sentence.replace("`", "") for sentence in re.split(r"(?<=\.) ", parts) if len(sentence) > 40]
    assert len(sentences) > 10
    for name in git(REPOSITORY, "ls-files", "server", "hooks", "integrations", "examples", "website").splitlines():
        if name not in BUNDLES["repository"] and not name.startswith("integrations/shared/"):
            text = " ".join((REPOSITORY / name).read_bytes().decode(errors="replace").replace("`", "").split())
            assert not [sentence for sentence in sentences if sentence in text], name


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("tools", "protocols"),
    [("default", [recall_protocol, script_protocol]), ("palace", [recall_protocol]), ("scripts", [script_protocol])],
)
async def test_the_server_gives_only_the_protocols_for_its_tools(session, tools, protocols):
    async with connect(session, tools=TOOL_SETS[tools]) as client:
        assert client.instructions.split("\n\n") == [protocol().short for protocol in protocols]


def test_reading_the_protocols_loads_no_template_library():
    code = "import sys; from hindbrain.install.protocols import *; recall_protocol(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.split()
    assert not {b"jinja2", b"yaml"} & set(loaded)
