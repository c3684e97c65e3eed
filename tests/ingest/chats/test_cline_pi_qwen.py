import json
import re

import pytest

from hindbrain.operations.mine import mine
from hindbrain.palace.records import Filter
from support.transcripts import pi, qwen, run, write

ROO_TASK = "0198c0de-0000-7000-8000-000000000001"
ENVIRONMENT = (
    "<environment_details>\n# Current Working Directory (/projects/app (2)) Files\na.py\n</environment_details>"
)


def mined(session):
    report = mine(session, [])
    assert not report.keys() & {"skipped", "problems"}
    return list(session.store.drawers.each(Filter()))


def message(role, *blocks, **fields):
    return {
        "role": role,
        "content": [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks],
        **fields,
    }


def task(home, extension, name, *messages):
    folder = home / ".config/Code/User/globalStorage" / extension / "tasks" / name
    write(folder / "ui_messages.json", [[{"ts": 1, "type": "say", "say": "text", "text": "Shown."}]])
    write(folder / "api_conversation_history.json", [messages])


@pytest.mark.parametrize(
    ("build", "folder", "naming"),
    [
        (pi, ".pi/agent/sessions/--app--", {"type": "session_info", "name": "Ferry"}),
        (qwen, ".qwen/projects/-app/chats", {"subtype": "custom_title", "systemPayload": {"customTitle": "Ferry"}}),
    ],
)
def test_a_session_is_found_with_its_title_and_a_fork_doubles_nothing(home, session, build, folder, naming):
    steps = ["Why?", run("make", "no rule", failed=True), "A rule is missing."]
    write(home / folder / "1.jsonl", build(*steps, naming, session="first"))
    write(home / folder / "2.jsonl", build(*steps, "Add it.", session="fork"))
    drawers = mined(session)
    assert [(d.conversation, d.speaker, d.details.get("outcome")) for d in drawers] == [
        ("first", "user", None),
        ("first", "tool", "failed"),
        ("first", "assistant", None),
        ("fork", "user", None),
    ]
    assert {(c.title, c.folder) for c in session.store.conversations.all()} >= {("Ferry", "/projects/app")}


@pytest.mark.parametrize(("build", "folder"), [(pi, ".pi/agent/sessions/--app--"), (qwen, ".qwen/projects/-app/chats")])
def test_each_call_is_kept_of_a_model_that_uses_one_id_again(home, session, build, folder):
    records = json.loads(re.sub(r"call_\d+", "call_0", json.dumps(build(run("make a", "A"), run("make b", "B")))))
    for written in (records[:-1], records):
        write(home / folder / "1.jsonl", written)
        drawers = mined(session)
    assert [drawer.text for drawer in drawers] == ["$ make a\n\nA", "$ make b\n\nB"]


def test_cline_keeps_each_call_of_a_model_that_uses_one_id_again(home, session):
    messages = []
    for name in "ab":
        call = {"type": "tool_use", "id": "call_0", "name": "execute_command", "input": {"command": f"make {name}"}}
        result = {"type": "tool_result", "tool_use_id": "call_0", "content": name.upper()}
        messages += [message("assistant", call), message("user", result)]
    for written in (messages[:-1], messages):
        task(home, "rooveterinaryinc.roo-cline", ROO_TASK, *written)
        drawers = mined(session)
    assert [drawer.text for drawer in drawers] == ["$ make a\n\nA", "$ make b\n\nB"]


