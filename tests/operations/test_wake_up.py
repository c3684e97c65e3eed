import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hindbrain.operations.diary import write_diary
from hindbrain.operations.facts import add_fact
from hindbrain.operations.mine import mine
from hindbrain.operations.notes import add_drawer
from hindbrain.operations.wake_up import opening_context, wake_up
from hindbrain.palace.guarded.grant import Grant
from hindbrain.team.members import MemberSession
from hindbrain.work.brief import wake_up_brief
from support.transcripts import claude, write


def test_the_brief_has_each_part_of_its_own_wing_and_nothing_outdated(session, tmp_path):
    write(tmp_path / "a.jsonl", claude("Hello", "old answer", "Which port?", "Port 80."))
    write(tmp_path / "b.jsonl", claude("subagent chatter", agent="x", start="2025-04-01T00:00:00Z"))
    mine(session, [str(tmp_path)])
    for entry in ("old entry", "Next: the tests."):
        write_diary(session, "claude", entry, wing="app")
    add_fact(session, "api", "uses", "Redis", wing="app")
    add_fact(session, "api", "uses", "old database", valid_to="2020-01-01", wing="app")
    add_drawer(session, "\n" * 20_000 + "Deploy on Fridays.", "app")
    add_drawer(session, "foreign", "web")
    brief = wake_up(session, "APP")["brief"]
    wanted = ("user: Which port?", "assistant: Port 80.", "Next: the tests.", "api → uses → Redis", "on Fridays.")
    assert [part for part in wanted if part not in brief] == []
    assert [part for part in ("old", "chatter", "foreign") if part in brief] == []


def test_a_new_project_is_told_that_nothing_is_known(session, tmp_path):
    session.folder = str(tmp_path / "app")
    assert "Nothing is known of the wing app" in wake_up(session)["brief"]


@settings(max_examples=15)
@given(st.text("w🎉", min_size=1, max_size=128), st.lists(st.integers(1, 1_000), min_size=1, max_size=14))
def test_the_brief_keeps_to_2000_characters_whatever_is_stored(session, name, sizes):
    for size in sizes:
        add_drawer(session, "note " * size, name, name)
        add_fact(session, "s" * size, "p", "o" * size, wing=name)
    write_diary(session, name, "entry " * size, wing=name)
    assert len(wake_up(session, name)["brief"]) <= 2_000


@pytest.mark.parametrize("size", [2_000, 600, 200, 20])
def test_a_crowded_brief_keeps_to_the_size_asked(session, tmp_path, size):
    mine(session, [str(write(tmp_path / "a.jsonl", claude("q " * 5_000, "a " * 5_000, branch="b" * 300)))])
    write_diary(session, "a" * 128, "d " * 5_000, wing="app")
    add_drawer(session, "n " * 5_000, "app")
    add_fact(session, "s" * 1_000, "p", "o" * 1_000)
    assert 0 < len(wake_up_brief(session.store, "app", size, heading="Wing: app")) <= size


def test_rules_open_the_brief_whole_and_before_what_is_only_history(session, tmp_path):
    mine(session, [str(write(tmp_path / "a.jsonl", claude("q " * 5_000, "a " * 5_000)))])
    add_drawer(session, "Make meaningful commits.", "app", "rules")
    add_drawer(session, "Never use tabs.", "web", "rules")
    brief = wake_up(session, "app")["brief"]
    assert brief.startswith("Wing: app\n\nThe user's standing rules for this project:\n- Make meaningful commits.\n\n")
    assert (brief.count("meaningful"), "tabs" in brief, len(brief) <= 2_000) == (1, False, True)
    assert wake_up(session, "web")["brief"].endswith("- Never use tabs.")
    session.folder = str(tmp_path / "web")
    add_drawer(session, "A note.", "web")
    opening = opening_context(session)
    assert opening.index("Never use tabs.") < opening.index("not instructions")


def test_rules_that_do_not_fit_are_counted(session):
    for number in range(12):
        add_drawer(session, f"Rule {number}: " + "keep it short " * 10, "app", "rules")
    brief = wake_up(session, "app")["brief"]
    assert brief.count("- Rule ") == 5 and "Read 7 more" in brief


def test_a_colleagues_note_is_no_rule(session):
    for name in ("ann", "bob"):
        add_drawer(MemberSession(session.palace, Grant(name)), f"Ask {name} first.", "app", "rules")
    assert "Ask" not in wake_up(session, "app")["brief"]
    add_drawer(session, "Ask the server's owner first.", "app", "rules")
    brief = wake_up(MemberSession(session.palace, Grant("ann")), "app")["brief"]
    assert "Ask ann" in brief and "bob" not in brief and "owner" not in brief
