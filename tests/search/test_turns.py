"""A hit within its turn: what it brings, and which hits are kept apart."""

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
