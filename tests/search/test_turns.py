"""A hit within its turn: what it brings, and which hits are kept apart."""

import re

import pytest

from hindbrain.operations.mine import mine
from hindbrain.operations.search import search
from hindbrain.palace.index.passages import index_entries
from hindbrain.palace.records import Filter
from hindbrain.search.catalog import Catalog
from support.transcripts import append, assistant, claude, run, tool, user, write

SYMPTOM = "The kiosk freezes whenever the ferry timetable reloads."
CAUSE = "A lock was held across the download. It is now released first."
TURN = [user(SYMPTOM), assistant("Let me look."), run("make check", "deadlock in poller"), assistant(CAUSE)]


def mined(session, home, *steps, name="a"):
    mine(session, [str(write(home / f"{name}.jsonl", claude(*steps, session=name)))])


@pytest.mark.parametrize("query", ["kiosk freezes on timetable reload", "deadlock in poller"])
def test_a_question_or_symptom_brings_its_own_turns_conclusion(session, home, query):
    mined(session, home, *TURN, user("Now the fares."), run("ls"), assistant("They rise in May."))
    first, *others = search(session, query)["results"]
    assert CAUSE in (first["text"], first.get("conclusion", {}).get("text"))
    assert CAUSE not in [hit["text"] for hit in others]
    assert all(hit.get("conclusion", {}).get("text") != CAUSE for hit in others)


def test_a_conclusion_is_named_by_its_drawer_and_comes_with_a_filter_on_the_speaker(session, home):
    mined(session, home, *TURN)
    (hit,) = search(session, "kiosk freezes", speaker="user")["results"]
    key = hit["conclusion"]["drawer_id"]
    assert (hit["text"], session.store.drawers.get([key])[key].text) == (SYMPTOM, CAUSE)
    session.writer.remove([key])
    assert CAUSE not in str(search(session, "kiosk freezes"))


def test_a_turn_that_was_cut_off_has_no_conclusion(session, home):
    mined(session, home, *TURN[:3], user("Stop. Do the fares."), assistant("They rise in May."))
    assert "conclusion" not in search(session, "kiosk freezes", speaker="user")["results"][0]


def test_conclusions_count_against_max_chars(session, home):
    mined(session, home, *TURN[:3], assistant(CAUSE * 10))
    (hit,) = search(session, "kiosk freezes", speaker="user", max_chars=300)["results"]
    assert hit["conclusion"]["text"].startswith(CAUSE)
    assert len(hit["text"] + hit["conclusion"]["text"]) <= 300


def test_a_conclusion_outranks_narration_with_the_same_words(session, home):
    said = "The winch motor overheats under load"
    mined(session, home, user("Look."), assistant(f"{said}, I think."), run("ls"), assistant("Unsure."), name="a")
    mined(session, home, user("Look."), run("ls"), assistant(f"{said}, we found."), name="b")
    assert search(session, "winch motor overheats")["results"][0]["conversation"] == "b"


def test_turns_are_the_same_whether_a_conversation_arrives_whole_or_line_by_line(session, home):
    records, growing = (
        claude(*TURN, user("And?"), user("The fares."), run("ls"), assistant("May.")),
        Catalog(session.store),
    )
    path = write(home / "a.jsonl", [])
    for record in records:
        append(path, [record])
        mine(session, [str(path)])
        growing.refresh()
    (whole := Catalog(session.store)).refresh()
    alive = whole["alive"].nonzero()[0]
    assert len(set(whole["turn"][alive])) == 2
    assert list(growing["turn"][alive]) == list(whole["turn"][alive])
    assert list(growing.conclusions(alive)) == list(whole.conclusions(alive))


REASON = 'Drop the cache\n\nIt hid "stale" fares from the kiosks for an hour.'


@pytest.mark.parametrize(
    "step",
    [
        run(f"git add . && git commit -m \"$(cat <<'EOF'\n{REASON}\nEOF\n)\"", "[main 1a2b3c4] Drop the cache"),
        run(f"gh pr create --title Fares --body '{REASON}'", "https://example.com/o/r/pull/7"),
        run(f"gh pr edit 7 --body-file - <<'EOF'\n{REASON}\nEOF"),
        tool("ExitPlanMode", {"plan": REASON}, "User has approved your plan."),
        tool("Write", {"file_path": "/home/a/.claude/plans/fares.md", "content": REASON}),
    ],
)
def test_only_the_prose_in_a_tool_call_gets_vectors(session, home, step):
    mined(session, home, "Go.", step)
    (drawer,) = session.store.drawers.each(Filter(kinds=("tool",)))
    entries = index_entries(drawer)
    assert [drawer.text[entry.start : entry.stop] for entry in entries if entry.wants_vector] == [REASON]
    assert "".join(drawer.text[entry.start : entry.stop] for entry in entries) == drawer.text


def test_later_hits_are_cut_to_whole_sentences_that_match(session, home):
    filler = "Nothing else was touched here. " * 10
    for name in "ab":
        mined(session, home, "Go.", run("ls"), assistant(f"{filler}{filler}The {name} slipway floods."), name=name)
    first, second = (hit["text"] for hit in search(session, "slipway floods")["results"])
    assert len(second) <= 400 < len(first)
    assert second.startswith("Nothing") and second.endswith("slipway floods.")


def test_a_turn_is_cut_off_even_if_another_conversation_was_stored_before_its_call(session, home):
    mined(session, home, *TURN[:2])
    mined(session, home, "Now the fares.", name="b")
    append(home / "a.jsonl", claude(*TURN[:3], session="a")[2:])
    mine(session, [str(home / "a.jsonl")])
    assert "conclusion" not in search(session, "kiosk freezes", speaker="user")["results"][0]


def test_a_reply_that_is_rewritten_does_not_conclude_a_later_turn(session, home):
    mined(session, home, *TURN, user("Now the fares."), run("ls"), assistant("They rise in May."))
    session.writer.revise(lambda text, _: text.replace("download", "fetch"))
    (hit,) = search(session, "fares", speaker="user")["results"]
    assert hit["conclusion"]["text"] == "They rise in May."


def test_a_word_that_is_mended_into_a_stop_word_is_still_searched(session, home):
    mined(session, home, "It is about the fares.")
    assert [hit["text"] for hit in search(session, "aboutt")["results"]] == ["It is about the fares."]


def test_the_days_that_are_offered_for_part_of_a_day_include_it(session):
    since, before = re.findall(r"=([\d-]+)", search(session, "2 hours ago")["note"])
    assert since < before


def test_a_rewritten_prompt_still_opens_its_own_turn(session, home):
    mined(session, home, *TURN, user("Now the fares, Quillfeather."), run("ls"), assistant("They rise in May."))
    search(session, "kiosk")
    session.writer.revise(lambda text, *_: text.replace("Quillfeather", "someone"))
    for query, conclusion in (("kiosk freezes", CAUSE), ("fares someone", "They rise in May.")):
        assert search(session, query, speaker="user")["results"][0]["conclusion"]["text"] == conclusion
