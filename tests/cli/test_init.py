import io
import json
import os
import re
import shlex
import sys
import time

import pytest

from hindbrain.base.settings import load_settings
from hindbrain.base.times import local_day
from hindbrain.cli.main import run
from hindbrain.cli.mine import progress_bars
from hindbrain.install.hook_setup import installed_hooks
from hindbrain.operations.search import search
from hindbrain.palace.records import Filter, Wing
from support.commands import git, texts_found
from support.transcripts import START, claude, codex, write


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def machine(home, monkeypatch):
    """Claude Code, with some history, and Codex."""
    monkeypatch.setenv("PATH", str(home / "bin"))
    write(home / ".claude/projects/app/s.jsonl", claude("The gauge reads in bar."))
    (home / ".codex").mkdir()


@pytest.fixture
def worked_in(home, monkeypatch):
    """Makes a repository with one commit, and a conversation in a folder of it."""
    monkeypatch.setenv("PATH", os.defpath)

    def make(name, below=""):
        git(home, "init", "-q", name)
        git(home / name, "commit", "-q", "--allow-empty", "-m", f"Launch the {name}")
        write(home / f".claude/projects/p/{name}.jsonl", claude(name, session=name, cwd=str(home / name / below)))
        return home / name

    return make


def launched(session):
    return sorted(
        (hit["wing"], hit["text"].split("\n")[0]) for hit in search(session, "launch", kind="commit")["results"]
    )


def hooked(home):
    return {hook.host for hook in installed_hooks(str(home))}


def test_yes_sets_up_the_hosts_found_and_mines_but_adds_no_hooks(home, session, capsys):
    assert run(["init", "--yes"]) == 0
    output = capsys.readouterr().out
    assert "Found Claude Code, Codex." in output
    assert "hindbrain hooks install --host codex" in output
    assert "`hindbrain ui`" in output
    assert {path.name for path in home.iterdir()} == {".claude", ".codex", ".hindbrain"}
    assert (home / ".claude/skills/hindbrain").is_dir() and (home / ".codex/config.toml").is_file()
    assert texts_found(session, "gauge") == ["The gauge reads in bar."]
    assert hooked(home) == set()
    assert not load_settings().follows


def test_it_ends_with_what_it_found_and_a_search_that_finds_an_answer(home, capsys):
    answer = "The ferry's ramp jams below freezing, so the timetable skips those mornings. " * 5
    talks = {
        "ferry": ["Thanks. Why does the `ferry` timetable skip winter's mornings?", answer],
        "shell": ["Why does $(touch pwned) break the crane scheduler?", "The crane scheduler expands it. " * 12],
        "vague": ["Why does this barge anchor drag?", "The barge anchor is too light. " * 12],
        "terse": ["Why is the harbour siren muted?", "The harbour siren broke."],
    }
    for day, (name, steps) in enumerate(talks.items(), 1):
        start = f"2026-02-0{day}T12:00:00Z"
        write(home / f".claude/projects/p/{name}.jsonl", claude(*steps, session=name, cwd="/port", start=start))
    assert run(["init", "--yes"]) == 0
    output = capsys.readouterr().out
    assert f"holds 5 conversations in 2 projects, from {local_day(START)} to 2026-02-0" in output
    assert "  port (4), app (1)\n" in output
    command = shlex.split(output.splitlines()[-1])
    assert command == ["hindbrain", "search", "Why does the ferry timetable skip winter's mornings?"]
    assert run(command[1:]) == 0
    assert "ramp jams below freezing" in capsys.readouterr().out


def test_it_leaves_the_vectors_of_history_and_commits_to_mine(model, worked_in, session, capsys):
    worked_in("ferry")
    assert run(["init", "--yes"]) == 0
    output = capsys.readouterr().out
    assert "server computes vectors on one core" in output and ", and 1 commit:" in output
    assert session.store.vectors.count_pending(session.palace.model.identity()) == session.store.drawers.count(Filter())
    assert run(["mine"]) == run(["init", "--yes"]) == 0
    assert "Search works, by keyword and by meaning." in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("none", "by keyword only. The model is turned off."),
        ("~/nothing", "by keyword only. The model folder"),
        ("~/broken", "by keyword only. The model at"),
        ("some/model", "server downloads the model and computes vectors"),
    ],
)
def test_it_promises_vectors_only_if_the_model_can_give_them(name, said, home, monkeypatch, capsys):
    (home / "broken").mkdir()
    for file in ("tokenizer.json", "model.onnx"):
        (home / "broken" / file).write_bytes(b"junk")
    monkeypatch.setenv("HINDBRAIN_MODEL", name)
    assert run(["init", "--yes"]) == 0
    output = capsys.readouterr()
    assert said in output.out and "Downloading" not in output.err


