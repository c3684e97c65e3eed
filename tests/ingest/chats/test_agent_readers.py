import json

import pytest

from hindbrain.ingest.chats.driver import is_transcript, read_transcript
from hindbrain.ingest.chats.history import history_folders, transcript_files
from hindbrain.ingest.events import LeftOut, Message, Problem, ToolResult, ToolUse
from hindbrain.operations.mine import mine
from support.transcripts import dumps

AT, MILLISECONDS = "2025-03-04T10:00:00Z", 1741082400000


def copilot_event(name, kind, **data):
    return {"type": kind, "data": data, "id": name, "timestamp": AT}


COPILOT = [
    copilot_event("0", "session.start", sessionId="c", context={"cwd": "/projects/app", "branch": "ferry"}),
    copilot_event("1", "system.message", content="You are a terminal assistant."),
    copilot_event("2", "user.message", content="Why café?", transformedContent="<reminder>…</reminder> Why café?"),
    copilot_event("3", "tool.execution_start", toolCallId="t", toolName="bash", arguments={"command": "make"}),
    copilot_event(
        "4",
        "tool.execution_complete",
        toolCallId="t",
        success=True,
        result={"content": "no rule\n<shellId: 0 completed with exit code 2>"},
    ),
    copilot_event("5", "assistant.message", content="A rule is missing.", reasoningText="Hmm."),
]


def opencode_message(role, *parts):
    numbered = [{"id": f"{role}{number}", **part} for number, part in enumerate(parts)]
    return {"info": {"role": role, "time": {"created": MILLISECONDS}, "sessionID": "ses_1"}, "parts": numbered}


MAKE = {"status": "completed", "input": {"command": "make"}, "output": "no rule", "metadata": {"exit": 2}}
OPENCODE = {
    "info": {"id": "ses_1", "directory": "/projects/app"},
    "messages": [
        opencode_message("user", {"type": "text", "text": "Why café?"}, {"type": "text", "text": "x", "synthetic": 1}),
        opencode_message(
            "assistant",
            {"type": "reasoning", "text": "Hmm."},
            {"type": "tool", "tool": "bash", "state": MAKE},
            {"type": "text", "text": "A rule is missing."},
        ),
    ],
}
TERMINAL = {
    "kind": "toolInvocationSerialized",
    "toolCallId": "shown",
    "toolSpecificData": {
        "commandLine": {"original": "make"},
        "terminalCommandState": {"exitCode": 2},
        "terminalCommandOutput": {"text": "no rule"},
    },
}
PROMPT = {"requestId": "request_1", "message": {"text": "Why café?"}, "timestamp": MILLISECONDS}
ROUNDS = {
    "toolCallRounds": [
        {"response": "", "toolCalls": [{"id": "t", "name": "run_in_terminal", "arguments": '{"command": "make"}'}]},
        {"response": "A rule is missing."},
    ],
    "toolCallResults": {"t": {"content": [{"value": {"node": {"children": [{"text": "no "}, {"text": "rule"}]}}}]}},
}
ANSWERED = PROMPT | {
    "response": [TERMINAL, {"value": "A rule is missing.", "baseUri": {"path": "/projects/app/"}}],
    "result": {"metadata": ROUNDS},
}
VSCODE = {"version": 3, "requests": [ANSWERED], "sessionId": "v"}
RESPONSE = ["requests", 0, "response"]
VSCODE_LOG = [
    {"kind": 0, "v": {"version": 3, "creationDate": MILLISECONDS, "sessionId": "v", "requests": []}},
    {"kind": 2, "k": ["requests"], "v": [PROMPT | {"modelState": {"value": 0}}]},
    {"kind": 2, "k": RESPONSE, "v": [TERMINAL, {"value": "A ru"}]},
    {"kind": 1, "k": ["requests", 0, "modelState"], "v": {"value": 1}},
    {"kind": 2, "k": RESPONSE, "i": 1, "v": ANSWERED["response"][1:]},
]
REPLY = "Like so:\n\n#### Steps\n> A quote\n```\n<<<<<<< SEARCH\n=======\n>>>>>>> REPLACE\n```"
AIDER = (
    "\n# aider chat started at 2025-03-04 10:00:00\n\n> Aider v0.50  \n\n"
    "#### /run make  \n> no rule\n\nstop  \n> Add the output to the chat? y  \n\n"
    "#### /ask Why café?  \n\n#### Why café?  \n\nA rule is missing.\n\n"
    f"#### Add it,  \n#### please  \n\n{REPLY}\n\n> Applied edit to Makefile  \n\n#### /exit  \n"
)
AGENTS = {
    "events.jsonl": dumps(COPILOT),
    "opencode.json": json.dumps(OPENCODE, indent=2),
    "vscode.json": json.dumps(VSCODE, indent=2),
    "vscode.jsonl": dumps(VSCODE_LOG),
}
FILES = AGENTS | {"aider.md": AIDER, "chat.txt": "User: Why café?\nAssistant: A rule\nis missing.\n"}


