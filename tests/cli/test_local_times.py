import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from hindbrain.cli.main import run
from hindbrain.operations.facts import add_fact, invalidate_fact, query_facts, supersede_fact
from hindbrain.operations.search import search
from hindbrain.palace.records import Drawer

# Written as rules, so that the tests need no database of zones.
PACIFIC, FAR_EAST, FAR_WEST = "PST8PDT,M3.2.0,M11.1.0", "<+14>-14", "<-12>12"
REDIS = ("api", "uses", "Redis")


@pytest.fixture
def evening(session):
    """Said on 14 March at 20:00 in California."""
    said = Drawer("d1", "app", "talk", "message", "The deploy went wrong.", "user", "2025-03-15T03:00:00Z")
    session.writer.add([session.writer.prepare(said._replace(branch="spike"))])


def holding(session, as_of=""):
    return [fact["object"] for fact in query_facts(session, "api", as_of)["active_facts"]]


@pytest.mark.parametrize("command", [["search", "deploy"], ["show", "d1"]])
@pytest.mark.parametrize(
    ("zone", "shown"),
    [(PACIFIC, "2025-03-14 20:00 PDT"), (FAR_EAST, "2025-03-15 17:00 UTC+14"), ("UTC", "2025-03-15 03:00 UTC")],
)
def test_a_printed_drawer_has_its_branch_and_local_time_and_json_keeps_utc(
    evening, set_zone, capsys, command, zone, shown
):
    set_zone(zone)
    run(command)
    assert f"user · {shown} · app/talk · on spike · d1" in capsys.readouterr().out
    run([*command, "--json"])
    reply = json.loads(capsys.readouterr().out)
    assert reply.get("results", [reply])[0]["authored_at"] == "2025-03-15T03:00:00Z"


@pytest.mark.parametrize(
    ("since", "before", "count"),
    [
        ("2025-03-14", "2025-03-15", 1),
        ("2025-03-15", "", 0),
        ("2025-03-14 20:00", "2025-03-14 20:01", 1),
        ("2025-03-15T03:00:00Z", "2025-03-15T03:01:00Z", 1),
        ("0001-01-01", "9999-12-31", 1),
    ],
)
def test_a_filter_without_a_zone_is_local(evening, session, set_zone, since, before, count):
    set_zone(PACIFIC)
    assert len(search(session, "deploy", since=since, before=before)["results"]) == count


@pytest.mark.parametrize("zone", [FAR_EAST, FAR_WEST])  # At any hour, one of them is not on UTC's date.
def test_a_fact_holds_for_the_whole_of_the_users_day_and_keeps_its_date(session, set_zone, capsys, zone):
    set_zone(zone)
    today = datetime.now().date()
    for days, name in ((-1, "Memcached"), (0, "Redis"), (1, "Valkey")):
        day = str(today + timedelta(days))
        add_fact(session, "api", "uses", name, day, day, wing="app")
    assert holding(session) == holding(session, str(today)) == ["Redis"]
    assert query_facts(session, "Redis")["facts"][0]["valid_from"] == str(today)
    run(["wake-up", "--wing", "app"])
    assert f"Redis (since {today})" in capsys.readouterr().out


def test_a_fact_of_the_evening_can_be_ended_on_that_day(session, set_zone, capsys):
    set_zone(PACIFIC)
    add_fact(session, *REDIS, "2025-03-15T03:00:00Z")
    invalidate_fact(session, *REDIS, "2025-03-14")
    run(["facts"])
    assert capsys.readouterr().out == "api uses Redis  (from 2025-03-14 20:00 PDT to 2025-03-14)\n"


@pytest.mark.parametrize("zone", [PACIFIC, FAR_EAST])
def test_a_successor_takes_over_at_local_midnight(session, set_zone, zone):
    set_zone(zone)
    add_fact(session, *REDIS, "0001-01-01", "9999-12-31")
    supersede_fact(session, *REDIS, "Valkey", "2025-03-04")
    moments = ("2025-03-03", "2025-03-03 23:59:59", "2025-03-04 00:00", "2025-03-04")
    assert [holding(session, moment) for moment in moments] == [["Redis"]] * 2 + [["Valkey"]] * 2


def test_a_members_today_is_current_on_a_server_that_is_a_day_behind(session, set_zone):
    set_zone(FAR_WEST)
    session.member = "ada"
    today = (datetime.now(UTC) + timedelta(hours=14)).date()
    add_fact(session, *REDIS, str(today))
    add_fact(session, "api", "uses", "Valkey", str(today + timedelta(1)))
    assert holding(session) == ["Redis"]


def test_the_brief_dates_things_by_the_users_day(session, set_zone, capsys):
    set_zone(PACIFIC)
    when = "2025-03-15T03:00:00Z"
    add_fact(session, *REDIS, when, wing="app")
    kept = [Drawer(kind, "app", "plans", kind, "Deploy on Monday.", "ada", when) for kind in ("note", "diary")]
    session.writer.add([session.writer.prepare(drawer) for drawer in kept])
    run(["wake-up", "--wing", "app"])
    assert re.findall(r"2025-\d\d-\d\d", capsys.readouterr().out) == ["2025-03-14"] * 3
