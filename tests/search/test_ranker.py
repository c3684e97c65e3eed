import json

from hindbrain.base.project import find_project
from hindbrain.operations.mine import mine
from hindbrain.operations.search import search
from support.commands import REPOSITORY, texts_found
from support.transcripts import claude, run, tool, write


def mined(session, home, **conversations):
    mine(session, [str(write(home / f"{name}.jsonl", records)) for name, records in conversations.items()])


def test_a_question_about_a_day_gives_what_was_said_then_and_not_logs_that_print_the_date(session, home):
    log = run("gh run list", "22 January 2026 build 2026-01-22 passed")
    mined(
        session,
        home,
        then=claude("Split the oversized lines.", session="then", start="2026-01-22T09:00:00Z"),
        later=claude("Look at CI.", log, session="later", start="2026-06-26T09:00:00Z"),
    )
    for query, filters in [
        ("what did we do on 22 January 2026", {}),
        ("what did we discuss on 2026-01-22?", {}),
        ("what did we do", {"since": "2026-01-22", "before": "2026-01-23"}),
    ]:
        reply = search(session, query, **filters)
        assert (reply["results"][0]["text"], reply.get("weak")) == ("Split the oversized lines.", None)
    assert search(session, "what happened on 3 March 2026")["weak"]


def test_a_file_that_was_only_read_ranks_below_a_command_and_both_below_a_person(session, home):
    text = "the scrollback buffer is lost"
    mined(session, home, a=claude(tool("Read", {"file_path": "a"}, text), run("b", text), f"Why {text}?"))
    assert [found.split()[0] for found in texts_found(session, "scrollback buffer")] == ["Why", "$", "Read"]


def test_a_repeated_passage_is_kept_but_ranks_below_a_different_one(session, home):
    same, other = "The gauge cable is loose.", "Somebody tripped over the cable of the gauge on the quay."
    mined(
        session,
        home,
        **{name: claude(text, session=name) for name, text in zip("abc", [same, same, other], strict=True)},
    )
    assert texts_found(session, "cable gauge") == [same, other, same]


def test_words_scattered_over_a_long_output_are_a_weak_match(session, home):
    filler = " ".join(f"word{number}" for number in range(60))
    mined(session, home, a=claude("Go on.", run("cat a", f"address {filler} already {filler} bound")))
    assert search(session, "address already bound")["weak"]


def test_each_demo_question_is_answered_from_the_right_day(model, session):
    examples = REPOSITORY / "examples" / "history"
    mine(session, [str(examples / "transcripts")])
    replies = [search(session, asked["question"]) for asked in json.loads((examples / "questions.json").read_bytes())]
    days = [reply["results"][0]["authored_at"][:10] for reply in replies]
    assert days == ["2025-03-04", "2025-04-22", "2025-03-31", "2025-05-14", "2025-03-31"]
    assert not any(reply.get("weak") for reply in replies)


def test_a_deleted_worktree_beside_its_project_belongs_to_it():
    assert find_project("/gone/code/app-worktrees/fix-login").keys == find_project("/gone/code/app").keys
