import re

from hindbrain.operations.mine import mine
from hindbrain.operations.notes import add_drawer
from hindbrain.palace.records import Filter
from support import transcripts
from support.commands import git
from support.libraries import commit_all, repository_at, write
from support.transcripts import assistant, run, tool, user
from support.viewers import hits, links_in, long_talk, talk, text_of


def folds_in(page):
    """What each says of itself, and whether it is open."""
    found = re.findall(r'(?s)<details class="fold"[^>]*?( open)?>\s*<summary data-step>(.*?)</summary>', page)
    return [(text_of(summary.replace("<", " <")), bool(is_open)) for is_open, summary in found]


def link_named(page, words):
    return links_in(next(link for link in re.findall(r"(?s)<a .*?</a>", page) if words in text_of(link)))[0]


def test_a_hit_opens_its_page_of_a_long_conversation_and_paging_misses_nothing(session, home, client):
    drawers = long_talk(session, home)
    page = client.get(hits(client, "q=cormorants")[0]).text
    assert "<mark>cormorant</mark>" in page.partition('id="shown"')[2].partition("</article>")[0]
    assert "51–60 of 64" in page
    pages = [client.get(f"/conversation?id=long&page={n}").text for n in range(1, 9)]
    assert [link for page in pages for link in links_in(page, "/forget/")] == [f"/forget/{d.id}" for d in drawers]
    assert client.get("/conversation?id=unheard-of").status_code == client.get("/conversation").status_code == 404


def test_a_conversation_opens_with_where_it_stands_and_folds_its_steps(session, home, client):
    edit = tool("Edit", {"file_path": "/projects/app/src/Tide.py", "old_string": "6", "new_string": "7"}, "Done")
    tasks = tool("TodoWrite", {"todos": [{"content": "Tell the harbour", "status": "pending"}]}, "Done")
    failure = run("pytest", "Exit code 1\nFAILED test_gannet", failed=True)
    talk(session, home, user("Move the tide."), assistant("Looking."), edit, tasks, failure, assistant("It is moved."))
    page = client.get("/conversation?id=talk").text
    assert text_of(page.partition('<dl class="record">')[2].partition("</dl>")[0]) == (
        "Last replyIt is moved.Last failurepytestOpen tasks Tell the harbour Files src/Tide.py"
        " Reopencd /projects/app && claude --resume talkCopy Hand overhindbrain resume talkCopy"
    )
    assert links_in(page, "/file") == ["/file?wing=app&path=src%2FTide.py"]
    assert folds_in(page) == [("3 tool calls edited Tide.py 1 failed", False)]
    assert re.findall("Looking|It is moved", page.partition('class="fold"')[2].rpartition("</details>")[0]) == [
        "Looking"
    ]
    assert folds_in(client.get(link_named(page, "pytest")).text)[0][1]


def test_a_file_outside_the_project_has_no_link_to_a_history(session, home, client):
    talk(session, home, user("Mend it."), tool("Write", {"file_path": "/projects/lib/ebb.py", "content": "6"}, "Done"))
    page = client.get("/conversation?id=talk").text
    assert "Files /projects/lib/ebb.py" in text_of(page)
    assert not links_in(page, "/file")


def test_only_the_last_of_a_turns_many_long_replies_are_in_view(session, home, client):
    talk(session, home, user("Report."), *(assistant(f"Part {n}. " + "tide " * 320) for n in range(9)))
    folded, _, in_view = client.get("/conversation?id=talk").text.partition('class="fold"')[2].rpartition("</details>")
    assert [re.findall(r"Part (\d)", part) for part in (folded, in_view)] == [list("012"), list("345678")]


def test_every_step_of_a_huge_turn_is_reached_sixty_at_a_time(session, home, client):
    drawers = talk(session, home, user("Sound it."), *(run(f"sound {n}", "deep") for n in range(130)), assistant("Ok."))
    pages = [client.get("/conversation?id=talk").text]
    while "more steps" in pages[-1]:
        pages.append(client.get(link_named(pages[-1], "more steps")).text)
    assert [len(links_in(page, "/forget/")) for page in pages] == [62, 62, 62]
    assert {link for page in pages for link in links_in(page, "/forget/")} == {f"/forget/{d.id}" for d in drawers}
    assert "70 earlier steps" in pages[-1]


def test_subagents_are_named_by_their_task_and_linked_both_ways_with_their_call(session, home, client):
    by_brief = tool("Task", {"description": "Count gulls", "prompt": "Count the birds."}, "Nine.")
    by_id = tool("Task", {"description": "Count terns", "prompt": "Count the birds."}, "Two.\nagentId: a1f3")
    _, gulls, terns, _ = talk(session, home, user("Survey the bay."), by_brief, by_id, assistant("Eleven."))
    for agent, answer in (("a1f3", "Two terns."), ("b2e4", "Nine gulls.")):
        talk(session, home, user("Count the birds."), assistant(answer), agent=agent)
    page = client.get("/conversation?id=talk").text
    assert folds_in(page) == [("2 tool calls 2 subagents", False)]
    for task, answer, call in (("Count gulls", "Nine gulls.", gulls), ("Count terns", "Two terns.", terns)):
        own = client.get(link_named(page, f"Open the subagent: {task}")).text
        assert f'<h1 class="long">{task}</h1>' in own and answer in own
        assert link_named(own, "The call that started it") == f"/drawer/{call.id}#shown"
        assert link_named(own, "Survey the bay.") == "/conversation?id=talk"


def test_a_fork_links_to_its_parent_and_a_rewound_turn_is_marked(session, home, client):
    rollback = transcripts.codex_event("thread_rolled_back", num_turns=1)
    for name, request in (("parent", "Chart the reef."), ("fork", "Go north.")):
        records = transcripts.codex(request, "Done.", "Go south.", "Gone south.", rollback, session=name)
        records[0]["payload"]["forked_from_id"] = "parent" if name == "fork" else None
        mine(session, [str(transcripts.write(home / f"{name}.jsonl", records))], wing="app", embed=False)
    assert link_named(client.get("/conversation?id=fork").text, "Chart the reef.") == "/conversation?id=parent"
    marked = re.findall(r'rewound" data-key="(\w+)"', client.get("/conversation?id=parent").text)
    assert (
        marked == [d.id for d in session.store.drawers.each(Filter(conversation="parent")) if "south" in d.text] != []
    )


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
    assert links_in(client.get(hits(client, "q=cormorant")[0]).text, "/file") == ["/file?wing=app&path=tide.py"]
    assert "Commit by Test" in text_of(client.get(hits(client, "q=gannet")[0]).text)
