import json
import multiprocessing
import os
import signal
import subprocess
import sys

import pytest

from hindbrain.base.errors import HindbrainError
from hindbrain.base.settings import load_settings
from hindbrain.ingest.chats.capture import CaptureOptions, readings_due
from hindbrain.operations import mine as mining
from hindbrain.operations.session import Palace, Session
from hindbrain.palace.forgotten_text import key_of
from hindbrain.palace.records import Filter, Tombstone
from hindbrain.palace.writer import Preparer
from support.transcripts import append, claude, codex, dumps, gemini_document, run, tool, write

SECRET = "ghp_" + "a1B2" * 9
# Stops after the first step, once it has said how many workers it has.
STALLING_MINE = """
import multiprocessing, signal, time
from hindbrain.cli.main import main
from hindbrain.operations import mine
def stall(*_):
    print(len(multiprocessing.active_children()), flush=True)
    time.sleep(60)
mine._BYTES_WORTH_WORKERS, mine.usable_cores, real = 0, lambda: 2, mine.mine
mine.mine = lambda *arguments, **options: real(*arguments, **{**options, "progress": stall})
signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell starts background jobs with it ignored.
main()
"""


@pytest.fixture
def history(home):
    folder = home / "history"
    steps = ["Why?", run("make test", "error: no rule for x", failed=True), run("make test X=1", "ok"), "It needs X."]
    write(folder / "a.jsonl", claude(*steps, session="first"))
    write(folder / "b.jsonl", claude(*steps, f"Use {SECRET}, for the bluebird plan.", session="fork"))
    write(folder / "c.jsonl", claude("Look.", run("ls", "a"), session="first", agent="one", cwd="/projects/app/sub"))
    write(folder / "d.jsonl", codex("Half \ud83d", run("env", f"KEY={SECRET}"), cwd="/projects/other"))
    write(folder / "e.json", [gemini_document("Hello?", "Hello.")])
    (folder / "f.txt").write_bytes(b"\0\1\2")
    # More than the pipes hold, so that workers are still there when a test stops the mine.
    for number in range(24):
        page = tool("Read", {"file_path": f"{number}.txt"}, "x " * 20_000)
        write(folder / f"g{number:02}.jsonl", claude(f"Read {number}.", page, session=f"page-{number}"))
    with open(folder / "a.jsonl", "ab") as file:
        file.write(b"{oops\n")
    return folder


@pytest.fixture
def serial(home):
    with Palace(load_settings()._replace(palace=str(home / "serial.db"))) as palace:
        yield Session(palace)


def mine(session, history, cores, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mining, "_BYTES_WORTH_WORKERS", 0)
        patch.setattr(mining, "usable_cores", lambda: cores)
        return mining.mine(session, [str(history)], "convos", embed=False, **options)


def stored(session):
    store = session.store
    return (
        [drawer._replace(changed_at="") for drawer in store.drawers.each(Filter())],
        store.index.cards(0),
        [store.drawers.tagged(kind, Filter()) for kind in ("check", "command", "error", "fix")],
        list(store.conversations.all()),
        list(store.ledger.all_bookmarks()),
    )


def test_workers_change_nothing_that_is_stored_or_reported(home, history, session, serial, monkeypatch):
    (home / "signal.py").write_bytes(b"raise SystemExit('A module of the working folder was run.')")
    forgotten = Tombstone("text", key_of("bluebird"), "2025-01-01T00:00:00Z", "")
    for each in (session, serial):
        each.writer.bury([forgotten])
    expected = mine(serial, history, 1)
    by_the_writer, prepare = [], Preparer.prepare
    monkeypatch.setattr(Preparer, "prepare", lambda *given: by_the_writer.append(given[1]) or prepare(*given))
    assert mine(session, history, 2) == expected
    assert expected.keys() >= {"problems", "skipped"} and "Took out 3 secrets;" in expected["output"]
    assert stored(session) == stored(serial)
    # Two with secrets, and a call whose conversation began in a folder that its own file does not name.
    assert sorted(drawer.text[:4] for drawer in by_the_writer) == ["$ en", "$ ls", "Use "]
    assert not multiprocessing.active_children()


def test_files_that_change_after_the_workers_started_are_read_as_they_are_now(history, session):
    def change(*_):
        if (history / "g03.jsonl").exists():
            (history / "g03.jsonl").unlink()
            write(history / "g01.jsonl", claude("Written again.", session="page-1"))
            append(history / "g02.jsonl", claude("Added later.", session="later"))

    reply = mine(session, history, 2, progress=change)
    texts = {drawer.text for drawer in stored(session)[0]}
    assert texts >= {"Written again.", "Read 2.", "Added later.", "Read 4.", "Read 23."}
    assert not texts & {"Read 1.", "Read 3."}
    assert "g03.jsonl" in json.dumps(reply["skipped"])


def test_a_worker_that_dies_is_reported(history, session):
    def kill(*_):
        for worker in multiprocessing.active_children():
            worker.kill()

    with pytest.raises(HindbrainError, match=r"history.* ended early.*mine again"):
        mine(session, history, 2, progress=kill)


def test_a_small_mine_starts_no_worker(history, session):
    workers = []
    mining.mine(
        session, [str(history)], "convos", progress=lambda *_: workers.append(multiprocessing.active_children())
    )
    assert workers and not any(workers)


def test_only_what_is_new_counts_as_work_for_workers(history, session):
    paths = [str(history / name) for name in ("a.jsonl", "b.jsonl", "e.json", "missing.jsonl")]
    mining.mine(session, paths[:3], "convos")
    append(paths[1], more := claude("More.", session="fork"))
    ledger = session.store.ledger
    ledger.put_bookmark(ledger.bookmark(paths[2])._replace(signature="", resume=""))  # As an upgrade leaves it.
    due = readings_due(paths, session.store, CaptureOptions())
    assert [(reading.path, size) for reading, size in due] == [(paths[1], len(dumps(more)))]


@pytest.mark.skipif(os.name != "posix", reason="It sends signals.")
@pytest.mark.parametrize("is_killed", [True, False], ids=["kill", "ctrl-c"])
def test_a_stopped_mine_leaves_no_process_and_the_next_finishes_it(history, session, serial, is_killed):
    command = [sys.executable, "-c", STALLING_MINE, "mine", str(history), "--mode", "convos"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        assert process.stdout.readline() == b"2\n"
        if is_killed:
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGINT)
        # Every process that it started holds these pipes, so they close only once all have ended.
        complaint = process.communicate(timeout=30)[1].decode().strip()
    assert complaint == ("" if is_killed else "hindbrain: Stopped. What was stored so far is kept.")
    assert not session.store.drawers.is_empty()
    mine(session, history, 1)
    mine(serial, history, 1)
    assert stored(session) == stored(serial)


@pytest.mark.skipif(os.name != "posix", reason="Windows does not remove a working folder.")
def test_a_mine_goes_on_alone_if_workers_cannot_start(home, history, session, monkeypatch):
    (gone := home / "worktree").mkdir()
    monkeypatch.chdir(gone)
    gone.rmdir()

    mine(session, history, 2)
    assert "Read 23." in {drawer.text for drawer in stored(session)[0]}
