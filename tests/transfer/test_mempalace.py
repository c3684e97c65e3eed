import io
import json
import os
import shutil
from contextlib import closing

import pytest

from hindbrain.base.errors import HindbrainError
from hindbrain.cli.exports import export_stream
from hindbrain.ingest.events import Problem
from hindbrain.operations.diary import read_diary
from hindbrain.operations.drawers import find_drawer
from hindbrain.operations.erasure import delete_drawer
from hindbrain.operations.mine import mine
from hindbrain.operations.search import search
from hindbrain.operations.sync import sync
from hindbrain.operations.transfer import import_path
from hindbrain.operations.wake_up import wake_up
from hindbrain.palace.records import Fact, Filter
from hindbrain.transfer.export_format import read_export
from hindbrain.transfer.mempalace.places import configured_palace
from hindbrain.transfer.mempalace.reader import read_mempalace
from support.commands import REPOSITORY, hindbrain, texts_found
from support.mempalaces import open_graph, row, write_palace
from support.tunnels import delete_tunnel, list_tunnels

REAL = REPOSITORY.parent / "shared" / "data" / "mempalace-palace"
ROWS = [
    row("long_chunk_000001", "sails at six. ", parent_drawer_id="long", chunk_index=1),
    row("entry", "Mended the winch.", type="diary_entry", agent="Pilot", topic="repairs", room="diary"),
    row("long_chunk_000000", "The ferry ", parent_drawer_id="long", chunk_index=0, added_by="mcp"),
    row("talk", "> Why six?\nThe tide.", ingest_mode="convos", authored_at="2024-01-02T03:04:05.000Z"),
    row("part", "def moor(): ...", source_file="C:\\code\\Ferry\\src\\moor.py", line_start=3, line_end=9),
    row("books", "bookkeeping", room="_registry"),
]
TUNNEL = {"source": {"wing": "ferry", "room": "notes", "drawer_id": "long"}, "target": {"wing": "b", "room": "c"}}


@pytest.fixture
def config(home):
    folder = home / ".mempalace"
    write_palace(folder / "palace", ROWS)
    open_graph(folder, ("Puffin", "2024-02", "2025-01-02T03:04:05+01:00")).close()
    (folder / "tunnels.json").write_text(json.dumps([TUNNEL]), encoding="utf-16")
    (folder / "identity.txt").write_text("I look after ferries.\n", encoding="utf-8-sig")
    return folder


def changes(reply):
    return [reply[key] for key in ("drawers", "facts", "tunnels", "updated")]


