"""Searching by branch, speaker, conversation and time, and finding a conversation by its name."""

import pytest

from hindbrain.base.errors import HindbrainError
from hindbrain.base.settings import load_settings
from hindbrain.cli.main import run
from hindbrain.operations.drawers import get_drawer
from hindbrain.operations.mine import mine
from hindbrain.operations.notes import add_drawer
from hindbrain.operations.search import search
from hindbrain.operations.session import Palace, Session
from hindbrain.palace.records import HOST_TITLE, Conversation, Filter
from hindbrain.search.query import parse_query
from hindbrain.team.tokens import create_token
from support.commands import texts_found
from support.team_servers import Member, in_process
from support.transcripts import claude, write

MARCH, APRIL, MAY = "7c1e55d2-90ab", "7c1e9f00-12cd", "b04d77aa-34ef"
TITLE = "Harbour safety equipment audit"
TALKS = {
    (MARCH, "main", "03"): ["Count the lifejackets.", "There are forty, and the tide gauge is dry.", "Thanks."],
    (APRIL, "spike", "04"): ["Read the tide gauge.", "The tide gauge, the tide gauge says two metres."],
    (MAY, "main", "05"): ["Replace the tide gauge.", "Done.", "Which tide is it?", "Lunch is ready."],
}
GAUGE = [TALKS[MARCH, "main", "03"][1], *TALKS[APRIL, "spike", "04"], "Replace the tide gauge."]


def fill(session):
    for (name, branch, month), steps in TALKS.items():
        write(f"talks/{name}.jsonl", claude(*steps, session=name, branch=branch, start=f"2025-{month}-04T10:00:00Z"))
    mine(session, ["talks"])
    session.store.conversations.put(Conversation("claude", MARCH, title=TITLE, title_rank=HOST_TITLE))
    return session


@pytest.fixture
def filled(location):
    with Palace(load_settings(location)) as palace:
        yield fill(Session(palace))


@pytest.mark.parametrize(
    ("filters", "texts"),
    [
        ({"branch": "spike"}, GAUGE[1:3]),
        ({"speaker": "User"}, [GAUGE[1], GAUGE[3]]),
        ({"branch": "main", "speaker": "assistant"}, GAUGE[:1]),
        ({"conversation": APRIL}, GAUGE[1:3]),
        ({"conversation": "b04d"}, GAUGE[3:]),
        ({"conversation": TITLE.lower()}, GAUGE[:1]),
        ({"conversation": "Replace the tide gauge."}, GAUGE[3:]),
    ],
)
def test_a_filter_keeps_only_what_it_names(filled, filters, texts):
    assert sorted(texts_found(filled, "gauge", **filters)) == sorted(texts)


def test_a_filter_that_names_nothing_says_so(filled):
    assert search(filled, "gauge", branch="mian")["note"].startswith("There is no branch named 'mian'.")
    assert search(filled, "gauge", speaker="Ada")["note"].startswith("There is no speaker named 'Ada'.")
    with pytest.raises(HindbrainError, match="no conversation 'ffff'"):
        search(filled, "gauge", conversation="ffff")
    with pytest.raises(HindbrainError, match="2 conversations' ids start with"):
        search(filled, "gauge", conversation="7c1e")


@pytest.mark.parametrize("query", ["tide gauge", "when did we first talk about the tide gauge"])
@pytest.mark.parametrize("parts", [["session"], ["model", "session"]])
def test_an_order_of_time_gives_the_matches_and_not_what_stands_near_them(request, parts, query):
    *_, session = map(request.getfixturevalue, parts)
    fill(session)
    assert texts_found(session, query, order="oldest") == GAUGE
    assert texts_found(session, query, order="newest", limit=2) == GAUGE[:1:-1]
    assert texts_found(session, f"{query} in April 2025", order="newest") == GAUGE[2:0:-1]


