"""What a person at a shell is told, and that it names what they can type."""

import pytest

from hindbrain.base.times import local_day
from hindbrain.cli.main import run
from hindbrain.cli.shell_words import in_shell_words
from support.commands import git
from support.transcripts import claude, write


@pytest.fixture
def said(home, capsys, monkeypatch):
    """Runs a command in a checkout on main. A newer conversation is on another branch, and a third in a namesake."""
    (project := home / "tide-table").mkdir()
    git(project, "init", "-b", "main")
    for name, folder, branch, day in (
        ("old", project, "main", 10),
        ("new", project, "fix/gauge", 20),
        ("far", "/elsewhere/TideTable", "main", 1),
    ):
        talk = claude(f"The {name} gauge.", session=name, cwd=str(folder), branch=branch, start=at(day))
        write(home / f".claude/projects/p/{name}.jsonl", talk)
    monkeypatch.setenv("HINDBRAIN_MODEL", "none")
    monkeypatch.chdir(project)

    def output(line):
        run(line.split())
        return "".join(capsys.readouterr())

    output("mine")
    return output


def at(day):
    return f"2025-03-{day:02}T12:00:00Z"


def test_notes_and_errors_name_flags_and_say_what_to_try(said):
    assert said("conversations --limit 1").endswith("Raise `--limit`, or set `--before`.\n")
    assert "set `before`" in said("conversations --limit 1 --json")
    assert said("conversations last week").endswith(f"For the week up to then, set `--since {local_day(at(14))}`.\n")
    assert said("facts add a b c --from soon").startswith("hindbrain: --from is 'soon', which is not a date.")
    assert said("resume nothing").endswith("`hindbrain conversations` lists them.\n")
    assert "'human'. Try one of: user, a person's name." in said("search gauge --speaker human")
    assert "'gauge'. Try one of: fix/gauge, main." in said("search gauge --branch gauge")


def test_resume_says_why_it_passed_over_a_newer_conversation(said):
    assert "latest conversation on main, the checked-out branch" in said("resume")
    assert "checked-out" not in said("resume old") + said("resume --branch main")


def test_folders_of_one_name_are_told_alike_everywhere_and_their_merge_is_shown(said):
    ending = said("init --yes")
    assert "3 conversations in 2 projects," in ending
    for output in (ending, said("wings"), said("doctor")):
        assert "Only the names of their folders link TideTable to tide-table." in output
    merge = said("wings").splitlines()[-1].removeprefix("If they are one project: hindbrain ")
    assert said(merge) == "Merged TideTable into tide-table, which now has 3 drawers.\n"
    assert "one project" not in said("wings")


def test_other_words_are_left_alone():
    message = "wing is blank. The limit is 1, and `hindbrain mine` reads `a=b` and `cmd`."
    assert in_shell_words(message) == message
