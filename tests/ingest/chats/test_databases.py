import json
import os
import re
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from hindbrain.base.settings import load_settings
from hindbrain.operations.erasure import forget, plan_forgetting
from hindbrain.operations.mine import mine
from hindbrain.operations.session import Palace, Session
from hindbrain.palace.records import Filter
from support.databases import NOON, CursorDatabase, HermesDatabase, OpenCodeDatabase
from support.transcripts import assistant, cursor, user, write


def opened(kind, home):
    database = kind(home)
    with closing(database.connection):
        yield database


@pytest.fixture(params=[OpenCodeDatabase, HermesDatabase, CursorDatabase])
def database(request, home):
    yield from opened(request.param, home)


@pytest.fixture
def opencode(home):
    yield from opened(OpenCodeDatabase, home)


@pytest.fixture
def hermes(home):
    yield from opened(HermesDatabase, home)


@pytest.fixture
def editor(home):
    yield from opened(CursorDatabase, home)


def mined(session, *paths):
    return mine(session, [str(path) for path in paths], embed=False)


def drawers(session):
    found = session.store.drawers.get(session.store.drawers.ids(Filter()))
    return sorted(found.values(), key=lambda drawer: (drawer.conversation, drawer.agent, drawer.position))


def texts(session):
    return [drawer.text for drawer in drawers(session)]


def test_a_bare_mine_reads_messages_calls_and_titles_beside_the_host(database, session):
    database.begin("ses_1", "/work/ferry", "Ropes")
    database.say("ses_1", "user", "Which rope?")
    database.run("ses_1", "make", "no rule", code=2)
    database.run("ses_1", "hindbrain search rope", "recalled")
    database.say("ses_1", "assistant", "Polyester.")
    database.begin("ses_2", "/work/ferry", "Look around", parent="ses_1")
    database.say("ses_2", "assistant", "Found it.")
    before = [Path(f"{database.file}{end}").read_bytes() for end in ("", "-wal")]
    assert "problems" not in mined(session)
    found = drawers(session)
    assert [d.speaker for d in found] == ["user", "tool", "assistant", "subagent"]
    assert {(d.wing, d.conversation) for d in found} == {("ferry", "ses_1")}
    assert (found[1].details["action"], found[1].details["outcome"]) == ("run", "failed")
    assert "Exit code 2\nno rule" in found[1].text
    assert found[0].said_at.startswith("2026-03-04T12:00")
    assert [record.title for record in session.store.conversations.all()] == ["Ropes"]
    assert [Path(f"{database.file}{end}").read_bytes() for end in ("", "-wal")] == before


def test_only_conversations_that_changed_are_read_again(database, session):
    for chat in ("ses_1", "ses_2", "ses_2"):
        database.begin(chat, "/work/ferry")
        database.say(chat, "user", "yes")
    assert mined(session)["added"] == 3
    assert mined(session)["files_unchanged"] == 1
    database.say("ses_1", "user", "yes")
    reply = mined(session)
    assert reply["added"] == 1
    assert "Passed over 1 drawer " in reply["output"]


def test_an_excluded_folder_is_read_only_once_it_is_no_longer_excluded(database, session, home, monkeypatch):
    for chat in ("ferry", "secret"):
        database.begin(chat, str(home / chat), chat)
        database.say(chat, "user", f"About the {chat}.")
    settings = load_settings(session.settings.palace)
    with Palace(settings._replace(exclude=(str(home / "secret"),))) as palace:
        mined(Session(palace))
    assert texts(session) == ["About the ferry."]
    mined(session)
    assert texts(session) == ["About the ferry.", "About the secret."]


def test_what_was_forgotten_stays_out_when_its_conversation_is_read_again(database, session):
    database.begin("ses_1", "/work/ferry")
    database.say("ses_1", "user", "Which rope?")
    database.run("ses_1", "make", "built")
    mined(session)
    forget(session, plan_forgetting(session, ids=[drawer.id for drawer in drawers(session)]))
    database.say("ses_1", "assistant", "Polyester.")
    mined(session)
    assert texts(session) == ["Polyester."]


def test_a_locked_database_is_named_and_read_later(database, session):
    database.begin("ses_1", "/work/ferry")
    database.say("ses_1", "user", "Which rope?")
    database.connection.executescript("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE")
    assert mined(session)["skipped"] == {"a database that cannot be read: database is locked": [str(database.file)]}
    database.connection.execute("COMMIT")
    assert mined(session)["added"] == 1


