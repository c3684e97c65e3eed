import pytest

from hindbrain.mcp.tool_sets import TOOL_SETS
from hindbrain.operations.facts import add_fact, invalidate_fact
from hindbrain.operations.notes import add_drawer
from hindbrain.operations.search import search
from support.mcp_clients import call, connect, refusal

pytestmark = pytest.mark.anyio


@pytest.fixture
async def client(session):
    for wing, room in (("app", "auth"), ("app", "db"), ("site", "auth"), ("site", "css"), ("lone", "misc")):
        add_drawer(session, f"The {room} timeout of {wing} is 30 seconds.", wing, room, source_file=f"{wing}.md")
    async with connect(session, tools=TOOL_SETS["all"]) as client:
        yield client


async def palace(client, tool, **arguments):
    return await call(client, f"mempalace_{tool}", **arguments)


async def test_listings_count_and_page(client):
    assert len((await client.list_tools()).tools) == 39
    assert await palace(client, "list_wings") == {"wings": {"app": 2, "lone": 1, "site": 2}}
    assert await palace(client, "list_rooms", wing="app") == {"wing": "app", "rooms": {"auth": 1, "db": 1}}
    assert (await palace(client, "get_taxonomy"))["taxonomy"]["site"] == {"auth": 1, "css": 1}
    page = await palace(client, "list_drawers", room="auth", limit=1, offset=1)
    assert (page["total"], page["drawers"][0]["content_preview"]) == (2, "The auth timeout of app is 30 seconds.")
    read = await palace(client, "get_drawers", drawer_ids=[page["drawers"][0]["drawer_id"], "nope"])
    assert (read["count"], read["errors"], read["results"][0]["wing"]) == (2, 1, "app")


async def test_a_checkpoint_keeps_a_correction_and_one_bad_item_costs_no_other(client):
    texts = ["The db timeout of app is 30 seconds.", "The db timeout of app is 60 seconds.", " "]
    near = await palace(client, "check_duplicate", content=texts[1], threshold=0.8)
    assert (near["is_duplicate"], [match["content"] for match in near["matches"]]) == (False, texts[:1])
    items = [{"wing": "app", "room": "db", "content": text} for text in texts]
    diary = {"agent_name": "Me", "entry": "Done."}
    reply = await palace(client, "checkpoint", items=items, diary=diary, dedup_threshold=0.5)
    assert [len(reply[key]) for key in ("added", "duplicates", "errors")] == [1, 1, 1]
    assert reply["diary"]["agent"] == "me"
    assert (await palace(client, "check_duplicate", content=texts[1]))["is_duplicate"]


async def test_an_update_keeps_the_id(client):
    drawer_id = (await palace(client, "list_drawers", wing="lone"))["drawers"][0]["drawer_id"]
    await palace(client, "update_drawer", drawer_id=drawer_id, content="walrus", wing="APP")
    (hit,) = (await palace(client, "search", query="walrus", wing="app"))["results"]
    assert (hit["drawer_id"], hit["room"]) == (drawer_id, "misc")


async def test_deleting_what_does_not_exist_is_an_error(client):
    assert "no drawer" in await refusal(client, "mempalace_delete_drawers", drawer_ids=["nope"])
    assert "no tunnel" in await refusal(client, "mempalace_delete_tunnel", tunnel_id="nope")
    assert "Nothing is stored" in await refusal(client, "mempalace_delete_by_source", source_file="nope.md")
    assert (await palace(client, "delete_by_source", source_file="app.md"))["match_count"] == 2
    assert (await palace(client, "delete_by_source", source_file="app.md", dry_run=False))["deleted"] == 2
    drawer_id = (await palace(client, "list_drawers", wing="lone"))["drawers"][0]["drawer_id"]
    reply = await palace(client, "delete_drawers", drawer_ids=[drawer_id, "nope"])
    assert (reply["success"], reply["deleted"], reply["errors"]) == (False, 1, 1)
    assert await palace(client, "list_wings") == {"wings": {"site": 2}}


async def test_rooms_are_joined_by_wings_shared_names_and_tunnels(client):
    async def hops():
        return {room["room"]: room["hop"] for room in await palace(client, "traverse", start_room="db")}

    assert await hops() == {"db": 0, "auth": 1, "css": 2}
    assert [room["room"] for room in await palace(client, "find_tunnels", wing_a="app", wing_b="site")] == ["auth"]
    ends = {"source_wing": "app", "source_room": "db", "target_wing": "lone", "target_room": "misc"}
    assert "no room" in await refusal(client, "mempalace_create_tunnel", **ends | {"target_room": "x"})
    await palace(client, "create_tunnel", **ends)
    tunnel = await palace(client, "create_tunnel", **ends, label="why")
    assert await palace(client, "list_tunnels", wing="lone") == [tunnel]
    (way,) = await palace(client, "follow_tunnels", wing="lone", room="misc")
    assert (way["direction"], way["connected_room"], way["label"]) == ("incoming", "db", "why")
    assert (await hops())["misc"] == 1
    assert (await palace(client, "graph_stats"))["total_connections"] == 2
    assert (await palace(client, "delete_tunnel", tunnel_id=tunnel["id"]))["deleted"] == tunnel["id"]
    assert await palace(client, "list_tunnels") == []


async def test_facts_have_a_timeline_and_counts(client):
    await palace(client, "kg_add", subject="api", predicate="uses", object="MySQL", valid_from="2024-01-01")
    change = {"old_object": "MySQL", "new_object": "Postgres", "at": "2025-01-01"}
    await palace(client, "kg_supersede", subject="api", predicate="uses", **change)
    timeline = (await palace(client, "kg_timeline", entity="API"))["timeline"]
    assert [(fact["object"], fact["current"]) for fact in timeline] == [("MySQL", False), ("Postgres", True)]
    counts = {"entities": 3, "triples": 2, "current_facts": 1, "expired_facts": 1, "relationship_types": ["uses"]}
    assert await palace(client, "kg_stats") == counts


@pytest.mark.parametrize(
    ("query", "objects"),
    [("What is the Billing API's database?", ["Postgres"]), ("数据库用什么", ["TiDB"]), ("billing it", [])],
)
def test_a_search_returns_the_current_facts_about_what_it_names(session, query, objects):
    drawer_id = add_drawer(session, "Decided.", "app")["drawer_id"]
    for subject, value in (("billing_api", "MySQL"), ("billing_api", "Postgres"), ("数据库", "TiDB"), ("IT", "x")):
        add_fact(session, subject, "uses", value, wing="app", source_drawer_id=drawer_id)
    add_fact(session, "billing api", "uses", "Oracle", wing="site")
    invalidate_fact(session, "billing api", "uses", "MySQL")
    found = search(session, query, wing="app").get("facts", [])
    assert [(fact["object"], fact["source_drawer_id"]) for fact in found] == [(value, drawer_id) for value in objects]
