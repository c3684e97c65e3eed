import pytest

from hindbrain.base.settings import load_settings
from hindbrain.cli.hits import format_search
from hindbrain.operations.mine import mine
from hindbrain.operations.search import search
from hindbrain.operations.session import Palace, Session
from hindbrain.palace.commits import Commit
from hindbrain.palace.guarded.grant import Grant
from hindbrain.palace.records import Drawer, Filter
from hindbrain.team.members import MemberSession
from hindbrain.work.outdated import outdated
from support.stores import add
from support.transcripts import assistant, claude, run, tool, user, write

SPOOL = "func NewSpooledBody(w io.Writer) error {\n\treturn nil\n}"
CLAIM = "Push calls NewSpooledBody first."
PROSE = "We spool the whole pack to a temp file."
RETIREMENT = "Stream pushes\n\nReplaces the temp-file spool in Push with a pipe."


def edit(old, new, path="push/body.go", **options):
    return tool("Edit", {"file_path": f"/projects/app/{path}", "old_string": old, "new_string": new}, **options)


def commit(message):
    return run(f"git commit -m '{message}'", f"[main 1a2b3c4] {message.splitlines()[0]}")


REMOVAL = edit(SPOOL, "")


@pytest.fixture
def history(location, tmp_path):
    """Mines a claim, and then each list of steps as a conversation on a later day."""
    session = Session(Palace(load_settings(location)), "")

    def build(claim, *days, **options):
        talks = [claude(user("How does it work?"), assistant(claim), session="claim", start="2025-03-01T10:00:00Z")]
        for day, steps in enumerate(days, 2):
            talks.append(
                claude(user("Go on."), *steps, session=f"d{day}", start=f"2025-03-0{day}T10:00:00Z", **options)
            )
        mine(session, [str(write(tmp_path / f"chats/{number}.jsonl", talk)) for number, talk in enumerate(talks)])
        return session

    yield build
    session.palace.close()


def mark_of(session):
    (claim,) = session.store.drawers.each(Filter(conversation="claim", speaker="assistant"))
    return outdated(session.store, claim, claim.text)


def test_a_hit_names_the_edit_and_the_commit_that_removed_its_code(history):
    session = history(CLAIM, [REMOVAL, commit("Stream pushes")], branch="stream")
    (remover,) = session.store.drawers.tagged("changed", Filter())
    reply = search(session, "NewSpooledBody", speaker="assistant")
    assert reply["results"][0]["text"] == CLAIM
    assert reply["results"][0]["outdated"] == {
        "change": "NewSpooledBody was removed",
        "at": remover.said_at,
        "drawer_id": remover.drawer,
        "commit": "1a2b3c4 Stream pushes",
        "branch": "stream",
    }
    assert "outdated: NewSpooledBody was removed" in format_search(reply, "")
    assert "outdated" not in search(session, "NewSpooledBody", kind="tool")["results"][0]


@pytest.mark.parametrize(
    ("claim", "step", "change"),
    [
        ("See load_rows.", edit("def load_rows():", "def read_rows():", "a.py"), "load_rows was removed"),
        (CLAIM, edit(SPOOL, "// NewSpooledBody was here."), "NewSpooledBody was removed"),
        ("Pass --dry-run.", edit('p.add_argument("--dry-run")', "", "a.py"), "--dry-run was removed"),
        ("MAX_TRIES is 3.", edit("MAX_TRIES = 3", "MAX_TRIES = 30", "a.py"), "MAX_TRIES changed from 3 to 30"),
        (
            "`idleLimit` is 30s.",
            edit("\tidleLimit = 30 * time.Second", "\tidleLimit = 5 * time.Second"),
            "idleLimit changed from 30 * time.Second to 5 * time.Second",
        ),
        (PROSE, commit(RETIREMENT), "“temp-file spool” was removed or replaced"),
    ],
)
def test_what_is_marked(history, claim, step, change):
    assert mark_of(history(claim, [step]))["change"] == change


