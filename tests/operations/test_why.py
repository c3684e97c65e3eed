import json

import pytest

from hindbrain.base.errors import HindbrainError
from hindbrain.operations.mine import mine
from hindbrain.operations.replies import compact_json
from hindbrain.operations.why import why
from support.commands import git, hindbrain
from support.transcripts import assistant, claude, codex, run, tool, user, write

LINE = "retry_limit = backoff_for('flaky gateway', 7)"
CODE = f"def connect():\n    {LINE}\n    return open_socket(retry_limit)\n"
REQUEST = "Uploads die whenever the gateway restarts"
REASON = "The gateway drops sockets while it restarts, so the retry limit has to outlast that."
SUBJECT = "Retry until the gateway is back"


class Checkout:
    """A real repository, and the conversations that worked on it."""

    def __init__(self, session, home, monkeypatch):
        self.session, self.home, self.monkeypatch = session, home, monkeypatch
        self.folder = home / "ferry"
        self.folder.mkdir()
        git(self.folder, "init", "-qb", "main")
        self.commit("Begin", "2025-01-01T09:00", {"README.md": "Ferry\n"})
        session.folder = str(self.folder)

    def put(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text, encoding="utf-8")

    def commit(self, message, at, files=None):
        self.put(files or {})
        for role in ("AUTHOR", "COMMITTER"):
            self.monkeypatch.setenv(f"GIT_{role}_DATE", f"{at}:00Z")
        git(self.folder, "add", "-A")
        git(self.folder, "commit", "-qm", message)
        return git(self.folder, "rev-parse", "HEAD").strip()

    def talk(self, name, at, *steps, host=claude, **options):
        options.setdefault("cwd", self.folder)
        self.mine(name + options.get("agent", ""), host(*steps, session=name, start=f"{at}:00+00:00", **options))

    def mine(self, name, records):
        path = write(self.home / "chats" / f"{name}.jsonl", records)
        mine(self.session, [str(path)], "convos", download=False)

    def author(self, *more, name="author", root=None, path="net/link.py"):
        """The conversation that writes CODE, from 10:00 on 1 March, one step a minute."""
        root = root or self.folder
        file = f"{root}/{path}".replace("/", "\\" if "\\" in str(root) else "/")
        steps = (user(REQUEST), assistant(REASON), assistant("Now let me edit the file."), writes(file, CODE))
        self.talk(name, "2025-03-01T10:00", *steps, *more, cwd=root)

    def why(self, *arguments, **options):
        return why(self.session, *arguments, **options)

    def sure(self, *arguments, **options):
        found = self.why(*arguments, **options)["conversations"]
        return [each["conversation"] for each in found if not each.get("guess")]


def writes(path, content, **options):
    return tool("Write", {"file_path": str(path), "content": content}, "Done", **options)


def edits(path, old, new):
    return tool("Edit", {"file_path": str(path), "old_string": old, "new_string": new}, "Done")


@pytest.fixture
def ferry(session, home, monkeypatch):
    return Checkout(session, home, monkeypatch)


def test_a_line_gives_its_conversation_request_reason_and_commit(ferry):
    name = ferry.commit(f"{SUBJECT}\n\nEntire-Checkpoint: abc123", "2025-03-01T10:04", {"net/link.py": CODE})
    ferry.author(run(f"git commit -m '{SUBJECT}'", f"[main {name[:7]}] {SUBJECT}"))
    reply = ferry.why("net/link.py:2")
    (found,) = reply.pop("conversations")
    assert reply == {
        "path": "net/link.py",
        "line": 2,
        "text": LINE,
        "commit": name,
        "author": "Test",
        "authored_at": "2025-03-01T10:04:00Z",
        "message": SUBJECT,
    }
    drawer = found.pop("drawer_id")
    assert LINE in ferry.session.store.drawers.get([drawer])[drawer].text
    assert found == {
        "conversation": "author",
        "title": REQUEST,
        "host": "claude",
        "said_at": "2025-03-01T10:03:00Z",
        "role": "wrote this line",
        "request": REQUEST,
        "reason": REASON,
        "reason_from": "before the edit",
    }
    assert ferry.sure(commit=name[:8]) == ferry.sure(name[:8]) == ferry.sure("HEAD") == ["author"]
    printed = hindbrain("why", "link.py:2", cwd=ferry.folder / "net").stdout
    assert f"Request: {REQUEST}" in printed
    assert f"Reason (before the edit): {REASON}" in printed


