"""The installed package on Windows, used from a home with a space and an accent."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from hindbrain.hosts.registry import hook_hosts
from hindbrain.install.launchers import launcher_name
from hindbrain.operations.scripts import run_for_agent
from hindbrain.scripts.setup import set_up
from support.commands import hindbrain, hindbrain_json, texts_found
from support.environment import home_variables
from support.hook_runs import ENTRY, Conversation, logged
from support.libraries import write

pytestmark = pytest.mark.skipif(os.name != "nt", reason="Run `make test-windows`.")

WORDS = "The walrus of Đà Nẵng 部署"
PATIENCE = 120  # Turns a hang into a failure.


@pytest.fixture(autouse=True)
def home(home, monkeypatch):
    folder = home / "Zoë Müller"
    folder.mkdir()
    for name, value in home_variables(folder).items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(folder)
    return folder


def succeed(*arguments):
    done = hindbrain(*arguments)
    assert done.returncode == 0, done
    return done.stdout


def launcher_of(host):
    succeed("hooks", "install", "--host", host)
    (launcher,) = Path.home().rglob(launcher_name(host))
    return launcher


def launch(launcher, event, payload):
    done = subprocess.run(f'cmd /d /c call "{launcher}" {event}', input=payload, capture_output=True, timeout=PATIENCE)
    assert done.returncode == 0, done
    return json.loads(done.stdout)


def run_script(session, name, code, **options):
    set_up(session.folder, mode="local")
    write(Path.home() / ".muscle-memory/scripts" / name, code)
    write(Path.home() / ".muscle-memory/INDEX.md", f"## jobs\n\n{name} — a job [read]\n")
    return run_for_agent(session, name, [], **options)


def test_the_demo_runs_to_its_end_with_the_model(model):
    output = succeed("demo")
    assert "The throwaway palace is gone" in output
    assert "by keyword" not in output


def test_a_conversation_and_a_project_are_mined_and_found(home):
    talk = Conversation("claude").say(WORDS)
    write(talk.folder / "docs/café.md", "The ferry leaves at six.\nBring a coat.\n")
    succeed("mine", talk.path)
    succeed("mine", talk.folder)
    assert hindbrain_json("search", "walrus")["results"][0]["text"] == WORDS
    assert "The ferry leaves at six." in succeed("search", "ferry", "--wing", "app")


def test_an_installed_server_starts_and_is_removed_again(home):
    succeed("install", "cursor")
    assert "Cursor: the server starts and offers its tools." in succeed("doctor")
    succeed("uninstall", "cursor")
    assert [path for path in (home / ".cursor").rglob("*") if path.is_file()] == []


@pytest.mark.parametrize("host", hook_hosts())
def test_each_launcher_captures_a_conversation(session, host):
    stop = next(event.argument for event in hook_hosts()[host].events if event.moment == "stop")
    assert launch(launcher_of(host), stop, Conversation(host).say(WORDS).payload()) == {}
    assert texts_found(session, "walrus") == [WORDS], logged()


def test_a_hook_whose_stdin_never_closes_ends_by_itself():
    with subprocess.Popen([*ENTRY, "claude", "Stop"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as hook:
        assert hook.wait(PATIENCE) == 0
        assert hook.stdout.read() == b"{}\n"
    assert "still waiting" in logged()


@pytest.mark.parametrize(
    ("name", "code"), [("job.py", "print('one'); print('two')"), ("job.cmd", "@echo one\n@echo two\n")]
)
def test_a_scripts_lines_end_in_a_line_feed_alone(session, name, code):
    assert run_script(session, name, code) == (True, "one\ntwo")


def test_a_script_is_ended_at_its_timeout(session):
    is_ok, reply = run_script(session, "job.py", f"import time; time.sleep({PATIENCE}); print('woke')", timeout=1)
    assert not is_ok
    assert "timed out after 1 s" in reply
    assert "woke" not in reply
