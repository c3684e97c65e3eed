from support.host_drivers import CopilotCli, Hermes, OpenCode, captured
from support.scripted_model import Call, Say

DECISIONS = {
    "hermes": "We keep the tide tables in Parquet.",
    "opencode": "The tide tables are loaded by month.",
    "copilot": "Old tide tables go to the archive.",
}
QUESTION = "What did we decide?"


def test_what_is_said_in_each_host_is_found_from_the_next_with_neither_hooks_nor_mining(home, scripted_model):
    hosts = [driver(home, scripted_model) for driver in (Hermes, OpenCode, CopilotCli)]
    for host in hosts:
        host.hindbrain("install", host.name)
    hosts[0].hindbrain("follow", "on")
    # A call waits only so long for new history, which a busy machine can outlast. A later call then has it.
    searches = [Call("mempalace_search", {"query": "tide tables"})] * 5

    said = []
    for host in hosts:
        command = host.shell(f"echo {host.name}-$((6 * 7))")
        turn = host.ask(QUESTION, command, *searches, Say(DECISIONS[host.name]))
        assert [decision for decision in DECISIONS.values() if decision in turn.last_result] == said
        said.append(DECISIONS[host.name])
    turn = hosts[0].ask(QUESTION, *searches, Say("All three."))
    assert all(decision in turn.last_result for decision in said)

    drawers = captured()
    assert {drawer.wing for drawer in drawers} == {"harbour"}
    for name, decision in DECISIONS.items():
        stored_as = "copilot-cli" if name == "copilot" else name
        # One each, so neither following again and again nor a search's result brought it in twice.
        assert [drawer.host for drawer in drawers if decision in drawer.text] == [stored_as]
        assert [(d.host, d.kind) for d in drawers if f"{name}-42" in d.text] == [(stored_as, "tool")]
