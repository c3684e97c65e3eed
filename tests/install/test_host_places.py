"""Hosts that read from somewhere else than they first seem to, or than they used to."""

import json
from types import SimpleNamespace

import pytest

from hindbrain.base.errors import HindbrainError
from hindbrain.hosts import hermes
from hindbrain.hosts.host import Host
from hindbrain.hosts.registry import host_named
from hindbrain.install import host_setup
from hindbrain.install.checks import host_checks
from hindbrain.install.config.editor import ConfigFile
from hindbrain.install.host_setup import install_host, uninstall_host
from support.installs import server_file

OURS = ("mcpServers", "hindbrain")
JSON5 = """// Mine
{
    agents: {defaults: {workspace: '~/it\\'s // here', $x: +.5, mask: 0xFF, far: -Infinity, n: NaN, whole: 5.}},
    'note': "one \\
line \\x41\\u00e9\\ud83d\\ude00",
    mcp: {
        servers: {
            other: {command: 'other',}, /* stays */
        },
    },
}"""


def files(home):
    paths = (path for path in home.rglob("*") if path.is_file() and ".hindbrain" not in path.parts)
    return {path.relative_to(home).as_posix(): path.read_bytes() for path in paths}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def states():
    return [check["state"] for check in host_checks()]


def move_as_vs_code_does():
    profile, shared = server_file("vscode"), server_file("copilot")
    entry = json.loads(profile.read_bytes())["servers"]["hindbrain"]
    if not shared.exists():
        write(shared, json.dumps({"mcpServers": {"hindbrain": {**entry, "tools": ["*"]}}}))
    write(profile, '{"servers": {}}')
    return shared


def test_an_entry_that_vs_code_moved_is_checked_upgraded_and_removed_there(monkeypatch):
    install_host("vscode")
    shared = move_as_vs_code_does()
    assert states() == ["ok"]
    assert install_host("vscode")["changes"] == []
    monkeypatch.setattr(host_setup, "planned_python", lambda source=None: "/new/python")
    install_host("vscode")
    assert ConfigFile(shared).get((*OURS, "command")) == "/new/python"
    assert server_file("vscode").read_bytes() == b'{"servers": {}}'
    uninstall_host("vscode")
    assert shared.read_bytes() == b'{"mcpServers": {}}'


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("when", ["never", "before copilot", "after copilot"])
def test_the_server_and_skills_stay_until_the_last_of_vs_code_and_copilot_goes(when, order, home, monkeypatch):
    install_host("vscode")
    if when == "before copilot":
        move_as_vs_code_does()
    monkeypatch.setattr(host_setup, "planned_python", lambda source=None: "/new/python")
    install_host("copilot")
    if when == "after copilot":
        move_as_vs_code_does()
    first, last = ("vscode", "copilot")[::order]
    uninstall_host(first)
    place = server_file(last if when == "never" else "copilot")
    assert b'"hindbrain": {' in place.read_bytes()
    assert len(list(home.glob(".copilot/skills/*/SKILL.md"))) == 3
    uninstall_host(last)
    assert [name for name, data in files(home).items() if b"hindbrain" in data] == []


def test_a_server_of_the_users_own_in_copilot_is_not_taken_for_the_moved_one():
    install_host("vscode")
    write(server_file("copilot"), mine := '{"mcpServers": {"hindbrain": {"command": "mine"}}}')
    shared = move_as_vs_code_does()
    uninstall_host("vscode")
    assert shared.read_bytes() == mine.encode()


def test_lm_studio_is_looked_for_in_its_own_order(home, monkeypatch):
    assert server_file("lmstudio") == home / ".lmstudio/mcp.json"
    (home / ".cache/lm-studio").mkdir(parents=True)
    write(home / ".lmstudio-home-pointer", "\n")
    assert server_file("lmstudio") == home / ".cache/lm-studio/mcp.json"
    write(home / ".lmstudio-home-pointer", f"{home / 'Zoë'}\r\n")
    assert server_file("lmstudio") == home / "Zoë/mcp.json"
    monkeypatch.setenv("LMSTUDIO_HOME", str(home / "set"))
    assert server_file("lmstudio") == home / "set/mcp.json"


