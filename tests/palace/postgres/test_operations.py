"""The operations give the same answers on PostgreSQL as on SQLite."""

import pytest

from hindbrain.base.settings import load_settings
from hindbrain.cli.doctor import doctor
from hindbrain.cli.exports import export_file
from hindbrain.operations.facts import add_fact
from hindbrain.operations.index import reindex
from hindbrain.operations.mine import mine
from hindbrain.operations.notes import add_drawer
from hindbrain.operations.search import search
from hindbrain.operations.session import Palace, Session
from hindbrain.operations.status import status
from hindbrain.palace.records import Filter, Tombstone
from support.commands import REPOSITORY, hindbrain_json, texts_found
from support.postgres_server import run_sql

pytestmark = pytest.mark.postgres


@pytest.fixture
def team(database_url):
    with Palace(load_settings(database_url)) as palace:
        yield Session(palace, "")


def answers(session):
    store, everything = session.store, Filter()
    conversations = store.drawers.conversations(everything)
    summary = store.overview.threads_of(*conversations[0][:2])[0]
    calls = [call._replace(changed_at="") for call in store.drawers.tool_calls(0, store.drawers.last_stored()[0])]
    assert calls
    return [
        [search(session, query)["results"] for query in ("why did the tests fail?", "database", "->")],
        {key: status(session)[key] for key in ("total_drawers", "wings", "rooms", "current_facts", "vectors_pending")},
        (conversations, summary, store.overview.count_by_day(everything), store.overview.diarists()),
        (store.drawers.tagged("changed", everything), store.overview.place_of(calls[0].id)),
        [drawer.id for drawer in store.overview.page_of(summary[0], 5, 1)],
        (calls, store.index.places(range(1, 50), ["message"])),
    ]


def test_the_same_history_gives_the_same_answers_before_and_after_a_reindex(model, session, team):
    local = Session(session.palace, "")
    for each in (local, team):
        mine(each, [str(REPOSITORY / "examples" / "history")], mode="convos")
        add_fact(each, "api", "uses", "Redis")
    expected = answers(local)
    assert answers(team) == expected
    reindex(team)
    assert answers(team) == expected


def test_an_export_goes_in_and_what_is_forgotten_stays_out(session, team, database_url):
    kept, gone = (add_drawer(session, text, "app")["drawer_id"] for text in ("zebra stays", "zebra xylograph"))
    path = export_file(session, "all.jsonl")["path"]
    hindbrain_json("import", path, "--palace", database_url)
    assert len(texts_found(team, "zebra")) == 2
    team.writer.bury([Tombstone("drawer", gone, "2025-01-01T00:00:00Z")])
    assert team.writer.scrub()
    hindbrain_json("import", path, "--palace", database_url)
    assert (texts_found(team, "zebra"), team.store.drawers.ids(Filter())) == (["zebra stays"], [kept])
    assert run_sql(database_url, "SELECT vacuum_count > 0 FROM pg_stat_user_tables WHERE relname = 'drawers'") == [
        (True,)
    ]
    assert doctor(database_url)["healthy"]
