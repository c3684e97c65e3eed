import json
from contextlib import closing
from pathlib import Path

import pytest

from hindbrain.base.settings import load_settings
from hindbrain.operations.mine import mine
from hindbrain.operations.session import Palace, Session
from hindbrain.palace.records import Filter
from support.databases import NOON, HermesDatabase, OpenCodeDatabase


def opened(kind, home):
    database = kind(home)
    with closing(database.connection):
        yield database


@pytest.fixture(params=[OpenCodeDatabase, HermesDatabase])
def database(request, home):
    yield from opened(request.param, home)


@pytest.fixture
def opencode(home):
    yield from opened(OpenCodeDatabase, home)


@pytest.fixture
def hermes(home):
    yield from opened(HermesDatabase, home)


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
    database.connection.execute("VACUUM INTO ?", [str(home / "copy #1?")])
    assert [mined(session, home / "copy #1?")["added"], mined(session)["added"]] == [1, 0]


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
    (home / "chat.json").write_text(json.dumps({"info": {"id": "ses_1"}, "messages": [message]}))
    assert [mined(session, home / "chat.json")["added"], mined(session)["added"]] == [1, 0]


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


def test_hermes_profiles_are_found(home, session):
    for profile in opened(HermesDatabase, home / "other"):
        profile.begin("s", "/work/ferry")
        profile.say("s", "user", "Which rope?")
    (home / ".hermes/profiles").mkdir(parents=True)
    profile.file.parent.rename(home / ".hermes/profiles/work")
    assert mined(session)["added"] == 1
