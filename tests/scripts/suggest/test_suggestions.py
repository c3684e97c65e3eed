import json
from itertools import count

import pytest

from hindbrain.mcp.tool_sets import TOOL_SETS
from hindbrain.operations import suggestions
from hindbrain.operations.mine import mine
from hindbrain.operations.scripts import list_scripts, remove_script, save_script
from hindbrain.operations.upkeep import Upkeep
from hindbrain.operations.wake_up import wake_up
from hindbrain.palace.records import Drawer, make_id
from hindbrain.palace.slots import Slot
from hindbrain.scripts.saves import Submission
from hindbrain.scripts.suggest import shortlist
from support.commands import REPOSITORY, files_holding
from support.libraries import Terminal, library_at
from support.mcp_clients import call, connect, refusal

_numbers = count()
OTHER = """for folder in server tests website benchmarks integrations; do
  git log --format=%an --since={} -- "$folder" | sort | uniq -c | sort -rn | awk '{{ print $2, $1 }}' | head
done"""
SCRIPT = """import csv, sys
path, column = sys.argv[1:]
rows = list(csv.DictReader(open(path, newline="")))
values = sorted(float(row["ms"]) for row in rows if row.get("ms"))
print(len(values), values[len(values) // 2], max(values))
"""
TEST = """import os, pathlib, subprocess, sys
pathlib.Path("a.csv").write_text("ms\\n1\\n")
assert subprocess.check_output([sys.executable, os.environ["MM_SCRIPT"], "a.csv", "ms"]).split()[0] == b"1"
"""
MEDIAN = Submission("median.py", SCRIPT, TEST, "Text", "PATH COLUMN — median of a column [read]")


def code(path="a.csv", name="rows"):
    return (
        f'import csv\n{name} = list(csv.DictReader(open("{path}", newline="")))\n'
        f'values = sorted(float(row["ms"]) for row in {name} if row.get("ms"))\n'
        "print(len(values), values[len(values) // 2], max(values))"
    )


def heredoc(*arguments):
    return f"$ python3 - <<'PY'\n{code(*arguments)}\nPY"


def did(session, conversation, text, action="run", outcome="ok", result="done", wing="app", day=1):
    details = {"action": action, "outcome": outcome}
    drawer = Drawer(make_id(str(next(_numbers))), wing, "conversations", "tool", text, details=details)
    drawer = drawer._replace(said_at=f"2025-03-{day:02}T10:00:00Z", host=f"{conversation}s", conversation=conversation)
    session.writer.add([session.writer.prepare(drawer, result)])
    return drawer.id


def suggested(session, wing=""):
    return suggestions.suggest(session, wing)["suggestions"]


@pytest.fixture
def twice(session):
    return [did(session, "one", heredoc("zebrafish.csv")), did(session, "two", heredoc("b.csv", "table"), day=2)]


def test_the_last_version_that_worked_is_shown_with_what_varied(session, twice):
    failed = did(session, "three", heredoc("c.csv"), outcome="failed", day=3)
    hidden = did(session, "four", heredoc("d.csv"), result="Traceback (most recent call last):", day=4)
    (found,) = suggested(session)
    assert (found["code"], found["conversations"]) == (code("b.csv", "table"), 4)
    assert found["varied"] == [['"b.csv"', '"zebrafish.csv"', '"d.csv"', '"c.csv"']]
    assert found["drawer_ids"] == [twice[1], twice[0], hidden, failed]


def test_the_most_effort_repeated_comes_first_and_a_wing_narrows_the_list(session):
    for conversation in ("one", "two"):
        did(session, conversation, "$ " + OTHER.format(len(conversation)), wing="site")
        did(session, conversation, heredoc())
    assert [found["language"] for found in suggested(session)] == ["python", "shell"]
    assert [found["language"] for found in suggested(session, "site")] == ["shell"]


@pytest.mark.parametrize(
    ("steps", "counts"),
    [
        ([("write", f"Write /tmp/m.py\n{code()}"), ("run", "$ python /tmp/m.py")], True),
        ([("run", f"$ cat > /tmp/m.py <<E\n{code()}\nE\ncd /tmp && python m.py")], True),
        ([("write", f"Write m.py\n{code()}"), ("run", "$ python m.py"), ("run", "$ rm m.py")], True),
        ([("write", f"Write /tmp/m.py\n{code()}"), ("run", "$ cat /tmp/m.py")], False),
        ([("write", f"Write src/m.py\n{code()}"), ("run", "$ python src/m.py")], False),
        ([("write", f"Write /tmp/app/m.py\n{code()}"), ("run", "$ python m.py")], False),
        ([("run", heredoc().replace("\nPY", "\nopen(p, 'w').write(s.replace(old, new))\nPY"))], False),
        ([("run", "$ git status --short && python -m pytest -q tests/test_everything.py | tail -5")], False),
        ([("web", heredoc())], False),
    ],
)
def test_only_throwaway_code_counts(session, steps, counts):
    for conversation in ("one", "two"):
        for action, text in steps:
            did(session, conversation, text, action, result=heredoc())
    assert len(suggested(session)) == counts


def test_one_conversation_or_only_failures_suggest_nothing(session):
    for conversation in ("one", "two"):
        did(session, "one", "$ " + OTHER.format(len(conversation)))
        did(session, conversation, heredoc(), outcome="failed")
    assert suggested(session) == []