@pytest.fixture
def in_tokyo(set_zone):
    set_zone("JST-9")


def saved(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def of(kind, path):
    return [event for event in read_transcript(str(path)) if isinstance(event, kind)]


def said(path):
    return [(message.speaker, message.text) for message in of(Message, path)]


@pytest.mark.parametrize("name", AGENTS)
def test_an_agent_gives_its_prose_its_failed_command_its_date_and_its_folder(home, name):
    path = saved(home / name, AGENTS[name])
    assert said(path) == [("user", "Why café?"), ("assistant", "A rule is missing.")]
    assert {(event.said_at, event.origin.cwd) for event in of(Message, path)} == {(AT, "/projects/app")}
    (call,), (result,) = of(ToolUse, path), of(ToolResult, path)
    assert (call.key, call.text) == (result.key, "$ make")
    assert (result.output, result.outcome) == ("Exit code 2\nno rule", "failed")
    assert of(Problem, path) == []


@pytest.mark.parametrize("name", AGENTS)
def test_a_call_to_hindbrain_is_left_out(home, name):
    path = saved(home / name, AGENTS[name].replace("make", "hindbrain search x"))
    assert of(ToolUse | ToolResult, path) == []
    assert LeftOut("calls to Hindbrain") in of(LeftOut, path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", FILES)
def test_a_copy_saved_on_windows_reads_the_same(home, name, encoding):
    copy = saved(home / "other" / f"copy-{name}", "\r\n" + FILES[name].replace("\n", "\r\n"), encoding)
    kept = Message | ToolUse | ToolResult | Problem
    assert of(kept, copy) == of(kept, saved(home / name, FILES[name]))


@pytest.mark.parametrize(
    ("name", "document", "field"), [("message", OPENCODE, "messages"), ("request", VSCODE, "requests")]
)
def test_a_truncated_document_keeps_what_came_before_the_cut(home, name, document, field):
    items = [*document[field], {"cut": "here"}]
    path = saved(home / "cut.json", json.dumps(document | {field: items}).partition("here")[0])
    assert len(said(path)) == 2
    (problem,) = of(Problem, path)
    assert problem.place == f"{name} {len(items)}, line 1"
    assert "ends too soon" in problem.reason


def test_an_unknown_part_is_reported_and_not_stored(home):
    messages = [opencode_message("user", {"type": "hologram", "text": "x"}, {"type": "text", "text": "Hello"})]
    path = saved(home / "s.json", json.dumps(OPENCODE | {"messages": messages}))
    assert of(Problem, path) == [Problem("message 1", "a part of an unknown type was not read")]
    assert said(path) == [("user", "Hello")]


def test_half_a_vscode_reply_waits_for_the_rest(home, session):
    path = saved(home / "v.jsonl", dumps(VSCODE_LOG[:3]))
    assert mine(session, [str(path)], embed=False)["added"] == 1
    saved(path, dumps(VSCODE_LOG))
    assert mine(session, [str(path)], embed=False)["added"] == 2


def test_a_vscode_change_that_does_not_fit_costs_only_itself(home):
    path = saved(home / "v.jsonl", dumps([VSCODE_LOG[0], {"kind": 1, "k": ["requests", 7, "x"]}, *VSCODE_LOG[1:]]))
    assert of(Problem, path) == [Problem("line 2", "a change that does not fit the session")]
    assert len(said(path)) == 2


def test_copilot_history_is_found_with_its_project_and_branch(home):
    storage = home / ".config/Code/User/workspaceStorage/1f"
    saved(storage / "workspace.json", '{"folder": "file:///projects/my%20app"}')
    saved(storage / "chatEditingSessions/v/state.json", "{}")
    editor = saved(storage / "chatSessions/v.json", AGENTS["vscode.json"])
    terminal = saved(home / ".copilot/session-state/c/events.jsonl", AGENTS["events.jsonl"])
    assert [path for folder in history_folders() for path in transcript_files(folder)] == [str(terminal), str(editor)]
    assert of(Message, editor)[0].origin.cwd == "/projects/my app"
    assert of(Message, terminal)[0].origin.branch == "ferry"


def test_aider_tells_prompts_replies_and_its_own_output_apart(home, in_tokyo):
    path = saved(home / "app/.aider.chat.history.md", AIDER)
    assert said(path) == [
        ("user", "Why café?"),
        ("assistant", "A rule is missing."),
        ("user", "Add it,\nplease"),
        ("assistant", REPLY),
    ]
    assert [call.text for call in of(ToolUse, path)] == ["$ make", "edit Makefile"]
    assert of(ToolResult, path)[0].output == "no rule\n\nstop"
    assert {(one.said_at, one.origin.cwd) for one in of(Message, path)} == {("2025-03-04T01:00:00Z", str(path.parent))}


@pytest.mark.parametrize(
    ("user", "assistant"),
    [
        ("User: ", "Assistant: "),
        ("Human: ", "AI: "),
        ("**User**\n\n", "**Cursor**\n\n"),
        ("**You:** ", "**Claude**: "),
        ("## User\n\n", "## Assistant\n\n"),
        ("You said:\n", "ChatGPT said:\n"),
        ("> ", ""),
    ],
)
def test_a_text_chat_is_split_at_its_labels_but_never_in_a_code_fence(home, user, assistant):
    code = f"So:\n```\n{user}one\n{assistant}two\n```\nResponse: fine"
    text = f"Ferries\n\n{user}Why?\n\n{assistant}{code}\n\n---\n\n{user}Why?\n\n{assistant}Tides.\n"
    path = saved(home / "chat.md", text)
    assert said(path) == [("user", "Why?"), ("assistant", code), ("user", "Why?"), ("assistant", "Tides.")]
    before = of(Message, path)
    assert len({message.key for message in before}) == 4
    assert of(Message, saved(path, f"{text}\n{user}More\n"))[:4] == before


@pytest.mark.parametrize(
    ("label", "stamp"),
    [
        ("[2025-03-24 19:00] {}: ", "2025-03-24T10:00:00Z"),
        ("{} (2025-03-24T10:00:00Z): ", "2025-03-24T10:00:00Z"),
        ("24/03/2025, 19:00 - {}: ", "2025-03-24T10:00:00Z"),
        ("[3/24/25, 7:00 PM] {}: ", "2025-03-24T10:00:00Z"),
        ("**{}** (19:00): ", "2025-01-02T10:00:00Z"),
        ("{}: ", "2025-01-02T12:00:00Z"),
    ],
)
def test_people_keep_their_names_and_times(home, in_tokyo, label, stamp):
    turns = [("Zoë", "When do we sail?"), ("Bob Li", "At six.\nNote: sharp"), ("Zoë", "Thanks")]
    path = saved(home / "2025-01-02.txt", "".join(f"{label.format(name)}{text}\n" for name, text in turns))
    assert said(path) == turns
    assert {message.said_at for message in of(Message, path)} == {stamp}


def test_an_ambiguous_date_is_reported_and_not_guessed(home):
    path = saved(home / "chat.txt", "[01/02/2025 10:00] User: Why?\n[01/02/2025 10:01] AI: Tides.\n")
    assert [message.said_at for message in of(Message, path)] == [None, None]
    assert "day first or month first" in of(Problem, path)[0].reason


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("guide.md", "# Prompts\n\nWrite them like this:\n\nUser: hi\nAssistant: hello\n"),
        ("guide.md", "# Tool\n\n> Fast!\n\n## Use\n\n> Why?\n\nSo.\n\n## More\n\n> You ask?\n\nSo.\n"),
        ("guide.md", "```\nUser: hi\nAssistant: hello\n```\n"),
        ("prompt.py", "User: str\nAssistant: str\n"),
        ("packages.txt", "Package: a\nSize: 1\n\nPackage: b\nSize: 2\n"),
        ("server.log", "10:00 INFO: up!\n10:01 ERROR: down!\n10:02 INFO: up!\n10:03 ERROR: down!\n"),
        ("terms", "Files: a\nLicense: GPL\n You may copy it.\n" * 3),
        ("notes.txt", "Nobody speaks here.\n"),
    ],
)
def test_other_text_is_not_taken_for_a_chat(home, session, name, text):
    path = saved(home / name, text)
    assert not is_transcript(str(path))
    assert list(mine(session, [str(path)], mode="convos", embed=False)["skipped"].values()) == [[str(path)]]


@pytest.mark.parametrize(
    "layout", ["User: {}\nAssistant: {}\n", "# aider chat started at 2025-03-04 10:00:00\n\n#### {}  \n\n{}\n"]
)
@pytest.mark.parametrize(
    ("encoding", "prompt", "reply"),
    [
        ("cp1251", "Почему сборка не проходит?", "Не хватает правила для этой цели."),
        ("latin-1", "Pourquoi le café est-il fermé ?", "Il a été déplacé à côté."),
    ],
)
def test_a_chat_in_a_code_page_is_read_correctly(home, layout, encoding, prompt, reply):
    path = saved(home / "chat.md", layout.format(prompt, reply), encoding)
    assert said(path) == [("user", prompt), ("assistant", reply)]
    assert of(Problem, path) == []


@pytest.mark.parametrize("shift", range(2))
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1251"])
def test_people_are_recognised_wherever_the_head_of_a_long_chat_ends(home, encoding, shift):
    turns = [("Мария", "Почему сборка не проходит?" * 20), ("Иван", "Не хватает правила!" * 20)] * 100
    text = "\n" * shift + "".join(f"{name}: {words}\n" for name, words in turns)
    assert said(saved(home / "chat.txt", text, encoding)) == turns
