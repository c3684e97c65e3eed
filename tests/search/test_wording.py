"""Queries that are misspelt, name one rare thing, or are better put to another tool."""

import pytest

from hindbrain.base.settings import load_settings
from hindbrain.operations.mine import mine
from hindbrain.operations.notes import add_drawer
from hindbrain.operations.search import search
from hindbrain.operations.session import Palace, Session
from hindbrain.search.weakness import _coverage_needed
from support.transcripts import assistant, claude, run, user, write


def mined(session, home, **conversations):
    mine(session, [str(write(home / f"{n}.jsonl", claude(*steps, session=n))) for n, steps in conversations.items()])


@pytest.mark.parametrize("typed", ["kuberentes", "kubrnetes", "kuberneetes", "Kubernetis"])
def test_a_slip_is_mended_and_the_note_says_so(session, home, typed):
    mined(session, home, a=["The kubernetes rollout stalled."], b=["The rollout of the kiosks went well."])
    reply = search(session, f"{typed} rollout")
    assert reply["results"][0]["conversation"] == "a"
    assert f'Searched for "kubernetes", since "{typed}" was not found.' in reply["note"]


def test_the_rest_of_the_query_chooses_between_near_words(session, home):
    mined(session, home, a=["Quote the tilde in remote paths."], b=["Set the title."], c=["The title is long."])
    assert '"tilde"' in search(session, "tidle in remote paths")["note"]


def test_a_new_subject_is_not_mended_into_an_unrelated_word(session, home):
    mined(session, home, a=["The plaster is dry."], b=["The network socket closes early."])
    assert "Searched for" not in search(session, "network socket platter")["note"]


def test_a_word_is_mended_only_from_what_the_filter_lets_through(location):
    with Palace(load_settings(location)) as palace:
        session = Session(palace)
        add_drawer(session, content="The kubernetes rollout stalled.", wing="ops")
        add_drawer(session, content="The rollout is done.", wing="shop")
        assert "kubernetes" in search(session, "kuberentes rollout", wing="ops")["note"]
        assert "kubernetes" not in str(search(session, "kuberentes rollout", wing="shop"))


def test_the_only_text_with_a_rare_word_is_first(model, session, home):
    talks = {
        f"t{n}": ["Go.", run("ls"), assistant(f"Striped aquarium fish need warm water, tank {n}.")] for n in range(6)
    }
    mined(session, home, only=[user("zebrafish?"), run("ls"), user("Never mind."), assistant("Fine.")], **talks)
    assert search(session, "zebrafish")["results"][0]["text"] == "zebrafish?"


@pytest.mark.parametrize(
    ("query", "start"),
    [
        ("1a2b3c4", "$ git commit"),
        ("what was commit 1a2b3c4d5e6f", "$ git commit"),
        ("PR 94", "$ gh pr create"),
        ("#94", "$ gh pr create"),
    ],
)
def test_a_commit_or_pull_request_gives_the_call_that_made_it(session, home, query, start):
    made = [run("git commit -m Fares", "[main 1a2b3c4] Fares"), run("gh pr create", "https://example.com/o/r/pull/94")]
    mined(session, home, a=["Ship.", *made], b=["Is commit 1a2b3c4 in PR #94?", "Commit 1a2b3c4 is in PR #94."])
    assert search(session, query)["results"][0]["text"].startswith(start)


@pytest.mark.parametrize(
    ("query", "pointer"),
    [
        ("where did we leave off?", "`resume`"),
        ("where did we leave off with the spare key", "`resume`"),
        ("what was I working on", "`resume`"),
        ("what did I do in March 2025", "`conversations` lists the work of that time: give it `since=2025-03-01"),
        ("where did we leave the spare key", None),
        ("resume upload", None),
    ],
)
def test_a_question_about_the_state_of_the_work_is_pointed_elsewhere(session, home, query, pointer):
    mined(session, home, a=["Leave the spare key."])
    note = search(session, query)["note"]
    assert note.startswith(pointer) if pointer else "`conversations`" not in note


def test_a_word_that_nobody_said_counts_against_a_match_only_in_a_large_palace():
    assert _coverage_needed(0.6, 0.5, 200) == _coverage_needed(0.6, 0, 200)
    assert _coverage_needed(0.6, 0, 50_000) < 0.1 < 0.35 < _coverage_needed(0.6, 0.5, 50_000)


def test_a_ticket_finds_only_itself_even_if_just_a_tool_printed_it(model, session, home):
    talks = {f"t{n}": ["Go.", run("ls"), assistant(f"I finished ticket ENT-{n} today.")] for n in range(290, 296)}
    mined(session, home, only=["Go.", run("tracker list", "ENT-297 open")], **talks)
    assert [hit["conversation"] for hit in search(session, "what did we do for ENT-297")["results"]] == ["only"]
    assert search(session, "ENT-9999")["weak"]


def test_a_slip_is_mended_into_another_form_of_the_word(session):
    add_drawer(session, "Releases are cut on Tuesdays only.")
    assert "Tuesdays" in search(session, "Tuseday")["results"][0]["text"]


def test_the_note_says_when_no_hit_is_from_the_time_asked_about(session, home):
    mined(session, home, a=["The winch is oiled."])
    assert "No hit is from the time" in search(session, "the winch in May 2019")["note"]
