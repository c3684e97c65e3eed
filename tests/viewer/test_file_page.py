import os
import re
import shutil

import pytest

from hindbrain.operations.mine import mine
from hindbrain.operations.notes import add_drawer
from hindbrain.palace.records import Filter, Wing
from support.commands import git
from support.transcripts import assistant, claude, run, tool, user, write
from support.viewers import links_in, text_of

LINE = "retry_limit = backoff_for('flaky gateway', 7)"
REQUEST = "Uploads die whenever the gateway restarts"
REASON = "The gateway drops sockets while it restarts, so the retry limit has to outlast that."


@pytest.fixture
def checkout(session, home, monkeypatch):
    """A conversation wrote and committed the first line of `net/link.py`. The viewer runs elsewhere."""
    folder = home / "ferry"
    (file := folder / "net" / "link.py").parent.mkdir(parents=True)
    file.write_text(f"{LINE}\nsomeone_else_wrote_this_line = True\n", encoding="utf-8")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_DATE", "2025-03-01T10:03:00Z")
    for arguments in (("init", "-qb", "main"), ("add", "-A"), ("commit", "-qm", "Retry until it is back")):
        git(folder, *arguments)
    made = f"[main {git(folder, 'rev-parse', 'HEAD')[:7]}] Retry until it is back"
    written = tool("Write", {"file_path": str(file), "content": f"{LINE}\n"}, "Done")
    steps = (
        user(REQUEST),
        assistant(f"{REASON}\n- Wait longer\n- Try again"),
        written,
        run("git commit -m 'Retry until it is back'", made),
    )
    records = claude(*steps, cwd=folder, start="2025-03-01T10:00:00Z")
    mine(session, [str(write(home / "talk.jsonl", records))], embed=False)
    return folder


def asked(client, path, line=""):
    return client.get("/file", params={"wing": "ferry", "path": path, "line": line})


def test_a_file_and_a_line_lead_to_the_edit_with_its_request_reason_and_commit(session, checkout, client):
    (edit,) = session.store.drawers.tagged("changed", Filter())
    commit = git(checkout, "rev-parse", "HEAD")[:7]
    for place in (("net/link.py",), ("net/link.py", 1), (f"{checkout}/net/link.py:1",)):
        page = asked(client, *place).text
        for expected in (REQUEST, REASON, "1 Mar 2025, 10:02", f"{commit} Retry until it is back"):
            assert expected in text_of(page), place
        assert re.search("(?s)<li>.*Wait longer.*</li>\n<li>.*Try again", page)
        assert links_in(page, "/drawer/") == [f"/drawer/{edit.drawer}#shown"] and "A guess" not in page
    assert "A guess: made the commit" in asked(client, "net/link.py", 2).text
    assert "net/link.py has 2 lines, so it has no line 3" in asked(client, "net/link.py", 3).text
    assert "is not the number of a line" in asked(client, "net/link.py", "two").text
    for part in ("", "net", "LINK"):
        assert "/file?wing=ferry&path=net%2Flink.py" in links_in(asked(client, part).text)


def test_without_its_checkout_a_file_keeps_its_recorded_edits(checkout, client, monkeypatch):
    checkout.rename(moved := checkout.with_name("moved"))
    page = text_of(asked(client, "net/link.py", 1).text)
    assert REASON in page and "to trace line 1, run hindbrain ui in a clone" in page
    monkeypatch.chdir(moved)
    assert "Wrote this line" in asked(client, "net/link.py", 1).text
    shutil.rmtree(moved / "net")
    page = text_of(asked(client, "net/link.py", 1).text)
    assert REASON in page and "its lines cannot be traced" in page


def test_a_checkout_that_belongs_to_another_wing_is_named_if_it_seems_the_same_project(
    session, checkout, home, client, monkeypatch
):
    checkout.rename(home / "gone")
    for wing, folder, is_split in (("ferry-new", "new/ferry", True), ("barge", "barge", False)):
        git(home, "init", "-q", folder)
        session.writer.put_wing(Wing(wing, [f"path:{(home / folder).resolve()}"]))
        add_drawer(session, "Buy rope.", wing)
        monkeypatch.chdir(home / folder)
        page = text_of(asked(client, "net/link.py", 1).text)
        assert (f"runs in belongs to {wing}" in page, "in a clone of it" in page) == (is_split, not is_split)


@pytest.mark.skipif(os.name == "nt", reason="Making a link needs a privilege there.")
def test_a_file_outside_the_checkout_is_answered_like_one_that_does_not_exist(checkout, home, client):
    (checkout / "up").symlink_to(home)
    (checkout / "link").symlink_to(home / "private")
    paths = ("../private", "net/../../private", f"{home}/private", f"{checkout}/../private", "~/private", "up/private")
    places = [(path, line) for path in (*paths, "link") for line in ("", 1)]
    before = [asked(client, *place).text for place in places]
    (home / "private").write_text("Not for the viewer.\n", encoding="utf-8")
    assert [asked(client, *place).text for place in places] == before
    assert "refs/heads" not in asked(client, ".git/HEAD", 1).text


def test_only_a_file_that_was_committed_or_edited_is_read_and_its_line_is_redacted(session, checkout, home, client):
    for name in (".env", "new.py"):
        (checkout / name).write_text("harbour = 1 <private>hunter22</private>\n", encoding="utf-8")
    written = tool("Write", {"file_path": str(checkout / "new.py"), "content": "pass\n"}, "Done")
    records = claude(user("Add a file."), written, session="later", cwd=checkout)
    mine(session, [str(write(home / "later.jsonl", records))], embed=False)
    assert "harbour" not in asked(client, ".env", 1).text
    assert ">harbour = 1 [redacted:private]</pre>" in asked(client, "new.py", 1).text
