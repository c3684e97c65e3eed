import numpy as np
import pytest

from hindbrain.palace.records import Drawer
from hindbrain.palace.store import open_store
from hindbrain.palace.writer import Writer
from hindbrain.search import backfill
from hindbrain.search.vector_scan import VectorScan
from support.embedders import Recorder


@pytest.fixture
def store(location, monkeypatch):
    monkeypatch.setattr(backfill, "BATCH", 2)
    monkeypatch.setattr(backfill, "_LISTED", 4)
    store = open_store(location)
    add(store, 3, 9, 1, 7, 5, 2, 8)
    yield store
    store.close()


def add(store, *days, text="day {}"):
    writer = Writer(store)
    notes = (Drawer(str(d), "wing", "room", "note", text.format(d), said_at=f"2026-01-{d:02}T00:00:00Z") for d in days)
    writer.add([writer.prepare(note) for note in notes])


def test_the_newest_text_gets_its_vector_first_even_if_it_arrives_meanwhile(store):
    batches = backfill.embed_pending(store, recorder := Recorder(), 1)
    next(batches)
    add(store, 20, 4)

    assert sum(batches) == 7
    days = [int(text.split()[1]) for text in recorder.texts]
    assert [set(days[at : at + 2]) for at in range(0, 9, 2)] == [{9, 8}, {20, 7}, {5, 4}, {3, 2}, {1}]


def test_a_reader_and_the_counts_follow_vectors_that_arrive_out_of_order(store):
    scan, done = VectorScan(store, "model"), 0
    for count in backfill.embed_pending(store, Recorder(), 1):
        done += count
        found = scan.candidates(np.ones(64, np.float32), np.ones(8, np.bool_))
        assert found.tolist() == sorted([2, 7, 4, 5, 1, 6, 3][:done])
        assert store.vectors.count_pending("model") == 7 - done
        assert store.vectors.are_sound()
    assert done == 7


def test_two_processes_that_take_turns_embed_nothing_twice(store):
    recorder = Recorder()
    one, other = (backfill.embed_pending(store, recorder, 1) for _ in range(2))

    assert [next(batches, 0) for batches in (one, other, one, other, one)] == [2, 2, 2, 1, 0]
    assert len(recorder.texts) == 7


def test_a_vector_that_lost_its_sketch_does_not_stall_the_backlog(store):
    next(backfill.embed_pending(store, Recorder(), 1))
    store.vectors._database.rows("DELETE FROM sketches")

    assert sum(backfill.embed_pending(store, Recorder(), 1)) == 7
    assert store.vectors.count_pending("model") == 0


def test_a_reindex_in_the_middle_of_a_backlog_leaves_no_passage_out(store):
    batches = backfill.embed_pending(store, Recorder(), 1)
    next(batches)
    store.index.reset()
    while store.index.build_some():
        pass

    assert sum(batches) == 7
    assert store.vectors.sketches("model", 0)[0] == store.vectors.whole_to("model") == 7


def test_a_repeated_text_is_embedded_once(store):
    add(store, 20, 21, 22, text="Let me run the tests.")

    assert sum(backfill.embed_pending(store, recorder := Recorder(), 1)) == 10
    assert recorder.texts.count("Let me run the tests.") == 1


@pytest.mark.parametrize(
    ("place", "embedded"),
    [
        ({"conversation": "talk", "branch": "main"}, "Run sync all.sh force , हिन्दी में. Isn't it?"),
        ({"conversation": "talk"}, "**Run** `sync_all.sh --force` → , हिन्दी में. Isn't it?"),
    ],
)
def test_symbols_are_left_out_only_of_talk_in_a_checkout(store, place, embedded):
    writer, text = Writer(store), "**Run** `sync_all.sh --force` → , हिन्दी में. Isn't it?"
    writer.add([writer.prepare(Drawer("m", "wing", "room", "message", text, "user", "2026-02-01T00:00:00Z", **place))])
    list(backfill.embed_pending(store, recorder := Recorder(), 1))

    assert embedded in [" ".join(text.split()) for text in recorder.texts]
