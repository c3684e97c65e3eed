import json
import threading

import anyio
import pytest

from hindbrain.ingest.chats.capture import Capture
from support.mcp_clients import ERAS, PATIENCE, anyio_backend, call, connect, refusal  # noqa: F401
from support.transcripts import claude, write

pytestmark = [pytest.mark.anyio, pytest.mark.parametrize("mode", ERAS)]


async def test_the_tools_are_described_annotated_and_within_budget(session, mode):
    async with connect(session, mode) as client:
        listed = await client.list_tools()
        assert "mempalace_search" in client.instructions
    text = listed.model_dump_json(by_alias=True, exclude_none=True)
    assert len(text) <= 12_000
    assert not any(word in text for word in ('"title"', '"anyOf"', "max_distance"))
    assert all(tool.description and tool.annotations for tool in listed.tools)
    reading = {tool.name.removeprefix("mempalace_") for tool in listed.tools if tool.annotations.read_only_hint}
    assert reading == {"search", "get_drawer", "status", "diary_read", "kg_query", "conversations", "resume", "why"}


async def test_a_note_is_added_found_read_and_deleted(session, mode):
    text = "Đà Nẵng 部署 🎉"
    async with connect(session, mode) as client:
        key = (await call(client, "mempalace_add_drawer", content=text, wing="app", room="plans"))["drawer_id"]
        (hit,) = (await call(client, "mempalace_search", query="部署", wing="app", room="plans", kind="note"))[
            "results"
        ]
        assert hit["drawer_id"] == key
        assert (await call(client, "mempalace_get_drawer", drawer_id=key))["content"] == text
        assert (await call(client, "mempalace_status"))["total_drawers"] == 1
        await call(client, "mempalace_delete_drawer", drawer_id=key)
        assert "deleted" in await refusal(client, "mempalace_get_drawer", drawer_id=key)


async def test_diaries_and_facts_are_written_and_read(session, mode):
    fact = {"subject": "api", "predicate": "uses", "object": "Redis"}
    async with connect(session, mode) as client:
        await call(client, "mempalace_diary_write", agent_name="ada", entry="First.")
        await call(client, "mempalace_diary_write", agent_name="ada", content="Second.")
        entries = (await call(client, "mempalace_diary_read", agent_name="ada"))["entries"]
        assert [entry["content"] for entry in entries] == ["Second.", "First."]
        await call(client, "mempalace_kg_add", **fact, valid_from="2025-01-01", source_closet="x")
        await call(client, "mempalace_kg_invalidate", **fact, ended="2025-02-01")
        for day, held in (("2025-02-01", ["Redis"]), ("2025-02-02", [])):
            facts = (await call(client, "mempalace_kg_query", entity="api", as_of=day))["facts"]
            assert [found["object"] for found in facts] == held


async def test_ignored_null_and_loosely_typed_arguments_are_accepted(session, mode):
    async with connect(session, mode) as client:
        await call(client, "mempalace_add_drawer", content="Port 6432.")
        reply = await call(client, "mempalace_search", query=6432, limit="3", wing=None, max_distance=0.1)
    assert [hit["text"] for hit in reply["results"]] == ["Port 6432."]


async def test_a_bad_call_sets_is_error_and_names_the_cause(session, mode):
    async with connect(session, mode) as client:
        for tool, arguments, cause in [
            ("mempalace_search", {"query": "a", "wnig": "app"}, "wnig is not a known argument"),
            ("mempalace_search", {}, "query is missing"),
            ("mempalace_search", {"query": "a", "limit": "many"}, "limit"),
            ("mempalace_search", {"query": "a", "limit": 0}, "limit"),
            ("mempalace_mine", {"source": "nowhere"}, "does not exist"),
            ("mempalace_serch", {}, "mempalace_search"),
        ]:
            reply = json.loads(await refusal(client, tool, **arguments))
            assert reply["success"] is False
            assert cause in reply["error"]


async def test_the_clients_first_real_root_chooses_the_project(session, mode, home):
    (home / "Mój projekt" / ".git").mkdir(parents=True)
    async with connect(session, mode, roots=[home / "gone", home / "Mój projekt"]) as client:
        for text in ("One.", "Two."):
            assert (await call(client, "mempalace_add_drawer", content=text))["wing"] == "Mój projekt"
    async with connect(session, mode, roots=[]) as client:
        assert (await call(client, "mempalace_add_drawer", content="Three."))["wing"] == "general"


async def test_a_long_mine_reports_progress_while_other_calls_are_answered(session, mode, monkeypatch):
    for name in "ab":
        write(f"talks/{name}.jsonl", claude(f"walrus {name}", session=name))
    go_on, reported, figures, transcript = threading.Event(), anyio.Event(), [], Capture.transcript

    def held_before_the_second_file(capture, path):
        assert path.endswith("a.jsonl") or go_on.wait(PATIENCE)
        return transcript(capture, path)

    async def on_progress(progress, total, message):
        figures.append(progress)
        reported.set()

    async def found():
        return sorted(hit["text"] for hit in (await call(client, "mempalace_search", query="walrus"))["results"])

    monkeypatch.setattr(Capture, "transcript", held_before_the_second_file)
    async with connect(session, mode) as client:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(
                lambda: client.call_tool("mempalace_mine", {"source": "talks"}, progress_callback=on_progress)
            )
            with anyio.fail_after(PATIENCE):
                await reported.wait()
            await call(client, "mempalace_add_drawer", content="walrus note")
            meanwhile = await found()
            go_on.set()
        assert meanwhile == ["walrus a", "walrus note"]
        assert await found() == ["walrus a", "walrus b", "walrus note"]
    assert figures == [50, 100, 200]  # Each file, then the stage that finishes the mine.
