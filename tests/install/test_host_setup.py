import base64
import json
import shutil
import sys
import tomllib
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from hindbrain.base.errors import HindbrainError
from hindbrain.cli.main import run
from hindbrain.hosts.registry import installable_hosts
from hindbrain.install import host_setup, steps
from hindbrain.install.hook_setup import install_hooks, installed_hooks
from hindbrain.install.host_setup import host_snippet, install_host, uninstall_host
from hindbrain.version import VERSION
from support.installs import server_file

JSON_CONFIG = b'{\r\n\t// mine\r\n\t"theme": "dark"\r\n}'
THEIR_CONFIGS = {
    ".json": JSON_CONFIG,
    ".toml": b'# mine\nmodel = "x"\n\n[mcp_servers.other]\ncommand = "other"   # stays',
    ".yaml": b"# mine\nmodel: x\nmcp_servers:\n    other:\n        command: other  # stays\n",
}


def tree(home):
    """Every file and folder outside our own home."""
    paths = (path for path in sorted(home.rglob("*")) if ".hindbrain" not in path.parts)
    return {path.relative_to(home).as_posix(): path.is_file() and path.read_bytes() for path in paths}


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def actions(reply):
    return {Path(change["path"]).name: change["action"] for change in reply["changes"]}


def upgrade(monkeypatch):
    monkeypatch.setattr(host_setup, "planned_python", lambda source=None: "/new/python")


@pytest.mark.skipif(sys.platform != "linux", reason="The snapshots hold Linux's paths.")
@pytest.mark.parametrize("host", installable_hosts())
def test_what_is_written_matches_its_snapshot(host, home, snapshot):
    install_host(host)
    files = {name: data.decode() for name, data in tree(home).items() if data}
    shown = (
        f"== {name}\n{text if name.endswith(('.json', 'config.toml', '.yaml')) else ''}" for name, text in files.items()
    )
    text = "".join(shown).replace(sys.executable, "PYTHON").replace(VERSION, "VERSION")
    snapshot.snapshot_dir = Path(__file__).parent / "snapshots" / "install"
    snapshot.assert_match(text, f"{host}.txt")


@pytest.mark.parametrize("has_config", [False, True])
@pytest.mark.parametrize("host", installable_hosts())
def test_a_second_install_changes_nothing_and_uninstall_restores_every_byte(host, has_config, home):
    if has_config:
        write(server_file(host), THEIR_CONFIGS[server_file(host).suffix])
    before = tree(home)
    install_host(host)
    installed = tree(home)
    assert installed != before
    assert install_host(host)["changes"] == []
    assert uninstall_host(host, dry_run=True)["changes"]
    assert tree(home) == installed
    uninstall_host(host)
    assert tree(home) == before
    assert uninstall_host(host)["changes"] == []


@pytest.mark.parametrize("flag", ["--print", "--dry-run"])
@pytest.mark.parametrize("host", installable_hosts())
def test_printing_and_a_dry_run_write_nothing(host, flag, home, capsys):
    assert run(["install", host, flag]) == 0
    assert "hindbrain" in capsys.readouterr().out
    assert list(home.iterdir()) == []


@pytest.mark.parametrize("host", ["cursor", "lmstudio", "vscode", "vscode-insiders"])
def test_a_link_holds_the_same_entry_as_the_snippet(host, home, monkeypatch):
    monkeypatch.setenv("HINDBRAIN_HOME", str(home / "Zoë & co?"))
    reply = host_snippet(host)
    (servers,) = json.loads(reply["snippet"]).values()
    link = urlsplit(reply["link"])
    assert link.scheme == host
    if host.startswith("vscode"):
        assert json.loads(unquote(link.query)) == {"name": "hindbrain", **servers["hindbrain"]}
    else:
        assert json.loads(base64.b64decode(parse_qs(link.query)["config"][0])) == servers["hindbrain"]
    assert servers["hindbrain"]["env"] == {"HINDBRAIN_HOME": str(home / "Zoë & co?")}


@pytest.mark.parametrize(
    ("host", "variable", "written"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", "skills/hindbrain"),
        ("codex", "CODEX_HOME", "config.toml"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/extensions/hindbrain"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/opencode.json"),
        ("hermes", "HERMES_HOME", "config.yaml"),
        ("copilot", "COPILOT_HOME", "mcp-config.json"),
        ("lmstudio", "LMSTUDIO_HOME", "mcp.json"),
        ("openclaw", "OPENCLAW_STATE_DIR", "openclaw.json"),
        ("openclaw", "OPENCLAW_HOME", ".openclaw/openclaw.json"),
    ],
)
def test_a_moved_profile_is_followed(host, variable, written, home, monkeypatch):
    monkeypatch.setenv(variable, str(home / "moved"))
    install_host(host)
    assert (home / "moved" / written).exists()
    assert {path.name for path in home.iterdir()} == {".hindbrain", "moved"}


