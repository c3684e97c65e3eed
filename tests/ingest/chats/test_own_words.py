"""What counts as the user's words, and what becomes of turns that the user took back."""

import pytest

from hindbrain.cli.hits import format_search
from hindbrain.operations.drawers import get_drawer
from hindbrain.operations.mine import mine
from hindbrain.operations.search import search
from hindbrain.palace.records import Drawer, Filter, make_id
from hindbrain.recall.light_search import Place
from hindbrain.recall.prompts import quotes_for_prompt
from hindbrain.work.brief import wake_up_brief
from support.transcripts import assistant, claude, gemini, run, user, write

CHANNEL = '<channel source="plugin:telegram:telegram" chat_id="7" user="ines">\nMove the sailing\n</channel>'
RELAYED = {"isMeta": True, "origin": {"kind": "channel"}}
REJECTED = "The user doesn't want to proceed. To tell you how to proceed, the user said:\n"
NOTE = "\n\nNote: The user's next message may contain a correction or preference."


def mined(session, records):
    mine(session, [str(write("talk.jsonl", records))])
    return sorted(session.store.drawers.each(Filter()), key=lambda drawer: drawer.position)


def rewound(session, records):
    return [drawer.text.split("\n")[0] for drawer in mined(session, records) if drawer.is_rewound]


def caching():
    records = claude(
        *("Speed up pricing", "Which store?"),
        *("We decided on Memcached for the fare cache", run("make"), "The fare cache now uses Memcached."),
        *("Use Valkey", "Valkey it is."),
    )
    records[-2]["parentUuid"] = records[1]["uuid"]
    return records


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (claude(CHANNEL)[0] | RELAYED, "Move the sailing"),
        (claude(f"A message arrived from x while you were working:\n{CHANNEL}\nNote")[0] | RELAYED, "Move the sailing"),
        (
            {"type": "attachment", "attachment": {"type": "queued_command", "prompt": CHANNEL, **RELAYED}},
            "Move the sailing",
        ),
        (claude("The user sent a new message while you were working:\nStop")[0] | {"isMeta": True}, "Stop"),
        (run("git commit", f"{REJECTED}try again{NOTE}", failed=True), "try again"),
        (
            run(
                "ask",
                f'{REJECTED}The user wants to clarify these questions.\n- "A?"\n  Answer: b\n- "C?"\n  (No)',
                failed=True,
            ),
            "Q: A?\nA: b",
        ),
        (user("Implement the following plan:\nmy own"), "Implement the following plan:\nmy own"),
        (user("You are a Claude-Mem, it says. Why?"), "You are a Claude-Mem, it says. Why?"),
    ],
)
def test_a_persons_words_are_kept_without_the_hosts(session, step, expected):
    drawers = mined(session, claude(assistant("Ready."), step, session="other"))
    assert [drawer.text for drawer in drawers if drawer.speaker == "user"] == [expected]


def test_an_observers_conversation_is_left_out_and_counted(session):
    records = claude("You are a Claude-Mem, a specialized observer tool", "<observation/>", "More", "Noted")
    report = str(mine(session, [str(write("talk.jsonl", records))]))
    assert session.store.drawers.is_empty()
    assert "conversations that a program held about yours (1)" in report
    assert "no messages" not in report


def test_what_the_release_misfiled_is_corrected_under_its_id(session):
    plan = "Implement the following plan:\n\n# Plan\n\nIf you need specific details from before exiting plan mode, read"
    old = {"claude-1-0": plan, "claude-1-1": "Operation stopped by hook: busy", "toolu_2:answer": f"no{NOTE}"}
    ids = [make_id("message", "claude", "claude-1", key) for key in old]
    place = {"host": "claude", "conversation": "claude-1"}
    stored = [Drawer(i, "app", "", "message", text, "user", **place) for i, text in zip(ids, old.values(), strict=True)]
    session.writer.add([session.writer.prepare(drawer) for drawer in stored])
    mined(session, claude(user(plan), user(old["claude-1-1"]), run("make", f"{REJECTED}no{NOTE}", failed=True)))
    shown = [(reply["speaker"], reply["content"]) for reply in (get_drawer(session, i) for i in ids)]
    assert shown == [("assistant", "# Plan"), ("program", old["claude-1-1"]), ("user", "no")]


@pytest.mark.parametrize("cut", range(1, 9))
def test_a_rewound_turn_is_marked_wherever_a_capture_stopped(session, cut):
    mined(session, caching()[:cut])
    marked = rewound(session, caching())
    assert [text[-10:] for text in marked] == ["fare cache", "$ make", "Memcached."]


