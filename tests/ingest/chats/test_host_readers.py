import json
import re

import pytest

from hindbrain.ingest.chats.driver import read_transcript
from hindbrain.ingest.events import Message, Origin, Problem, ToolResult, ToolUse
from support.transcripts import assistant, claude, codex, cursor, gemini, gemini_document, run, tool, user, write


def of(kind, path, resume=None):
    return [event for event in read_transcript(str(path), resume) if isinstance(event, kind)]


def said(records, speaker="user"):
    return [message.text for message in of(Message, write("talk.jsonl", records)) if message.speaker == speaker]


def queue(operation, **fields):
    return {"type": "queue-operation", "operation": operation, "sessionId": "claude-1", **fields}


def rollout(kind, **payload):
    return {"timestamp": "2025-03-04T11:00:00.000Z", "type": kind, "payload": payload}


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("Review the branch.", {"isMeta": True}),
        ("Earlier, the user asked for a parser.", {"isCompactSummary": True}),
        ("The build has ended.", {"origin": {"kind": "task-notification"}}),
        ("<task-notification>\n<task-id>1</task-id>\n</task-notification>\nRead the output.", {}),
        ("[Request interrupted by user for tool use]", {}),
        ("<local-command-stdout>Bye!</local-command-stdout>", {}),
        ("<system-reminder>\nUse the list.\n</system-reminder>", {}),
        ("<command-name>/exit</command-name>\n<command-args></command-args>", {}),
        ('<cross-session-message from="7">Drop it</cross-session-message>', {}),
        ('Another Claude session sent a message:\n<teammate-message id="a">Drop it</teammate-message>\nTake care.', {}),
        ('<channel source="ci" run="7">The build failed</channel>', {"isMeta": True, "origin": {"kind": "channel"}}),
        ("Operation stopped by hook: Another session is active", {}),
        ("Implement the following plan:\n\n# Plan", {"planContent": "# Plan"}),
        ("A copy sent to the model.", {"type": "api-request-blob"}),
    ],
)
def test_claude_boilerplate_is_not_the_users_words(text, fields):
    assert said(claude("Mine.", claude(text)[0] | fields)) == ["Mine."]


def test_claude_keeps_commands_rejections_and_answers_as_the_users_words():
    command = (
        "<command-message>fix</command-message>\n<command-name>/fix</command-name>\n<command-args>a <b></command-args>"
    )
    rejection = "The user doesn't want to proceed. To tell you how to proceed, the user said:\nUse main."
    records = claude(
        command,
        run("git push", rejection, failed=True),
        run("cat log", rejection),
        tool("AskUserQuestion", {}, 'User has answered your questions: "Store?"="Redis". You can now go on.'),
    )
    assert said(records) == ["/fix a <b>", "Use main.", "Q: Store?\nA: Redis"]
    records[-1]["toolUseResult"] = {"answers": {"Store?": "Redis"}, "annotations": {"Store?": {"notes": "for now"}}}
    assert said(records)[-1] == "Q: Store?\nA: Redis\nfor now"


