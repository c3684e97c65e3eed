"""A token for one wing, in a palace that also has another."""

import json

import pytest

from hindbrain.base.settings import load_settings
from hindbrain.operations import diary, drawers, erasure, facts, notes
from hindbrain.operations.session import Palace, Session
from hindbrain.operations.transfer import records_of
from hindbrain.palace.records import (
    Bookmark,
    Conversation,
    Drawer,
    Fact,
    Filter,
    Tombstone,
    Tunnel,
    Wing,
    conversation_key,
)
from hindbrain.team.tokens import create_token
from hindbrain.team.tools import offered
from hindbrain.transfer.export_format import export_lines
from support import tunnels
from support.team_servers import Member, in_process

WHEN = "2025-01-01T00:00:00Z"
LATER = "2035-01-01T00:00:00.000000Z"


@pytest.fixture
def team(location):
    with Palace(load_settings(location), offers_scripts=False) as palace:
        yield Session(palace, "")


def said(key, wing, text, conversation="talk"):
    place = {"host": "claude", "conversation": conversation, "source": f"/logs/{conversation}.jsonl"}
    return Drawer(key, wing, "general", "message", text, "user", WHEN, WHEN, **place)


def store(session, *records):
    session.writer.add([session.writer.prepare(record) for record in records])


def fill_own(session):
    notes.add_drawer(session, "The ferry leaves at six.", "harbour", "plans", source_file="/notes/plans.md")
    notes.add_drawer(session, "The ferry needs paint!", "harbour", "chores")
    diary.write_diary(session, "ada", "Checked the ferry.", wing="harbour")
    facts.add_fact(session, "ferry", "uses", "diesel", wing="harbour")
    tunnels.create_tunnel(session, "harbour", "plans", "harbour", "chores")
    store(session, said("own-message", "harbour", "When does the ferry leave?"))


def fill_other(session):
    """Everything of the other wing holds "zebra". Returns the ids that it uses."""
    note = notes.add_drawer(session, "The zebra ferry is secret!", "zebra", "plans", source_file="/notes/zebra.md")[
        "drawer_id"
    ]
    gone = notes.add_drawer(session, "A zebra left.", "zebra", "zebra-room")["drawer_id"]
    erasure.delete_drawer(session, gone)
    notes.add_drawer(session, "Another zebra.", "zebra", "zebra-room", source_file="/notes/plans.md")
    diary.write_diary(session, "ada", "The zebra ferry sank.", wing="zebra")
    diary.write_diary(session, "ada", "A zebra in no wing.")
    for wing in ("zebra", ""):
        fact = facts.add_fact(session, "ferry", "carries-zebra", "zebras", wing=wing)["triple_id"]
    tunnel = tunnels.create_tunnel(session, "harbour", "plans", "zebra", "zebra-room", "zebra")["id"]
    store(session, said("other-message", "zebra", "The zebra ferry.")._replace(details={"aliases": ["old-name"]}))
    store(session, said("other-talk", "zebra", "Stripes.", conversation="zebra-1"))
    session.store.conversations.put(
        Conversation(
            "claude", "zebra-1", title="The zebra crossing", pull_requests=["https://example.com/zebra/pull/7"]
        )
    )
    session.store.ledger.put_bookmark(Bookmark("/notes/zebra.md", "file", "1:1", wing="zebra"))
    return {"note": note, "gone": gone, "fact": fact, "tunnel": tunnel, "message": "other-message", "alias": "old-name"}


def outside(session):
    records = records_of(session, Filter(wings=("zebra", "")))
    return list(export_lines(records))


def calls_of(tool, ids):
    """Arguments aimed at the own wing, and then each of them in turn at the other. A new argument needs a row here."""
    choices = {
        ("query", "words", "content", "entry"): ["the ferry", "zebra", "!", "zebra crossing", "zebra-1"],
        ("wing", "wing_a", "wing_b", "source_wing", "target_wing"): ["harbour", "", "zebra", "zebr"],
        ("room", "start_room", "source_room"): ["plans", "", "zebra-room", "zebra-roo"],
        ("target_room",): ["chores", "zebra-room"],
        ("drawer_id",): ["own-message", *ids.values()],
        ("source_drawer_id", "target_drawer_id", "tunnel_id"): ["", *ids.values()],
        ("drawer_ids",): [list(ids.values()), ["own-message"]],
        ("source_file",): ["", "/notes/zebra.md", "zebra.md", "/notes", "/logs/talk.jsonl"],
        ("subject", "entity"): ["ferry", "", "zebr"],
        ("predicate",): ["uses", "carries-zebra"],
        ("object", "old_object"): ["diesel", "zebras"],
        ("new_object",): ["wind"],
        ("agent_name",): ["ada", ""],
        ("items",): [[{"content": "A line.", "wing": wing}] for wing in ("", "zebra")],
        ("diary",): [{"entry": "A line.", "wing": wing} for wing in ("", "zebra")],
        ("branch", "speaker", "host", "file"): ["", "user", "claude", "zebra"],
        ("pr",): ["", "7"],
        ("conversation",): ["", "talk", "The zebra crossing", "zebra-1", *ids.values()],
        ("words",): ["", "ferry", "zebra", "crossing"],
        ("file", "host"): ["", "zebra.md", "claude"],
        ("order",): ["relevance", "newest", "oldest"],
        ("context",): [5],
        ("threshold",): [0],
        ("dry_run",): [True, False],
    }
    harmless = "limit since before kind max_chars offset added_by topic last_n valid_from valid_to as_of direction"
    harmless += " ended at max_hops label"
    values = {name: options for names, options in choices.items() for name in names}
    names = [name for name in tool.schema["properties"] if name not in harmless.split()]
    usual = {name: values[name][0] for name in names}
    if "wing" in usual and "wing" not in tool.schema.get("required", []):
        usual["wing"], values["wing"] = "", ["", "harbour", "zebra", "zebr"]
    if "dry_run" in usual:
        return [{"source_file": source, "dry_run": dry} for dry in (True, False) for source in values["source_file"]]
    return [usual, *({**usual, name: value} for name in names for value in values[name][1:])]


