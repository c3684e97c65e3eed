import pytest

from hindbrain.palace.calls.commits import MadeCommit, commits_made
from hindbrain.palace.tool_calls import command_call

HEREDOC = 'git add . && git commit -m "$(cat <<\'EOF\'\nFix it\n\nIt "broke".\nEOF\n)"'


@pytest.mark.parametrize(
    ("command", "result", "expected"),
    [
        (HEREDOC, "[main (root-commit) abc1234] Fix it\n 1 file", [("abc1234", "Fix it", 'Fix it\n\nIt "broke".')]),
        ("git -C p commit -qam 'Fix it' -m Because", "", [("", "Fix it", "Fix it\n\nBecause")]),
        ("git commit -q -F - <<E && git log --oneline\nB\nE", "bbb1234 B\naaa1234 A", [("bbb1234", "B", "B")]),
        (
            "git commit -m A | tail -1; git commit -m B",
            " 1 file\n[x bbb1234] B",
            [("", "A", "A"), ("bbb1234", "B", "B")],
        ),
        ("git commit --amend --no-edit", "[x/y abc1234] A", [("abc1234", "A", "A", True)]),
        ("git cherry-pick a", "[detached HEAD abc1234] A", [("abc1234", "A", "A", False, True)]),
        ('git commit -m "$TITLE"', "[main abc1234] A", [("abc1234", "A", "A")]),
        ("git commit -m A | tail", "nothing to commit, working tree clean", []),
        ("timeout 60 git commit -m A", "[main abc1234] A", [("abc1234", "A", "A")]),
        ("if uv run git commit -m A; then echo done; fi", "[main abc1234] A", [("abc1234", "A", "A")]),
        ("git -C p \\\n  commit -m A", "[main abc1234] A", [("abc1234", "A", "A")]),
        ("git commit --dry-run -m A", "", []),
        ("git log --grep commit; cat out.txt", "[main abc1234] A", []),
        ("echo 'git commit -m A'", "git commit -m A", []),
    ],
)
def test_the_commits_of_a_command(command, result, expected):
    call = command_call(command)._replace(result=result, outcome="ok")
    assert commits_made(call) == [MadeCommit(*commit) for commit in expected]


def test_a_failed_command_made_only_the_commits_that_git_announced():
    call = command_call("git commit -m A && git push")._replace(outcome="failed")
    assert commits_made(call._replace(result="Exit code 1\nlint failed")) == []
    assert commits_made(call._replace(result="Exit code 1\n[main abc1234] A\nfatal: no")) == [
        MadeCommit("abc1234", "A", "A")
    ]
