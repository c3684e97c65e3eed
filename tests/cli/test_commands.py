import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from hindbrain.cli.main import run
from support.commands import COMMAND, hindbrain
from support.transcripts import claude, write

TEXT = "Đà Nẵng 部署 🎉"


@pytest.fixture
def command(capsys):
    """Runs a command that succeeds, in this process, and gives what it printed."""

    def output(*arguments):
        code, printed = run(list(arguments)), capsys.readouterr()
        assert (code, printed.err) == (0, "")
        return json.loads(printed.out) if "--json" in arguments else printed.out

    return output


def on_a_terminal(stream, *arguments):
    """What a terminal shows of one of a command's streams."""
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL) | {stream: theirs}
    shown = b""
    with subprocess.Popen([*COMMAND, *arguments], env={**os.environ, "TERM": "xterm", "NO_COLOR": ""}, **streams) as p:
        os.close(theirs)
        with suppress(OSError):
            while data := os.read(ours, 4096):
                shown += data
    os.close(ours)
    assert p.returncode == 0
    return shown.decode()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["serch"], "No such command"),
        (["search"], "QUERY"),
        (["search", "a", "--wnig", "b"], "--wnig"),
        (["search", "a", "--since", "soon"], "soon"),
        (["search", "a", "--palace", "junk.db"], "junk.db"),
        (["show", "abc"], "no drawer"),
        (["mine", "no\nwhere\x1b[2J"], "does not exist"),
        (["mine", "--mode", "all"], "convos"),
        (["add", " "], "blank"),
        (["add", "a", "--palace", "junk.db/palace.db"], "junk.db"),
        (["diary", "--write", "a"], "AGENT"),
        (["facts", "invalidate", "a", "b", "c"], "fact"),
        (["demo", "nowhere"], "does not exist"),
    ],
)
def test_an_expected_failure_is_one_line_that_names_the_cause(capsys, arguments, cause):
    Path("junk.db").write_bytes(b"not a database" * 99)
    assert run(arguments) == 2
    printed = capsys.readouterr()
    (line,) = printed.err.splitlines()
    assert (printed.out, line.isprintable()) == ("", True)
    assert cause in line


def test_each_command_gives_json_and_text(command):
    write("talk.jsonl", claude("Never push with --force.", "Understood."))
    assert command("mine", "talk.jsonl", "--json")["added"] == 2
    key = command("search", "--force", "--json")["results"][0]["drawer_id"]
    assert command("search", "--force").startswith(
        f"1. user · 2025-03-04 10:00 UTC · app · on main · {key}\n   in “Never push with --force.”\n   Never push"
    )
    assert command("show", key, "--json")["content"] == "Never push with --force."
    assert "Understood." in command("show", key, "--context", "1")
    command("diary", "ada", "--write", "Tidied up.", "--wing", "app")
    assert command("diary", "--json")["entries"][0]["content"] == "Tidied up."
    assert "Tidied up." in command("diary", "ada")
    command("facts", "add", "api", "uses", "Redis", "--from", "2025-01-01")
    command("facts", "supersede", "api", "uses", "Redis", "Valkey", "--at", "2025-02-01")
    assert [fact["object"] for fact in command("facts", "--as-of", "2025-01-15", "--json")["facts"]] == ["Redis"]
    assert "api uses Valkey" in command("facts", "api")
    assert command("wake-up", "--wing", "app") == command("wake-up", "--wing", "app", "--json")["brief"] + "\n"
    assert command("status", "--json")["total_drawers"] == command("reindex", "--json")["drawers"] == 3
    assert command("status").startswith("3 drawers and 1 current fact")
    assert command("doctor", "--json")["healthy"]


def test_reading_and_dry_runs_create_no_palace(command, home):
    write("talk.jsonl", claude("Hello."))
    assert "empty" in command("search", "hello")
    assert "Would add 1" in command("mine", "talk.jsonl", "--dry-run")
    assert not (home / ".hindbrain" / "palace.db").exists()


def test_show_prints_a_drawer_longer_than_one_reply_whole(command):
    text = "".join(f"line {n}\n" for n in range(25_000))
    reply = command("show", command("add", text, "--json")["drawer_id"], "--json")
    assert reply["content"] == text
    assert "next_offset" not in reply


def test_text_comes_back_exactly_under_another_code_page():
    env = {"PYTHONIOENCODING": "cp1252"}
    runs = [hindbrain("add", stdin=TEXT, env=env), hindbrain("search", "部署", env=env)]
    runs += [hindbrain("search", TEXT, "--json", env=env)]
    assert [(done.returncode, done.stderr) for done in runs] == [(0, "")] * 3
    assert TEXT in runs[1].stdout
    assert json.loads(runs[2].stdout)["results"][0]["text"] == TEXT


def test_a_terminal_gets_a_progress_bar_and_highlights_and_is_not_steered_by_stored_text():
    for name in "ab":
        write(f"talks/{name}.jsonl", claude("The walrus \x1b[2J sleeps.", session=name))
    assert "Reading" in on_a_terminal("stderr", "mine", "talks")
    shown = on_a_terminal("stdout", "search", "walrus")
    assert "The \x1b[33m\x1b[1mwalrus\x1b[0m \\x1b[2J sleeps." in shown


def test_the_demo_answers_its_questions_and_leaves_no_palace(model, home):
    done = hindbrain("demo")
    assert (done.returncode, done.stderr) == (0, "")
    answers = [step.split("\n", 1)[1] for step in done.stdout.split("▶ ")[2:]]
    words = ["offline about four hours", "Clearance", "worked 1 of 1", "2025-05"]
    words += ["python3 -m pytest", "fix/night-sailing  1 commit"]
    words += ["[pending] Add a test for the repeated hour", "count departures from noon minus twelve hours"]
    words += ["harbour handbook", "Varied: 120", "tests pass", "longest_gap.py", "13:05"]
    for answer, word in zip(answers, words, strict=True):
        assert word in answer
    assert not (home / ".hindbrain").exists()


def test_without_git_the_demo_says_what_it_skips_and_goes_on(home):
    (home / "bin").mkdir()
    (home / "bin/python3").symlink_to(sys.executable)
    done = hindbrain("demo", env={"PATH": str(home / "bin")})
    assert done.returncode == 0, done.stderr
    assert "Skipped: this step needs git, which is not on PATH." in done.stdout
    assert "Open tasks:" in done.stdout and "13:05" in done.stdout


def test_the_demo_asks_about_a_path_that_is_given():
    write("talk.jsonl", claude("The walrus enclosure needs another heated swimming basin before winter arrives."))
    done = hindbrain("demo", "talk.jsonl")
    assert done.returncode == 0, done.stderr
    assert "The walrus enclosure needs another heated swimming basin" in done.stdout


def test_the_demo_ends_quietly_when_nobody_reads_its_output():
    with subprocess.Popen([*COMMAND, "demo"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