def test_a_terminal_sees_each_stage_and_the_time_left(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setenv("TERM", "xterm")
    with progress_bars() as progress:
        for done in (0, 10, 20):
            progress("Reading", done, 100)
            time.sleep(0.02)  # A speed needs the clock to move.
    assert re.search(r"Reading.* 20%.*\d\d:\d\d left", terminal.getvalue())


def test_the_hooks_flag_adds_hooks_where_a_host_has_them(home, capsys):
    (home / ".lmstudio").mkdir()
    assert run(["init", "--yes", "--hooks"]) == 0
    assert hooked(home) == {"claude", "codex"}
    assert "hindbrain" in json.loads((home / ".lmstudio/mcp.json").read_bytes())["mcpServers"]
    assert run(["init", "--yes"]) == 0
    assert "For hooks" not in capsys.readouterr().out


@pytest.mark.parametrize(("answer", "hosts"), [("", set()), ("y", {"codex"})])
def test_answers_are_followed_and_hooks_need_an_explicit_yes(answer, hosts, home, monkeypatch):
    monkeypatch.setattr(sys, "stdin", Terminal(f"n\n\n{answer}\nn\nn\n"))
    assert run(["init"]) == 0
    assert (home / ".codex/config.toml").exists()
    assert not (home / ".claude/skills").exists() and not (home / ".hindbrain/palace.db").exists()
    assert hooked(home) == hosts


@pytest.mark.parametrize(("answer", "wing"), [("y", "quay"), ("n", "wharf")])
def test_a_merge_needs_an_explicit_yes_or_no(answer, wing, home, session, monkeypatch, capsys):
    for name in ("quay", "wharf"):
        session.writer.put_wing(Wing(name, [f"path:/gone/{name}"]))
        records = codex("Go on.", session=name, cwd=f"/gone/{name}", remote="git@example.com:a/quay")
        write(home / f".codex/sessions/rollout-{name}.jsonl", records)
    monkeypatch.setattr(sys, "stdin", Terminal(f"n\nn\ny\nn\n\n{answer}\n"))
    run(["init"])
    output = capsys.readouterr().out
    assert output.count("Merge them now? It cannot be undone. [y/n]") == 2 and "While they are apart" in output
    assert session.store.wings.find("wharf") == wing
    assert ("later: `hindbrain wings merge --proposed`" in output) == (answer == "n")


def test_with_no_terminal_it_asks_for_yes_and_writes_nothing(home, capsys, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n" * 9))
    assert run(["init"]) == 2
    assert "--yes" in capsys.readouterr().err
    assert not (home / ".hindbrain").exists()


def test_one_hosts_failure_stops_neither_the_others_nor_the_mining(home, session, capsys):
    (home / ".codex/config.toml").write_bytes(b"[broken")
    (home / ".lmstudio").mkdir()
    assert run(["init", "--yes"]) == 2
    assert "Could not set up Codex" in capsys.readouterr().err
    assert (home / ".lmstudio/mcp.json").exists()
    assert texts_found(session, "gauge")


def test_antigravitys_folder_is_not_taken_for_gemini(home, capsys):
    (home / ".gemini/antigravity").mkdir(parents=True)
    assert run(["init", "--yes"]) == 0
    assert "Found Claude Code, Codex, Antigravity." in capsys.readouterr().out


def test_the_commits_of_the_historys_projects_are_mined_but_not_excluded_or_broken_ones(
    home, worked_in, session, capsys
):
    worked_in("ferry", below="src")
    worked_in("tug", below=".claude/worktrees/gone")
    worked_in("yacht")
    (worked_in("wreck") / ".git/HEAD").write_bytes(b"junk")
    (home / ".hindbrain").mkdir(exist_ok=True)
    assert run(["mine"]) == 0  # The exclusion comes after the conversation was stored.
    (home / ".hindbrain/config.toml").write_bytes(b'capture.exclude = ["~/yacht"]')
    assert run(["init", "--yes"]) == 0
    assert launched(session) == [("ferry", "Launch the ferry"), ("tug", "Launch the tug")]
    assert f"Skipped: {home / 'wreck'} is not in a git repository" in capsys.readouterr().err


@pytest.mark.parametrize(("answer", "count"), [("", 1), ("n", 0)])
def test_commits_are_mined_only_after_asking(answer, count, worked_in, session, monkeypatch, capsys):
    ferry = worked_in("ferry")
    monkeypatch.setattr(sys, "stdin", Terminal(f"n\nn\ny\nn\n{answer}\n"))
    assert run(["init"]) == 0
    assert f"  {ferry}\nMine the commits too?" in capsys.readouterr().out
    assert len(launched(session)) == count


def test_without_git_it_says_that_no_commits_were_mined(home, worked_in, monkeypatch, capsys):
    worked_in("ferry")
    monkeypatch.setenv("PATH", str(home / "bin"))
    assert run(["init", "--yes"]) == 0
    assert "No commits were mined, since git is not on PATH." in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "answers", "follows"),
    [([], "y\n", False), ([], "y\ny", True), ([], "n\ny", True), (["--yes", "--follow"], "", True)],
)
def test_following_needs_an_explicit_yes_whether_or_not_it_mines(options, answers, follows, monkeypatch):
    monkeypatch.setattr(sys, "stdin", Terminal(f"n\nn\n{answers}\n"))
    assert run(["init", *options]) == 0
    assert load_settings().follows is follows


@pytest.mark.parametrize(
    "before",
    [
        None,
        b"# Mine.\nmodel = 'none'  # For now.",
        b"# Mine.\ncapture.exclude = ['~/diary']  # Private.\n\n[backup]\nauto = false\n",
        b"# Mine.\r\n[capture]\r\nexclude = ['~/diary']  # Private.\r\n",
    ],
)
def test_follow_off_leaves_the_config_as_it_was_before_follow_on(before, home, capsys):
    config = home / ".hindbrain/config.toml"
    config.parent.mkdir()
    if before:
        config.write_bytes(before)
    settings = load_settings()
    assert run(["follow", "on"]) == 0
    assert load_settings() == settings._replace(follows=True)
    assert all(line in config.read_bytes() for line in (before or b"").splitlines())
    assert run(["follow", "off"]) == run(["follow"]) == 0
    assert capsys.readouterr().out.count("Following is off") == 2
    assert (config.read_bytes() if config.exists() else None) == before
