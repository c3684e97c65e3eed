"""Someone who set everything up with the release upgrades to the checkout, and installs nothing again."""

import json
import subprocess
import sys
import tomllib
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pytest
import yaml

from support import transcripts
from support.commands import REPOSITORY, files_holding, git
from support.installs import RELEASE, install_checkout, install_release
from support.scenario import SCRIPT, SCRIPT_TEST, SCRIPT_USAGE
from support.stdio_client import stdio_client
from support.tally_helper import tally_command
from support.transcripts import assistant, run, user

# Where the release names the server for each host.
SERVER_FILES = {
    "cursor": ".cursor/plugins/local/hindbrain/.cursor-plugin/mcp.json",
    "claude": ".claude/skills/hindbrain/.claude-plugin/mcp.json",
    "codex": ".codex/config.toml",
    "gemini": ".gemini/extensions/hindbrain/gemini-extension.json",
    "antigravity": ".gemini/config/plugins/hindbrain/mcp_config.json",
    "vscode": ".config/Code/User/mcp.json",
    "vscode-insiders": ".config/Code - Insiders/User/mcp.json",
    "lmstudio": ".lmstudio/mcp.json",
    "opencode": ".config/opencode/opencode.json",
    "hermes": ".hermes/config.yaml",
    "openclaw": ".openclaw/openclaw.json",
}
# Each host's hook file, and its events for the start of a conversation, a prompt and the end of a turn.
HOOKS = {
    "cursor": (".cursor/hooks.json", "sessionStart", "beforeSubmitPrompt", "stop"),
    "claude": (".claude/settings.json", "SessionStart", "UserPromptSubmit", "Stop"),
    "codex": (".codex/hooks.json", "SessionStart", "UserPromptSubmit", "Stop"),
    "gemini": (".gemini/settings.json", "SessionStart", "BeforeAgent", "AfterAgent"),
}
OWN_CONFIGS = {
    ".cursor/hooks.json": b'{"version": 1,\n\t"hooks": {"afterFileEdit": [{"command": "true"}]}}',
    ".claude/settings.json": b'{\r\n    "theme": "dark"\r\n}\r\n',
    ".codex/config.toml": b'# Mine\nmodel   = "small"\n',
    ".gemini/settings.json": b'{ "ui": {"theme": "Default"} }\n',
    ".config/Code/User/mcp.json": b'{\n\t"servers": {},\n\t"inputs": []\n}',
    ".lmstudio/mcp.json": b'{"mcpServers":{"other":{"command":"other"}}}',
    ".config/opencode/opencode.json": b'{\n  "autoupdate": false\n}\n',
    ".hermes/config.yaml": b"# Mine\nmodel:   small\n",
    ".openclaw/openclaw.json": b"{}\n",
}
DECISION = "We decided to keep the timetable cache in Redis, because the kiosks share it."
FORGOTTEN = "The harbour master is called Quillfeather."


