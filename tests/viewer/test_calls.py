from types import SimpleNamespace

import pytest

from hindbrain.ingest.chats.tool_text import describe_call
from hindbrain.palace.records import Conversation, Drawer
from hindbrain.palace.tool_calls import with_result
from hindbrain.viewer.calls import ShownCall
from hindbrain.viewer.markup import Marker, part_of
from hindbrain.viewer.renderer import _templates
from support.viewers import text_of

MACROS = _templates.get_template("call.html").module
PATCH = """*** Begin Patch
*** Update File: /src/ferry/a.py
@@ def sail():
 wait()
-leave(6)
+leave(7)
*** Add File: b.py
+<new>
*** Delete File: c.py
*** Update File: d.py
*** Move to: e.py
*** End Patch"""
EDIT = {"file_path": "/src/ferry/lib/a.py", "old_string": "one\ntwo", "new_string": "one\n2\n3"}


@pytest.fixture
def visit(session):
    with session.store.writing():
        session.store.conversations.put(Conversation("h", "c", "ferry", "/src/ferry"))
    return SimpleNamespace(session=session)


def called(tool, arguments, outcome="ok", result="done"):
    call = describe_call(tool, arguments)
    details = {"tool": tool, "action": call.action, "outcome": outcome}
    return with_result(
        Drawer("id", "ferry", "", "tool", call.text, host="h", conversation="c", details=details), result
    )


@pytest.mark.parametrize(
    ("drawer", "line"),
    [
        (called("Edit", EDIT), "Edit lib/a.py +2 −1"),
        (called("Edit", EDIT, "failed"), "Edit lib/a.py failed"),
        (called("Edit", EDIT, "failed", "The user doesn't want to proceed"), "Edit lib/a.py not allowed"),
        (called("Write", {"file_path": "/etc/motd", "content": "- a\nb\n"}), "Write /etc/motd +2"),
        (called("apply_patch", PATCH), "Edit a.py and 3 more +2 −1"),
        (called("Bash", {"command": "cd /src/ferry && make\nls"}, "failed", "Exit code 2\ndenied"), "$ make … failed"),
        (called("Bash", {"command": "cat > a.py <<E\nx\nE"}), "$ cat > a.py <<E … edits a.py"),
        (called("Read", {"file_path": "/src/ferry-2/a.py", "limit": 9}), "Read /src/ferry-2/a.py"),
        (called("write_stdin", {"session_id": 4}), "Wait for running command 4"),
        (called("Grep", {"pattern": "a|b", "path": "/src/ferry/lib", "-n": True}), "Grep “a|b” in lib"),
        (called("Task", {"description": "Count the **boats**", "prompt": "Go."}), "Subagent Count the boats"),
        (called("mcp__tracker__get_issue", {"id": 7}), "tracker: get_issue id: 7"),
    ],
)
def test_a_folded_call_says_what_it_did(visit, drawer, line):
    assert text_of(MACROS.call_line(drawer, visit)) == line


def test_a_patch_is_a_diff_for_each_file(visit):
    assert ShownCall(called("apply_patch", PATCH), visit.session.store).diffs == [
        ("Edit", "a.py", "", [("@", "def sail():"), (" ", "wait()"), ("-", "leave(6)"), ("+", "leave(7)")]),
        ("Add", "b.py", "", [("+", "<new>")]),
        ("Delete", "c.py", "", []),
        ("Move", "e.py", "d.py", []),
    ]


def test_each_change_of_one_call_is_compared_apart(visit):
    edits = [{"old_string": "a\nmoved", "new_string": "a"}, {"old_string": "b", "new_string": "moved\nb"}]
    [diff] = ShownCall(called("MultiEdit", {"file_path": "a.py", "edits": edits}), visit.session.store).diffs
    assert diff.rows == [(" ", "a"), ("-", "moved"), ("@", ""), ("+", "moved"), (" ", "b")]


def test_the_parts_of_a_long_edit_show_all_of_it_and_mark_it(visit):
    drawer = called("Write", {"file_path": "a.py", "content": "<b>\n" * 30 + "x" * 200})
    parts = {part_of(drawer.text, at, 50) for at in range(len(drawer.text))}
    page = "".join(MACROS.call_body(drawer, part, Marker("<b>"), False, visit) for part in parts)
    assert (page.count("<ins><mark>&lt;b&gt;</mark>"), text_of(page).count("x")) == (30, 200)


@pytest.mark.parametrize(
    ("tool", "arguments", "shown"),
    [
        (
            "Agent",
            {"description": "Count", "prompt": "**Go**, id: 7\n\nNow", "model": "m"},
            "Task: Count Model: m Go, id: 7",
        ),
        ("spawn_agent", {"message": "**Go** <b>", "agent_type": "scout"}, "Agent type: scout Go <b>"),
        ("ExitPlanMode", {"plan": "# Sail"}, "Sail"),
    ],
)
def test_a_brief_or_plan_is_prose_but_for_exact_text(visit, tool, arguments, shown):
    drawer = called(tool, arguments)
    part = part_of(drawer.text, 0, 1000)
    formatted, exact = (text_of(MACROS.call_body(drawer, part, Marker(), each, visit)) for each in (False, True))
    assert formatted.startswith(shown) and formatted.endswith("done") and exact.startswith(tool)
