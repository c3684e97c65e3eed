import anyio
import pytest

from hindbrain.mcp.tool_sets import TOOL_SETS
from hindbrain.scripts.setup import set_up
from support.mcp_clients import ERAS, anyio_backend, call, connect, refusal  # noqa: F401

pytestmark = pytest.mark.anyio


@pytest.fixture
def script(session, home):
    set_up(session.folder, mode="local")
    return home / ".muscle-memory/scripts/job.sh"


async def test_a_diary_gives_its_totals_first_and_as_much_as_is_asked_for(session):
    async with connect(session) as client:
        for word in ("old ", "new "):
            await call(client, "mempalace_diary_write", agent_name="ada", entry=word * 5_000 + "end")
        whole = await call(client, "mempalace_diary_read", agent_name="ada")
        less = await call(client, "mempalace_diary_read", agent_name="ada", max_chars=7)
        assert "max_chars is 0" in await refusal(client, "mempalace_diary_read", agent_name="ada", max_chars=0)
    assert list(whole) == ["agent", "total", "showing", "entries"]
    assert [len(entry["content"]) for entry in whole["entries"]] == [20_003, 20_003]
    assert (less["total"], [(entry["content"], entry["more"]) for entry in less["entries"]]) == (2, [("new new", True)])


async def test_a_limit_keeps_the_facts_that_hold_and_then_the_latest(session):
    async with connect(session) as client:
        for year, store in enumerate(("Redis", "SQLite", "Postgres"), 2020):
            fact = {"subject": "api", "predicate": "uses", "object": store}
            await call(client, "mempalace_kg_add", **fact, valid_from=f"{year}-01-01")
            if store != "Redis":
                await call(client, "mempalace_kg_invalidate", **fact, ended=f"{year}-06-01")
        reply = await call(client, "mempalace_kg_query", entity="api", limit=2)
    assert [fact["object"] for fact in reply["facts"]] == ["Redis", "Postgres"]
    assert "2 of 3" in reply["note"]


async def test_listings_put_the_largest_first_and_take_a_limit(session):
    places = [("app", "plans"), ("zoo", "plans"), ("zoo", "vets"), ("zoo", "vets"), ("zoo", "vets")]
    async with connect(session, tools=TOOL_SETS["all"]) as client:
        keys = [
            (await call(client, "mempalace_add_drawer", content=f"Note {number}.", wing=wing, room=room))["drawer_id"]
            for number, (wing, room) in enumerate(places)
        ]
        status = await call(client, "mempalace_status", limit=1)
        assert list(status.items())[-2:] == [("wings", {"zoo": 4}), ("rooms", {"vets": 3})]
        assert status["total_drawers"] == 5
        assert await call(client, "mempalace_list_wings", limit=1) == {"wings": {"zoo": 4}}
        assert (await call(client, "mempalace_list_rooms", limit=1))["rooms"] == {"vets": 3}
        assert await call(client, "mempalace_get_taxonomy", limit=1) == {"taxonomy": {"zoo": {"vets": 3}}}
        assert "limit is -1" in await refusal(client, "mempalace_list_wings", limit=-1)
        read = await call(client, "mempalace_get_drawers", drawer_ids=keys[:2], max_chars=8)
        assert [drawer["content"] for drawer in read["results"]] == ["Note", "Note"]
        for room in ("plans", "vets"):
            ends = {"source_wing": "app", "source_room": "plans", "target_wing": "zoo", "target_room": room}
            await call(client, "mempalace_create_tunnel", **ends)
        for tool, arguments in [
            ("mempalace_list_tunnels", {}),
            ("mempalace_follow_tunnels", {"wing": "app", "room": "plans"}),
            ("mempalace_traverse", {"start_room": "plans"}),
        ]:
            first, _ = await call(client, tool, **arguments)
            assert await call(client, tool, **arguments, limit=1) == [first]


async def test_a_long_failure_begins_with_how_it_ended_and_less_can_be_asked_for(session, script):
    script.write_bytes(b"seq 20000; echo broken >&2; exit 3")
    async with connect(session, tools=TOOL_SETS["scripts"]) as client:
        whole = await refusal(client, "mm_run", script="job.sh")
        less = await refusal(client, "mm_run", script="job.sh", max_chars=200)
        source = await call(client, "mm_list", script="job.sh", max_chars=6)
    assert whole.startswith("[exit 3]\n1\n2\n") and len(whole) > 20_000
    assert less.startswith("1\n2\n") and len(less) < 250
    assert all(text.endswith("20000\n[stderr]\nbroken\n[exit 3]") for text in (whole, less))
    assert source[6:].startswith("\n[… ") and "raise max_chars" in source


@pytest.mark.parametrize("era", ERAS)
async def test_a_long_run_sends_progress(session, script, home, era):
    script.write_bytes(b"until [ -e ~/heard ]; do sleep 0.05; done; echo finished")
    figures = []

    async def on_progress(progress, total, message):
        figures.append(progress)
        if len(figures) == 2:
            await anyio.Path(home / "heard").touch()

    async with connect(session, era, TOOL_SETS["scripts"]) as client:
        result = await client.call_tool("mm_run", {"script": "job.sh", "timeout": 30}, progress_callback=on_progress)
    assert (result.content[0].text, figures[:2]) == ("finished", [2, 4])
