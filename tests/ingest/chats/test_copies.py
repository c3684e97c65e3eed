"""A host's copy of a message is not new speech."""

import re
from datetime import datetime
from itertools import permutations

import pytest

from hindbrain.operations.drawers import find_drawer
from hindbrain.operations.erasure import forget, plan_forgetting
from hindbrain.operations.mine import mine
from hindbrain.palace.records import Drawer, Filter, Tombstone
from hindbrain.transfer.merger import Merger
from support.transcripts import claude, run, write

MARCH, TURN, JUNE = "2026-03-04T10:00:00Z", "2026-03-04T10:05:00Z", "2026-06-20T09:00:00Z"
LATER = "2026-06-20T09:01:00Z"


def uuid_at(time, serial=0):
    digits = f"{int(datetime.fromisoformat(time).timestamp() * 1000):012x}"
    return f"{digits[:8]}-{digits[8:]}-7000-8000-{serial:012}"


PARENT = uuid_at(MARCH)


def line(time, kind, **payload):
    return {"timestamp": time, "type": kind, "payload": payload}


def header(time, serial=0, **more):
    return line(time, "session_meta", id=uuid_at(time, serial), timestamp=time, cwd="/ferry", **more)


def turn(time, prompt, reply, serial=0):
    return [
        line(time, "event_msg", type="task_started", turn_id=uuid_at(time, 100 + serial)),
        line(time, "event_msg", type="user_message", message=prompt),
        line(time, "event_msg", type="agent_message", message=reply),
    ]


def parent():
    return [header(MARCH), *turn(TURN, "Use channel 14", "Stored.")]


def fork(serial=1, **more):
    replay = [record | {"timestamp": JUNE} for record in parent()]
    return [header(JUNE, serial, forked_from_id=PARENT, **more), *replay, *turn(LATER, "yes", "Done.", serial)]


def claude_copy(records, session_id="later", **more):
    return [record | {"sessionId": session_id, **more} for record in records]


def take(session, name, records):
    return mine(session, [str(write(f"{name}.jsonl", records))])["output"]


def drawers(session):
    return list(session.store.drawers.each(Filter()))


def said(session):
    return sorted((d.text, d.speaker, d.said_at) for d in drawers(session))


def texts(session):
    return sorted(d.text for d in drawers(session))


def parents(session):
    return {c.conversation: c.parent for c in session.store.conversations.all() if c.parent}


def as_in_format_1(session, *transcripts):
    """Leaves what the release stored: every copy, with no marks."""
    held = []
    for number, records in enumerate(transcripts):
        take(session, f"old{number}", records)
        held += [d.without_details("aliases", "copied") for d in drawers(session)]
        session.writer.remove([d.id for d in drawers(session)])
    session.writer.add([session.writer.prepare(d) for d in held])
    return held


FIRST_TURN = [("Stored.", "assistant", TURN), ("Use channel 14", "user", TURN)]


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_forks_add_only_their_own_turns_in_any_order(session, order):
    for number in order:
        take(session, number, fork(number) if number else parent())
    assert said(session) == sorted(FIRST_TURN + [("yes", "user", LATER), ("Done.", "assistant", LATER)] * 2)
    assert {d.conversation for d in drawers(session) if d.said_at == TURN} == {PARENT}
    assert parents(session) == {uuid_at(JUNE, 1): PARENT, uuid_at(JUNE, 2): PARENT}


def test_subagents_without_their_parent_keep_its_dates_and_speakers(session):
    for number in (1, 2):
        take(session, number, fork(number, source={"subagent": {"thread_spawn": {"parent_thread_id": PARENT}}}))
    assert said(session) == sorted(FIRST_TURN + [("yes", "subagent", LATER), ("Done.", "subagent", LATER)] * 2)


