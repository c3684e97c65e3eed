import sys

import pytest

from hindbrain.base import git as running
from hindbrain.base.git import GitError, commits_held, query_git, run_git
from support.commands import git


def test_variables_that_name_another_repository_are_withheld(home, monkeypatch):
    for name in ("ours", "other"):
        git(home, "init", name)
    monkeypatch.setenv("GIT_DIR", str(home / "other" / ".git"))
    assert run_git(home / "ours", "rev-parse", "--git-dir") == ".git"
    assert query_git(home / "ours", "rev-parse", "--git-dir") == b".git\n"


@pytest.mark.skipif(sys.platform == "win32", reason="It has no time limit there.")
def test_git_is_ended_when_it_takes_too_long(home, monkeypatch):
    git(home, "config", "--global", "alias.wait", "!sleep 600")
    monkeypatch.setattr(running, "_NETWORK_SECONDS", 0.05)
    with pytest.raises(GitError, match="git wait failed: it did not finish"):
        run_git(home, "wait")


def test_a_commit_that_is_only_stored_is_not_held(tmp_path):
    git(tmp_path, "init", "-q")
    git(tmp_path, "commit", "-q", "--allow-empty", "-m", "Ours")
    ours = git(tmp_path, "rev-parse", "--short", "HEAD").strip()
    stray = git(tmp_path, "commit-tree", "HEAD^{tree}", "-m", "Theirs").strip()[:7]
    assert commits_held(tmp_path, [ours, stray, "1234567"]) == {ours}