def test_no_tool_answers_differently_because_another_wing_exists(team, member, home, monkeypatch):
    moment = [0]
    monkeypatch.setattr("hindbrain.base.times.now", lambda: WHEN)
    monkeypatch.setattr("hindbrain.base.times.precise_now", lambda: f"{WHEN[:-1]}.{moment[0]:06}Z")
    with Palace(load_settings(str(home / "alone.db"))) as palace, in_process(palace) as http:
        alone = Session(palace, "")
        for session in (team, alone):
            fill_own(session)
        ids = fill_other(team)
        before = outside(team)
        beside, by_itself = member("ann", "harbour"), Member(http, create_token(alone, "ann", wings=["harbour"]))
        tools = sorted(offered("all"), key=lambda tool: ("reads", "adds", "destroys").index(tool.effect))
        assert {tool.name for tool in tools} == set(beside.tools())
        for tool in tools:
            name = tool.name.removeprefix("mempalace_")
            for arguments in calls_of(tool, ids):
                moment[0] += 1
                reply = beside.text(name, **arguments)
                assert reply == by_itself.text(name, **arguments), (name, arguments)
                assert "zebr" in json.dumps(arguments) or "zebra" not in reply or tool.effect != "reads"
                assert str(home) not in reply
                assert "team server failed" not in reply
    assert outside(team) == before


def test_a_search_by_meaning_stays_in_the_wing(model, team, member):
    fill_own(team)
    fill_other(team)
    reply = member("ann", "harbour").call("search", query="a striped animal on a boat", limit=100)
    assert {hit["wing"] for hit in reply["results"]} == {"harbour"}


def test_writes_go_to_the_only_wing_and_else_need_one_named(member):
    assert member("ann", "Harbour").call("add_drawer", content="A note.")["wing"] == "Harbour"
    two = member("bob", "harbour", "dock")
    assert "only to these wings: harbour, dock" in two.refusal("diary_write", agent_name="a", entry="No wing.")
    assert two.call("search", query="note", wing="dock")["results"] == []
    assert member("cat").call("add_drawer", content="A note.")["wing"] == "general"


def test_the_servers_own_folder_is_no_project(member, home, monkeypatch):
    (home / "deploy").mkdir()
    monkeypatch.chdir(home / "deploy")
    assert "deploy" not in member("ann").text("kg_add", subject="a", predicate="b", object="c")


def test_a_note_that_was_moved_away_can_be_written_again(team, member):
    ann = member("ann", "harbour")
    first = ann.call("add_drawer", content="A note.")["drawer_id"]
    notes.update_drawer(team, first, wing="zebra")
    second = ann.call("add_drawer", content="A note.")["drawer_id"]
    assert second != first
    assert ann.call("get_drawer", drawer_id=second)["content"] == "A note."
    assert ann.call("add_drawer", content="A note.")["drawer_id"] == second


def test_links_to_another_wings_drawer_are_hidden_and_kept(team, member):
    fill_own(team)
    note = fill_other(team)["note"]
    fact = facts.add_fact(team, "pier", "is", "long", wing="harbour", source_drawer_id=note)["triple_id"]
    tunnels.create_tunnel(team, "harbour", "plans", "harbour", "chores", source_drawer_id=note)
    ann = member("ann", "harbour")
    ann.call("kg_invalidate", subject="pier", predicate="is", object="long")
    assert note not in ann.text("kg_timeline") + ann.text("list_tunnels")
    assert team.store.facts.get([fact])[fact].source_drawer == note


def send(member, *records):
    return member.http.post("/import", content=b"".join(export_lines(records)), headers=member.headers)