class Machine:
    """A home, a project in it, and the environment that Hindbrain is installed in."""

    def __init__(self, home, python):
        self.home, self.python, self.project = home, python, home / "harbour"

    def text(self, *arguments):
        command = [self.python.with_name("hindbrain"), *arguments]
        done = subprocess.run(command, cwd=self.project, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def json(self, *arguments):
        return json.loads(self.text(*arguments, "--json"))

    def records(self, *options):
        """An export, without its first and last lines."""
        return [json.loads(line) for line in self.text("export", "-", *options).splitlines()[1:-1]]

    def drawers(self):
        return {record["id"]: record for record in self.records() if record["type"] == "drawer"}

    def server(self):
        return stdio_client([self.python, "-m", "hindbrain", "--tools", "all"], cwd=self.project)

    @contextmanager
    def team_server(self, *options):
        """Yields its URL."""
        command = [self.python, "-m", "hindbrain", "serve", "--port", "0", *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
            try:
                yield server.stdout.readline().strip()
            finally:
                server.kill()

    def hook_commands(self, host):
        events = json.loads((self.home / HOOKS[host][0]).read_bytes())["hooks"]
        commands = {event: entry.get("hooks", [entry])[0]["command"] for event, (entry,) in events.items()}
        return {event: command for event, command in commands.items() if "hindbrain" in command}

    def fire(self, host, event, conversation="talk", **fields):
        """Runs what the host's hook file says, as the host would."""
        name = f"{host}-{conversation}"
        if host == "cursor":
            fields |= {"conversation_id": name, "cursor_version": "3.0", "workspace_roots": [str(self.project)]}
        else:
            fields |= {"session_id": name, "cwd": str(self.project)}
        payload = json.dumps({"transcript_path": str(self.home / f"chats/{name}.jsonl"), **fields})
        command = self.hook_commands(host)[event]
        done = subprocess.run(command, shell=True, input=payload, capture_output=True, encoding="utf-8")
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    def talk(self, host, *steps):
        """Writes the conversation so far, and ends the turn."""
        options = {} if host == "cursor" else {"session": f"{host}-talk"}
        options |= {"cwd": self.project} if host in ("claude", "codex") else {}
        transcripts.write(self.home / f"chats/{host}-talk.jsonl", transcripts.HOSTS[host](*steps, **options))
        self.fire(host, HOOKS[host][3])


def first_half(host):
    return [user(f"Count the ports, {host}."), run(tally_command(f"{host}.csv"), "oban 3"), assistant(f"Done, {host}.")]


def set_up_hosts(machine):
    for name, content in OWN_CONFIGS.items():
        (machine.home / name).parent.mkdir(parents=True, exist_ok=True)
        (machine.home / name).write_bytes(content)
    for host in SERVER_FILES:
        machine.text("install", host)
    for host in HOOKS:
        machine.text("hooks", "install", "--host", host, "--recall")


def fill_palace(machine):
    (machine.project / "tides.md").write_text("Spring tides flood the slipway.\n", encoding="utf-8")
    git(machine.project, "add", ".")
    git(machine.project, "commit", "-q", "-m", "Describe the slipway")
    for mode in ("projects", "git"):
        machine.text("mine", ".", "--mode", mode)
    for host in HOOKS:
        # The result of the last call comes only after the upgrade.
        machine.talk(host, *first_half(host), run(f"make {host}", None))
    old = transcripts.claude(DECISION, "Agreed.", FORGOTTEN, "Noted.", session="old", cwd=machine.project)
    machine.text("mine", transcripts.write(machine.home / "chats/old.jsonl", old))
    machine.text("forget", machine.json("search", "Quillfeather")["results"][0]["drawer_id"], "--yes")
    machine.text("suggest", "--dismiss", machine.json("suggest")["suggestions"][0]["id"])
    machine.text("add", "The ferry leaves from pier four.")
    machine.text("add", "Tickets are sold on board.", "--wing", "shop")
    machine.text("diary", "ann", "--write", "Oiled the winch.")
    machine.text("facts", "add", "ferry", "burns", "coal", "--from", "2020-01-01")
    machine.text("facts", "supersede", "ferry", "burns", "coal", "oil")
    with machine.server() as server:
        ends = {"source_wing": "harbour", "source_room": "notes", "target_wing": "shop", "target_room": "notes"}
        server.call("mempalace_create_tunnel", **ends, label="fares")
        server.call("mm_setup", mode="local")
        script = {"name": "shout.py", "code": SCRIPT, "test": SCRIPT_TEST, "usage": SCRIPT_USAGE}
        server.call("mm_save", **script, area="Text", new_area=True)


def check_the_checkout_is_installed(machine):
    where = [machine.python, "-I", "-c", "import hindbrain; print(hindbrain.__path__[0])"]
    package = Path(subprocess.check_output(where, encoding="utf-8").strip())
    installed, source = (
        {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.py")}
        for folder in (package, REPOSITORY / "server/hindbrain")
    )
    assert source.items() <= installed.items()


def check_nothing_was_lost(released, present):
    """Records may gain fields and details."""

    def holds(new, old):
        if isinstance(old, dict):
            return isinstance(new, dict) and all(key in new and holds(new[key], old[key]) for key in old)
        return new == old

    assert [old for old in released if not any(holds(new, old) for new in present)] == []
    assert sum(record["type"] == "drawer" for record in present) == sum(old["type"] == "drawer" for old in released)


def check_hooks_go_on_from_their_bookmarks(machine):
    for host in HOOKS:
        before = machine.drawers()
        news = [f"And the fares, {host}?", f"They rise in May, {host}."]
        machine.talk(host, *first_half(host), run(f"make {host}", "built it"), user(news[0]), assistant(news[1]))
        after = machine.drawers()
        assert before.keys() <= after.keys()
        assert sorted(after[key]["text"] for key in after.keys() - before.keys()) == sorted(news), host
        (call,) = (drawer["text"] for drawer in after.values() if f"make {host}" in drawer["text"])
        assert ("built it" in call) == (host != "cursor"), "Only Cursor records no results."


def check_hooks_answer(machine):
    question = "What did we decide about the timetable cache for the kiosks?"
    for host, (_, start, prompt, _) in HOOKS.items():
        assert "Oiled the winch." in machine.fire(host, start, "next"), host
        assert "Redis" in machine.fire(host, prompt, "next", prompt=question), host
        for event in machine.hook_commands(host):
            assert isinstance(json.loads(machine.fire(host, event)), dict)
    log = machine.home / ".hindbrain/hindbrain.log"
    assert not log.exists(), log.read_text(encoding="utf-8")


def check_servers_start_from_the_configs(machine):
    for name in SERVER_FILES.values():
        parse = {".json": json.loads, ".toml": tomllib.loads, ".yaml": yaml.safe_load}[Path(name).suffix]
        entry = parse((machine.home / name).read_text(encoding="utf-8"))
        for key in ("mcp", "mcpServers", "mcp_servers", "servers", "hindbrain"):
            entry = entry.get(key, entry)
        command = [entry["command"], *entry["args"]] if "args" in entry else entry["command"]
        with stdio_client(command, cwd=machine.project) as server:
            assert "pier four" in server.call("mempalace_search", query="ferry pier")["results"][0]["text"], name


def check_the_palace_works(machine):
    for mode in ("projects", "git"):
        assert machine.json("mine", ".", "--mode", mode)["added"] == 0
    assert machine.json("mine", machine.home / "chats")["added"] == 0
    copy = machine.home / "copy.jsonl"
    copy.write_bytes((machine.home / "chats/old.jsonl").read_bytes())
    assert machine.json("mine", copy)["added"] == 0
    assert files_holding(machine.home / ".hindbrain", "Quillfeather") == []
    hits = {hit["kind"]: hit for hit in machine.json("search", "slipway")["results"]}
    assert "Describe the slipway" in hits["commit"]["text"]
    assert not hits["file"].get("stale")
    facts = machine.json("facts", "query", "ferry")["facts"]
    assert {fact["object"]: fact["current"] for fact in facts} == {"coal": False, "oil": True}
    assert machine.json("suggest")["suggestions"] == []
    assert machine.text("run", "shout.py", "ahoy") == "AHOY\n"
    with machine.server() as server:
        (tunnel,) = server.call("mempalace_follow_tunnels", wing="harbour", room="notes")
    assert tunnel["connected_wing"] == "shop"


def check_the_token_keeps_its_limits(machine, token):
    with machine.team_server() as url:
        response = httpx2.post(
            url,
            json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "mempalace_status"}},
            headers={"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"},
            trust_env=False,
            timeout=60,
        )
    status = json.loads(response.json()["result"]["content"][0]["text"])
    assert (status["member"], status["wings"]) == ("ann", {"shop": 1})


def check_uninstalling_restores_the_configs(machine):
    for host in SERVER_FILES:
        machine.text("uninstall", host)
    folders = {Path(name).parts[0] for name in SERVER_FILES.values()} | {".copilot"}
    files = [path for folder in folders for path in (machine.home / folder).rglob("*") if path.is_file()]
    assert {path.relative_to(machine.home).as_posix(): path.read_bytes() for path in files} == OWN_CONFIGS


@pytest.fixture
def machine(home, tmp_path):
    machine = Machine(home, install_release(tmp_path / "venv"))
    git(home, "init", "-q", machine.project)
    assert machine.text("--version") == f"hindbrain {RELEASE}\n"
    return machine


def test_what_the_release_set_up_and_stored_works_after_an_upgrade(machine, tmp_path):
    set_up_hosts(machine)
    fill_palace(machine)
    token = machine.text("token", "create", "ann", "--wing", "shop").strip()
    released = machine.records()
    assert {record["type"] for record in released} == {"wing", "tombstone", "drawer", "fact", "tunnel"}
    machine.text("export", tmp_path / "released.jsonl")

    install_checkout(tmp_path / "venv")

    check_the_checkout_is_installed(machine)
    # After a real upgrade, a hook is likely to be the first to open the old palace.
    assert "Oiled the winch." in machine.fire("claude", "SessionStart", "first")
    check_nothing_was_lost(released, machine.records())
    machine.text("import", tmp_path / "released.jsonl", "--palace", tmp_path / "new.db")
    check_nothing_was_lost(released, machine.records("--palace", tmp_path / "new.db"))
    check_hooks_go_on_from_their_bookmarks(machine)
    check_hooks_answer(machine)
    check_servers_start_from_the_configs(machine)
    check_the_palace_works(machine)
    check_the_token_keeps_its_limits(machine, token)
    assert machine.json("doctor")["healthy"]
    check_uninstalling_restores_the_configs(machine)


def test_the_release_pushes_to_an_upgraded_team_server(machine, tmp_path):
    team, palace = Machine(machine.home, Path(sys.executable)), ("--palace", tmp_path / "team.db")
    token = tmp_path / "token"
    token.write_text(machine.text("token", "create", "ann", "--wing", "harbour", *palace), encoding="utf-8")
    talk = transcripts.claude(DECISION, "Agreed.", FORGOTTEN, "Noted.", session="old", cwd=machine.project)
    machine.text("mine", transcripts.write(machine.home / "chats/old.jsonl", talk))
    machine.text("add", "The ferry leaves from pier four.")
    machine.text("facts", "add", "ferry", "burns", "oil")
    with team.team_server(*palace) as url:
        push = ("push", url, "--wing", "harbour", "--conversations", "--token-file", token)
        first = machine.json(*push)
        assert (first["drawers"], first["facts"]) == (5, 1)
        assert machine.json(*push)["sent"] == 0
        machine.text("forget", machine.json("search", "Quillfeather")["results"][0]["drawer_id"], "--yes")
        assert machine.json(*push)["forgotten"] == 1
    shared = {record["id"]: record["text"] for record in team.records(*palace) if record["type"] == "drawer"}
    assert shared == {key: drawer["text"] for key, drawer in machine.drawers().items()}


def test_what_the_release_wrote_where_a_host_does_not_read_is_moved_or_removed(machine, tmp_path, monkeypatch):
    home, own = machine.home, b"// Mine\n{agents: {},}\n"
    (home / ".cache/lm-studio").mkdir(parents=True)
    (home / "claw").mkdir()
    (home / "claw/openclaw.json").write_bytes(own)
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(home / "claw"))
    for host in ("lmstudio", "openclaw", "vscode", "antigravity"):
        machine.text("install", host)
    profile, shared = home / SERVER_FILES["vscode"], home / ".copilot/mcp-config.json"
    entry = json.loads(profile.read_bytes())["servers"]["hindbrain"]
    shared.write_text(json.dumps({"mcpServers": {"hindbrain": {**entry, "tools": ["*"]}}}), encoding="utf-8")
    profile.write_bytes(b'{"servers": {}}')

    install_checkout(tmp_path / "venv")

    for host in ("lmstudio", "openclaw", "copilot", "antigravity"):
        machine.text("install", host)
    for name in (".cache/lm-studio/mcp.json", "claw/openclaw.json"):
        assert b'"hindbrain"' in (home / name).read_bytes()
    assert b"trigger:" in (home / ".gemini/config/plugins/hindbrain/rules/hindbrain-recall.md").read_bytes()
    assert [check["state"] for check in machine.json("doctor")["checks"] if check["name"] == "server"] == ["ok"] * 5
    for host in ("lmstudio", "openclaw", "copilot", "antigravity", "vscode"):
        machine.text("uninstall", host)
    assert [name for name in (".lmstudio", ".openclaw", ".gemini", ".copilot/skills") if (home / name).exists()] == []
    assert list((home / ".cache/lm-studio").iterdir()) == []
    assert ((home / "claw/openclaw.json").read_bytes(), shared.read_bytes()) == (own, b'{"mcpServers": {}}')