@pytest.mark.parametrize(
    ("host", "name", "data", "cause"),
    [
        ("cursor", ".cursor/plugins/local/hindbrain/pyproject.toml", b"mine", "Move it away"),
        ("codex", ".codex/skills/hindbrain-recall/SKILL.md", b"mine", "Move it away"),
        ("codex", ".codex/config.toml", b'[mcp_servers.hindbrain]\ncommand = "mine"\n', "did not write"),
        ("opencode", ".config/opencode/opencode.json", b'{"mcp": ]}', "line 1, column 9"),
    ],
)
def test_what_is_in_the_way_is_refused_and_nothing_is_written(host, name, data, cause, home):
    write(home / name, data)
    before = tree(home)
    with pytest.raises(HindbrainError, match=cause):
        install_host(host)
    assert tree(home) == before


def test_uninstall_names_a_server_of_the_users_own_and_leaves_it(home):
    config = write(home / ".lmstudio/mcp.json", mine := b'{"mcpServers": {"hindbrain": {"command": "mine"}}}')
    assert actions(uninstall_host("lmstudio")) == {"mcp.json": "kept"}
    assert config.read_bytes() == mine


def test_the_users_edits_outlive_an_upgrade_and_an_uninstall(home, monkeypatch):
    install_host("codex")
    config, skill = home / ".codex/config.toml", write(home / ".codex/skills/hindbrain-recall/SKILL.md", b"mine")
    config.write_bytes(config.read_bytes().replace(b"required = true", b"required = false"))
    upgrade(monkeypatch)
    install_host("codex")
    entry = tomllib.loads(config.read_bytes().decode())["mcp_servers"]["hindbrain"]
    assert (entry["command"], entry["required"]) == ("/new/python", False)
    kept = {change["path"] for change in uninstall_host("codex")["changes"] if change["action"] == "kept"}
    assert kept == {str(config), str(skill)}
    assert skill.read_bytes() == b"mine"


@pytest.mark.parametrize("host", installable_hosts())
def test_an_upgrade_leaves_no_trace_of_the_old_runtime_and_can_be_undone(host, home, monkeypatch):
    write(server_file(host), THEIR_CONFIGS[server_file(host).suffix])
    before = tree(home)
    install_host(host)
    upgrade(monkeypatch)
    install_host(host)
    assert not [name for name, data in tree(home).items() if data and sys.executable.encode() in data]
    uninstall_host(host)
    assert tree(home) == before


def test_a_file_that_a_new_version_no_longer_has_is_removed(home, monkeypatch):
    with monkeypatch.context() as old_version:
        old_version.setattr(steps, "bundle_files", lambda *_: {"old/SKILL.md": "old"})
        install_host("cursor")
    install_host("cursor")
    assert not list(home.rglob("old/SKILL.md"))


def test_shared_skills_go_with_the_last_host_that_uses_them(home):
    install_host("vscode")
    install_host("vscode-insiders")
    uninstall_host("vscode")
    assert list(home.glob(".copilot/skills/*/SKILL.md"))
    uninstall_host("vscode-insiders")
    assert tree(home) == {}


def test_an_install_whose_receipt_is_lost_can_be_undone(home):
    install_host("cursor")
    shutil.rmtree(home / ".hindbrain")
    uninstall_host("cursor")
    assert list((home / ".cursor/plugins/local").iterdir()) == []


@pytest.mark.parametrize("hooks_first", [False, True])
@pytest.mark.parametrize("host", ["cursor", "claude", "codex", "gemini", "copilot"])
def test_uninstall_removes_the_hooks_and_keeps_the_palace(host, hooks_first, home):
    Path(installable_hosts()[host].folder()).mkdir()
    before = tree(home)
    assert run(["add", "The gauge reads in bar."]) == 0
    for step in (install_hooks, install_host) if hooks_first else (install_host, install_hooks):
        step(host)
    assert run(["uninstall", host]) == 0
    assert not installed_hooks(str(home))
    assert tree(home) == before
    assert (home / ".hindbrain/palace.db").exists()


def test_an_unknown_host_gets_the_list_of_hosts(capsys):
    assert run(["install", "emacs"]) == 2
    assert "cursor, claude, codex" in capsys.readouterr().err


def test_a_broken_settings_file_stops_an_uninstall_only_if_it_holds_our_hooks(home):
    settings = write(home / ".gemini/settings.json", b'{"theme": ')
    before = tree(home)
    install_host("gemini")
    uninstall_host("gemini")
    assert tree(home) == before

    settings.write_bytes(b"{}")
    install_hooks("gemini")
    settings.write_bytes(settings.read_bytes() + b"}")
    with pytest.raises(HindbrainError, match="left as it is"):
        uninstall_host("gemini")


def test_folders_that_a_receipt_of_the_first_release_lists_are_removed(home):
    install_host("codex")
    edits, (receipt,) = home / ".hindbrain/config-edits.json", (home / ".hindbrain/installed").iterdir()
    record = json.loads(edits.read_bytes())
    write(receipt, json.dumps({**json.loads(receipt.read_bytes()), "folders_made": record["folders"]}).encode())
    write(edits, json.dumps({**record, "folders": []}).encode())
    uninstall_host("codex")
    assert not (home / ".codex").exists()
