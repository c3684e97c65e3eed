import json
import shutil

import pytest

from hindbrain.base.marks import FOLLOW_UP_PREFIX
from support.checkout import copy_tracked_files, online
from support.commands import REPOSITORY
from support.host_drivers import INSTALLED_COMMAND, briefs, captured
from support.scripted_model import SUMMARY, Call, Say

DECISION = "We keep the tide tables in Parquet, because the CSV files lost their time zones."
AGREEMENT = "Agreed, and the loader reads them by month."
QUESTION = "How do we store tide tables?"
ANSWER = "As we decided before."
COMMANDS = {"help", "init", "mine", "resume", "search", "status", "why"}
SKILLS = {"hindbrain", "hindbrain-recall", "hindbrain-scripts"}
TOOLS = {"mempalace_search", "mempalace_add_drawer", "mempalace_diary_write", "mm_list", "mm_run", "mm_save"}


def messages():
    return sorted(drawer.text for drawer in captured() if drawer.kind == "message")


def plugin_parts(loaded):
    """What Claude Code says it has from the plugin. It lists commands and skills together."""
    invocable = {name.removeprefix("hindbrain:") for name in loaded["slash_commands"] if "hindbrain" in name}
    return invocable, {name.rpartition("__")[2] for name in loaded["tools"] if "hindbrain" in name}


def assert_plugin_is_loaded(claude):
    loaded = claude.loaded()
    invocable, tools = plugin_parts(loaded)
    assert [server["status"] for server in loaded["mcp_servers"]] == ["connected"]
    assert not loaded.get("plugin_errors")
    assert invocable == COMMANDS | SKILLS
    assert tools >= TOOLS


def assert_a_second_conversation_recalls_the_first(host):
    first = host.ask(DECISION, host.shell("echo gauge-$((6 * 7))"), Say(AGREEMENT))
    assert "hindbrain-recall" in first.opening and "hindbrain-scripts" in first.opening
    assert messages() == sorted([DECISION, AGREEMENT])

    second = host.ask(QUESTION, Call("mempalace_search", {"query": "tide tables Parquet"}), Say(ANSWER))
    assert DECISION in briefs(second.opening) and AGREEMENT in briefs(second.opening)
    assert DECISION in second.last_result

    # Neither the brief nor the search came back in as something new.
    assert messages() == sorted([DECISION, AGREEMENT, QUESTION, ANSWER])
    (tool_call,) = [drawer for drawer in captured() if drawer.kind != "message"]
    assert "gauge-42" in tool_call.text
    assert {(drawer.wing, drawer.host) for drawer in captured()} == {("harbour", host.name)}


def test_the_repository_is_a_marketplace_whose_plugin_loads_and_remembers(claude, tmp_path):
    clone = copy_tracked_files(tmp_path / "a clone")
    claude.run("claude", "plugin", "marketplace", "add", clone)
    claude.run("claude", "plugin", "install", "hindbrain@hindbrain")
    # Only the server's first start may use the network. With no stdin, it ends at once.
    server = json.loads((clone / ".claude-plugin/mcp.json").read_bytes())["mcpServers"]["hindbrain"]
    arguments = [argument.replace("${CLAUDE_PLUGIN_ROOT}", str(clone)) for argument in server["args"]]
    claude.run(server["command"], *arguments, env=online(claude.env))

    assert_plugin_is_loaded(claude)
    assert captured() == [], "The plugin armed a hook by itself."

    claude.install_hooks()
    assert_a_second_conversation_recalls_the_first(claude)


def test_the_plugins_folder_alone_says_how_to_install_the_command_and_then_serves(claude, home):
    shutil.copytree(REPOSITORY / ".claude-plugin", home / ".claude/skills/hindbrain")
    assert "uv tool install" in claude.ask("/hindbrain:init", Say("It is not installed.")).opening

    (home / "bin/hindbrain").symlink_to(INSTALLED_COMMAND)
    (home / ".claude/mcp-needs-auth-cache.json").unlink()  # Or it would retry the server only after 15 minutes.
    claude.hindbrain("add", DECISION)
    assert_plugin_is_loaded(claude)
    assert DECISION in claude.ask(QUESTION, Call("mempalace_search", {"query": "tide"}), Say(ANSWER)).last_result


def test_claude_code_loads_the_installed_plugin_until_it_is_uninstalled(claude):
    claude.hindbrain("install", "claude")
    assert_plugin_is_loaded(claude)
    claude.hindbrain("uninstall", "claude")
    assert plugin_parts(claude.loaded()) == (set(), set())


def test_what_was_said_reaches_the_next_conversation_by_brief_and_by_search(host):
    host.hindbrain("install", host.name)
    host.install_hooks()
    assert_a_second_conversation_recalls_the_first(host)


@pytest.mark.parametrize("host", ["claude", "codex"], indirect=True)
def test_a_fresh_brief_follows_a_compaction(host):
    host.install_hooks()
    turn = host.ask(DECISION, *host.filling_up(), Say(AGREEMENT))
    assert DECISION not in briefs(turn.opening)
    assert DECISION in briefs(turn.requests[-1].text)
    assert messages() == sorted([DECISION, AGREEMENT])


@pytest.mark.parametrize("host", ["gemini"], indirect=True)
def test_gemini_gets_a_fresh_brief_with_the_prompt_after_a_compression(host):
    host.install_hooks()
    host.ask("Good morning.", Say("Ready."))
    compressed = host.ask(DECISION, *host.filling_up(), Say(AGREEMENT), resume=True)
    assert SUMMARY in compressed.requests[-1].text
    following = host.ask(QUESTION, Say(ANSWER), resume=True)
    # Resuming brings a brief too, but that one stands before the prompt.
    assert not briefs(compressed.opening.rpartition(DECISION)[2])
    assert DECISION in briefs(following.opening.partition(QUESTION)[2])
    assert messages() == sorted(["Good morning.", "Ready.", DECISION, AGREEMENT, QUESTION, ANSWER])


def test_the_request_to_save_comes_once_and_the_agent_can_act_on_it(host):
    host.hindbrain("install", host.name)
    host.install_hooks()
    host.env["MEMPAL_SAVE_INTERVAL"] = "1"
    entry = Call("mempalace_diary_write", {"agent_name": host.name, "entry": "Chose Parquet."})
    turn = host.ask(DECISION, Say(AGREEMENT), entry, Say("Saved."))
    assert [FOLLOW_UP_PREFIX in request.text for request in turn.requests] == [False, True, True]
    assert [(drawer.wing, drawer.text) for drawer in captured() if drawer.kind == "diary"] == [
        ("harbour", "Chose Parquet.")
    ]
    assert messages() == sorted([DECISION, AGREEMENT, "Saved."])
