import pytest

from hindbrain.base.errors import HindbrainError
from hindbrain.base.settings import load_settings
from hindbrain.operations.conversations import list_conversations
from hindbrain.operations.mine import mine
from hindbrain.operations.replies import compact_json
from hindbrain.operations.resume import resume
from hindbrain.operations.session import Palace, Session
from hindbrain.palace.guarded.grant import Grant
from hindbrain.team.members import MemberSession
from support.transcripts import claude, codex, run, tool, write


@pytest.fixture
def history(location, tmp_path):
    retry = claude(
        "Make push retry.",
        tool("Write", {"file_path": "/projects/app/push/retry.go", "content": "package push"}),
        run("git commit -m 'Retry pushes'", "[retry 1a2b3c4] Retry pushes"),
        run("gh pr create --fill", "https://example.com/acme/app/pull/65"),
        run("gh pr view 7 --repo other/library"),
        "It backs off with jitter.",
        session="retry",
        branch="retry",
    )
    chats = {
        "retry": retry,
        "review": codex("Review it.", "Fine.", session="review", branch="retry", start="2025-03-06T10:00:00Z"),
        "asked": claude("hi", "Hello.", "What did PR #65 do?", session="asked", start="2025-03-09T10:00:00Z"),
        "short": claude("部署", session="short", cwd="/projects/web", start="2025-03-11T10:00:00Z"),
    }
    with Palace(load_settings(location)) as palace:
        session = Session(palace, "")
        mine(session, [str(write(tmp_path / f"{name}.jsonl", records)) for name, records in chats.items()])
        yield session


def names(session, **filters):
    return [each["conversation"] for each in list_conversations(session, **filters)["conversations"]]


def test_each_is_listed_newest_first_with_its_title_and_its_work(history):
    listed = list_conversations(history)["conversations"]
    assert [each["title"] for each in listed] == ["部署", "What did PR #65 do?", "Review it.", "Make push retry."]
    assert listed[-1] == {
        "conversation": "retry",
        "title": "Make push retry.",
        "wing": "app",
        "host": "claude",
        "branch": "retry",
        "started_at": "2025-03-04T10:00:00Z",
        "ended_at": "2025-03-04T10:05:00Z",
        "pull_requests": [65],
        "commit_count": 1,
        "commits": ["1a2b3c4 Retry pushes"],
        "last_reply": "It backs off with jitter.",
    }


def test_each_filter(history):
    assert names(history, wing="web") == names(history, words="部署") == ["short"]
    assert names(history, branch="retry") == names(history, words="retry") == ["review", "retry"]
    assert names(history, host="Codex") == names(history, since="2025-03-05", before="2025-03-08") == ["review"]
    assert names(history, words="6 March 2025") == ["review"]
    assert names(history, words="jitter backs") == ["retry"]
    assert [names(history, file=f) for f in ("retry.go", "./push/retry.go", "push/", "try.go")] == [["retry"]] * 3 + [
        []
    ]
    assert names(history, pr="#65") == names(history, pr="https://example.com/acme/app/pull/65/files")
    assert (names(history, pr="65"), names(history, pr="7")) == (["asked", "review", "retry"], [])


def test_what_is_missing_is_explained(history):
    assert "Its hosts are claude, codex" in list_conversations(history, host="claud")["note"]
    assert "Like branches: retry" in list_conversations(history, branch="RET")["note"]
    assert list_conversations(history, limit=1)["note"].startswith("3 more conversations")
    with pytest.raises(HindbrainError, match="pull request's number"):
        list_conversations(history, pr="latest")


def test_the_project_in_use_is_the_default_if_it_has_a_wing(history):
    history.folder = "/projects/web"
    assert names(history) == ["short"]
    history.folder = "/projects/new"
    assert len(names(history)) == 4


def test_a_token_sees_only_its_wings(history):
    member = MemberSession(history.palace, Grant("ada", wings=("web",)))
    assert names(member) == ["short"] and resume(member)["conversation"] == "short"
    assert names(member, words="jitter") == names(member, pr="65") == names(member, file="retry.go") == []
    with pytest.raises(HindbrainError, match="no conversation"):
        resume(member, "retry")


def test_the_answers_survive_a_reindex(history):
    before = list_conversations(history), resume(history, "retry")
    history.store.index.reset()
    assert (list_conversations(history), resume(history, "retry")) == before


def test_a_default_list_keeps_to_the_budget(session, tmp_path):
    for n in range(40):
        write(tmp_path / f"{n}.jsonl", claude(f'"{n}" ' * 200, "y " * 900, session=f"{n:036}", branch="b" * 300))
    mine(session, [str(tmp_path)])
    reply = list_conversations(session)
    assert len(compact_json(reply)) < 9_000
    assert reply["note"].startswith(f"{40 - len(reply['conversations'])} more")


@pytest.mark.parametrize(
    ("request_", "title"),
    [
        (
            "Review the code changes against the base branch 'main'. The merge base is 1a2b.",
            "Review of tides against main",
        ),
        (
            "Review the current code changes (staged, unstaged, and untracked files).",
            "Review of tides before committing",
        ),
        ("Review the code changes for races.", "Review the code changes for races."),
    ],
)
def test_a_review_that_the_host_worded_is_named_after_its_branch(session, tmp_path, request_, title):
    mine(session, [str(write(tmp_path / "review.jsonl", codex(request_, "Fine.", branch="tides")))], embed=False)
    assert [each["title"] for each in list_conversations(session)["conversations"]] == [title]
