import json
from itertools import count

import pytest

from hindbrain.mcp.tool_sets import TOOL_SETS
from hindbrain.operations import rules
from hindbrain.operations.notes import add_drawer, update_drawer
from hindbrain.operations.session import Session
from hindbrain.palace.records import RULES_ROOM, Drawer, Filter, Tombstone, make_id
from hindbrain.work.rules.proposals import proposals
from support.libraries import Terminal
from support.mcp_clients import call, connect

_numbers = count()
WISHES = [
    "fix the tide table, and use British spelling",
    "ok, can you use british spelling?",
    "British spelling? Keep to British spelling in the docs",
]


def said(session, *texts, **fields):
    """Each in a conversation of its own."""
    ids = []
    for text in texts:
        number = next(_numbers)
        drawer = Drawer(make_id(str(number)), "app", "conversations", "message", text, "user", "2025-03-01T10:00:00Z")
        drawer = drawer._replace(**{"host": "claude", "conversation": f"talk-{number}", **fields})
        session.writer.add([session.writer.prepare(drawer)])
        ids.append(drawer.id)
    return ids


def proposed(session):
    return [rule["rule"].lower() for rule in rules.proposed_rules(session)]


def forget(session, drawer_id):
    session.writer.bury([Tombstone("drawer", drawer_id, "2025-04-01T00:00:00Z")])


def test_a_wish_in_three_wordings_is_one_proposal_with_its_quotations(session):
    ids = said(session, *WISHES)
    (rule,) = rules.proposed_rules(session)
    assert (rule["rule"].lower(), rule["wing"], rule["conversations"]) == ("use british spelling", "app", 3)
    assert {each["drawer_id"]: each["text"] for each in rule["quotations"]} == dict(zip(ids, WISHES, strict=True))
    assert session.store.drawers.count(Filter(room=RULES_ROOM)) == 0
    forget(session, ids[0])
    assert proposed(session) == []


def test_two_conversations_are_enough_only_with_a_condition(session):
    said(session, *WISHES[:2], "never touch the lockfile", "add a flag, but never touch the lockfile")
    assert proposed(session) == ["never touch the lockfile"]


@pytest.mark.parametrize(
    "text",
    [
        "commit and push",
        "can you review the changes in this branch and open a PR?",
        "why is the tide table empty?",
        "do the fix for 1 first",
        "what is this?\n\n```\nuse British spelling\n```",
        "> use British spelling",
        "a reviewer wrote: use British spelling",
        "look at this:\nuse British spelling",
        'what does "it is late, use British spelling" mean?',
        "Q: Which one?\nA: Use British spelling",
        "Use British spelling.\n\n" + "The report goes on. " * 30,
    ],
)
def test_plain_orders_questions_and_pasted_text_are_not_proposed(session, text):
    said(session, *(text + " " * extra for extra in range(3)))
    assert proposed(session) == []


@pytest.mark.parametrize(
    "fields",
    [
        {"speaker": "assistant"},
        {"kind": "tool", "speaker": "tool"},
        {"agent": "explorer"},
        {"details": {"rewound": "yes"}},
        {"details": {"author": "maria"}},
        {"conversation": "the same"},
    ],
)
def test_only_a_persons_own_words_in_several_conversations_count(session, fields):
    said(session, *WISHES, **fields)
    assert proposed(session) == []


@pytest.mark.parametrize("name", ["AGENTS.md", "CLAUDE.md"])
def test_what_the_project_tells_its_agents_is_left_out(session, tmp_path, name):
    (tmp_path / "app" / ".git").mkdir(parents=True)
    inside = Session(session.palace, str(tmp_path / "app"))
    said(inside, *WISHES, wing=inside.project_wing(bind=True))
    (tmp_path / "app" / name).write_text(
        "Serve British ports.\nCheck spelling.\nBritish ferries carry spelling books.\n", encoding="utf-8"
    )
    assert proposed(inside) == ["use british spelling"]
    (tmp_path / "app" / name).write_text("- Spelling is British.\n", encoding="utf-8")
    assert proposed(inside) == proposed(Session(session.palace, "")) == []


def test_a_document_that_shares_only_part_of_a_wish_does_not_hide_it(session):
    said(session, *["create a new branch"] * 3)
    assert len(proposals(session.store, "app", ["Each new branch has a tide table."])) == 1
    assert proposals(session.store, "app", ["Always create a new branch."]) == []


def test_a_kept_rule_is_a_note_and_stays_settled_when_reworded_or_forgotten(session, capfd):
    said(session, *WISHES)
    terminal = Terminal(capfd)
    (rule,) = json.loads(terminal.ok("suggest", "--wing", "app", "--json"))["rules"]
    assert WISHES[0] in terminal.ok("suggest", rule["id"])
    assert "Kept as the note" in terminal.ok("suggest", "--keep", rule["id"])
    (note,) = session.store.drawers.each(Filter(("app",), RULES_ROOM))
    assert (note.kind, note.text) == ("note", rule["rule"])
    assert "no proposed rule" in terminal.refused("suggest", "--keep", rule["id"])
    update_drawer(session, note.id, "Write colour, not color.")
    assert proposed(session) == []
    forget(session, note.id)
    assert proposed(session) == []


def test_a_dismissal_outlasts_new_wordings(session, capfd):
    said(session, *WISHES)
    terminal, key = Terminal(capfd), rules.proposed_rules(session)[0]["id"]
    for _ in range(2):
        assert terminal.ok("suggest", "--dismiss", key) == f"Dismissed {key}.\n"
    said(session, *["always use British spelling everywhere"] * 5)
    assert proposed(session) == []
    assert session.store.drawers.count(Filter(room=RULES_ROOM)) == 0


@pytest.mark.anyio
async def test_an_agent_sees_a_proposal_and_a_note_that_it_files_settles_it(session):
    said(session, *WISHES, wing=session.wing_to_write("") or "app")
    (rule,) = rules.proposed_rules(session)
    async with connect(session, tools=TOOL_SETS["default"]) as client:
        shown = await call(client, "mm_list", suggestion="rules")
        assert "Ask the user" in shown and f"3 conversations): {rule['rule']}" in shown
        forget(session, add_drawer(session, "Spelling is British.", rule["wing"], "Rules")["drawer_id"])
        assert "No rule is proposed" in await call(client, "mm_list", suggestion="rules")
