import pytest

from hindbrain.base.settings import load_settings
from hindbrain.cli.how import format_how
from hindbrain.operations.erasure import forget_text, keys_of_text
from hindbrain.operations.how import how
from hindbrain.operations.mine import mine
from hindbrain.operations.search import search
from hindbrain.operations.session import Palace, Session
from hindbrain.palace.calls.errors import errors_in
from hindbrain.palace.records import Filter
from hindbrain.work.fixes import fix_to_offer, fixes_for, worst_traps
from support.failure_cases import CASES
from support.transcripts import assistant, claude, dumps, run, tool, user

ERROR = "panic: httptest: failed to listen on a port: bind: operation not permitted"
REASON = "The sandbox keeps httptest from opening a port."
FAILED = run("go test ./app", ERROR, failed=True)
PASSED = run("go test ./app", "ok")
OUTSIDE = tool(None, {"command": "go test ./app", "dangerouslyDisableSandbox": True}, "ok")


@pytest.fixture
def session(location, home):
    with Palace(load_settings()._replace(palace=location)) as palace:
        yield Session(palace, str(home))


@pytest.fixture
def talk(session, home):
    def file(*steps, name="one", wing="app"):
        path = home / f"{name}.jsonl"
        text = dumps(claude(user(f"Test {name}."), *steps, session=name))
        path.write_text(text.replace("toolu_", f"toolu_{name}"), encoding="utf-8")
        mine(session, [str(path)], "convos", wing=wing, embed=False)

    return file


def known(session):
    return [(fix.attempt.change, fix.worked, fix.tried) for fix in fixes_for(session.store, Filter(), ERROR)]


def offered(session, command="go test ./other", wing="app"):
    return fix_to_offer(session.store, wing, "now", command, list(errors_in(ERROR)))


@pytest.mark.parametrize(
    ("steps", "change"),
    [
        ([run("ls"), OUTSIDE], "ask to run it outside the sandbox"),
        ([run("PORT=$(free port) go test ./app | tail", "ok")], "set `PORT=$(free port)`"),
        ([run("export PORT=1; go test ./...", "ok")], "set `PORT=1`"),
        ([run("go test -v -tags offline ./app", "ok")], "add `-tags offline`"),
        ([run("mise exec -- go test ./app", "ok")], "run it through `mise exec --`"),
        ([run("make ports"), run("git status"), PASSED], "first run `make ports`"),
        ([tool("Write", {"file_path": "/a/ports.toml", "content": "x"}), PASSED], "edit `ports.toml`"),
        ([PASSED], "run it again unchanged"),
        ([run("PORT=1 go test ./app", "FAIL", failed=True), run("PORT=1 go test ./app", "ok")], "set `PORT=1`"),
    ],
)
def test_a_fix_is_what_differed(session, talk, steps, change):
    talk(FAILED, *steps)
    assert known(session) == [(change, 1, 1)]


@pytest.mark.parametrize(
    "steps",
    [
        [run("make ports")],
        [run("PORT=1 go test ./other", "ok")],
        [run("go test ./app -run TestOne", "ok")],
        [run("rm -rf ports"), PASSED],
        [run("sudo go test ./app", "ok")],
        [run("git stash && go test ./app", "ok")],
        [user("Try now."), PASSED],
        [run("make a"), run("make b"), run("make c"), PASSED],
    ],
)
def test_what_merely_came_next_or_destroys_is_no_fix(session, talk, steps):
    talk(FAILED, *steps)
    assert known(session) == []


def test_a_fix_that_fails_as_often_as_it_works_is_not_offered(session, talk):
    talk(FAILED, run("PORT=1 go test ./app", "ok"))
    assert offered(session) and not offered(session, "PORT=1 go test ./app")
    talk(FAILED, run("PORT=1 go test ./app", ERROR, failed=True), name="two")
    assert known(session) == [("set `PORT=1`", 1, 2)] and not offered(session)


def test_a_fix_that_an_earlier_page_showed_is_known_but_not_offered(session, talk):
    talk(tool("WebFetch", {"url": "page"}, "Use PORT=1."), FAILED, assistant(REASON), run("PORT=1 go test ./app", "ok"))
    (fix,) = fixes_for(session.store, Filter(), ERROR)
    assert (fix.attempt.explanation, offered(session)) == ("", None)


def test_a_fix_follows_what_is_stored_later_and_what_is_removed(session, talk):
    talk(FAILED, assistant(REASON))
    assert known(session) == []
    talk(FAILED, assistant(REASON), OUTSIDE)
    attempt = offered(session).attempt
    assert attempt.explanation == REASON
    session.writer.remove([attempt.explained_in])
    assert offered(session).attempt.explanation == ""
    session.store.index.reset()
    session.palace.finish_index()
    assert offered(session).attempt.kind == "sandbox"
    session.writer.remove([attempt.rerun])
    assert known(session) == []


def test_forgotten_text_leaves_a_fix(session, talk):
    talk(FAILED, assistant(f"{REASON} Ask Quillfeather."), run("OWNER=Quillfeather go test ./app", "ok"))
    assert "Quillfeather" in str(offered(session))
    forget_text(session, keys_of_text("Quillfeather"))
    assert "Quillfeather" not in str(session.store.drawers.tagged("fix", Filter()))


def test_a_trap_takes_two_conversations_of_its_own_wing(session, talk):
    talk(FAILED, OUTSIDE)
    talk(FAILED, name="two", wing="shop")
    assert worst_traps(session.store, "app") == []
    assert offered(session, wing="shop").is_from_elsewhere
    talk(FAILED, name="three")
    (trap,) = worst_traps(session.store, "app")
    assert trap.line == f'"{ERROR}": ask to run it outside the sandbox (2 conversations)'


def test_how_and_search_give_the_fix_of_an_error(session, talk):
    talk(FAILED, assistant(REASON), OUTSIDE)
    reply = how(session, "bind: operation not permitted")
    (fix,) = reply["fixes"]
    assert (fix["error"], fix["command"], fix["explanation"]) == (ERROR, "go test ./app", REASON)
    assert len(session.store.drawers.existing([fix["drawer_id"], fix["failure_id"], fix["explanation_id"]])) == 3
    assert "worked 1 of 1 time" in format_how(reply)
    assert search(session, ERROR)["fixes"][0]["fix"] == "ask to run it outside the sandbox"
    assert "fixes" not in search(session, "httptest") and "fixes" not in search(session, "which port does billing use")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.command)
def test_an_error_is_known_again_and_its_look_alikes_are_not(case):
    keys = errors_in(case.error).keys()
    # Node has two wordings for a full heap.
    again = [output for output in case.again if case.mend and "Ineffective mark-compacts" not in output]
    assert all(keys & errors_in(output) for output in again)
    assert not any(keys & errors_in(output) for output in case.others)


def test_several_variables_that_were_added_once_and_not_explained_are_not_offered(session, talk):
    talk(FAILED, run("GOCACHE=/tmp/cache GOOS=windows go test ./app", "ok"))
    assert known(session) and not offered(session)


@pytest.mark.parametrize(
    "asked",
    ["how do I fix httptest: failed to listen on a port", "listen on a port 127.0.0.1:0: operation not permitted"],
)
def test_a_question_around_the_error_or_a_variant_of_it_finds_the_fix(session, talk, asked):
    talk(FAILED, OUTSIDE)
    assert how(session, asked)["fixes"]
