from types import SimpleNamespace

from hindbrain.ingest.projects.folders import commits_held
from support.commands import git


def test_a_commit_that_is_only_stored_is_not_held(tmp_path):
    git(tmp_path, "init", "-q")
    git(tmp_path, "commit", "-q", "--allow-empty", "-m", "Ours")
    ours = git(tmp_path, "rev-parse", "--short", "HEAD").strip()
    stray = git(tmp_path, "commit-tree", "HEAD^{tree}", "-m", "Theirs").strip()[:7]
    assert commits_held(SimpleNamespace(root=str(tmp_path)), [ours, stray, "1234567"]) == {ours}