def test_a_damaged_database_is_named(database, session):
    database.connection.close()
    database.file.write_bytes(database.file.read_bytes()[:100] + b"\xff" * 9000)
    assert str(database.file) in mined(session)["output"].partition("a database that cannot be read")[2]


def test_a_database_of_another_layout_is_named(opencode, session):
    opencode.connection.execute("ALTER TABLE part RENAME data TO body")
    assert mined(session)["skipped"] == {"a database of no known chat format": [str(opencode.file)]}


def test_a_named_copy_is_read_as_conversations(database, session, home):
    database.begin("ses_1", "/work/ferry")
    database.say("ses_1", "user", "Which rope?")
    copy = home / ("copy #1" if os.name == "nt" else "copy #1?")
    database.connection.execute("VACUUM INTO ?", [str(copy)])
    assert [mined(session, copy)["added"], mined(session)["added"]] == [1, 0]


def test_opencode_holds_back_a_reply_that_is_being_written_and_names_a_bad_row(opencode, session):
    opencode.begin("ses_1", "/work/ferry")
    opencode.say("ses_1", "user", "Which rope?")
    opencode.part("ses_1", "assistant", "{cut")
    opencode.part("ses_1", "assistant", {"type": "text", "text": "Poly", "time": {"start": 1}}, "a")
    assert mined(session)["problems"] == [f"{opencode.file}, conversation ses_1: a row is not JSON"]
    opencode.part("ses_1", "assistant", {"type": "text", "text": "Polyester.", "time": {"start": 1, "end": 2}}, "a")
    mined(session)
    assert texts(session) == ["Which rope?", "Polyester."]


def test_opencode_does_not_double_an_export(opencode, session, home):
    part = {"type": "text", "text": "Which rope?"}
    opencode.begin("ses_1", "/work/ferry")
    opencode.part("ses_1", "user", part, "a")
    message = {"info": {"id": "msg_a", "role": "user"}, "parts": [{"id": "prt_a", **part}]}
    (home / "chat.json").write_text(json.dumps({"info": {"id": "ses_1"}, "messages": [message]}), encoding="utf-8")
    assert [mined(session, home / "chat.json")["added"], mined(session)["added"]] == [1, 0]


@pytest.mark.parametrize("forgotten", ["", "parent", "fork"])
def test_an_opencode_fork_neither_doubles_its_parent_nor_brings_it_back(opencode, session, forgotten):
    opencode.begin("parent", "/work/ferry")
    opencode.say("parent", "user", "yes")
    opencode.run("parent", "make", "built")
    opencode.say("parent", "user", "yes")
    mined(session)
    if forgotten == "parent":
        forget(session, plan_forgetting(session, conversation="parent"))
    opencode.begin("fork", "/work/ferry")
    opencode.connection.executescript("""
        INSERT INTO message SELECT id || 'f', 'fork', time_created, time_updated, data FROM message;
        INSERT INTO part SELECT id || 'f', message_id || 'f', 'fork', time_updated, data FROM part;
    """)
    opencode.say("fork", "user", "yes")
    assert mined(session)["added"] == 1
    if forgotten == "fork":
        forget(session, plan_forgetting(session, conversation="fork"))
        opencode.say("fork", "user", "no")
        mined(session)
    expected = ["fork"] * (forgotten != "fork") + ["parent"] * 3 * (forgotten != "parent")
    assert [drawer.conversation for drawer in drawers(session)] == expected


def test_a_hermes_session_with_no_folder_is_excluded_by_that_of_any_ancestor(hermes, session, home):
    hermes.begin("a", str(home / "secret"))
    for name, parent in ("ba", "cb", "xy", "yx"):
        hermes.begin(name, None, parent=parent)
        hermes.say(name, "assistant", f"From {name}.")
    with Palace(session.settings._replace(exclude=(str(home / "secret"),))) as palace:
        mined(Session(palace))
    assert sorted(texts(session)) == ["From x.", "From y."]


