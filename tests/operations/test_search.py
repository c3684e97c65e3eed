import os

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hindbrain.base.errors import HindbrainError
from hindbrain.operations.mine import mine
from hindbrain.operations.notes import add_drawer
from hindbrain.operations.search import search
from support.commands import texts_found
from support.transcripts import claude, run, user, write

SYNTAX = {
    "main.py": "The entry point is main.py now.",
    "--force": "Never push with --force there.",
    "C++": "The codec is written in C++ for speed.",
    "x::y": "Call x::y before closing.",
    "NOT": "The column is NOT NULL.",
    '"': 'A stray " broke the parser.',
    "10.0.3.7:6432": "The pooler listens on 10.0.3.7:6432 today.",
    "read_gauge_level": "We renamed it readGaugeLevel.",
    "gauge level": "We renamed it readGaugeLevel.",
}
LOOKALIKES = ["The main thing is py.", "Force of habit.", "Plain C is enough.", "Plot y by x.", "Use 10.0.7.3:6432."]
SCRIPTS = {
    "迁移": "昨天完成了数据库迁移，重启redis服务",
    "redis": "昨天完成了数据库迁移，重启redis服务",
    "サーバー": "昨日サーバーを再起動しました",
    "데이터베이스": "어제 데이터베이스를 옮겼습니다",
    "ฐานข้อมูล": "เมื่อวานย้ายฐานข้อมูลเสร็จแล้ว",
    "cafe": "Meet at the café.",
}


@pytest.fixture(params=["keywords", "model"])
def either(request):
    """A session without the model, and one with it."""
    if request.param == "model":
        request.getfixturevalue("model")
    return request.getfixturevalue("session")


def note(session, *texts):
    for text in texts:
        add_drawer(session, text)


def say(session, name, *steps, embed=True, **options):
    write(f"{name}.jsonl", claude(*steps, session=name, **options))
    mine(session, [f"{name}.jsonl"], embed=embed)


def test_queries_that_look_like_syntax_find_where_they_are_stored(either):
    note(either, *SYNTAX.values(), *LOOKALIKES)
    assert {query: texts_found(either, query)[0] for query in SYNTAX} == SYNTAX


def test_words_of_any_script_are_found_with_no_model(session):
    note(session, *SCRIPTS.values())
    assert {query: texts_found(session, query) for query in SCRIPTS} == {q: [text] for q, text in SCRIPTS.items()}


PIECES = st.sampled_from([*"\"'*^:()-+%_\\ \0\ud83d", "NEAR", " OR ", "pooler", "May ", "9999", "0000-01-01", "迁"])


@settings(max_examples=150)
@given(query=st.text(st.characters()) | st.lists(PIECES).map("".join))
@example(query="\ud83d")
@example(query="pooler \ud83d")
@example(query="a " * 5_000)
@example(query="9999-12-31 or 99999999999 days ago")
def test_any_string_is_a_valid_query(either, query):
    if either.store.drawers.is_empty():
        note(either, *SYNTAX.values())
    reply = search(either, query)
    assert {hit["text"] for hit in reply["results"]} <= set(SYNTAX.values())
    assert reply["results"] or reply["weak"]


def test_three_weak_matches_in_a_wing_are_not_crowded_out_by_2000_in_another(either):
    weak = [f"Among many other things, on day {n} somebody mentioned a cache." for n in range(3)]
    say(either, "b", *weak, cwd="/projects/b")
    say(either, "a", *(f"cache eviction {n}" for n in range(2_000)), cwd="/projects/a", embed=False)
    assert sorted(texts_found(either, "cache eviction", wing="b")) == weak


def test_a_huge_note_and_log_give_one_hit_each_and_a_decision_comes_first(either):
    decision = "We decided that the retry budget is three attempts, because the gateway bans a fourth."
    say(either, "talk", decision)
    say(either, "log", "Run it.", run("cat app.log", "retry budget exceeded, retry budget reset\n" * 125_000))
    note(either, "The retry budget was looked at again and nothing came of it.\n" * 1_700)
    hits = search(either, "retry budget", limit=20)["results"]
    assert hits[0]["text"] == decision
    assert sorted(hit["kind"] for hit in hits if hit.get("more")) == ["note", "tool"]


def test_dates_filter_on_when_a_thing_was_said(session):
    for month in "234":
        say(session, month, f"The invoice run, take {month}.", start=f"2025-0{month}-01T00:00:00Z")
    march = ["The invoice run, take 3."]
    assert texts_found(session, "invoice", since="2025-03-01", before="2025-04-01") == march
    assert texts_found(session, "invoice in March 2025", limit=1) == march


def test_a_subject_never_seen_is_weak_and_a_known_one_is_not(either):
    note(either, *SYNTAX.values(), "We decided to keep sessions in Redis.")
    assert search(either, "What did we decide about the sourdough starter?")["weak"]
    assert "weak" not in search(either, "Where do we keep sessions?")


def test_a_paraphrase_is_found_by_the_model(model, session):
    say(session, "talk", user("The automobile would not start this morning."))
    note(session, *SYNTAX.values())
    reply = search(session, "car trouble")
    assert reply["results"][0]["text"] == "The automobile would not start this morning."


def test_the_reply_says_when_it_went_by_keyword_only(session):
    note(session, "A walrus.")
    assert "keyword only" in search(session, "walrus")["note"]


@pytest.mark.parametrize("max_chars", [1, 60, 500, 8_000])
def test_hit_text_fits_max_chars_and_more_marks_what_was_cut(session, max_chars):
    notes = [f"{'Some filler. ' * 15}The walrus is number {n}. {'More filler. ' * 15}".strip() for n in range(5)]
    note(session, *notes)
    reply = search(session, "walrus", max_chars=max_chars)
    hits = reply["results"]
    assert 0 < sum(len(hit["text"]) for hit in hits) <= max_chars
    assert all(hit.get("more", False) == (hit["text"] not in notes) for hit in hits)
    assert ("did not fit" in reply["note"]) == (len(hits) < 5)
    assert max_chars == 1 or all("walrus" in hit["text"] for hit in hits)


def test_a_hit_says_who_said_it_when_and_where(session):
    say(session, "talk", "A walrus.")
    (hit,) = search(session, "walrus")["results"]
    assert hit.pop("score") > 0
    assert len(hit.pop("drawer_id")) == 20
    assert hit == {
        "title": "A walrus.",
        "text": "A walrus.",
        "wing": "app",
        "room": "conversations",
        "kind": "message",
        "speaker": "user",
        "authored_at": "2025-03-04T10:00:00Z",
        "conversation": "talk",
        "branch": "main",
        "source_file": "talk.jsonl",
        "source_path": os.path.abspath("talk.jsonl"),
    }


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"query": "a" * 10_001}, "10,000"),
        ({"limit": 101}, "100"),
        ({"since": "soon"}, "since"),
        ({"wing": "ap"}, "app"),
    ],
)
def test_a_bad_search_is_refused_with_its_cause(session, options, cause):
    say(session, "talk", "A walrus.")
    with pytest.raises(HindbrainError, match=cause):
        search(session, **{"query": "walrus", **options})
