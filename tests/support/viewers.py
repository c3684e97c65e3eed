"""A viewer to test: as an app in this process, or as the real command."""

import html
import re
import subprocess
from contextlib import contextmanager

from hindbrain.operations.diary import write_diary
from hindbrain.operations.facts import add_fact
from hindbrain.operations.mine import mine
from hindbrain.operations.notes import add_drawer
from hindbrain.palace.records import Filter
from support import transcripts
from support.commands import COMMAND
from support.libraries import library_at, write
from support.transcripts import assistant, run, user

HOSTILE = (
    '"><script>document.title="owned"</script><img src="/planted" onerror="document.title=\'owned\'">'
    " ![x](/planted) [click](javascript:document.title='owned') </textarea></title></pre> {{ 7 * 7 }}"
)
HOSTILE_NAME = '"><img src=planted> & #?'
LISTS = ["/", "/search", "/conversations", "/drawers", "/rules", "/facts", "/diaries", "/scripts", "/suggestions"]


def talk(session, home, *steps, name="talk", wing="app", **options):
    """Mines a conversation, and returns its drawers in order."""
    path = home / f"{name}{options.get('agent', '')}.jsonl"
    transcripts.write(path, transcripts.claude(*steps, session=name, **options))
    mine(session, [str(path)], wing=wing, embed=False)
    return list(session.store.drawers.each(Filter(conversation=name)))


def long_talk(session, home):
    """The one message about a cormorant is on the third page."""
    steps = [(assistant if n % 2 else user)(f"Remark number {n} about nothing much.") for n in range(130)]
    steps[101] = assistant("The cormorant dives here.\n\n```python\nif depth < 3:\n    dive()\n```")
    steps[102] = run("make soundings", "forty fathoms")
    return talk(session, home, *steps, name="long")


def plant_hostile_text(session, home):
    """In every place where text can be stored."""
    fenced = f"```{HOSTILE_NAME}\n{HOSTILE}\n```\n`{HOSTILE}`\n\n| {HOSTILE} |\n|:-:|\n| a |\n\n# {HOSTILE}"
    steps = user(HOSTILE), assistant(fenced), run(HOSTILE, HOSTILE, failed=True)
    talk(session, home, *steps, name="hostile", wing=HOSTILE_NAME, branch=HOSTILE_NAME)
    add_drawer(session, HOSTILE, HOSTILE_NAME, HOSTILE_NAME, source_file=HOSTILE_NAME, added_by=HOSTILE_NAME)
    write_diary(session, HOSTILE_NAME, HOSTILE, HOSTILE_NAME, HOSTILE_NAME)
    add_fact(session, HOSTILE_NAME, HOSTILE_NAME, HOSTILE, wing=HOSTILE_NAME)
    library = library_at(home / ".muscle-memory")
    write(library / "INDEX.md", f"## {HOSTILE_NAME}\n\ngreet.sh — {HOSTILE}\n")
    for file in ("scripts/greet.sh", "tests/test_greet.sh"):
        write(library / file, f"touch {home}/ran # {HOSTILE}\n")


def links_in(page, start="/"):
    return [html.unescape(link) for link in re.findall(f'<a [^>]*href="({re.escape(start)}[^"]*)"', page)]


def text_of(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", page)).split())


@contextmanager
def running_viewer(*arguments):
    """The process and its link."""
    command = [*COMMAND, "ui", "--port", "0", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


def hits(client, query):
    return links_in(client.get(f"/search?{query}").text, "/drawer/")