def test_uncommitted_lines_are_traced_and_shift_the_committed_ones(ferry):
    name = ferry.commit("By hand", "2025-03-01T11:00", {"net/link.py": CODE})
    ferry.author()
    ferry.talk(
        "later", "2025-03-02T10:00", "Log it", edits("net/link.py", "def connect():", "import log\ndef connect():")
    )
    ferry.put({"net/link.py": f"import log\n{CODE}typed_by_hand = True\n"})
    assert (ferry.why("net/link.py", 1)["commit"], ferry.sure("net/link.py", 1)) == (None, ["later"])
    assert (ferry.why("net/link.py", 3)["commit"], ferry.sure("net/link.py", 3)) == (name, ["author"])
    reply = ferry.why("net/link.py", 5)
    assert (reply["conversations"], reply["note"]) == (
        [],
        "This line is not committed. No recorded edit wrote this line.",
    )


@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({"net/link.py": CODE.replace("    ", "\t")}, "net/link.py:2"),
        ({"net/link.py": CODE.replace("('flaky gateway', 7)", '(\n  "flaky gateway",\n  7,\n)')}, "net/link.py:3"),
        ({"wire/socket.py": CODE}, "wire/socket.py:2"),
        ({"net/link.py": "import os\n", "README.md": f"Ferry\n{CODE}"}, "README.md:3"),
    ],
    ids=["indented", "wrapped", "renamed", "moved"],
)
def test_a_line_keeps_its_author_when_it_is_reformatted_or_moved(ferry, files, place, is_committed):
    ferry.commit("By hand", "2025-03-01T11:00", {"net/link.py": CODE})
    ferry.author()
    (ferry.folder / "net/link.py").unlink()
    ferry.put(files)
    if is_committed:
        name = ferry.commit("Tidy", "2025-06-01T10:01")
        ferry.talk("tidier", "2025-06-01T10:00", "Tidy up", run("git commit -am Tidy", f"[main {name[:7]}] Tidy"))
    assert ferry.sure(place)[0] == "author"


def test_a_patch_that_moves_a_file_is_followed_before_any_commit(ferry):
    ferry.author()
    patch = "*** Begin Patch\n*** Update File: net/link.py\n*** Move to: wire.py\n@@\n+import log\n*** End Patch"
    ferry.talk("mover", "2025-03-02T10:00", "Move it", run(f"apply_patch <<'E'\n{patch}\nE"), host=codex)
    ferry.put({"wire.py": f"import log\n{CODE}"})
    assert [ferry.sure("wire.py", 1), ferry.sure("wire.py", 3)] == [["mover"], ["author"]]
    assert ferry.sure("wire.py") == ["author", "mover"]


@pytest.mark.parametrize(
    "root", ["/Users/ann/src/ferry", "C:\\Users\\ann\\ferry", "/Users/ann/ferry/.claude/worktrees/retry"]
)
def test_edits_on_other_machines_count(ferry, root):
    ferry.commit("By hand", "2025-03-01T11:00", {"net/link.py": CODE})
    ferry.author(root=root)
    assert ferry.sure("net/link.py", 2) == ["author"]


def test_a_clone_of_another_name_is_known_by_its_commits(ferry):
    name = ferry.commit(SUBJECT, "2025-03-01T10:04", {"net/link.py": CODE})
    ferry.author(run("git commit", f"[main {name[:7]}] {SUBJECT}"), root="/srv/job-17")
    assert ferry.why("net/link.py", 2)["conversations"][0]["role"] == "wrote this line"


