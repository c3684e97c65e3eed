"""Vectors outlive the reset of the index that a new analyser causes."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import count

import pytest

from hindbrain.palace.index import analyser, passages
from hindbrain.palace.slots import ANALYSER_VERSION
from hindbrain.palace.sql.database import CARRIED
from hindbrain.palace.store import open_store
from hindbrain.search import backfill
from support.commands import hindbrain, hindbrain_json
from support.embedders import Recorder
from support.stores import KILLED_AT_STEP, add, drawer

TEXTS = {"a": "first note", "call": "a plan in a tool call", "b": "second note", "long": "A long note. " * 40}


def fill(store, identity="model"):
    """Returns the texts that had to be embedded."""
    while store.index.build_some():
        pass
    list(backfill.embed_pending(store, recorder := Recorder(identity), 1))
    return recorder.texts


def vectors(store):
    found = store.index.passages(range(1, store.index.last_passage() + 1))
    return {found[number].text: data for number, data in store.vectors.get("model", list(found))}


def is_carrying(store):
    return store.vectors._database.has_table(CARRIED)


@pytest.fixture
def before(location, monkeypatch):
    """The vectors of a palace whose older analyser gave the drawer `call` none."""
    monkeypatch.setattr(backfill, "BATCH", 2)
    with closing(open_store(location)) as store:
        for id, text in TEXTS.items():
            entries = passages.index_entries(item := drawer(id, text))
            store.drawers.add([(item, [entry._replace(wants_vector=id != "call") for entry in entries])])
        fill(store)
        store.ledger.set_value(ANALYSER_VERSION, analyser.VERSION - 1)
        return vectors(store)


def test_only_new_and_changed_spans_are_embedded(location, before, monkeypatch):
    monkeypatch.setattr(passages, "PROSE_CHARS", 400)
    with closing(open_store(location)) as store:
        add(store, drawer("new", "written before the rebuild"))
        list(backfill.embed_pending(store, Recorder(), 1))
        embedded = fill(store)
        assert (embedded[0], "".join(embedded[1:])) == (TEXTS["call"], TEXTS["long"])
        assert [vectors(store)[TEXTS[id]] for id in "ab"] == [before[TEXTS[id]] for id in "ab"]
        assert not is_carrying(store)
        store.index.check()


def test_a_second_upgrade_midway_loses_none(location, before):
    with closing(open_store(location)) as store:
        store.index.build_some()
        next(backfill.embed_pending(store, Recorder(), 1))
        store.ledger.set_value(ANALYSER_VERSION, analyser.VERSION - 1)
    with closing(open_store(location)) as store:
        assert fill(store) == []
        assert before.items() < vectors(store).items()


def test_a_removed_drawer_leaves_no_vector_to_the_one_that_takes_its_number(location, before):
    with closing(open_store(location)) as store:
        store.drawers.remove(["long"])
        assert store.scrub()
        kept = {data for (data,) in store.vectors._database.rows(f"SELECT data FROM {CARRIED}")}
        assert kept == {before[TEXTS[id]] for id in "ab"}
        add(store, drawer("other", other := TEXTS["long"].upper()))
        assert other in fill(store)


def test_another_model_gets_none_of_them(location, before):
    with closing(open_store(location)) as store:
        assert fill(store, "another") == list(TEXTS.values())


def test_a_reindex_discards_them(location, before):
    with closing(open_store(location)) as store:
        store.index.reset()
        assert not is_carrying(store)
        assert fill(store) == list(TEXTS.values())


def test_damaged_vectors_do_not_stop_the_upgrade(location, before):
    with closing(open_store(location)) as store:
        fill(store)
        store.vectors._database.rows("DROP TABLE sketches")
        store.ledger.set_value(ANALYSER_VERSION, analyser.VERSION - 1)
    with closing(open_store(location)) as store:
        assert fill(store) == list(TEXTS.values())


def test_mine_finishes_an_upgrade(model, session, tmp_path):
    hindbrain_json("add", "The ferry leaves at six.")
    session.store.ledger.set_value(ANALYSER_VERSION, analyser.VERSION - 1)
    (tmp_path / "empty").mkdir()
    hindbrain_json("mine", tmp_path / "empty")
    assert len(session.store.vectors.get(session.palace.model.identity(), [1])) == 1
    assert not is_carrying(session.store)


def test_doctor_does_not_advise_a_reindex_after_an_upgrade(session):
    add(session.store, drawer("a"))
    session.store.ledger.set_value(ANALYSER_VERSION, analyser.VERSION - 1)
    assert "Every drawer is indexed" in hindbrain("doctor").stdout


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("location", ["sqlite"], indirect=True)
def test_a_kill_at_any_step_loses_none(location, before, tmp_path):
    for step in count(step=3):
        copy = str(tmp_path / f"{step}.db")
        with closing(sqlite3.connect(location)) as source, closing(sqlite3.connect(copy)) as target:
            source.backup(target)
        code = subprocess.run([sys.executable, "-c", KILLED_AT_STEP, copy, str(step)]).returncode
        with closing(open_store(copy)) as store:
            assert fill(store) == [TEXTS["call"]]
        if code != -9:
            break
    assert (code, step > 15) == (0, True)