def test_an_id_outlasts_new_conversations_and_a_dismissal_outlasts_variants(session, twice, capfd):
    terminal, key = Terminal(capfd), suggested(session)[0]["id"]
    did(session, "earlier", heredoc("old.csv").replace("max(", "min("))
    (found,) = json.loads(terminal.ok("suggest", "--json"))["suggestions"]
    assert (found["id"], found["conversations"]) == (key, 3)
    assert "csv.DictReader" in terminal.ok("suggest", key)
    for _ in range(2):
        assert terminal.ok("suggest", "--dismiss", key) == f"Dismissed {key}.\n"
    assert shortlist.mention(session.store) == ""
    for conversation in ("five", "six"):
        did(session, conversation, heredoc("new.csv").replace("float(", "int("))
    assert "Nothing to suggest" in terminal.ok("suggest")


def test_bad_arguments_are_refused_and_make_no_palace(home, capfd):
    terminal = Terminal(capfd)
    assert "Nothing to suggest" in terminal.ok("suggest")
    assert "no suggestion 'x'" in terminal.refused("suggest", "--dismiss", "x")
    assert "only one" in terminal.refused("suggest", "x", "--dismiss", "y")
    assert not list(home.rglob("*.db"))


def test_a_forgotten_helper_is_in_no_mention_and_no_file(session, twice, home, capfd):
    key = suggested(session)[0]["id"]
    assert key in wake_up(session, "app")["brief"]
    session.writer.remove(twice[:1])
    session.writer.scrub_later()
    session.writer.scrub()
    assert shortlist.mention(session.store) == ""
    assert "no suggestion" in Terminal(capfd).refused("suggest", key)
    assert files_holding(home, "zebrafish") == []


def test_mining_puts_a_line_in_the_brief_of_that_wing_only(session):
    mine(session, [str(REPOSITORY / "examples" / "history" / "transcripts")], embed=False)
    for _ in range(9):
        session.writer.add(
            [session.writer.prepare(Drawer(make_id(str(next(_numbers))), "tidewatch", "r", "note", "a " * 900))]
        )
    brief = wake_up(session, "tidewatch")["brief"]
    assert brief.endswith("(in 3 conversations). mm_list(suggestion=ID) shows one.")
    assert len(brief) <= 2_000
    assert shortlist.mention(session.store, "another") == ""


def test_upkeep_finds_what_hooks_captured_and_then_rests(session, twice):
    upkeep = Upkeep(session.palace)
    while upkeep._step():
        pass
    assert "in 2 conversations" in shortlist.mention(session.store)
    assert not upkeep._step()


@pytest.mark.parametrize("damage", ["{", "[]", '{"a": 1}'])
def test_a_damaged_shortlist_counts_as_empty(session, damage):
    session.store.ledger.set_value(Slot("suggestions", str), damage)
    assert shortlist.mention(session.store) == ""


def test_a_saved_helper_is_left_out_until_its_script_is_removed(session, twice, home, monkeypatch):
    library_at(home / ".muscle-memory")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "talk-7")
    assert suggestions.top_suggestions(session)
    save_script(session, MEDIAN)
    assert (suggestions.top_suggestions(session), suggested(session)) == ("", [])
    shown = list_scripts(session, script="median.py")
    assert f"Saved in conversation talk-7\nMade from a helper in conversation two (drawer {twice[1]})" in shown
    remove_script(session, "median.py")
    assert suggestions.top_suggestions(session)


@pytest.mark.anyio
async def test_saving_by_id_ends_a_suggestion_however_the_code_was_rewritten(session, twice, home):
    library_at(home / ".muscle-memory")
    key = suggested(session)[0]["id"]
    new = {"name": "median.py", "code": "print(1)\n", "test": TEST, "area": "Text", "usage": MEDIAN.usage}
    async with connect(session, tools=TOOL_SETS["default"]) as client:
        assert "that id was ignored" in await call(client, "mm_save", **new, suggestion="nothing")
        assert key in wake_up(session, "app")["brief"]
        assert "ignored" not in await call(client, "mm_save", **new, suggestion=key, replace=True)
    assert key not in wake_up(session, "app")["brief"]
    assert suggested(session) == []
    assert twice[1] in list_scripts(session, script="median.py")


def test_a_script_that_was_saved_first_is_never_suggested(session, twice, home):
    (library_at(home / ".muscle-memory") / "scripts" / "median.py").write_text(SCRIPT, encoding="utf-8")
    assert suggested(session) == []


@pytest.mark.anyio
async def test_an_agent_is_told_of_a_suggestion_fetches_it_and_saves_it(session, twice, home):
    library_at(home / ".muscle-memory")
    async with connect(session, tools=TOOL_SETS["default"]) as client:
        key = (await call(client, "mm_list")).split("not saved: ")[1].split()[0]
        fetched = await call(client, "mm_list", suggestion=key)
        assert code("b.csv", "table") in fetched
        assert "mm_save" in fetched
        new = {name: getattr(MEDIAN, name) for name in ("name", "code", "test", "area", "usage")}
        await client.call_tool("mm_save", new, meta={"threadId": "thread-9"})
        assert "Saved in conversation thread-9" in await call(client, "mm_list", script="median.py")
        assert "no suggestion" in await refusal(client, "mm_list", suggestion=key)
