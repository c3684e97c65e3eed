import pytest

from support.host_drivers import CopilotCli, briefs, captured
from support.scripted_model import Say

DECISION = "We keep billing in Postgres, because invoices need transactions."


@pytest.fixture
def copilot(home, scripted_model):
    return CopilotCli(home, scripted_model)


def test_a_turn_is_captured_to_its_end_and_comes_back_as_a_brief_a_decision_and_a_fix(copilot):
    copilot.install_hooks("--recall")
    failing = copilot.shell("python3 -c 'import tidal'")
    copilot.ask(DECISION, failing, copilot.shell("touch tidal.py"), failing, Say("It imports now."))
    (copilot.project / "tidal.py").unlink()
    drawers = {drawer.text: drawer for drawer in captured()}
    assert drawers["It imports now."].wing == "harbour"

    turn = copilot.ask("What did we decide about the billing database?", failing, Say("Postgres."))
    opening, after_failure = (briefs(request.text) for request in turn.requests)
    assert 'wing="harbour"' in turn.opening
    assert f"drawer {drawers[DECISION].id}): {DECISION}" in opening
    assert "touch tidal.py" not in opening and "touch tidal.py" in after_failure
    assert [drawer.text for drawer in captured() if DECISION in drawer.text or "seen before" in drawer.text] == [
        DECISION
    ]
    assert not (copilot.home / ".hindbrain/hindbrain.log").exists()


def test_the_request_to_save_is_made_once_and_not_captured(copilot):
    copilot.install_hooks("--variant", "minimal")
    copilot.env["HINDBRAIN_SAVE_INTERVAL"] = "1"
    turn = copilot.ask("Hello.", Say("Hello there."), Say("Filed."))
    assert ["mempalace_diary_write" in request.text for request in turn.requests] == [False, True]
    assert sorted(drawer.text for drawer in captured()) == ["Filed.", "Hello there.", "Hello."]