def test_a_like_named_file_elsewhere_is_never_taken_for_this_one(ferry, home):
    namesake = home / "other" / "ferry"
    namesake.mkdir(parents=True)
    git(namesake, "init", "-q")
    ferry.commit("By hand", "2025-03-01T11:00", {"link.py": CODE, "net/other.py": ""})
    ferry.author(name="foreign", root="/Users/ann/barge", path="link.py")
    ferry.author(name="namesake", root=namesake, path="link.py")
    ferry.author(name="subfolder")
    ferry.talk("visitor", "2025-03-01T09:00", "Fix the barge", writes("/Users/ann/barge/link.py", CODE))
    assert ferry.why("link.py")["conversations"] == []
    assert ferry.sure("link.py", 2) == ferry.sure("HEAD") == []


@pytest.mark.parametrize(
    ("message", "at"),
    [
        (SUBJECT, "2025-03-01T10:01"),
        (f"{SUBJECT} (#12)", "2025-03-09T10:00"),
        (f"Sturdier uploads (#12)\n\n* {SUBJECT}\n\n* Lint", "2025-03-09T10:00"),
    ],
)
def test_a_rebased_or_squashed_commit_is_found_by_subject_and_time(ferry, message, at):
    ferry.commit(message, at, {"net/link.py": CODE})
    for name, start in (
        ("long-before", "2024-03-01T10:00"),
        ("maker", "2025-03-01T10:00"),
        ("after", "2025-04-01T10:00"),
    ):
        ferry.talk(name, start, REQUEST, run(f"git commit -qm '{SUBJECT}'"))
    assert ferry.sure(commit="HEAD") == ["maker"]
    assert (ferry.why("HEAD")["conversations"][0]["role"] == "made the commit") == (message == SUBJECT)
    reply = ferry.why("net/link.py", 2)
    assert [(each["conversation"], each["guess"]) for each in reply["conversations"]] == [("maker", True)]
    assert reply["note"] == "No recorded edit wrote this line. What is listed is a guess."


def test_a_hash_that_git_has_lost_is_still_found(ferry):
    ferry.author(run("git commit", f"[main abcdef1] {SUBJECT}"))
    assert ferry.sure("abcdef1") == ["author"]
    assert "may have been rebased" in ferry.why("abcdef1")["note"]


def test_a_subagents_line_gives_the_users_request(ferry):
    ferry.put({"a.py": CODE})
    ferry.talk("main", "2025-03-01T10:00", REQUEST, "I will delegate.", "Meanwhile, how is the weather?")
    ferry.talk("main", "2025-03-01T10:01", "Write connect()", REASON, writes("a.py", CODE), agent="helper")
    (found,) = ferry.why("a.py", 2)["conversations"]
    assert (found["conversation"], found["request"], found["reason"]) == ("main", REQUEST, REASON)


def test_a_bare_yes_comes_with_what_was_asked_and_proposed(ferry):
    ferry.put({"a.py": CODE})
    proposal = "I could raise the retry limit for the gateway. Shall I?"
    ferry.talk("c", "2025-03-01T10:00", REQUEST, proposal, "yes, do it", writes("a.py", CODE), REASON)
    (found,) = ferry.why("a.py", 2)["conversations"]
    assert [found[key] for key in ("request", "agreed_to", "go_ahead", "reason")] == [
        REQUEST,
        proposal,
        "yes, do it",
        REASON,
    ]


def test_an_announcement_is_no_reason(ferry):
    ferry.put({"a.py": CODE})
    ferry.talk("c", "2025-03-01T10:00", REQUEST, "Now let me edit the retry limit in connect.", writes("a.py", CODE))
    assert ferry.why("a.py", 2)["conversations"][0]["reason"] == ""


def test_failed_and_rewound_edits_wrote_nothing(ferry):
    ferry.put({"a.py": CODE})
    ferry.talk("failed", "2025-03-01T10:00", REQUEST, writes("a.py", CODE, failed=True))
    steps = ("Hello", "Hello.", REQUEST, writes("a.py", CODE), "Written.", "Leave it alone instead", "I will.")
    records = claude(*steps, session="rewound", cwd=ferry.folder)
    records[-2]["parentUuid"] = records[1]["uuid"]
    ferry.mine("rewound", records)
    assert ferry.why("a.py", 2)["conversations"] == ferry.why("a.py")["conversations"] == []


