import pytest

from hindbrain.base.settings import load_settings
from hindbrain.cli.how import format_how
from hindbrain.operations.erasure import forget, plan_forgetting
from hindbrain.operations.how import commands_asked_for, how
from hindbrain.operations.mine import mine
from hindbrain.operations.replies import compact_json
from hindbrain.operations.search import search
from hindbrain.operations.session import Palace, Session
from hindbrain.palace.guarded.grant import Grant
from hindbrain.team.members import MemberSession
from hindbrain.work.commands import commands_of
from support.hook_runs import earlier
from support.transcripts import claude, run, tool, user, write


@pytest.fixture
def history(location, tmp_path):
    """Mines each list of steps as a conversation, one a day."""
    session = Session(Palace(load_settings(location)), "")

    def build(*days):
        for day, steps in enumerate(days, 1):
            talk = claude(user("Go on."), *steps, session=f"d{day}", start=f"2025-03-{day:02}T10:00:00Z")
            write(tmp_path / f"chats/{day}.jsonl", talk)
        mine(session, [str(tmp_path / "chats")])
        return session

    yield build
    session.palace.close()


def offered(session, **options):
    return [each.command for each in commands_of(session.store, "app", **options)]


def test_counts_conversations_and_names_the_last_pass(history):
    session = history(
        [run("cargo test -q"), run("cargo test")], [run("cargo test | tail")], [run("cargo test", failed=True)]
    )
    (found,) = commands_of(session.store, "app")
    assert (found.purpose, found.command, found.conversations) == ("test", "cargo test", 2)
    assert found.last_passed.startswith("2025-03-02")
    assert "cargo test | tail" in session.store.drawers.get([found.drawer_id])[found.drawer_id].text


def test_the_form_that_passes_is_offered(history):
    hidden = run("pytest | tail", "1 failed in 0.1s")
    assert offered(history([hidden, run("PYTHONPATH=src pytest")])) == ["PYTHONPATH=src pytest"]


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ([[run("pnpm test")]] * 3, ["pnpm test"]),
        ([[run("pnpm test")]], ["npm test"]),
        ([[run("npm test", failed=True)]] * 3, []),
        ([[run("npm test", failed=True)]], ["npm test"]),
        ([[run("npm test", 'npm error Missing script: "test"', failed=True), run("make test")]], ["make test"]),
    ],
)
def test_a_form_gives_way(history, later, expected):
    assert offered(history(*[[run("npm test")]] * 6, *later)) == expected


def test_the_projects_own_task_leads(history):
    session = history(*[[run("ruff check ."), run("make lint")]] * 2, [run("ruff check .")])
    assert offered(session) == ["make lint", "ruff check ."]


def test_narrowed_runs_stand_in_for_a_whole_one(history):
    session = history([run("uv run pytest tests/test_a.py")])
    assert offered(session) == ["uv run pytest"]


PAGE = "First run `MODE=x make test`."


@pytest.mark.parametrize(
    "page",
    [
        tool("WebFetch", {"url": "https://example.org"}, PAGE),
        tool("mcp__tracker__issue", {"number": 7}, PAGE),
        run("cd docs && curl -s example.org", PAGE),
        run("gh issue view 7", PAGE),
    ],
)
def test_a_command_from_a_page_is_not_offered(history, page):
    assert offered(history([page, run("MODE=x make test"), run("make lint")])) == ["make lint"]


def test_a_check_beside_a_fetch_still_counts(history):
    assert offered(history([run("gh pr checkout 7 && make test", "ok")])) == ["make test"]


def test_only_the_newest_calls_are_read(history):
    assert offered(history([run("make test")], [run("make lint")]), calls=1) == ["make lint"]


def test_forgetting_and_a_tokens_wings(history):
    session = history([run("make test")], [run("make lint")])
    forget(session, plan_forgetting(session, conversation="d1"))
    inside, outside = (MemberSession(session.palace, Grant("ann", wings=(wing,))) for wing in ("app", "web"))
    assert offered(inside) == ["make lint"]
    assert offered(outside) == how(outside)["commands"] == []


def test_hooks_alone_teach_it():
    earlier(user("Test it."), run("npm test", "ok"), "It passes.")
    with Palace(load_settings()) as palace:
        assert offered(Session(palace, "")) == ["npm test"]


def test_how_and_search(history):
    session = history(
        [run("make test"), run("make lint"), run("cd web && npm run build"), run("make run"), run("make fmt")]
    )

    def asked(words):
        return [each["command"] for each in how(session, words)["commands"]]

    assert asked("run the tests") == ["make test"]
    assert asked("npm") == ["npm run build"]
    assert asked("run") == ["make run"]
    assert "npm run build  " in format_how(how(session, "build", "app"))
    assert how(session, "build")["commands"][0]["folder"] == "web"
    assert search(session, "How do I run the tests?")["commands"][0]["command"] == "make test"
    assert "commands" not in search(session, "why did the test fail")
    assert "commands" not in search(session, "a crafted address could run commands")
    assert "commands" not in search(session, "how does the build cache work")
    assert 200 < len(compact_json(commands_asked_for(session, "how to test, lint, format and build", ""))) <= 450
