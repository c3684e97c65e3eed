"""What every store must do. Nothing here may depend on one engine."""

import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from hindbrain.base.errors import DamagedIndexError, StorageError
from hindbrain.palace.index import analyser
from hindbrain.palace.index.passages import index_entries
from hindbrain.palace.records import Bookmark, Drawer, Fact, Filter, Tombstone, Wing
from hindbrain.palace.slots import Slot
from hindbrain.palace.store import open_store
from hindbrain.palace.tool_calls import call_of
from support.stores import MARCH, add, drawer, holding, ids, numbers


@pytest.fixture
def store(location):
    with closing(open_store(location)) as opened:
        yield opened


def embed(store, model, limit=100):
    pending = [passage.number for passage in store.vectors.pending(model, limit)]
    store.vectors.put(model, [(number, b"\0\xff" * 4, b"\0") for number in pending])
    return pending


def test_a_drawer_comes_back_with_every_field_after_reopening(store, location):
    fields = ("id", "Mój", "Room", "tool", " a\r\n'; --%_ 🎉 ", "tool", MARCH, MARCH, "/a.jsonl", 7)
    stored = Drawer(*fields, "claude", "c1", "agent", "main", {"outcome": "failed", "call_chars": 3})
    add(store, stored)
    store.close()
    with closing(open_store(location)) as again:
        assert again.drawers.get(["id", "absent"]) == {"id": stored}


def test_lists_of_any_length_are_accepted(store):
    many = [str(number) for number in range(2_000)]
    add(store, *map(drawer, many))
    assert store.drawers.existing([*many, "absent"]) == set(many)
    assert store.drawers.get([]) == {}
    store.drawers.remove(many)
    assert store.drawers.is_empty()


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (Filter(), "abc"),
        (Filter(wings=("MY-APP",)), "b"),
        (Filter(wings=("app", "my_app")), "abc"),
        (Filter(wings=()), ""),
        (Filter(wings=("absent",)), ""),
        (Filter(room="big_ideas"), "b"),
        (Filter(kinds=("message", "diary")), "c"),
        (Filter(speaker="user"), "c"),
        (Filter(conversation="c1"), "c"),
        (Filter(source="/x/a_b.py"), "a"),
        (Filter(source="a_b.py"), "a"),
        (Filter(source="b.py"), ""),
        (Filter(since="2025-04-01T00:00:00Z"), "c"),
        (Filter(before="2025-04-01T00:00:00Z"), "ab"),
    ],
)
def test_a_filter_selects_the_same_drawers_for_every_reader(store, where, expected):
    add(
        store,
        drawer("a", source="/x/a_b.py"),
        drawer("b", wing="My_App", room="Big-Ideas", source="/x/aXb.py"),
        drawer("c", kind="message", speaker="user", conversation="c1", said_at="2025-04-01T00:00:00Z"),
    )
    assert store.drawers.ids(where) == list(expected)
    assert ids(store.drawers.newest(where, 9)) == list(reversed(expected))
    assert store.drawers.count(where) == sum(row[2] for row in store.drawers.count_by_room(where)) == len(expected)


def test_newest_goes_by_when_it_was_said_and_pages(store):
    add(store, drawer("late", said_at="2026-01-01T00:00:00Z"), drawer("a"), drawer("b"))
    assert ids(store.drawers.newest(Filter(), 2)) == ["late", "b"]
    assert ids(store.drawers.newest(Filter(), 2, offset=2)) == ["a"]


def test_neighbours_come_from_the_same_conversation_in_order(store):
    for name in "abcd":
        add(store, drawer(name, host="h", conversation="one"), drawer(name * 2, host="h", conversation="two"))
    middle = store.drawers.get(["c"])["c"]
    assert [ids(side) for side in store.drawers.around(middle, 2)] == [["a", "b"], ["d"]]
    store.drawers.reposition(middle._replace(position=99))
    assert [ids(side) for side in store.drawers.around(store.drawers.get(["c"])["c"], 1)] == [["d"], []]
    assert store.drawers.wing_of_conversation("h", "one") == "app"
    assert store.drawers.wing_of_conversation("other", "one") is None


def test_wildcards_in_a_scan_are_plain_text(store):
    add(store, drawer("a", "100% done!"), drawer("b", "a_b"), drawer("c", "plain"))
    assert [ids(store.drawers.containing(text, Filter(), 9)) for text in "%_!\\"] == [["a"], ["b"], ["a"], []]


def test_a_failed_transaction_leaves_nothing_even_of_nested_ones(store):
    with pytest.raises(KeyError), store.writing():
        add(store, drawer("a", "zebra"))
        store.ledger.set_value(Slot("name", str), "value")
        raise KeyError
    assert (store.drawers.is_empty(), store.ledger.value(Slot("name", str)), numbers(store, "zebra")) == (True, "", [])