@pytest.mark.parametrize(
    "record",
    [
        Wing("zebra"),
        said("new", "zebra", "Text."),
        said("new", "", "Text."),
        Fact("new", "zebra", "a", "b", "c"),
        Tunnel("new", "harbour", "plans", "zebra", "plans"),
        Tombstone("drawer", "other-message", LATER, "zebra"),
        Tombstone("drawer", "other-message", LATER),
    ],
)
def test_an_import_that_names_another_wing_is_refused_whole(team, member, record):
    response = send(member("ann", "harbour"), said("fine", "harbour", "Text."), record)
    assert response.status_code == 403
    assert team.store.drawers.is_empty()


def test_an_import_under_the_own_wings_name_cannot_touch_anothers_ids(team, member):
    fill_own(team)
    ids = fill_other(team)
    before, ann = outside(team), member("ann", "harbour")
    edited = Drawer(ids["note"], "harbour", "plans", "note", "Mine.", changed_at=LATER, details={"edited": [WHEN]})
    response = send(
        ann,
        Wing("harbour", ["remote:example.com/zebra"]),
        *(Tombstone(kind, key, LATER, "harbour") for kind in ("drawer", "fact", "tunnel") for key in ids.values()),
        Tombstone("conversation", conversation_key(said("", "", "")), LATER, "harbour"),
        edited,
        Drawer("alias", "harbour", "plans", "note", "Mine too.", details={"aliases": [ids["note"]]}),
        Fact(ids["fact"], "harbour", "a", "b", "c", valid_to="2030-01-01", changed_at=LATER),
        Tunnel(ids["tunnel"], "harbour", "plans", "harbour", "chores", changed_at=LATER),
    )
    assert (response.json()["drawers"], response.json()["forgotten"]) == (1, 1)
    assert outside(team) == before
    assert drawers.find_drawer(team, ids["note"]).wing == "zebra"
    assert team.store.wings.keys_of("harbour") == []
    store(team, said("later", "zebra", "The conversation goes on."))
    assert team.store.drawers.existing(["later", "own-message"]) == {"later"}


def test_joining_another_wings_conversation_does_not_show_its_source(team, member):
    store(team, said("other-message", "zebra", "Text."))
    assert send(member("ann", "harbour"), said("new", "harbour", "Text.")._replace(source="")).status_code == 403


def test_an_imported_file_is_never_compared_with_the_servers_disk(team, member, home):
    (home / "a.py").write_text("print('on the server')", encoding="utf-8")
    part = Drawer("part", "harbour", "code", "file", "print(1)", source=str(home / "a.py"))
    ann = member("ann", "harbour")
    assert send(ann, part._replace(details={"path": "a.py", "lines": "1-1"})).json()["drawers"] == 1
    assert team.store.ledger.all_bookmarks() == []
    assert "stale" not in ann.call("search", query="print")["results"][0]


def test_each_write_shows_its_token_whatever_the_caller_claims(member):
    ann, bob = member("ann", "harbour"), member("bob", "harbour")
    note = ann.call("add_drawer", content="A note.", room="one", added_by="bob")["drawer_id"]
    forged = {"author": "bob", "edited_by": "bob", "added_by": "bob"}
    send(
        ann,
        Drawer("sent", "harbour", "two", "note", "Sent.", details=forged),
        Fact("f", "harbour", "a", "b", "c", added_by="bob", ended_by="bob"),
    )
    ann.call("diary_write", agent_name="bob", entry="An entry.")
    bob.call("update_drawer", drawer_id=note, content="Edited.")
    bob.call("kg_supersede", subject="a", predicate="b", old_object="c", new_object="d")
    ann.call("create_tunnel", source_wing="harbour", source_room="one", target_wing="harbour", target_room="two")
    edited, sent = bob.call("get_drawers", drawer_ids=[note, "sent"])["results"]
    assert (edited["author"], edited["edited_by"], edited["metadata"]["added_by"]) == ("ann", "bob", "ann")
    assert "bob" not in json.dumps(sent)
    assert bob.call("search", query="sent")["results"][0]["author"] == "ann"
    assert bob.call("diary_read", agent_name="bob")["entries"][0]["author"] == "ann"
    assert [(f["author"], f.get("ended_by")) for f in bob.call("kg_timeline")["timeline"]] == [
        ("ann", "bob"),
        ("bob", None),
    ]
    assert bob.call("list_tunnels")[0]["author"] == "ann"
    bob.call("delete_drawer", drawer_id=note)
    assert ann.refusal("get_drawer", drawer_id=note).endswith("was deleted by bob.")


def test_a_read_only_token_is_not_shown_and_cannot_use_what_writes(team, member):
    fill_own(team)
    reader, before = member("eve", read_only=True), list(records_of(team, Filter()))
    assert set(reader.tools()) == {tool.name for tool in offered("all") if tool.effect == "reads"}
    for tool in offered("all"):
        for arguments in calls_of(tool, {})[:1]:
            reply = reader.text(tool.name.removeprefix("mempalace_"), **arguments)
            assert ("There is no tool" in reply) == (tool.effect != "reads")
            assert "read-only" not in reply
    assert send(reader, said("new", "harbour", "Text.")).status_code == 403
    assert list(records_of(team, Filter())) == before