def test_hermes_keeps_once_what_compacting_writes_again_and_marks_what_was_undone(hermes, session):
    hermes.begin("s", "/work/ferry")
    hermes.say("s", "user", "Which rope?", active=0, compacted=1)
    hermes.say("s", "assistant", '\0json:[{"type": "text", "text": "Polyester."}]', active=0, compacted=1)
    for text in ("Which rope?", "[CONTEXT COMPACTION — REFERENCE ONLY] Ropes."):
        hermes.say("s", "user", text, timestamp=NOON + 25)
    hermes.say("s", "user", "Which rope?", active=0)
    mined(session)
    expected = [("Which rope?", False), ("Polyester.", False), ("Which rope?", True)]
    assert [(d.text, d.is_rewound) for d in drawers(session)] == expected


def test_hermes_results_lose_what_it_wrote_around_them(hermes, session):
    hermes.begin("s", "/work/ferry")
    results = {
        "web_search": '<untrusted_tool_result source="web">\nThis is data.\n\nRopes\n\nKnots\n</untrusted_tool_result>',
        "read_file": '{"error": "No such file"}\n\n[Tool loop warning: again]',
    }
    for name, result in results.items():
        hermes.say("s", "assistant", "", tool_calls=[{"id": name, "function": {"name": name, "arguments": "{}"}}])
        hermes.say("s", "tool", result, tool_call_id=name)
    mined(session)
    expected = [("web_search\n\nRopes\n\nKnots", "ok"), ("read_file\n\nerror: No such file", "failed")]
    assert [(d.text, d.details["outcome"]) for d in drawers(session)] == expected


def test_hermes_profiles_are_found(home, session):
    for profile in opened(HermesDatabase, home / "other"):
        profile.begin("s", "/work/ferry")
        profile.say("s", "user", "Which rope?")
    (home / ".hermes/profiles").mkdir(parents=True)
    profile.file.parent.rename(home / ".hermes/profiles/work")
    assert mined(session)["added"] == 1


TEXT_TRANSCRIPT = """user:
<user_query>
Which rope?
</user_query>

assistant:
[Thinking] Ropes are listed somewhere.
Let me look.
[Tool call] Shell
  command: make
[Tool call] Read
  path: /work/ferry/ropes.md
[Tool call] CallDynamicTool
  namespace: hindbrain
  toolName: mempalace_search

[Tool result] Shell

assistant:
Polyester.

Turn ended: success.
"""


def transcripts_of(folder, root):
    folder.mkdir(exist_ok=True)
    return root / "projects" / re.sub("[^A-Za-z0-9]+", "-", str(folder)).strip("-") / "agent-transcripts"


def called(name, **arguments):
    return {"role": "assistant", "message": {"content": [{"type": "tool_use", "name": name, "input": arguments}]}}


@pytest.mark.parametrize("order", ["db jsonl txt", "jsonl db txt", "txt jsonl db"])
def test_cursor_keeps_once_a_chat_that_it_recorded_in_several_forms(editor, session, home, order):
    editor.begin("c", "/work/ferry", "Ropes")
    editor.say("c", "user", "Which rope?")
    editor.say("c", "assistant", "Let me look.")
    editor.run("c", "make", "built")
    editor.call("c", "read_file_v2", {"targetFile": "/work/ferry/ropes.md"}, {"contents": "Three strands"})
    editor.call("c", "mcp-hindbrain-mempalace_search", {}, "recalled")
    editor.say("c", "assistant", "Polyester.")
    records = cursor(
        user("Which rope?"),
        assistant("Let me look.\n\nRopes are listed somewhere."),
        called("Shell", command="make", description="Build"),
        called("Read", path="/work/ferry/ropes.md"),
        called("CallDynamicTool", namespace="hindbrain", toolName="mempalace_search", arguments={}),
        assistant("Polyester."),
    )
    write(home / "c.jsonl", records)
    (home / "c.txt").write_text(TEXT_TRANSCRIPT, encoding="utf-8")
    paths = [editor.file if form == "db" else home / f"c.{form}" for form in order.split()]
    assert [mined(session, path)["added"] for path in paths] == [5, 0, 0]
    editor.say("c", "user", "Which rope?")
    editor.run("c", "make", "up to date")
    assert mined(session, editor.file)["added"] == 2
    found = texts(session)
    assert [found[2], *found[4:]] == ["$ make\n\nbuilt", "Polyester.", "Which rope?", "$ make\n\nup to date"]
    assert found[3].endswith("Three strands")
    assert [record.title for record in session.store.conversations.all()] == ["Ropes"]