def test_another_connection_sees_a_write_once_it_is_committed(store, location):
    with closing(open_store(location, patience=0.01)) as other:
        with store.writing():
            add(store, drawer("a"))
            assert other.drawers.is_empty()
            with pytest.raises(StorageError, match="locked"):
                add(other, drawer("b"))
        assert other.drawers.ids(Filter()) == ["a"]


def test_threads_can_share_one_store(store):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: add(store, drawer(str(number), "zebra")), range(24)))
    assert sorted(map(int, holding(store, "zebra"))) == list(range(24))


def test_a_removed_passage_is_announced_and_its_number_never_returns(store):
    add(store, drawer("a", "zebra"), drawer("b", "zebra"))
    first, last = numbers(store, "zebra")
    store.drawers.remove(["b"])
    ((serial, gone),) = store.index.dropped(0)
    assert (gone, store.index.dropped(serial), store.index.cards(first)) == (last, [], b"")
    add(store, drawer("c", "zebra"))
    assert store.scrub()
    assert holding(store, "zebra") == ["a", "c"]
    assert numbers(store, "zebra", after=last) == list(struct.unpack_from("<I", store.index.cards(last)))


def test_every_token_of_the_analyser_finds_its_passage_and_no_token_is_syntax(store):
    stored = drawer("a", "C++ c# café 迁移 🎉 привет नमस्ते twice twice NOT", source="/x/a.md")
    add(store, stored, drawer("b", "c"))
    assert all(holding(store, token) == ["a"] for token in index_entries(stored)[0].tokens.split())
    assert [numbers(store, token) for token in ('"', "*", "OR")] == [[], [], []]
    assert store.index.passages_in(Filter(source="a.md")) == numbers(store, "c++")


def test_a_reset_index_is_rebuilt_once_though_drawers_arrive_meanwhile(store):
    add(store, drawer("a", "zebra"))
    generation = store.index.generation()
    store.index.reset()
    add(store, drawer("b", "zebra"))
    with pytest.raises(DamagedIndexError):
        store.index.check()
    assert [store.index.build_some(), store.index.build_some()] == [1, 0]
    store.index.check()
    store.check()
    assert sorted(holding(store, "zebra")) == ["a", "b"]
    assert store.index.generation() != generation


def test_a_new_analyser_reindexes_and_the_old_one_then_stands_back(store, location, monkeypatch):
    add(store, drawer("a", "zebra"))
    with monkeypatch.context() as patch:
        patch.setattr(analyser, "VERSION", analyser.VERSION + 1)
        with closing(open_store(location)) as newer:
            assert newer.index.build_some() == 1
    for attempt in (lambda: add(store, drawer("b")), store.index.reset, lambda: open_store(location)):
        with pytest.raises(StorageError, match="newer Hindbrain"):
            attempt()


def test_each_model_has_its_own_vectors_and_tool_output_has_none(store):
    add(store, drawer("a"), drawer("t", kind="tool"), drawer("b"))
    (first,) = embed(store, "one", limit=1)
    assert [store.vectors.count_pending(model) for model in ("one", "two")] == [1, 2]
    assert store.vectors.get("one", [first]) == [(first, b"\0\xff" * 4)]
    assert store.vectors.sketches("one", 0) == (1, struct.pack("<I", first) + b"\0")
    assert store.vectors.get("two", [first]) == []
    assert store.vectors.sketches("two", 0) == store.vectors.sketches("one", first) == (0, b"")


def test_a_removed_drawer_leaves_no_vector_even_one_that_arrives_late(store):
    add(store, drawer("a"))
    (number,) = embed(store, "model")
    store.drawers.remove(["a"])
    store.vectors.put("model", [(number, b"late", b"\0")])
    assert (store.vectors.get("model", [number]), store.vectors.sketches("model", 0)) == ([], (0, b""))


def test_a_bound_key_stays_with_its_wing(store):
    store.wings.put(Wing("My_App", ["k1"]))
    store.wings.put(Wing("other", ["k1", "k2"]))
    assert [store.wings.bound_to(key) for key in ("k1", "k2", "k3")] == ["My_App", "other", None]
    assert (store.wings.find("my-app"), store.wings.keys_of("MY-APP")) == ("My_App", ["k1"])
    assert len(set(store.wings.numbers().values())) == 2


def test_facts_are_replaced_by_id_and_found_from_either_side(store):
    fact = Fact("f", "app", "Billing API", "uses", "Postgres", "2025-01-01", "", MARCH, "d", "/f", "me")
    store.facts.put(fact)
    store.facts.put(ended := fact._replace(valid_to="2025-02-01"))
    assert store.facts.about(["billing_api", "POSTGRES"], None) == store.facts.all(["APP"]) == [ended]
    assert store.facts.about(["postgres"], ["other"]) == []
    assert [store.facts.entities_like(part, None) for part in ("bill", "%")] == [["Billing API"], []]


