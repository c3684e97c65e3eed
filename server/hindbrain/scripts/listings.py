"""What the libraries hold: by area, by description, or one script in full."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from hindbrain.base import limits, times
from hindbrain.base.errors import HindbrainError
from hindbrain.base.times import local_time
from hindbrain.palace.records import Drawer
from hindbrain.scripts import history, records
from hindbrain.scripts.index import ScriptEntry
from hindbrain.scripts.libraries import Libraries
from hindbrain.scripts.library import UNINDEXED, Library
from hindbrain.scripts.locations import saved_text

if TYPE_CHECKING:
    from hindbrain.search.embedder import Embedder

_MATCHES = 8
_SOURCE_CHARS = 20_000
_EARLIER_SOURCE_CHARS = 2_000


def _marked_lines(libraries: Libraries, library: Library, entries: Sequence[ScriptEntry]) -> list[str]:
    present = set(library.names())
    unverified = records.unverified(library, [entry.script for entry in entries if entry.script in present])
    overriding = set(libraries.usable[0].names()) if library != libraries.usable[0] else set()
    return [
        entry.line
        + " (missing)" * bool(entry.script and entry.script not in present)
        + " (unverified)" * (entry.script in unverified)
        + " (shadowed)" * (entry.script in overriding)
        for entry in entries
    ]


def all_areas(libraries: Libraries) -> str:
    lines = []
    for library in libraries.usable:
        sizes = Counter(dict.fromkeys(library.index().areas, 0))
        sizes.update(entry.area for entry in library.entries())
        lines += [f"- {area} ({size}, {library.scope})" for area, size in sizes.items()]
    if not lines:
        return "The library is empty. Save a helper, with its test, once it has proved useful."
    return "\n".join(["Script areas (list one, or give a query):", *lines])


def one_area(libraries: Libraries, area: str) -> str:
    blocks = []
    for library in libraries.usable:
        entries = [entry for entry in library.entries() if entry.area.casefold() == area.strip().casefold()]
        if name := library.index().area_named(area) or (entries and UNINDEXED):
            blocks.append("\n".join([f"## {name} ({library.scope})", *_marked_lines(libraries, library, entries)]))
    if not blocks:
        known = dict.fromkeys(name for library in libraries.usable for name in library.index().areas)
        hint = f"The areas are: {', '.join(known)}." if known else "There are no areas yet."
        raise HindbrainError(f"There is no area {area[:100]!r}. {hint} {libraries.refusal}".strip())
    return "\n\n".join(blocks)


def best_matches(libraries: Libraries, query: str, areas: Sequence[str], embedder: "Embedder | None") -> str:
    from hindbrain.scripts import ranker  # It imports numpy, which the other listings do not need.

    limits.check_length(query, "The query", limits.QUERY_CHARS)
    for area in areas:
        one_area(libraries, area)  # Refuses an unknown one.
    wanted = {area.strip().casefold() for area in areas}
    scripts = [script for library in libraries.usable for script in ranker.described(library)]
    scripts = [script for script in scripts if not wanted or script.entry.area.casefold() in wanted]
    ranked = ranker.rank(scripts, query, embedder)[:_MATCHES]
    if not ranked:
        return "No script matches."
    lines = {}
    for library in libraries.usable:
        entries = [each.script.entry for each in ranked if each.script.library == library]
        for entry, line in zip(entries, _marked_lines(libraries, library, entries), strict=True):
            lines[library, entry] = f"{line}  ({entry.area}, {library.scope})"
    heading = "No script matches well. The nearest:" if ranked[0].is_weak else "Best matches first:"
    return "\n".join([heading, *(lines[each.script.library, each.script.entry] for each in ranked)])


def one_script(libraries: Libraries, name: str, reader: str, find_drawer: Callable[[str], Drawer | None]) -> str:
    if not any(library.has(name) for library in libraries.usable):
        kept = [part for library in libraries.usable for part in _earlier_versions(library, name)]
        if kept:
            return "\n".join([f"{name} was removed. To get it back, save one of these.", *kept])
    library = libraries.holding(name)
    history.note_seen(library, name, reader)
    entry = library.entry_of(name)
    parts = [*_marked_lines(libraries, library, [entry]), f"Area: {entry.area} ({library.scope})"]
    if runner := library.runner_of(name):
        parts.append(f"Runner: {' '.join(runner)}")
    parts += _record_lines(records.record_of(library, name), find_drawer)
    return "\n".join([*parts, *_sources(library, name, _SOURCE_CHARS), *_earlier_versions(library, name)])


def _sources(library: Library, name: str, most_chars: int) -> Iterator[str]:
    for path in (library.script(name), library.test_of(name).path):
        text = saved_text(path, 4 * most_chars + 4) if path.is_file() else "(there is no such file)"
        cut = f"\n[… cut at {most_chars:,} characters; read the file …]" if len(text) > most_chars else ""
        yield f"\n--- {path} ---\n{text[:most_chars].rstrip()}{cut}"


def _earlier_versions(library: Library, name: str) -> Iterator[str]:
    for version in history.earlier(library, name):
        entry, until = version.entry_of(name), times.stamp_of(version.root.stat().st_mtime)
        yield f"\n=== Earlier version, in use until {until} ===\n{entry.line}  ({entry.area}, {library.scope})"
        if runner := version.runner_of(name):
            yield f"Runner: {' '.join(runner)}"
        yield from _sources(version, name, _EARLIER_SOURCE_CHARS)


def _record_lines(record: records.ScriptRecord, find_drawer: Callable[[str], Drawer | None]) -> list[str]:
    test = "not yet run on this machine"
    if "tested_at" in record:
        test = f"{'passed' if record['passed'] else 'failed'} {local_time(record['tested_at'])}"
    if record["unverified"] and record.get("passed", True):
        test += "; the script or its test has changed since, so run `hindbrain test`"
    last = f", last {local_time(record['last_run'])}" if "last_run" in record else ""
    lines = [f"Test: {test}", f"Runs: {record['runs']}, failures: {record['failures']}{last}"]
    if "last_error" in record:
        lines.append(f"Last error ({record['last_failure']}): {record['last_error']}")
    if "conversation" in record:
        lines.append(f"Saved in conversation {record['conversation']}")
    if "drawer" in record and (drawer := find_drawer(record["drawer"])):
        lines.append(f"Made from a helper in conversation {drawer.conversation} (drawer {drawer.id})")
    return lines