@pytest.mark.parametrize("step", [1, -1])
def test_a_backgrounded_conversation_points_to_the_one_that_it_copied(session, step):
    records = claude("yes", run("make", "built"), "yes", "Done.")
    files = [("first", records[:-1]), ("second", claude_copy(records, sessionKind="bg"))]
    for name, content in files[::step]:
        take(session, name, content)
    assert [d.text for d in drawers(session) if d.conversation == "later"] == ["Done."]
    assert len(drawers(session)) == 4
    assert parents(session) == {"later": records[0]["sessionId"]}


def test_a_result_whose_call_was_unreadable_is_kept(session):
    prompt, _, result = claude("Build it", run("make", "built"))
    take(session, "talk", [prompt, result])
    assert texts(session) == ["Build it", "built"]


def test_the_late_result_of_a_forgotten_call_stays_out_of_a_copy(session):
    records = claude("Build it", run("make", "built"))
    take(session, "first", records)
    forget(session, plan_forgetting(session, ids=[d.id for d in drawers(session) if d.kind == "tool"]))
    take(session, "second", claude_copy(records[:-1]))
    take(session, "second", claude_copy(records))
    assert texts(session) == ["Build it"]


def test_an_id_that_was_hidden_proves_nothing(session):
    (record,) = claude("yes")
    take(session, "one", [record | {"uuid": "REDACTED"}])
    take(session, "two", claude_copy([record], uuid="REDACTED", timestamp=JUNE))
    assert texts(session) == ["yes", "yes"]


@pytest.mark.parametrize("step", [1, -1])
def test_what_codex_imported_from_claude_code_is_kept_once(session, step):
    original = [record | {"timestamp": TURN} for record in claude("Use channel 14", "Stored.")]
    imported = turn(
        JUNE, "Use channel 14", "Stored.\n\n[external_agent_tool_call: Bash]\nls\n[/external_agent_tool_call]"
    )
    imported[0]["payload"] |= {"turn_id": "external-import-turn-1"}
    imported[0]["payload"]["started_at"] = int(datetime.fromisoformat(TURN).timestamp())
    for name, records in [("claude", original), ("codex", [header(JUNE), *imported])][::step]:
        take(session, name, records)
    assert said(session) == FIRST_TURN
    assert {d.host for d in drawers(session)} == {"claude"}


@pytest.mark.parametrize("what", ["ids", "conversation", "source"])
def test_what_was_forgotten_does_not_return_in_a_later_copy(session, what):
    records = claude("Use channel 14", "Stored.")
    take(session, "first", records[:1])
    (drawer,) = drawers(session)
    names = {"ids": [drawer.id], "conversation": drawer.conversation, "source": drawer.source}
    forget(session, plan_forgetting(session, **{what: names[what]}))
    take(session, "second", claude_copy(records))
    assert texts(session) == ["Stored."]


def test_forgetting_a_fork_leaves_its_parent(session):
    take(session, "parent", parent())
    take(session, "fork", fork())
    forget(session, plan_forgetting(session, conversation=uuid_at(JUNE, 1)))
    take(session, "fork-again", fork())
    assert said(session) == FIRST_TURN


@pytest.mark.parametrize("step", [1, -1])
def test_copies_that_format_1_holds_show_once_and_answer_to_their_ids(session, step):
    held = as_in_format_1(session, parent(), fork())
    outputs = [take(session, name, records) for name, records in [("parent", parent()), ("fork", fork())][::step]]
    assert texts(session) == ["Done.", "Stored.", "Use channel 14", "yes"]
    assert sum(map(int, re.findall(r"Joined (\d+) drawer", "".join(outputs)))) == len(held) - 4
    assert [find_drawer(session, d.id).text for d in held] == [d.text for d in held]


@pytest.mark.parametrize("step", [1, -1])
def test_a_tombstone_of_format_1_reaches_the_copies(session, step):
    held = as_in_format_1(session, parent(), fork())
    session.writer.bury([Tombstone("drawer", held[0].id, JUNE, held[0].wing)])
    for name, records in [("parent", parent()), ("fork", fork())][::step]:
        take(session, name, records)
    assert texts(session) == ["Done.", "Stored.", "yes"]