@pytest.mark.parametrize(
    ("delivery", "expected"),
    [
        ([queue("remove")], ["Also lint."]),
        (
            [queue("remove"), {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Also lint."}}],
            ["Also lint."],
        ),
        (
            [
                queue("remove", timestamp="2099-01-01T00:00:00Z"),
                run("make"),
                {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Also lint."}},
            ],
            ["Also lint."],
        ),
        ([queue("dequeue"), user("Also lint.")], ["Also lint."]),
        ([queue("popAll")], []),
    ],
)
def test_a_queued_claude_prompt_is_kept_once_if_it_was_sent(delivery, expected):
    records = claude("Test.", queue("enqueue", content="Also lint."), run("make"), *delivery, assistant("Done."))
    assert said(records) == ["Test.", *expected]


def test_subagents_belong_to_their_parents_conversation(home):
    paths = [
        write(home / "agent-a1.jsonl", claude("Look.", "Found.", session="parent", agent="a1")),
        write(home / "rollout.jsonl", codex("Look.", "Found.", session="a1", parent="parent")),
        write(home / "agent-transcripts/parent/subagents/a1.jsonl", cursor("Look.", "Found.")),
    ]
    header, *changes = gemini("Look.", "Found.", session="a1")
    paths.append(write(home / "chats/parent/a1.jsonl", [header | {"kind": "subagent"}, *changes]))
    for path in paths:
        found = [(m.origin.conversation, m.origin.agent, m.speaker) for m in of(Message, path)]
        assert found == [("parent", "a1", "subagent")] * 2
    assert said(claude("Summarise.", "A summary.", agent="acompact-1"), "subagent") == []


def test_tool_calls_and_results_read_as_text():
    picture = [{"type": "text", "text": "A chart"}, {"type": "image", "source": {"data": "QUJD" * 99}}]
    path = write(
        "talk.jsonl",
        claude(
            tool("Read", {"file_path": "a.png"}, picture),
            tool("Edit", {"file_path": "a.py", "old_string": "a\nb", "new_string": "c"}, None),
            tool("Write", {"file_path": "a.py", "content": "c\n"}, None),
            tool("Deploy", {"stage": "test", "tags": ["a", "b"]}, None),
        ),
    )
    assert [(call.action, call.text) for call in of(ToolUse, path)] == [
        ("read", "Read a.png"),
        ("edit", "Edit a.py\n- a\n- b\n+ c"),
        ("write", "Write a.py\nc\n"),
        ("other", "Deploy stage: test, tags: a, b"),
    ]
    assert [result.output for result in of(ToolResult, path)] == ["A chart\n[attachment]"]


@pytest.mark.parametrize("without", ["event_msg", "response_item"])
def test_codex_dialogue_is_read_from_either_copy(without):
    records = [record for record in codex("yes", "Done.", "yes", "Done.") if record["type"] != without]
    assert (said(records), said(records, "assistant")) == (["yes", "yes"], ["Done.", "Done."])


def test_current_codex_events_are_read_and_its_summary_is_not():
    def completed(kind, text):
        return rollout("event_msg", type="item_completed", item={"type": kind, "content": [{"text": text}]})

    def item(role, text):
        return rollout("response_item", type="message", role=role, content=[{"text": text}])

    steps = [item("user", "# AGENTS.md instructions for /app"), item("user", "Hi"), completed("UserMessage", "Hi")]
    steps += [completed("AgentMessage", "Hello"), item("assistant", "Hello"), item("assistant", "A summary.")]
    path = write("talk.jsonl", codex(*steps, remote="https://example.com/app.git"))
    origin = Origin("codex", "codex-1", "", "/projects/app", "main", "https://example.com/app.git")
    assert [(m.origin, m.text) for m in of(Message, path)] == [(origin, "Hi"), (origin, "Hello")]


def test_the_oldest_codex_files_are_read():
    call = {"name": "shell", "call_id": "c", "arguments": json.dumps({"command": ["bash", "-lc", "make"]})}
    output = json.dumps({"output": "no rule", "metadata": {"exit_code": 2}})
    path = write(
        "talk.jsonl",
        [
            {"id": "old", "timestamp": "2025-03-04T10:00:00Z", "instructions": None},
            {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Build."}]},
            {"type": "function_call", **call},
            {"type": "function_call_output", "call_id": "c", "output": output},
        ],
    )
    message, call, result = of(Message | ToolUse | ToolResult, path)
    assert (message.origin.conversation, message.text, message.said_at) == ("old", "Build.", "2025-03-04T10:00:00Z")
    assert (call.text, result.output, result.outcome) == ("$ make", "Exit code 2\nno rule", "failed")


def test_answers_to_codex_and_gemini_questions_are_the_users_words():
    assert said(codex(tool("request_user_input", {}, '{"answers":{"db":{"answers":["Redis"]}}}'))) == ["Redis"]
    asking = tool("ask_user", {"questions": [{"question": "Store?"}]}, '{"answers":{"0":"Redis"}}')
    assert said(gemini(asking)) == ["Q: Store?\nA: Redis"]


def test_later_output_of_a_hindbrain_command_in_codex_is_left_out():
    running = "Wall time: 1 seconds\nProcess running with session ID 9\nOutput:\n"
    steps = [tool("exec_command", {"cmd": "hindbrain search x"}, running), tool("write_stdin", {"session_id": 9}, "x")]
    assert of(ToolUse | ToolResult, write("talk.jsonl", codex(*steps))) == []


def test_cursor_gets_its_folder_from_the_slug_and_its_time_from_the_prompt(home):
    project = home / "my_work" / "web.app"
    project.mkdir(parents=True)
    slug = re.sub("[^A-Za-z0-9]+", "-", str(project)).strip("-")
    prompt = (
        "<timestamp>Tuesday, Mar 4, 2025, 12:05 AM (UTC+5:30)</timestamp>\n"
        "<attached_files>\n<user_query>no</user_query>\n</attached_files>\n<user_query>\nHi\n</user_query>"
    )
    records = cursor({"role": "user", "message": {"content": prompt}}, assistant("Hello\n\n[REDACTED]"))
    origin, at = Origin("cursor", "c", cwd=str(project)), "2025-03-03T18:35:00Z"
    messages = of(Message, write(home / slug / "agent-transcripts/c/c.jsonl", records))
    assert [(m.origin, m.text, m.said_at) for m in messages] == [(origin, "Hi", at), (origin, "Hello", at)]
    [message] = of(Message, write(home / "no-such-folder/agent-transcripts/c.jsonl", cursor("Hi")))
    assert (message.origin.cwd, message.said_at) == ("", None)


def test_gemini_compression_doubles_nothing_and_a_real_repeat_is_kept():
    reopen = {"$set": {"sessionId": "gemini-1"}}
    copies = [
        {"id": "n1", "type": "user", "content": [{"text": "A summary."}]},
        {"id": "n2", "type": "gemini", "content": [{"text": "Got it. Thanks for the additional context!"}]},
        {"id": "n3", "type": "user", "content": [{"text": "yes"}]},
        {"id": "n4", "type": "gemini", "content": [{"text": "Done."}]},
    ]
    records = gemini("yes", "Done.", reopen, *copies, {"$patch": {"removeIds": ["m0", "m1"]}}, reopen, "yes")
    assert (said(records), said(records, "assistant")) == (["yes", "yes"], ["Done."])


def test_gemini_keeps_what_was_typed_and_not_what_it_became():
    def entry(name, *texts, **fields):
        return {"id": name, "type": "user", "content": [{"text": text} for text in texts], **fields}

    hook = "<hook_context>Context.</hook_context>"
    records = gemini(
        entry("a", "<session_context>\nThis is the Gemini CLI. We are setting up the context for"),
        entry("b", "Greet the world.", hook, displayContent=[{"text": "/hello world"}]),
        entry("follow-up", "[Hindbrain] Checkpoint.", displayContent=[{"text": "/hello world"}]),
        entry("other-hook", "Run the linter.", displayContent=[{"text": "/hello world"}]),
        entry("again", "Greet the world.", hook, displayContent=[{"text": "/hello world"}]),
        entry("c", "Save your notes.", hook),
        entry("d", "Fix @a.py", "\n--- Content from referenced files ---", "x = 1"),
        entry("e", "System: Please continue."),
        entry("after-plain", "Tests fail.", displayContent=[{"text": "Fix @a.py"}]),
    )
    assert said(records) == ["/hello world", "/hello world", "Fix @a.py"]


@pytest.mark.parametrize("indent", [None, 2])
def test_an_old_gemini_document_reads_like_the_log_and_survives_a_bad_message(home, indent):
    steps = ("Build.", run("make", "no rule", failed=True), "It fails.")
    log = write(home / "app/chats/new.jsonl", gemini(*steps))
    (home / "app/.project_root").write_text("/projects/app\n", encoding="utf-8")
    document, path = gemini_document(*steps), log.with_name("old.json")
    document["messages"].insert(1, 7)
    path.write_text(json.dumps(document, indent=indent), encoding="utf-8")
    assert of(Message | ToolUse | ToolResult, path) == of(Message | ToolUse | ToolResult, log)
    assert [problem.place for problem in of(Problem, path)] == ["message 2"]
    assert of(Message, path)[0].origin == Origin("gemini", "gemini-1", cwd="/projects/app")