def install_as_the_first_release(name, monkeypatch):
    with monkeypatch.context() as release:
        for method in ("folder", "path", "profile_names", "entry_extras"):
            release.setattr(type(host_named(name)), method, getattr(Host, method))
        install_host(name)


@pytest.mark.parametrize("installs_again", [False, True])
@pytest.mark.parametrize(
    ("name", "variable", "value", "read"),
    [
        ("lmstudio", "LMSTUDIO_HOME", "~/moved", "moved/mcp.json"),
        ("hermes", "LOCALAPPDATA", "~/Local", "Local/hermes/config.yaml"),
        ("openclaw", "OPENCLAW_PROFILE", "work", ".openclaw-work/openclaw.json"),
        ("openclaw", "OPENCLAW_CONFIG_PATH", "~/claw.json5", "claw.json5"),
    ],
)
def test_what_the_first_release_misplaced_is_moved_or_removed(
    name, variable, value, read, installs_again, home, monkeypatch
):
    monkeypatch.setattr(hermes, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setenv(variable, value)
    install_as_the_first_release(name, monkeypatch)
    if installs_again:
        assert states() == ["warning"]
        install_host(name)
        assert [path for path in files(home) if not path.endswith("SKILL.md")] == [read]
        assert install_host(name)["changes"] == []
    uninstall_host(name)
    assert [path.name for path in home.iterdir()] == [".hindbrain"]
    assert states() == []


@pytest.mark.parametrize("is_from_the_release", [False, True])
def test_openclaws_profiles_come_and_go_apart(is_from_the_release, home, monkeypatch):
    if is_from_the_release:
        install_as_the_first_release("openclaw", monkeypatch)
        (home / ".openclaw/agents").mkdir()
    else:
        install_host("openclaw")
    default = files(home)
    monkeypatch.setenv("OPENCLAW_PROFILE", "work")
    install_host("openclaw")
    uninstall_host("openclaw")
    assert files(home) == default


@pytest.mark.parametrize("text", [JSON5, JSON5.replace("\n", "\r\n"), "{a: 1}", "{mcp:{servers:{}}}"])
def test_openclaws_json5_comes_back_byte_for_byte(text):
    config = write(server_file("openclaw"), text)
    install_host("openclaw")
    assert ConfigFile(config, is_json5=True).get(("mcp", "servers", "hindbrain", "requestTimeoutMs")) > 3_600_000
    assert install_host("openclaw")["changes"] == []
    uninstall_host("openclaw")
    assert config.read_bytes() == text.encode()


def test_json5_is_read_rightly_and_only_where_the_host_reads_it(home):
    config = ConfigFile(write(home / "a.json", JSON5), is_json5=True)
    assert config.get(("note",)) == "one line Aé😀"
    values = [str(value) for value in config.get(("agents", "defaults")).values()]
    assert values == ["~/it's // here", "0.5", "255", "-inf", "nan", "5.0"]
    with pytest.raises(HindbrainError, match="line 3, column 5"):
        ConfigFile(home / "a.json")


@pytest.mark.parametrize("text", ["{a: b}", "{a: 'x}", "{1a: 1}", "{a: 1.2.3}", r"{a: '\xZZ'}", "{a: 01}"])
def test_broken_json5_is_refused(text):
    write(server_file("openclaw"), text)
    with pytest.raises(HindbrainError, match="line 1, column"):
        install_host("openclaw")


def test_antigravitys_rules_have_a_trigger(home):
    install_host("antigravity")
    rules = [path.read_bytes() for path in home.glob(".gemini/config/plugins/hindbrain/rules/*")]
    assert [b"\ntrigger: model_decision\n" in rule for rule in rules] == [True, True]
