from hindbrain.operations.mine import mine
from hindbrain.operations.notes import add_drawer
from support.commands import git
from support.libraries import commit_all, repository_at, write
from support.viewers import hits, links_in, long_talk, text_of


def test_a_hit_opens_its_page_of_a_long_conversation_and_paging_misses_nothing(session, home, client):
    drawers = long_talk(session, home)
    page = client.get(hits(client, "q=cormorants")[0]).text
    assert "<mark>cormorant</mark>" in page.partition('id="shown"')[2].partition("</article>")[0]
    assert "81–120 of 130" in page
    seen = [
        link for n in range(1, 5) for link in links_in(client.get(f"/drawer/{drawers[0].id}?page={n}").text, "/forget/")
    ]
    assert seen == [f"/forget/{drawer.id}" for drawer in drawers]


def test_a_huge_note_opens_at_the_part_that_matched(session, client):
    add_drawer(session, "Plain filler line.\n" * 20_000 + "The cormorant dives.\n" + "More filler.\n" * 5_000)
    page = client.get(hits(client, "q=cormorant")[0]).text
    assert "<mark>cormorant</mark>" in page
    assert "Part 19 of 22" in page
    assert len(page) < 30_000


def test_file_and_commit_hits_open_as_what_they_are(session, home, client):
    write(repository_at(home / "app") / "tide.py", "def cormorant():\n    return 1\n")
    git(commit_all(home / "app"), "commit", "--allow-empty", "-m", "Feed the gannet")
    for mode in ("projects", "git"):
        mine(session, [str(home / "app")], mode=mode, embed=False)
    write(home / "app" / "tide.py", "changed\n")
    file = text_of(client.get(hits(client, "q=cormorant")[0]).text)
    assert "Lines 1-2" in file and "has changed since" in file
    assert "Commit by Test" in text_of(client.get(hits(client, "q=gannet")[0]).text)
