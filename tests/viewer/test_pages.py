import re

import pytest

from hindbrain.operations.diary import write_diary
from hindbrain.operations.notes import add_drawer
from support.libraries import Terminal, saving
from support.viewers import LISTS, hits, links_in, plant_hostile_text, text_of


def test_a_missing_palace_gives_advice_and_is_shown_once_it_exists(home, client, request):
    for path in [*LISTS, "/search?q=ferry"]:
        assert 'class="empty"' in client.get(path).text, path
    assert not list(home.rglob("*.db"))
    add_drawer(request.getfixturevalue("session"), "The ferry leaves at six.")
    assert len(hits(client, "q=ferry")) == 1


def test_every_link_works_and_no_page_holds_stored_markup(session, home, client):
    plant_hostile_text(session, home)
    waiting, seen = [*LISTS, "/search?q=<script>+planted", "/file"], set()
    while waiting:
        if (path := waiting.pop()) not in seen:
            seen.add(path)
            reply = client.get(path)
            assert reply.status_code == 200, path
            assert not re.search(r'<script>|<img src="?/?planted|href="javascript|<[^>]* style=', reply.text), path
            waiting += [link.partition("#")[0] for link in links_in(reply.text)]
    assert {"wing", "script", "edit", "end", "forget"} <= {re.split("[/?]", path)[1] for path in seen}
    assert not (home / "ran").exists()


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("/drawers?page=-1", 400, "whole number"),
        ("/drawers?page=" + "9" * 30, 400, "whole number"),
        ("/drawers?since=soon", 400, "is not a date"),
        ("/drawers?since=0001-01-01&until=9999-12-31", 200, "ferry"),
        ("/search?q=a&since=2025-03-05&until=2025-03-04", 400, "Swap them"),
        ("/search?q=a&kind=poem", 400, "must be one of"),
        ("/search?q=" + "a" * 10_001, 400, "the limit is"),
        ("/search?q=%00%ff(*", 200, "No hits"),
        ("/wing?wing=generl", 400, "Check its spelling. Back to your projects"),
        ("/rules?wing=generl", 400, "There is no project named 'generl'. Check its spelling."),
        ("/merge?wing=general&into=General", 400, "two different projects"),
        ("/edit/nothing", 404, "Check the address"),
        ("/drawer/nothing", 404, "There is no drawer"),
        ("/forget-conversation/%20", 404, "no such conversation"),
        ("/script/..%2FINDEX.md", 404, "no script"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_odd_address_gets_a_clear_answer(session, client, path, status, message):
    add_drawer(session, "The ferry leaves at six.")
    reply = client.get(path)
    assert reply.status_code == status
    assert message in text_of(reply.text)


def test_diaries_can_be_read_by_agent(session, client):
    for agent in ("ada", "bo"):
        write_diary(session, agent, f"Written by {agent}.")
    assert re.findall(r"Written by (\w+)", client.get("/diaries").text) == ["bo", "ada"]
    assert re.findall(r"Written by (\w+)", client.get("/diaries?agent=ada").text) == ["ada"]


def test_a_script_shows_its_source_test_and_record(client, capfd):
    for arguments in (["setup"], saving(), ["run", "greet.sh"]):
        Terminal(capfd).ok(*arguments)
    page = text_of(client.get(links_in(client.get("/scripts").text, "/script/")[0]).text)
    for expected in ("echo hello", "$MM_SCRIPT", "Test passed", "1 run, 0 failures"):
        assert expected in page