def test_a_long_history_keeps_its_order_and_says_what_it_left_out(ferry):
    ferry.put({"a.py": CODE})
    for day in range(1, 29):
        ferry.talk(f"day-{day:02}", f"2025-02-{day:02}T10:00", '長い依頼 "x" ' * 200, REASON * 20, writes("a.py", CODE))
    reply = ferry.why("a.py")
    names = [each["conversation"] for each in reply["conversations"]]
    assert len(compact_json(reply)) < 9_000
    assert names == ["day-01", *(f"day-{day:02}" for day in range(2 + reply["left_out"], 29))]
    assert f"{reply['left_out']} conversations" in reply["note"]


def test_a_file_outside_any_repository_gets_what_edits_tell(ferry, home):
    (home / "notes").mkdir()
    (home / "notes" / "é [1].py").write_text(CODE, encoding="utf-8")
    ferry.author(root=home / "notes", path="é [1].py")
    reply = ferry.why("~/notes/é [1].py:2")
    assert (reply["conversations"][0]["conversation"], reply["note"]) == (
        "author",
        "This file is in no git repository.",
    )


@pytest.mark.parametrize("path", ["é [1].py", "-a b.py", 'q"x.py'])
def test_odd_file_names_reach_git_as_they_are(ferry, path):
    name = ferry.commit("By hand", "2025-03-01T11:00", {path: CODE})
    ferry.author(path=path)
    assert ferry.why(path, 2)["commit"] == name
    assert ferry.sure(path, 2) == ferry.sure(path) == ferry.sure(commit=name) == ["author"]


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"path": "gone.py"}, "There is no file 'gone.py'"),
        ({"path": "Ferry"}, "Ask about a line that holds that name: README.md:1"),
        ({"path": "gone.py:3"}, "There is no file 'gone.py'"),
        ({"path": "README.md:2"}, "README.md has 1 line, so it has no line 2"),
        ({"path": "README.md", "line": 0}, "no line 0"),
        ({"path": "."}, "is a folder"),
        ({"path": "a\0"}, "not text"),
        ({"path": "abcdef1"}, "no commit 'abcdef1'"),
        ({"commit": "--all"}, "no commit '--all'"),
        ({"commit": "HEAD:README.md"}, "no commit"),
        ({"commit": "HEAD~1..HEAD"}, "no commit"),
        ({"commit": "f" * 40}, "no commit"),
        ({}, "either a path"),
        ({"path": "README.md", "commit": "HEAD"}, "either a path"),
    ],
)
def test_bad_input_names_its_cause(ferry, arguments, error):
    with pytest.raises(HindbrainError, match=error):
        ferry.why(**arguments)


def test_a_repository_without_commits_and_a_machine_without_git(ferry, home, monkeypatch):
    git(ferry.folder, "switch", "--orphan", "empty")
    ferry.put({"net/link.py": CODE})
    ferry.author()
    assert ferry.sure("net/link.py", 2) == ferry.sure("net/link.py") == ["author"]
    monkeypatch.setenv("PATH", str(home))
    with pytest.raises(HindbrainError, match="needs git"):
        ferry.why("net/link.py", 2)


def test_nothing_that_the_repositorys_config_names_is_run(ferry, home):
    ferry.commit("By hand", "2025-03-01T11:00", {"net/link.py": CODE, ".gitattributes": "* diff=x filter=x\n"})
    ferry.author()
    for key in ("diff.x.textconv", "diff.x.command", "diff.external", "filter.x.clean", "filter.x.smudge"):
        git(ferry.folder, "config", key, f"touch '{home}/ran'; cat")
    git(ferry.folder, "config", "blame.ignoreRevsFile", "missing")
    ferry.put({"net/link.py": CODE + "a_line_that_was_typed_by_hand()\n"})
    assert ferry.sure("net/link.py", 2) == ferry.sure("net/link.py") == ferry.sure("HEAD") == ["author"]
    assert ferry.sure("net/link.py", 4) == []
    assert not (home / "ran").exists()