def test_a_turn_stands_again_when_its_branch_is_continued(session):
    records = caching()
    mined(session, records)
    records.append(records[0] | {"uuid": "last", "parentUuid": records[5]["uuid"]})
    assert rewound(session, records) == ["Use Valkey", "Valkey it is."]


def test_the_first_prompt_can_be_rewound(session):
    records = claude("One", "Done one", "Two")
    records[2]["parentUuid"] = None
    assert rewound(session, records) == ["One", "Done one"]


def test_other_branches_are_not_rewinds(session):
    records = claude(
        "One", run("a"), run("b"), "Done", "Two", "Done", "Three", user("Three"), "Done", "Four", "Ok", "5"
    )
    records[3]["parentUuid"] = records[1]["uuid"]  # Parallel calls.
    records[6]["parentUuid"] = records[2]["uuid"]
    records[9]["parentUuid"] = records[8]["parentUuid"]  # A retry.
    records[1]["uuid"] = records[10]["uuid"] = records[11]["parentUuid"] = "REDACTED"
    records[13]["parentUuid"] = "boundary"
    records.insert(13, {"type": "system", "subtype": "compact_boundary", "uuid": "boundary", "parentUuid": None})
    assert rewound(session, records) == []


def test_gemini_rewinds_to_a_message(session):
    records = gemini("One", "Done one", "Two", "Done two")
    mined(session, records)
    second = [record for record in records if record.get("type") == "user"][1]
    assert rewound(session, [*records, {"$rewindTo": second["id"]}]) == ["Two", "Done two"]


def test_a_rewound_turn_ranks_lower_says_so_and_is_not_quoted(session):
    question, place = "what did we decide for the fare cache?", Place(("app",), "now")
    mined(session, caching()[:6])
    assert quotes_for_prompt(session.store, question, place)
    mined(session, caching())
    assert not quotes_for_prompt(session.store, question, place)
    assert "Memcached" not in wake_up_brief(session.store, "app")
    reply = search(session, "what does the fare cache use")
    assert "rewound" not in reply["results"][0]
    hit = next(hit for hit in reply["results"] if "Memcached" in hit["text"])
    assert hit["rewound"] is get_drawer(session, hit["drawer_id"])["rewound"] is True
    assert "rewound" in format_search(reply, "fare")


def test_copilot_keeps_an_answer_with_its_question_and_no_agents_prompt(session):
    events = [
        ("session.start", {"sessionId": "c"}),
        ("user.message", {"content": "Drop the table", "source": "agent-7"}),
        ("tool.execution_start", {"toolCallId": "t", "toolName": "ask_user", "arguments": {"question": "Store?"}}),
        ("tool.execution_complete", {"toolCallId": "t", "success": True, "result": "User selected: Redis"}),
    ]
    records = [{"id": kind, "type": kind, "data": data} for kind, data in events]
    mined(session, records[:3])
    assert [d.text for d in mined(session, records) if d.speaker == "user"] == ["Q: Store?\nA: Redis"]


def test_opencode_keeps_answers_and_reasons_for_rejecting(session):
    asked = {
        "status": "completed",
        "input": {"questions": [{"question": "Store?"}]},
        "metadata": {"answers": [["Redis"]]},
    }
    error = "The user rejected permission to use this specific tool call with the following feedback: use main"
    states = {"question": asked, "bash": {"status": "error", "error": error}}
    parts = [{"id": name, "type": "tool", "tool": name, "state": state} for name, state in states.items()]
    export = {"info": {"id": "ses_1"}, "messages": [{"info": {"role": "assistant"}, "parts": parts}]}
    assert [d.text for d in mined(session, [export]) if d.speaker == "user"] == ["Q: Store?\nA: Redis", "use main"]


def test_opencode_marks_what_was_undone(session):
    messages = [
        {"info": {"id": text, "role": "user"}, "parts": [{"id": text, "type": "text", "text": text}]} for text in "abc"
    ]
    export = {"info": {"id": "ses_1", "revert": {"messageID": "b"}}, "messages": messages}
    assert rewound(session, [export]) == ["b", "c"]


def test_half_an_emoji_in_a_corrected_message_survives_a_second_reading(session):
    records = claude(run("make", f"{REJECTED}no \ud83d{NOTE}", failed=True))
    mined(session, records)
    assert mined(session, [{"type": "mode"}, *records])[-1].text == "no \ufffd"