def test_tests_docs_and_old_diffs_do_not_keep_a_name_alive(history):
    mentions = [edit("", CLAIM, "README.md"), edit("", f"// {CLAIM}", "a_test.go"), run("git show HEAD~9:a.go", SPOOL)]
    assert mark_of(history(CLAIM, [REMOVAL], mentions))["change"] == "NewSpooledBody was removed"


SILENT = {
    "moved": (CLAIM, [edit("", SPOOL, "net/body.go")], [REMOVAL]),
    "added again": (CLAIM, [REMOVAL], [edit("", SPOOL)]),
    "read again": (CLAIM, [REMOVAL], [tool("Read", {"file_path": "/projects/app/b.go"}, f"     1\t{SPOOL}")]),
    "found again": (CLAIM, [REMOVAL], [run("grep -rn Spool .", "b.go:7:\tNewSpooledBody(w)")]),
    "still called": (CLAIM, [REMOVAL, edit("x()", "lib.NewSpooledBody(w)", "push/push.go")]),
    "file renamed": (CLAIM, [run("git mv push/body.go push/spool.go")]),
    "new signature": (CLAIM, [edit(SPOOL, "func NewSpooledBody() {}")]),
    "only a call went": (CLAIM, [edit("\tNewSpooledBody(w)", "")]),
    "failed": (CLAIM, [edit(SPOOL, "", failed=True)]),
    "in a test": (CLAIM, [edit(SPOOL, "", "push/body_test.go")]),
    "in the docs": (CLAIM, [edit(SPOOL, "", "docs/push.md")]),
    "a namesake": ("It calls newSpooledBody.", [REMOVAL]),
    "tells of the removal": ("Next, delete NewSpooledBody.", [REMOVAL]),
    "states no value": ("MAX_TRIES bounds it.", [edit("MAX_TRIES = 3", "MAX_TRIES = 5", "a.py")]),
    "states another value": ("MAX_TRIES is 30.", [edit("MAX_TRIES = 3", "MAX_TRIES = 5", "a.py")]),
    "value restored": (
        "MAX_TRIES is 3.",
        [edit("MAX_TRIES = 3", "MAX_TRIES = 5", "a.py")],
        [edit("MAX_TRIES = 5", "MAX_TRIES = 3", "a.py")],
    ),
    "phrase brought back": (PROSE, [commit(RETIREMENT)], [commit("Restore the temp-file spool")]),
    "words in a path": ("See `temp_file/spool.go`.", [commit(RETIREMENT)]),
    "scattered words": ("We spool logs. A temp file holds the key.", [commit(RETIREMENT)]),
}


@pytest.mark.parametrize("case", SILENT)
def test_what_is_not_marked(history, case):
    assert mark_of(history(*SILENT[case])) is None


def test_a_rewound_edit_removed_nothing(history):
    session = history(CLAIM, [REMOVAL])
    (remover,) = session.store.drawers.each(Filter(kinds=("tool",)))
    session.store.drawers.reposition(remover.with_details({"rewound": "yes"}))
    assert mark_of(session) is None


def test_only_the_own_wing_counts(history):
    assert mark_of(history(CLAIM, [REMOVAL], cwd="/projects/other")) is None


def test_a_token_sees_marks_in_its_wings_only(history):
    session = history(CLAIM, [REMOVAL])
    (claim,) = session.store.drawers.each(Filter(speaker="assistant"))
    inside, outside = (MemberSession(session.palace, Grant("ann", wings=(wing,))) for wing in (claim.wing, "web"))
    assert outdated(inside.store, claim, CLAIM)["change"] == "NewSpooledBody was removed"
    assert outdated(outside.store, claim, CLAIM) is None


def test_a_mined_commit_retires_a_phrase(history):
    session = history(PROSE)
    (wing,) = session.store.wings.numbers()
    made = Commit("9f8e7d6c5b4a", "Ann", "2025-04-01T10:00:00Z", RETIREMENT, ["push/body.go"])
    add(session.store, Drawer("c1", wing, "commits", "commit", made.text, said_at=made.authored_at))
    assert mark_of(session)["commit"] == "9f8e7d6 Stream pushes"