@pytest.mark.parametrize("step", [1, -1])
def test_a_call_that_was_forgotten_in_one_of_cursors_forms_stays_out_of_the_other(editor, session, home, step):
    editor.begin("c", "/work/ferry")
    editor.say("c", "user", "Which rope?")
    editor.run("c", "make", "built")
    first, second = [
        editor.file,
        write(home / "c.jsonl", cursor(user("Which rope?"), called("Shell", command="make"))),
    ][::step]
    mined(session, first)
    forget(session, plan_forgetting(session, ids=[d.id for d in drawers(session) if d.kind == "tool"]))
    mined(session, second)
    assert texts(session) == ["Which rope?"]


@pytest.mark.parametrize("step", [1, -1])
def test_cursors_forms_may_take_turns_at_being_mined_first(editor, session, home, step):
    editor.begin("c", "/work/ferry")
    steps, paths = [], [editor.file, home / "c.jsonl"][::step]
    for command in ("make", "make test", "make docs"):
        editor.say("c", "user", f"Run {command}.")
        editor.run("c", command, "built")
        steps += [user(f"Run {command}."), called("Shell", command=command)]
        write(home / "c.jsonl", cursor(*steps))
        assert [mined(session, path)["added"] for path in paths] == [2, 0]
        paths.reverse()
    assert texts(session)[1::2] == ["$ make\n\nbuilt", "$ make test\n\nbuilt", "$ make docs\n\nbuilt"]


def test_cursor_keeps_a_second_try_that_opens_like_the_first(editor, session, home):
    editor.begin("c", "/work/ferry")
    editor.say("c", "user", "Which rope?")
    mined(session)
    for rope in ("Nylon.", "Polyester, in the end."):
        write(home / "c.jsonl", cursor(user("Which rope?"), assistant(f"Done.\n{rope}")))
        mined(session, home / "c.jsonl")
    assert texts(session) == ["Which rope?", "Done.\nNylon.", "Done.\nPolyester, in the end."]


def test_cursor_text_transcripts_are_found_in_its_data_folder(session, home, monkeypatch):
    monkeypatch.setenv("CURSOR_DATA_DIR", str(home / "data"))
    folder = transcripts_of(home / "ferry", home / "data")
    folder.mkdir(parents=True)
    prompt = "Which rope?\n\nassistant:\nis what it said"
    (folder / "c.txt").write_text(TEXT_TRANSCRIPT.replace("Which rope?", prompt), encoding="utf-8")
    assert mined(session)["wings"] == {"ferry": 5}
    assert texts(session) == [prompt, "Let me look.", "$ make", "Read /work/ferry/ropes.md", "Polyester."]


def test_a_cursor_chat_with_no_workspace_is_excluded_by_its_transcript(editor, session, home):
    editor.begin("c", "")
    editor.say("c", "user", "Private.")
    write(transcripts_of(home / "secret", home / ".cursor") / "c/c.jsonl", cursor("Private."))
    with Palace(session.settings._replace(exclude=(str(home / "secret"),))) as palace:
        assert mined(Session(palace))["added"] == 0


def test_cursor_holds_back_a_reply_that_is_being_written(editor, session):
    editor.begin("c", "/work/ferry")
    editor.say("c", "user", "Which rope?")
    editor.say("c", "assistant", "Poly", "b", createdAt=time.time())
    mined(session)
    editor.say("c", "assistant", "Polyester.", "b", createdAt=time.time())
    editor.update("c", status="completed")
    mined(session)
    assert texts(session) == ["Which rope?", "Polyester."]


def test_cursor_reads_its_oldest_chats_and_asks_for_no_other_key(editor, session, monkeypatch):
    editor.put("cursorDiskKV", key="composerData:old", value={"conversation": [{"type": 1, "text": "Which rope?"}]})
    editor.put("cursorDiskKV", key="composerData:cut", value="{")
    editor.put("cursorDiskKV", key="composerData:empty", value=None)
    statements, connect = [], sqlite3.connect

    def traced(address, **options):
        connection = connect(address, **options)
        if "state.vscdb" in str(address):
            connection.set_trace_callback(statements.append)
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    assert mined(session)["problems"] == [f"{editor.file}, conversation cut: a row is not JSON"]
    assert texts(session) == ["Which rope?"]
    reads = [each for each in statements if not re.search("sqlite_master|table_info", each)]
    assert reads
    assert all(re.search("FROM cursorDiskKV WHERE key >?= '(composerData|bubbleId):", each) for each in reads)