def test_the_oldest_match_is_found_however_many_rank_above_it(session):
    write(
        "old.jsonl", claude("Long ago somebody wondered aloud about a gauge, among many other things.", session="old")
    )
    steps = [f"gauge gauge reading {number}" for number in range(1_200)]
    write("new.jsonl", claude(*steps, session="new", start="2025-06-01T10:00:00Z"))
    mine(session, ["new.jsonl", "old.jsonl"])
    assert texts_found(session, "gauge", order="oldest", limit=1)[0].startswith("Long ago")
    assert texts_found(session, "gauge", order="newest", limit=1) == steps[-1:]


def test_a_paraphrase_a_date_and_punctuation_can_be_ordered_too(model, session):
    fill(session)
    assert texts_found(session, "midday meal", order="oldest") == ["Lunch is ready."]
    assert texts_found(session, "in May 2025", order="oldest") == TALKS[MAY, "main", "05"]
    assert texts_found(session, ".", order="oldest", limit=1) == ["Count the lifejackets."]
    assert search(session, "quantum chromodynamics", order="newest")["weak"]


@pytest.mark.parametrize("name", [MARCH, "7C1E55", TITLE, "safety audit", "audits"])
def test_a_conversations_name_finds_it_first(filled, name):
    reply = search(filled, name)
    assert (reply["results"][0]["text"], reply["results"][0]["title"]) == ("Count the lifejackets.", TITLE)
    assert "weak" not in reply


def test_a_name_obeys_the_filters_and_an_ambiguous_one_finds_nothing(filled):
    assert texts_found(filled, MARCH, branch="spike") == texts_found(filled, "7c1e") == []
    assert texts_found(filled, TITLE, speaker="assistant") == GAUGE[:1]


def test_one_word_of_a_title_does_not_pass_a_text_that_holds_it(filled):
    filled.store.conversations.put(Conversation("claude", MARCH, title="Lunch plans"))
    assert texts_found(filled, "lunch") == ["Lunch is ready."]


@pytest.mark.parametrize("name", [MARCH, "7c1e5", TITLE])
def test_a_conversation_opens_at_its_beginning(filled, name):
    reply = get_drawer(filled, name)
    assert [drawer["content"] for drawer in (reply, *reply["after"])] == TALKS[MARCH, "main", "03"]
    assert reply["title"] == TITLE


def test_a_long_conversation_opens_briefly_and_says_how_to_go_on(session, capsys):
    write("long.jsonl", claude(*(f"Step {number}. " + "word " * 900 for number in range(20)), session=MAY))
    mine(session, ["long.jsonl"])
    reply = get_drawer(session, MAY)
    last = reply["after"][-1]["drawer_id"]
    assert len(str(reply)) < 9_000
    assert get_drawer(session, last, context=1)["after"][0]["content"].startswith("Step 7.")
    assert run(["show", MAY]) == 0
    printed = capsys.readouterr().out
    assert f"Step 0. {'word ' * 899}word" in printed and f"To read on, open {last}" in printed


def test_a_team_server_takes_the_same_arguments(filled):
    with in_process(filled.palace) as http:
        member = Member(http, create_token(filled, "ann", wings=["app"]))
        hits = member.call("search", query="gauge", branch="main", speaker="user", conversation="b04d", order="newest")
        assert [(hit["text"], hit["title"]) for hit in hits["results"]] == [(GAUGE[3], GAUGE[3])]
        assert [hit["text"] for hit in member.call("search", query="gauge", order="oldest")["results"]] == GAUGE
        assert member.call("get_drawer", drawer_id=TITLE)["conversation"] == MARCH


@pytest.mark.parametrize("order", ["relevance", "newest"])
def test_the_current_project_counts_for_more_in_any_order(session, order):
    for wing in ("harbour", "airport"):
        add_drawer(session, f"The gauge of the {wing} is dry.", wing=wing)
    for project in ("harbour", "airport"):
        found = session.palace.searcher.search(parse_query("gauge", None), Filter(), 5, None, project, order)
        scores = {hit.passage.drawer.wing: hit.score for hit in found.hits}
        assert scores.pop(project) > max(scores.values())
