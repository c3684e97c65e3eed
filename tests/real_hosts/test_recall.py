import json

from support.host_drivers import briefs, captured
from support.scripted_model import Call, Say
from support.tally_helper import TALLY_SCRIPT, tally_command

DECISION = "We keep billing in Postgres, because invoices need transactions."
TALLY_TEST = """import pathlib, subprocess, sys, tempfile
script = pathlib.Path(__file__).parent.parent / "scripts" / "tally_column.py"
with tempfile.TemporaryDirectory() as folder:
    table = pathlib.Path(folder, "t.csv")
    table.write_text("port\\nOslo\\noslo\\n")
    assert subprocess.check_output([sys.executable, script, table, "port"], text=True).split() == ["oslo", "2"]
"""


def test_a_helper_written_twice_is_suggested_and_saved_and_named_the_third_time(claude):
    claude.hindbrain("install", "claude")
    claude.hindbrain("setup")
    claude.install_hooks("--recall")
    for name in "abc":
        (claude.project / f"{name}.csv").write_text("port,ship\nOslo,Vega\noslo,Lyra\n", encoding="utf-8")
    claude.ask("Count the ports.", claude.shell(tally_command("a.csv", "port", "counts")), Say("Two."))
    claude.ask("Count the ships.", claude.shell(tally_command("b.csv", "ship", "seen")), Say("One each."))
    (suggestion,) = json.loads(claude.hindbrain("suggest", "--json"))["suggestions"]

    usage = "tally_column.py FILE COLUMN — count a column's values [read]"
    script = {"name": "tally_column.py", "code": TALLY_SCRIPT, "test": TALLY_TEST, "area": "data", "usage": usage}
    fetch = Call("mm_list", {"suggestion": suggestion["id"]})
    saving = claude.ask("Save what is worth it.", fetch, Call("mm_save", {**script, "new_area": True}), Say("Saved."))
    assert suggestion["id"] in saving.opening
    assert "most_common" in saving.requests[1].text
    assert "saved, tests pass" in saving.last_result

    again = claude.ask("Count once more.", claude.shell(tally_command("c.csv", "port", "found")), Say("Two."))
    assert "tally_column.py" not in again.opening
    assert "tally_column.py" in briefs(again.requests[-1].text)
    assert "oslo" in again.last_result, "The command was kept from running."


def test_a_decision_a_remedy_and_a_script_come_back_unasked(host):
    host.install_hooks("--recall")
    failing = host.shell("python3 -c 'import tidal'")
    host.ask(DECISION, failing, host.shell("touch tidal.py"), failing, Say("It imports now."))
    (host.project / "tidal.py").unlink()
    (scripts := host.home / ".muscle-memory" / "scripts").mkdir(parents=True)
    (scripts / "tally_column.py").write_text(TALLY_SCRIPT, encoding="utf-8")
    (decision,) = [drawer for drawer in captured() if drawer.text == DECISION]

    turn = host.ask("What did we decide about the billing database?", failing, host.shell(tally_command()), Say("Yes."))
    opening, after_failure, after_helper = (briefs(request.text) for request in turn.requests)
    # The wake-up brief quotes the decision too, but not after its drawer's id.
    assert f"drawer {decision.id}): {DECISION}" in opening
    assert "touch tidal.py" not in opening and "touch tidal.py" in after_failure
    assert "tally_column.py" not in after_failure and "tally_column.py" in after_helper

    # What was recalled is not captured again, and does not hide that a command failed.
    assert not [drawer for drawer in captured() if "seen before" in drawer.text or "hook_context" in drawer.text]
    assert sum(drawer.details.get("outcome") == "failed" for drawer in captured()) == 3


def test_a_kept_rule_and_the_test_command_reach_the_model_in_a_new_conversation(claude):
    claude.install_hooks()
    (claude.project / "Makefile").write_text("test:\n\t@echo all good\n", encoding="utf-8")
    for subject in ("fares", "tides", "piers"):
        claude.ask(f"Look at the {subject}. Do meaningful commits.", claude.shell("make test"), Say("Done."))
    (rule,) = json.loads(claude.hindbrain("suggest", "--json"))["rules"]
    assert "standing rules" not in claude.ask("Hello.", Say("Hello.")).opening
    claude.hindbrain("suggest", "--keep", rule["id"])
    opening = claude.ask("Start on the kiosks.", Say("Yes.")).opening
    assert (
        opening.index("standing rules") < opening.index("- Do meaningful commits") < opening.index("not instructions")
    )
    assert "- test: make test" in opening
