import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from hindbrain.base.errors import StorageError
from hindbrain.base.settings import load_settings
from hindbrain.operations.drawers import find_drawer
from hindbrain.operations.session import Palace, Session
from hindbrain.palace.records import Drawer, Filter
from hindbrain.palace.sqlite import migrations
from hindbrain.palace.store import open_store
from hindbrain.palace.writer import Writer
from support.commands import COMMAND, REPOSITORY, hindbrain, hindbrain_json, texts_found
from support.hook_runs import Conversation, logged
from support.stores import KILLED_AT_STEP

RELEASED = list(migrations.MIGRATIONS)
FORMAT_1 = REPOSITORY / "tests/fixtures/format-1.db"
EXPORT_1 = FORMAT_1.with_suffix(".jsonl")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and file modes")


def execute(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        queries = ("PRAGMA user_version", "SELECT * FROM sqlite_master", "SELECT * FROM drawers")
        return [connection.execute(query).fetchall() for query in queries]


def assert_refused_untouched(path, reason):
    before = path.read_bytes()
    with pytest.raises(StorageError, match=reason):
        open_store(str(path))
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == {path: before}


@pytest.fixture
def palace(tmp_path):
    with closing(open_store(str(tmp_path / "palace.db"))) as store:
        writer = Writer(store)
        writer.add([writer.prepare(Drawer("a", "app", "notes", "note", "kept"))])
    return tmp_path / "palace.db"


def test_a_newer_palace_is_refused_untouched(palace):
    execute(palace, f"PRAGMA user_version = {len(RELEASED) + 1}")
    assert_refused_untouched(palace, "newer Hindbrain")


def test_an_open_palace_stops_writing_once_a_newer_release_has_migrated_it(palace):
    with closing(open_store(str(palace))) as store:
        execute(palace, f"PRAGMA user_version = {len(RELEASED) + 1}")
        with pytest.raises(StorageError, match="newer Hindbrain"):
            store.drawers.remove(["a"])


@pytest.mark.parametrize("script", ["CREATE TABLE drawers (x)", "PRAGMA application_id = 7", "PRAGMA user_version = 1"])
def test_another_programs_database_is_refused_untouched(tmp_path, script):
    execute(tmp_path / "other.db", script)
    assert_refused_untouched(tmp_path / "other.db", "not a Hindbrain palace")


@pytest.mark.parametrize("content", [b"x", b"My thesis.\n" * 200], ids=["one byte", "text"])
def test_a_file_that_is_no_database_is_refused_untouched(tmp_path, content):
    (tmp_path / "thesis").write_bytes(content)
    assert_refused_untouched(tmp_path / "thesis", "not a Hindbrain palace")


def test_a_migration_runs_once_and_keeps_the_rows(palace, monkeypatch):
    monkeypatch.setattr(migrations, "MIGRATIONS", [*RELEASED, "UPDATE drawers SET branch = branch || 'x'"])
    for _ in range(2):
        with closing(open_store(str(palace))) as store:
            assert [(d.text, d.branch) for d in store.drawers.newest(Filter(), 9)] == [("kept", "x")]


def test_a_failed_migration_rolls_back_with_those_before_it(palace, monkeypatch):
    before = dump(palace)
    steps = ["ALTER TABLE drawers ADD COLUMN extra", "DELETE FROM drawers; SELECT * FROM absent"]
    monkeypatch.setattr(migrations, "MIGRATIONS", [*RELEASED, *steps])
    with pytest.raises(StorageError, match="absent"):
        open_store(str(palace))
    assert dump(palace) == before


def test_the_copy_goes_once_a_migration_is_verified(palace, monkeypatch):
    monkeypatch.setattr(migrations, "MIGRATIONS", [*RELEASED, "CREATE TABLE later (x)"])
    open_store(str(palace)).close()
    assert list(palace.parent.iterdir()) == [palace]


def test_a_migration_that_loses_text_is_undone_and_its_copy_stays_until_something_is_forgotten(palace, monkeypatch):
    before = dump(palace)
    monkeypatch.setattr(migrations, "MIGRATIONS", [*RELEASED, "UPDATE drawers SET text = ''"])
    with pytest.raises(StorageError, match="undone"):
        open_store(str(palace))
    assert dump(palace) == dump(f"{palace}.before-migration") == before
    monkeypatch.setattr(migrations, "MIGRATIONS", RELEASED)
    with closing(open_store(str(palace))) as store:
        Writer(store).remove(["a"])
        assert Writer(store).scrub()
    assert list(palace.parent.iterdir()) == [palace]


def assert_holds_format_1(export):
    """Records may have gained fields."""
    old, new = (
        [json.loads(line) for line in text.splitlines()[1:-1]] for text in (EXPORT_1.read_text("utf-8"), export)
    )
    assert [record for record in old if not any(record.items() <= other.items() for other in new)] == []


def assert_whole(location):
    assert_holds_format_1(hindbrain("export", "-", "--palace", location).stdout)
    drawers = [r for r in map(json.loads, EXPORT_1.read_bytes().splitlines()) if r["type"] == "drawer"]
    ids = {key: d["text"] for d in drawers for key in (d["id"], *d.get("details", {}).get("aliases", ()))}
    with Palace(load_settings(str(location))) as opened:
        session = Session(opened)
        assert {key: find_drawer(session, key).text for key in ids} == ids
        assert texts_found(session, "timeout", wing="ferry")[0] == "The ferry timeout is 60 seconds."
        assert session.store.wings.bound_to("path:/code/ferry") == "ferry"
        session.store.check()


@pytest.fixture
def old_palace(home):
    (home / ".hindbrain").mkdir(exist_ok=True)
    return Path(shutil.copyfile(FORMAT_1, home / ".hindbrain/palace.db"))


def test_a_format_1_palace_opens_whole(old_palace):
    assert_whole(old_palace)


@pytest.mark.postgres
def test_a_format_1_palace_in_postgres_opens_whole(database_url, old_palace, monkeypatch):
    from hindbrain.palace.postgres import migrations as postgres
    from hindbrain.palace.postgres import schema
    from hindbrain.palace.postgres.address import parse
    from hindbrain.palace.postgres.connections import connect

    with closing(connect(parse(database_url), 60)) as server, closing(sqlite3.connect(old_palace)) as fixture:
        with monkeypatch.context() as patch:
            patch.setattr(postgres, "MIGRATIONS", postgres.MIGRATIONS[:1])
            schema.migrate(server, database_url)
        for table in [
            "wings",
            "wing_keys",
            "threads",
            "drawers",
            "aliases",
            "facts",
            "tunnels",
            "tombstones",
            "bookmarks",
        ]:
            rows = fixture.execute(f"SELECT * FROM {table}")
            columns = [column[0] for column in rows.description]
            places = ", ".join(f"${number}" for number, _ in enumerate(columns, 1))
            for row in rows:
                server.execute(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({places})", row)
        assert schema.format_of(server, database_url) == 1
    assert_whole(database_url)


def test_a_version_1_export_imports(location):
    hindbrain_json("import", EXPORT_1, "--no-embed", "--palace", location)
    assert_whole(location)


def test_a_format_1_backup_restores_and_is_left_as_it_was(home):
    backup = Path(shutil.copyfile(FORMAT_1, home / "old.db"))
    hindbrain_json("restore", backup, "--yes")
    assert_whole(load_settings().palace)
    assert backup.read_bytes() == FORMAT_1.read_bytes()


@posix_only
def test_a_kill_at_any_step_of_the_migration_loses_nothing_and_its_copy_goes(tmp_path):
    def contents(path):
        open_store(str(path)).close()
        assert list(path.parent.iterdir()) == [path]
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("DELETE FROM named_values WHERE name = 'index_generation'")  # It is random.
            tables = [name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
            return {t: connection.execute(f"SELECT * FROM {t}").fetchall() for t in tables if t != "keywords"}

    (tmp_path / "killed").mkdir()
    path = tmp_path / "killed/palace.db"
    expected, copies_left = contents(Path(shutil.copyfile(FORMAT_1, path))), 0
    for step in count():
        shutil.copyfile(FORMAT_1, path)
        code = subprocess.run([sys.executable, "-c", KILLED_AT_STEP, path, str(step)]).returncode
        copies_left += os.path.exists(f"{path}.before-migration")
        assert contents(path) == expected, step
        if code != -9:
            break
    assert code == 0
    assert copies_left > 10


def test_a_hook_leaves_a_large_old_palace_alone_and_a_later_one_catches_up(old_palace):
    os.truncate(old_palace, 160_000_000)  # SQLite ignores what follows its last page.
    Conversation("claude").say("Paint the ferry teal.", "Done.").fire("stop")
    assert "hindbrain status" in logged()
    assert dump(old_palace)[0] == [(1,)]
    assert list(old_palace.parent.glob("palace.db*")) == [old_palace]
    hindbrain_json("status")
    Conversation("claude", "next").fire("start")
    assert "Paint the ferry teal." in hindbrain("export", "-").stdout
    assert_whole(old_palace)


@posix_only
def test_an_old_palace_on_a_read_only_disk_is_exported_and_searched_but_not_written(old_palace):
    # File modes bind root only once it has given up the capability to ignore them.
    bound = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    if bound and not shutil.which("setpriv"):
        pytest.skip("root needs setpriv")
    old_palace.chmod(0o400)
    old_palace.parent.chmod(0o500)
    export, search, add = (
        subprocess.run([*bound, *COMMAND, *words], capture_output=True, encoding="utf-8")
        for words in (["export", "-"], ["search", "timeout"], ["add", "later"])
    )
    old_palace.parent.chmod(0o700)
    assert_holds_format_1(export.stdout)
    assert "60 seconds" in search.stdout
    assert (add.returncode, "read-only" in add.stderr) == (2, True)
    assert old_palace.read_bytes() == FORMAT_1.read_bytes()