def test_an_import_from_a_palace_that_mined_only_the_copy_adds_none(session):
    take(session, "fork", fork())
    exported = drawers(session)
    session.writer.remove([d.id for d in exported])
    take(session, "parent", parent())
    list(Merger(session.store, session.writer).merge(exported))
    assert texts(session) == ["Done.", "Stored.", "Use channel 14", "yes"]


def test_an_approval_reviewer_is_left_out(session):
    take(session, "parent", parent())
    take(session, "review", [header(JUNE, source={"subagent": {"other": "guardian"}}), *turn(JUNE, "Judge", "allow")])
    assert said(session) == FIRST_TURN


def test_a_rollback_marks_turns_that_an_earlier_capture_stored(session):
    records = [*parent(), *turn(JUNE, "Use 16", "Changed.")]
    take(session, "talk", records)
    take(session, "talk", [*records, line(LATER, "event_msg", type="thread_rolled_back", num_turns=1)])
    assert [d.text for d in drawers(session) if d.is_rewound] == ["Use 16", "Changed."]


@pytest.mark.parametrize(
    ("source", "prompt", "expected"),
    [
        ("vscode", "\n# In app browser:\n- a tab\n\n## My request for Codex:\nFix it", ("Fix it", "user")),
        ("exec", "Fix it", ("Fix it", "user")),
        ("exec", "Review this.\nReply in JSON.", ("Review this.\nReply in JSON.", "subagent")),
        ("mcp", "Fix it", ("Fix it", "subagent")),
    ],
)
def test_only_a_persons_words_in_codex_are_the_users(session, source, prompt, expected):
    take(session, "talk", [header(MARCH, source=source), *turn(TURN, prompt, "")])
    assert said(session) == [(*expected, TURN)]


def test_a_codex_answer_carries_its_question_and_a_call_its_folder(session):
    asked = '{"questions": [{"id": "a", "question": "Which quay?"}], "workdir": "docs"}'
    call = line(TURN, "response_item", type="function_call", name="request_user_input", call_id="c", arguments=asked)
    output = '{"answers": {"a": {"answers": ["North"]}}}'
    records = [header(MARCH, git={"commit_hash": "abc123"}), call]
    take(session, "talk", records)
    take(
        session,
        "talk",
        [*records, line(TURN, "response_item", type="function_call_output", call_id="c", output=output)],
    )
    by_kind = {d.kind: d for d in drawers(session)}
    assert by_kind["message"].text == "Q: Which quay?\nA: North"
    assert by_kind["tool"].details["folder"] == "/ferry/docs"
    assert [c.commit for c in session.store.conversations.all()] == ["abc123"]


def test_forgetting_one_agents_prompt_leaves_that_of_a_parallel_one(session, home):
    for name in ("one", "two"):
        write(home / "chats" / f"{name}.jsonl", claude("Fix the build", f"{name} did it", session=name))
    mine(session, [str(home / "chats")])
    forget(session, plan_forgetting(session, conversation="one"))
    mine(session, [str((home / "chats").rename(home / "moved"))])
    assert [drawer.text for drawer in session.store.drawers.each(Filter())] == ["Fix the build", "two did it"]


def test_forgetting_reaches_the_subagents_copies_that_the_last_release_stored(session):
    threads = {"first": "", "again": "", "copy": "helper", "other-copy": "reviewer"}
    place = {"host": "codex", "conversation": "talk", "source": "/gone/talk.jsonl"}
    said = [Drawer(key, "ferry", "talk", "message", "yes", agent=agent, **place) for key, agent in threads.items()]
    session.writer.add(list(map(session.writer.prepare, said)))
    forget(session, plan_forgetting(session, ["first"]))
    assert [drawer.id for drawer in session.store.drawers.each(Filter())] == ["again"]
