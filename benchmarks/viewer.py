"""What the viewer's pages cost: `python benchmarks/viewer.py [HISTORY.tar.xz... --questions FILE --clone FOLDER]`.

With histories, it follows the viewer's own links. Without, it opens the hardest pages of a large invented palace.
"""

import argparse
import html
import random
import re
import statistics
import subprocess
import time
import urllib.error
import urllib.parse
import urllib.request
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from corpus import Prose, fill_palace
from harness import HINDBRAIN, claude_line, print_table, read_questions, run, throwaway_home, unpack
from hindbrain.base.settings import load_settings
from hindbrain.operations.diary import write_diary
from hindbrain.operations.facts import add_fact
from hindbrain.operations.notes import add_drawer
from hindbrain.operations.session import Palace, Session
from scripts import write_library

REPEATS = 9
LONG_TALK = 5_000
PAGES_OF_A_KIND = 100
Get = Callable[[str], tuple[float, str]]  # A page's milliseconds and text.


def fill(home: Path, drawers: int) -> None:
    """Beside the usual conversations: a very long one in Markdown, a note near the limit, facts, diaries, scripts."""
    fill_palace(home, drawers)
    prose = Prose(2)

    def answer() -> str:
        return "\n\n".join(f"- **{prose.sentence(3)}** `{prose.sentence(1)}` {prose.message()}" for _ in range(12))

    lines = (claude_line("long", n, "assistant", answer(), "2026-06-01T10:00:00Z") for n in range(LONG_TALK))
    (home / "long.jsonl").write_text("".join(lines), encoding="utf-8")
    run([*HINDBRAIN, "mine", "--no-embed", "--wing", "long", home / "long.jsonl"])
    write_library(home / ".muscle-memory")
    with Palace(load_settings()) as palace, palace.store.writing():
        session = Session(palace, "")
        add_drawer(session, "\n".join(prose.message() for _ in range(6_000))[:990_000], "long")
        for number in range(1_000):
            add_fact(session, prose.sentence(2), "uses", prose.sentence(1), f"{2020 + number % 6}-03-04")
            write_diary(session, f"agent{number % 3}", prose.message())


def links_in(page: str) -> list[str]:
    return [html.unescape(link) for link in re.findall(r'href="(/(?!static/)[^"#]*)', page)]


def hardest_pages(get: Get) -> Iterator[tuple[str, str]]:
    def first(path: str, start: str) -> str:
        return next(link for link in links_in(get(path)[1]) if link.startswith(start))

    words, talk = Prose().words, first("/conversations?wing=long", "/conversation?")
    yield from [
        ("Home", "/"),
        ("A project", "/wing?wing=project3"),
        ("Search, common words", f"/search?q={words[200]}+{words[260]}+{words[900]}"),
        ("Search, with filters", f"/search?q={words[400]}&wing=project3&kind=message&since=2024-06-01"),
        ("Search, a half-typed word that nothing holds", "/search?q=xyzz"),
        ("Conversations", "/conversations"),
        ("Drawers", "/drawers"),
        ("Drawers, page 4,000", "/drawers?page=4000"),
        ("Drawers of a room", "/drawers?room=conversations"),
        ("A conversation", first("/conversations?wing=project3", "/conversation?")),
        (f"A conversation of {LONG_TALK:,} long messages", talk),
        ("Asking to forget that one", first(talk, "/forget-conversation/")),
        ("A note of 1 MB", first("/drawers?kind=note", "/drawer/").partition("?")[0] + f"?at=500000&q={words[200]}"),
        ("Facts", "/facts"),
        ("Diaries", "/diaries"),
        ("Scripts", "/scripts"),
        ("A script", "/script/script_7.py"),
        ("Suggested scripts", "/suggestions"),
    ]


def crawled(get: Get, questions: Sequence[str]) -> dict[str, list[float]]:
    """The times of first visits, by the first part of the address. Links are taken at random, up to a limit."""
    times, chance = defaultdict(list), random.Random(1)
    waiting = ["/", *(f"/search?q={urllib.parse.quote(question)}" for question in questions[::2])]
    seen = set(waiting)
    while waiting:
        path = waiting.pop(chance.randrange(len(waiting)))
        kind = re.match(r"/[\w-]*", path)[0]
        if len(times[kind]) < PAGES_OF_A_KIND:
            taken, page = get(path)
            times[kind].append(taken)
            waiting += sorted(new := {link for link in links_in(page) if not link.startswith("/search")} - seen)
            seen |= new
    return times


@contextmanager
def viewing(folder: Path) -> Iterator[Get]:
    command = [*HINDBRAIN, "ui", "--port", "0", "--no-open"]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())

    def get(path: str) -> tuple[float, str]:
        started = time.perf_counter()
        try:
            with opener.open(origin + path) as reply:
                page = reply.read().decode()
        except urllib.error.HTTPError as error:
            print(f"The link {path} gives {error.code}.")
            page = ""
        return 1000 * (time.perf_counter() - started), page

    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", cwd=folder) as server:
        try:
            origin, _, token = server.stdout.readline().strip().partition("/?")
            get(f"/search?q=load+the+model&{token}")
            yield get
        finally:
            server.terminate()


def row(title: str, times: Sequence[float]) -> tuple[object, ...]:
    return title, len(times), f"{statistics.median(times):.0f} ms", f"{max(times):.0f} ms", sum(t > 300 for t in times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("histories", nargs="*", type=Path)
    parser.add_argument("--questions", type=Path, help="JSON Lines with the key `question`.")
    parser.add_argument("--clone", type=Path, help="A checkout of a history's project, in which the viewer starts.")
    parser.add_argument("--drawers", type=int, default=100_000, help="Of the invented palace.")
    parser.add_argument("--keep", type=Path, help="Build the palace in this folder, or use the one that is there.")
    options = parser.parse_args()
    with throwaway_home(options.keep) as home:
        if options.histories and not (home / ".hindbrain").exists():
            unpack(options.histories, home)
            run([*HINDBRAIN, "mine"])
        elif not (home / ".hindbrain").exists():
            fill(home, options.drawers)
        with viewing(options.clone or home) as get:
            if options.histories:
                found = crawled(get, read_questions(options.questions) if options.questions else [])
                rows = [row(f"`{kind}`", times) for kind, times in sorted(found.items())]
            else:
                rows = [row(title, [get(path)[0] for _ in range(REPEATS)]) for title, path in hardest_pages(get)]
        print_table(["Page", "Visits", "Median", "Slowest", "Over 300 ms"], rows)


if __name__ == "__main__":
    main()