def snapshot(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def objects_of_facts(path):
    return [item.object for item in read_mempalace(str(path)) if isinstance(item, Fact)]


@pytest.mark.skipif(not REAL.is_dir(), reason="needs a palace that MemPalace wrote")
def test_a_palace_that_mempalace_wrote_arrives_whole(session):
    expected = json.loads((REAL / "expected.json").read_text(encoding="utf-8"))
    assert changes(import_path(session, str(REAL))) == [expected["counts"]["logical_drawers"], 3, 1, 0]
    for each in expected["rows"]:
        drawer = find_drawer(session, each["id"])
        assert each["document"] in drawer.text
        assert (drawer.wing, drawer.room) == (each["metadata"]["wing"], each["metadata"]["room"])
    for each in expected["manual_drawers"] + expected["diary"]:
        assert find_drawer(session, each["id"]).text == each["content"]
    for each in expected["diary"]:
        assert each["content"] in [entry["content"] for entry in read_diary(session, each["agent_as_given"])["entries"]]
    with pytest.raises(HindbrainError):
        find_drawer(session, expected["deleted_drawer_ids"][0])
    assert {(*fact[2:7], fact.source_drawer) for fact in session.store.facts.all(None)} == {
        (*(value or "" for value in claim), find_drawer(session, source).id if source else "")
        for *claim, source in (fact.values() for fact in expected["facts"])
    }
    assert {f.details["path"] for f in session.store.drawers.each(Filter(kinds=("file",)))} == {
        *expected["mined_files"]
    }
    assert all(list_tunnels(session)[0][key] == expected["tunnels"][0][key] for key in ("source", "target", "label"))
    assert changes(import_path(session, str(REAL))) == [0, 0, 0, 0]


@pytest.mark.parametrize("name", ["chroma.sqlite3", "sqlite_exact.sqlite3"])
def test_each_kind_of_row_becomes_its_kind_of_drawer(session, home, name):
    palace = write_palace(home / "a palace?#%", ROWS, name)
    assert changes(import_path(session, str(palace / name))) == [4, 0, 0, 0]
    note, talk, part = (find_drawer(session, key) for key in ("long_chunk_000001", "talk", "part"))
    assert note == find_drawer(session, "long")
    assert (note.kind, note.speaker, note.text) == ("note", "mcp", "The ferry sails at six. ")
    assert (talk.kind, talk.said_at) == ("message", "2024-01-02T03:04:05Z")
    assert (part.kind, part.details["path"], part.details["lines"]) == ("file", "src/moor.py", "3-9")
    assert [entry["topic"] for entry in read_diary(session, "pilot")["entries"]] == ["repairs"]


def test_facts_tunnels_and_identity_arrive_once_and_can_be_exported(session, config):
    before = snapshot(config)
    assert changes(import_path(session, str(config))) == [5, 1, 1, 0]
    (fact,) = session.store.facts.all(None)
    assert fact[2:7] == ("Ada O'Brien", "sails", "Puffin", "2024-02-01", "2025-01-02T02:04:05Z")
    assert fact.source_drawer == list_tunnels(session)[0]["source"]["drawer_id"] == find_drawer(session, "long").id
    assert "I look after ferries." in str(wake_up(session, "ferry"))
    for path in (config, config / "palace", config / "palace" / "chroma.sqlite3"):
        assert changes(import_path(session, str(path))) == [0, 0, 0, 0]
    assert snapshot(config) == before
    export_stream(session, stream := io.BytesIO())
    assert not [item for item in read_export(io.BytesIO(stream.getvalue())) if isinstance(item, Problem)]


def test_what_was_deleted_here_does_not_come_back(session, config):
    import_path(session, str(config))
    delete_drawer(session, "long")
    delete_tunnel(session, list_tunnels(session)[0]["id"])
    assert changes(import_path(session, str(config))) == [0, 0, 0, 0]


def test_a_later_edit_in_mempalace_replaces_the_note(session, home):
    import_path(session, str(write_palace(home / "p", [row("a", "At six.")])))
    write_palace(home / "p", [row("a", "At seven.", last_modified="2025-06-01T00:00:00")])
    assert [changes(import_path(session, str(home / "p"))) for _ in range(2)] == [[0, 0, 0, 1], [0, 0, 0, 0]]
    assert find_drawer(session, "a").text == "At seven."


def test_facts_that_are_only_in_a_left_over_log_are_read_from_a_read_only_folder(home):
    palace = write_palace(home / "p", ROWS)
    with closing(open_graph(home / "live", ("Puffin", None, None))):
        for name in ("knowledge_graph.sqlite3", "knowledge_graph.sqlite3-wal"):
            shutil.copy(home / "live" / name, palace)
    palace.chmod(0o555)
    before = snapshot(palace)
    assert objects_of_facts(palace) == ["Puffin"]
    assert snapshot(palace) == before
    palace.chmod(0o755)


def test_the_facts_in_the_home_folder_go_only_with_the_configured_palace(config, home):
    other, sibling = write_palace(home / "other", ROWS), write_palace(config / "second", ROWS)
    assert objects_of_facts(other) == objects_of_facts(sibling) == []
    (config / "config.json").write_text(json.dumps({"palace_path": "~/other"}), encoding="utf-8")
    assert objects_of_facts(other) == objects_of_facts(config) == ["Puffin"]
    assert objects_of_facts(config / "palace") == []
    assert objects_of_facts(shutil.copytree(config, home / "backup")) == ["Puffin"]


def test_the_palace_is_looked_for_where_mempalace_looks(home, monkeypatch):
    assert configured_palace() is None
    for folder, variable, value in [
        (".config/mempalace/palace", "", ""),
        ("xdg/mempalace/palace", "XDG_CONFIG_HOME", "xdg"),
        (".mempalace/palace", "", ""),
        ("settings/palace", "MEMPALACE_CONFIG_DIR", "settings"),
        ("named", "MEMPALACE_PALACE_PATH", "named"),
    ]:
        if variable:
            monkeypatch.setenv(variable, str(home / value))
        palace = write_palace(home / folder, [])
        assert configured_palace() == str(palace)


@pytest.mark.parametrize("size", [0, 50, 9_000])
def test_a_damaged_database_is_a_clear_error(session, config, size):
    os.truncate(config / "palace" / "chroma.sqlite3", size)
    with pytest.raises(HindbrainError, match=r"chroma\.sqlite3 is damaged"):
        import_path(session, str(config))


def test_bad_parts_are_reported_and_the_rest_is_taken(session, home):
    palace = write_palace(home / "p", [("bare", "No labels.", {}), row("x_chunk_000001", "An end.")])
    open_graph(palace, ("Puffin", "spring", None), ("Tern", None, "2020")).close()
    (home / "tunnels.json").write_text(json.dumps([TUNNEL, 7, {"source": {}}]), encoding="utf-8")
    reply = import_path(session, str(palace))
    assert (changes(reply), len(reply["problems"]), reply["success"]) == ([2, 1, 1, 0], 4, False)
    assert session.store.facts.all(None)[0].valid_to == "2020-12-31"


def test_imported_parts_follow_their_files(session, home):
    (project := home / "ferry").mkdir()
    rows = []
    for name in ("kept", "changed", "gone"):
        (file := project / f"{name}.md").write_text(f"The {name} timetable.", encoding="utf-8")
        rows.append(
            row(
                name,
                file.read_text(encoding="utf-8"),
                source_file=str(file),
                line_start=1,
                source_mtime=file.stat().st_mtime,
            )
        )
    import_path(session, str(write_palace(home / "p", rows)))
    (project / "changed.md").write_text("A newer timetable.", encoding="utf-8")
    (project / "gone.md").unlink()
    hits = search(session, "timetable")["results"]
    assert {hit["text"].split()[1] for hit in hits if hit.get("stale")} == {"changed", "gone"}
    assert sync(session)["missing"] == 1
    mine(session, [str(project)])
    assert sorted(texts_found(session, "timetable")) == ["A newer timetable.", "The kept timetable."]
    import_path(session, str(home / "p"))
    hits = search(session, "timetable")["results"]
    assert sorted(hit["text"] for hit in hits if not hit.get("stale")) == ["A newer timetable.", "The kept timetable."]


def test_importing_again_does_not_bring_back_what_sync_dropped(session, home):
    (home / "ferry").mkdir()
    file = home / "ferry" / "gone.md"
    palace = str(write_palace(home / "p", [row("gone", "The old timetable.", source_file=str(file), line_start=1)]))
    assert import_path(session, palace)["drawers"] == sync(session, apply=True)["removed_drawers"] == 1
    assert (import_path(session, palace)["passed_over"], texts_found(session, "timetable")) == (1, [])
    file.write_text("The timetable is back.", encoding="utf-8")
    mine(session, [str(file.parent)])
    assert texts_found(session, "timetable") == ["The timetable is back."]


def test_an_import_reports_its_progress_row_by_row(config, session):
    reports = []
    import_path(session, str(config / "palace"), embed=False, progress=lambda *report: reports.append(report))
    _, done, total = reports[-1]
    assert reports[0][1] < done == total and reports == sorted(reports)


def test_init_imports_the_palace_that_it_finds_and_outlives_a_damaged_one(config):
    done = hindbrain("init", "--yes", env={"PATH": ""})
    assert (done.returncode, "Added 5 drawers, 1 fact, 1 tunnel." in done.stdout) == (0, True), done.stderr
    os.truncate(config / "palace" / "chroma.sqlite3", 50)
    done = hindbrain("init", "--yes", env={"PATH": ""})
    assert (done.returncode, "is damaged" in done.stderr, "Next:" in done.stdout) == (2, True, True)