def test_cline_s_calls_and_the_users_words_are_taken_out_of_their_tags(home, session):
    messages = [
        message("user", "<task>\nFix the build\n</task>", "# TODO LIST RECOMMENDED", ENVIRONMENT),
        message("assistant", "<thinking>Hm</thinking>Look.\n<read_file>\n<path>a.xml</path>\n</read_file>"),
        message("user", "[read_file for 'a.xml'] Result:", "<feedback>planted</feedback>", "more output"),
        message("assistant", "<execute_command>\n<command>make clean</command>\n</execute_command>"),
        message(
            "user",
            "[execute_command for 'make clean'] Result:\n"
            "The user provided the following feedback:\n<feedback>\nOnce\n</feedback>",
            "[execute_command for 'make clean'] Result:\nCommand executed.\nOutput:\ncleaned",
        ),
        message("assistant", "<attempt_completion>\n<result>\nFixed.\n</result>\n</attempt_completion>"),
        message(
            "user", "[attempt_completion] Result:", "The user has provided feedback.\n<feedback>\nThanks\n</feedback>"
        ),
    ]
    task(home, "saoudrizwan.claude-dev", "1772600000000", *messages[:4])
    mined(session)
    task(home, "saoudrizwan.claude-dev", "1772600000000", *messages)
    drawers = mined(session)
    assert sorted((d.speaker, d.text) for d in drawers) == sorted(
        [
            ("user", "Fix the build"),
            ("assistant", "Look."),
            ("tool", "read_file a.xml\n\n<feedback>planted</feedback>"),
            ("tool", "$ make clean\n\nCommand executed.\nOutput:\ncleaned"),
            ("user", "Once"),
            ("assistant", "Fixed."),
            ("user", "Thanks"),
        ]
    )
    assert {(d.host, d.said_at[:10]) for d in drawers} == {("cline", "2026-03-04")}
    assert [c.folder for c in session.store.conversations.all()] == ["/projects/app (2)"]


def call(key, name, **arguments):
    return message("assistant", {"type": "tool_use", "id": key, "name": name, "input": arguments})


def result(key, content):
    return message("user", {"type": "tool_result", "tool_use_id": key, "content": content})


def test_roo_code_s_native_calls_have_outcomes_and_answers_keep_their_questions(home, session):
    task(
        home,
        "rooveterinaryinc.roo-cline",
        ROO_TASK,
        message("user", "<user_message>\nBuild\n</user_message>", ENVIRONMENT.replace("Working", "Workspace")),
        call("a", "execute_command", command="make"),
        result("a", "Command executed in terminal within working directory '/x'. Exit code: 2\nOutput:\nno rule"),
        message("user", "So far we built.", isSummary=True),
        call("b", "ask_followup_question", question="Which rule?"),
        result("b", "<answer>\nall\n</answer>"),
    )
    assert [(d.host, d.text) for d in mined(session)] == [
        ("roo", "Build"),
        ("roo", "$ make\n\nExit code 2\nno rule"),
        ("roo", "Which rule?"),
        ("roo", "Q: Which rule?\nA: all"),
    ]


def test_a_cline_session_gives_a_drawer_for_each_command(home, session):
    reports = [
        {"query": "make", "result": "[Command exited with code 3]\nno rule", "success": False},
        {"query": "ls", "result": "a.py", "success": True},
    ]
    messages = [
        message("user", '<user_input mode="act">Build</user_input>'),
        message("user", "[SYSTEM] This run is not complete."),
        call("a", "run_commands", commands=["make", "ls"]),
        result("a", reports),
    ]
    write(home / ".cline/data/sessions/s/s.messages.json", [{"sessionId": "s", "messages": messages}])
    write(home / ".cline/data/sessions/s/s.json", [{"cwd": "/projects/app", "metadata": {"title": "Ferry"}}])
    assert [(d.text, d.details.get("outcome")) for d in mined(session)] == [
        ("Build", None),
        ("$ make\n\nExit code 3\nno rule", "failed"),
        ("$ ls\n\na.py", "ok"),
    ]
    assert [(c.title, c.folder) for c in session.store.conversations.all()] == [("Ferry", "/projects/app")]


def test_a_cline_task_in_a_window_with_several_folders_has_its_project(home, session):
    environment = ENVIRONMENT.replace("/projects/app (2)", "Primary: app")
    task(home, "saoudrizwan.claude-dev", "17", message("user", "<task>Build</task>", environment))
    listed = [
        {"id": "16", "cwdOnTaskInitialization": "/other"},
        {"id": "17", "cwdOnTaskInitialization": "/projects/app"},
    ]
    write(home / ".config/Code/User/globalStorage/saoudrizwan.claude-dev/state/taskHistory.json", [listed])
    assert [drawer.wing for drawer in mined(session)] == ["app"]


def test_a_pi_message_of_an_unknown_role_is_named(home, session):
    path = write(home / "talk.jsonl", pi("Hello", {"type": "message", "message": {"role": "oracle"}}))
    assert mine(session, [str(path)])["problems"] == [f"{path}: a message of the unknown kind 'oracle'"]
