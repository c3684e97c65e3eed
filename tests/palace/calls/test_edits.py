import pytest

from hindbrain.ingest.chats.tool_text import describe_call
from hindbrain.palace.calls.edits import edits_of
from hindbrain.palace.tool_calls import command_call

PATCH = """*** Begin Patch
*** Update File: old.py
*** Move to: new.py
@@ def f():
 kept
-one
+two
*** Add File: b.py
+three
*** Delete File: c.py
*** End Patch"""


def changes(call):
    return [(edit.path, edit.added, edit.removed, edit.former_path) for edit in edits_of(call)]


def test_an_edit_adds_only_the_lines_that_it_did_not_quote():
    edits = [{"old_string": "kept\none", "new_string": "kept\ntwo"}, {"old_string": "x", "new_string": "x\nx"}]
    call = describe_call("MultiEdit", {"file_path": "/p/a.py", "edits": edits})
    assert changes(call) == [("/p/a.py", ["two", "x"], ["one"], "")]
    assert changes(call._replace(outcome="failed")) == []


def test_a_write_adds_every_line():
    call = describe_call("Write", {"file_path": "C:\\my p\\a.py", "content": "a\r\nb\r\n"})
    assert changes(call) == [("C:\\my p\\a.py", ["a", "b"], [], "")]


@pytest.mark.parametrize(
    "call", [describe_call("apply_patch", PATCH), command_call(f"cd . && apply_patch <<'EOF'\n{PATCH}\nEOF")]
)
def test_a_patch_moves_adds_and_deletes(call):
    assert changes(call) == [("new.py", ["two"], ["one"], "old.py"), ("b.py", ["three"], [], ""), ("c.py", [], [], "")]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd /p && cat > a.py <<'EOF'\nx = 1\nEOF", [("/p/a.py", ["x = 1"], [], "")]),
        ("cat <<A >>'a b'\n1\nA\ncat <<B | tee c\n2\nB", [("a b", ["1"], [], ""), ("c", ["2"], [], "")]),
        ("echo '*.log' >> .gitignore", [(".gitignore", ["*.log"], [], "")]),
        ("sed -i '' 's/old/new/g' a b 2>&1", [("a", ["new"], ["old"], ""), ("b", ["new"], ["old"], "")]),
        ("sed -i.bak -e 's|a/b|c|' -e 's/d/e\\.f/' x", [("x", ["c", "e.f"], ["a/b", "d"], "")]),
        ("git -C sub mv a.py b.py", [("sub/b.py", [], [], "sub/a.py")]),
        ("mv a.py b.py lib/", [("lib/a.py", [], [], "a.py"), ("lib/b.py", [], [], "b.py")]),
        ("python3 - <<'E'\nopen('a.py', 'w')\nE", [("a.py", ["open('a.py', 'w')"], [], "")]),
        ("python3 - <<'E'\nopen('a.py').read()\nE", []),
        ("sed -n '1,5p' a.py; echo 'a > b'; echo x >/dev/null; cat <<E\nmv a b\nE", []),
        ('for f in *.py; do sed -i s/a/b/ "$f"; done', []),
    ],
)
def test_what_the_shell_writes(command, expected):
    assert changes(command_call(command)) == expected


@pytest.mark.parametrize(
    ("command", "result", "paths"),
    [
        ("sed -i s/a/b/ x && pytest", "Exit code 1\n1 failed", ["x"]),
        ("sed -i s/a/b/ x && pytest", "Exit code 2\nsed: can't read x", []),
        ("sed -i s/a/b/ x && pytest", "The user doesn't want to proceed with this tool use.", []),
        ("sed -i s/a/b/ x", "Exit code 1", []),
    ],
)
def test_a_failed_command_line_keeps_only_what_it_wrote_before_failing(command, result, paths):
    assert [edit.path for edit in edits_of(command_call(command)._replace(result=result, outcome="failed"))] == paths
