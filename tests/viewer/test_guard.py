import re
import signal
import socket
import urllib.request

import pytest

from hindbrain.operations.notes import add_drawer
from support.libraries import Terminal, write
from support.viewers import LISTS, running_viewer


@pytest.fixture
def note(session):
    return add_drawer(session, "The ferry leaves at six.")["drawer_id"]


@pytest.mark.parametrize("query", ["", "?token=", "?token=wrong", "?token=é%00%ff"])
def test_nothing_is_shown_or_changed_without_the_token(session, stranger, note, query):
    replies = [stranger.get(path + query) for path in [*LISTS, f"/drawer/{note}", "/nowhere", "/static/%2e%2e/app.py"]]
    replies.append(stranger.post(f"/forget/{note}{query}", headers={"Origin": "http://127.0.0.1:7431"}))
    assert [reply.status_code for reply in replies] == [401] * (len(LISTS) + 2) + [404, 401]
    assert not any("ferry" in reply.text or "set-cookie" in reply.headers for reply in replies)
    assert session.store.drawers.existing([note])


@pytest.mark.parametrize(
    ("headers", "status", "is_returned"),
    [
        ({"Origin": "null", "Sec-Fetch-Site": "same-origin"}, 401, True),
        ({"Origin": "http://127.0.0.1:7431"}, 401, True),
        ({"Origin": "null", "Sec-Fetch-Site": "same-site"}, 403, False),
        ({"Origin": "https://other.test", "Sec-Fetch-Site": "same-origin"}, 403, False),
        ({}, 401, False),
    ],
)
def test_an_old_token_gets_back_only_what_our_own_page_sent(session, stranger, note, headers, status, is_returned):
    reply = stranger.post(f"/edit/{note}?token=old", data={"text": "At <eight>."}, headers=headers)
    assert (reply.status_code, "At &lt;eight&gt;.</textarea>" in reply.text) == (status, is_returned)
    assert "ferry" not in reply.text and "set-cookie" not in reply.headers
    assert "default-src 'none'" in reply.headers["content-security-policy"]
    assert session.store.drawers.get([note])[note].text == "The ferry leaves at six."


def test_the_link_is_exchanged_for_a_cookie_that_scripts_and_other_sites_cannot_use(viewer, stranger, note):
    reply = stranger.get(viewer.link + "&page=1", headers={"Sec-Fetch-Site": "none"}, follow_redirects=False)
    assert (reply.status_code, reply.headers["location"]) == (303, "/?page=1")
    assert reply.headers["set-cookie"] == f"hindbrain-7431={viewer.token}; Path=/; HttpOnly; SameSite=Strict"
    assert "ferry" in stranger.get(f"/drawer/{note}").text


def test_a_client_without_cookies_can_keep_the_token_in_each_address(viewer, session, stranger, note):
    reply = stranger.post(f"/forget/{note}?token={viewer.token}", follow_redirects=False)
    stranger.cookies.clear()
    assert "Forgotten" in stranger.get(reply.headers["location"]).text
    assert session.store.drawers.is_empty()


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.test:7431"},
        {"Host": "127.0.0.1:7432"},
        {"Origin": "http://127.0.0.1:7432"},
        {"Origin": "https://other.test", "Sec-Fetch-Site": "same-origin"},
        {"Origin": "null"},
        {"Origin": "null", "Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_host_or_origin_is_refused_even_with_the_token(viewer, session, stranger, note, headers):
    for send in (stranger.get, stranger.post):
        assert send(f"/forget/{note}?token={viewer.token}", headers=headers).status_code == 403
    assert session.store.drawers.existing([note])


def test_a_change_needs_a_post_that_shows_where_it_came_from(session, client, note):
    del client.headers["Origin"]
    assert client.get(f"/forget/{note}").status_code == 200
    assert client.get("/drawers", headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    assert client.post(f"/forget/{note}").status_code == 403
    assert session.store.drawers.existing([note])
    client.post(f"/forget/{note}", headers={"Origin": "null", "Sec-Fetch-Site": "same-origin"})
    assert session.store.drawers.is_empty()


@pytest.mark.parametrize("path", ["/", "/nowhere", "/static/viewer.js", "/drawers?page=x"])
def test_every_reply_has_the_strict_headers(client, path):
    for headers in (client.get(path).headers, client.get(path, headers={"Host": "other.test"}).headers):
        assert "default-src 'none'" in headers["content-security-policy"]
        assert "unsafe" not in headers["content-security-policy"]
        assert (headers["cache-control"], headers["referrer-policy"]) == ("no-store", "no-referrer")


def test_the_command_prints_its_link_first_opens_it_and_ends_quietly(home, note, monkeypatch):
    write(browser := home / "browser", '#!/bin/sh\necho "opened $1"\n')
    browser.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(browser))
    with running_viewer() as (process, link):
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{43}", link)
        assert process.stdout.readline() == f"opened {link}\n"
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(link) as reply:
            assert "1 drawer" in reply.read().decode()
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate()
    assert (process.returncode, output, len(errors.splitlines())) == (0, "", 1)


def test_a_port_in_use_and_a_misspelt_palace_are_named(home, capfd):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in Terminal(capfd).refused("ui", "--port", port)
    assert "no palace at" in Terminal(capfd).refused("ui", "--port", 0, "--palace", home / "typo.db")
    assert not (home / "typo.db").exists()