def test_the_command_loads_no_model(ferry):
    ferry.commit("By hand", "2025-03-01T11:00", {"net/link.py": CODE})
    ferry.author()
    done = hindbrain("why", "net/link.py:2", "--json", cwd=ferry.folder, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert json.loads(done.stdout)["conversations"][0]["reason"] == REASON
    assert "hindbrain.work.provenance.tracer" in done.stderr
    assert "numpy" not in done.stderr


def test_a_plan_that_opens_a_conversation_is_its_request_and_gives_the_reason(ferry):
    ferry.put({"a.py": CODE})
    plan = f"# Outlast restarts\n\n## Context\n\n{REASON}"
    prompt = f"Implement the following plan:\n\n{plan}\n\nIf you need specific details from before exiting plan mode"
    ferry.talk("c", "2025-03-01T10:00", prompt, "On it.", writes("a.py", CODE))
    (found,) = ferry.why("a.py", 2)["conversations"]
    assert (found["request"], found["reason"], found["reason_from"]) == (" ".join(plan.split()), REASON, "plan")


def test_a_remark_in_passing_comes_with_the_request_before_it(ferry):
    ferry.put({"a.py": CODE})
    remark = "Delete the scratch folder meanwhile"
    ferry.talk("c", "2025-03-01T10:00", REQUEST, "Looking.", remark, writes("a.py", CODE))
    (found,) = ferry.why("a.py", 2)["conversations"]
    assert (found["earlier_request"], found["request"]) == (REQUEST, remark)


def test_a_line_that_was_copied_by_hand_is_only_a_guess(ferry):
    ferry.commit("By hand", "2025-03-01T11:00", {"net/link.py": CODE})
    ferry.author()
    ferry.commit("Again", "2025-03-02T11:00", {"net/link.py": f"{CODE}\ndef again():\n    {LINE}\n    pass\n"})
    assert (ferry.sure("net/link.py", 2), ferry.sure("net/link.py", 6)) == (["author"], [])


def test_a_commit_made_by_hand_names_those_whose_edits_it_holds(ferry):
    ferry.author()
    ferry.talk(
        "dropped", "2025-03-01T10:10", "Try a pool", edits("net/link.py", "def connect():", "def pooled_link():")
    )
    ferry.commit("By hand", "2025-03-01T11:00", {"net/link.py": CODE})
    assert [(each["conversation"], each["role"]) for each in ferry.why("HEAD")["conversations"]] == [
        ("author", "wrote part of the commit")
    ]


def test_a_local_worktree_and_a_shallow_clone_see_the_same_work(ferry, home):
    ferry.commit("By hand", "2025-03-01T11:00", {"net/link.py": CODE})
    git(ferry.folder, "remote", "add", "origin", "https://example.com/ann/ferry")
    git(ferry.folder, "worktree", "add", "-q", home / "spare")
    git(home, "clone", "-q", "--depth=1", ferry.folder.as_uri(), "shallow")
    git(home / "shallow", "remote", "set-url", "origin", "https://example.com/ann/ferry")
    ferry.author(root=home / "spare")
    assert [ferry.sure(f"~/{top}/net/link.py:2") for top in ("ferry", "spare", "shallow")] == [["author"]] * 3


def test_a_common_line_gets_no_guess_and_a_range_says_what_was_traced(ferry):
    ferry.talk("early", "2025-02-01T10:00", "Guard it.", edits(ferry.folder / "a.go", "x()", "x()\nif err != nil {"))
    ferry.commit("By hand", "2025-03-01T11:00", {"a.go": "one()\nif err != nil {\n}\ntwo()\nif err != nil {\n}\n"})
    reply = ferry.why("a.go:2-3")
    assert reply["conversations"] == []
    assert reply["note"] == "Of that range, only line 2 was traced. No recorded edit wrote this line."