def test_bookmarks_under_a_folder_leave_out_its_lookalikes(store):
    for path in ("/a/app/x", "/a/app/x", "/a/app-2/x", "/a/app0", "/a/App/x"):
        store.ledger.put_bookmark(Bookmark(path, "file", "1"))
    assert store.ledger.bookmarks_under("/a/app") == [Bookmark("/a/app/x", "file", "1")]
    store.ledger.remove_bookmark("/a/app/x")
    assert store.ledger.bookmark("/a/app/x") is None


def test_a_tombstone_keeps_its_latest_time(store):
    for time in ("2", "3", "1"):
        store.ledger.put_tombstones([Tombstone("drawer", "a", time)])
    assert store.ledger.tombstones("drawer", ["a", "b"]) == {"a": Tombstone("drawer", "a", "3")}
    assert store.ledger.tombstones("fact", ["a"]) == {}
    assert list(store.ledger.all_tombstones()) == [Tombstone("drawer", "a", "3")]


def test_tool_calls_are_read_by_ranges_with_the_call_apart_from_its_result(store):
    assert (store.drawers.last_stored(), store.drawers.tool_calls(0, 10)) == ((0, ""), [])
    ran = drawer("a", "$ ls\n\nsrc", kind="tool", details={"action": "run", "outcome": "ok", "call_chars": 4})
    fetched = drawer("b", kind="tool", details={"action": "web"})
    add(store, ran, fetched, drawer("c"), drawer("d", "Write a", kind="tool", details={"action": "write"}))
    last, last_id = store.drawers.last_stored()
    assert last_id == "d"
    assert [(found.id, *call_of(found)) for found in store.drawers.tool_calls(0, last)] == [
        ("a", "run", "$ ls", "src", "ok", 0),
        ("d", "write", "Write a", "", "unknown", None),
    ]
    assert ids(store.drawers.tool_calls(last - 1, last)) == ["d"]


def test_the_overview_counts_days_and_pages_conversations(store):
    said = {"kind": "message", "host": "claude", "speaker": "user"}
    add(store, *(drawer(f"a{n}", f"words {n}", conversation="a", **said) for n in range(3)))
    add(store, drawer("b", conversation="b", wing="web", said_at="2025-03-05T10:00:00Z", **said))
    add(store, drawer("sub", conversation="a", agent="scout", **said), drawer("entry", kind="diary", speaker="ada"))
    overview = store.overview
    assert overview.count_by_day(Filter()) == {"2025-03-04": 5, "2025-03-05": 1}
    assert overview.diarists() == {"ada": 1}
    listed = store.drawers.conversations(Filter())
    assert [each.name for each in listed] == ["b", "a"] and listed[1] == ("claude", "a", "app", MARCH, MARCH, "")
    assert store.drawers.conversations(Filter(wings=("web",))) == listed[:1]
    assert store.drawers.conversations(Filter(before="2025-03-05")) == listed[1:]
    main, sub = overview.threads_of("claude", "a")
    assert (main[1:], sub[1:]) == (("", "a0", 3), ("scout", "sub", 1))
    assert ids(store.drawers.oldest(Filter(conversation="a"), 2)) == ["a0", "a1"]
    assert overview.place_of("a2") == (main.thread, 2, 3)
    assert overview.outline_of(main.thread) == [("message", "user")] * 3
    assert ids(overview.page_of(main.thread, 5, 1)) == ["a1", "a2"]


def test_places_gives_the_wing_and_conversation_of_passages_of_the_wanted_kinds(store):
    said = drawer("said", "zebra", wing="Mój", kind="message", host="claude", conversation="c1")
    add(store, said, drawer("note", "zebra"), drawer("call", "zebra", kind="tool", host="claude", conversation="c1"))
    message, note, call = numbers(store, "zebra")
    assert store.index.places(range(2_000), ["message", "note"]) == {message: ("Mój", "c1"), note: ("app", "")}
    assert store.index.places([note, call], ["tool"]) == {call: ("app", "c1")}
    assert store.index.places([], ["note"]) == {}
    store.drawers.remove(["said"])
    assert store.index.places([message], ["message"]) == {}


def test_the_last_passage_number_falls_only_when_the_index_is_reset(store):
    assert store.index.last_passage() == 0
    add(store, drawer("a", "zebra"), drawer("b", "zebra"))
    last = numbers(store, "zebra")[-1]
    store.drawers.remove(["b"])
    assert store.index.last_passage() == last
    add(store, drawer("c", "zebra"))
    assert store.index.last_passage() == numbers(store, "zebra")[-1] > last
    store.index.reset()
    assert store.index.last_passage() == 0
