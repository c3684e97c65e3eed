"""The closing summary of a run of mining, as keys and as text."""

from collections.abc import Iterator, Sequence

from hindbrain.ingest.tally import Tally
from hindbrain.operations.session import Reply, without_empty

_NOUNS = {"message": "message", "tool": "tool call", "file": "file part"}
_PATHS_IN_TEXT = 5
_PROBLEMS_IN_TEXT = 20


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def mining_reply(tally: Tally, mode: str, dry_run: bool, vectors: int) -> Reply:
    return {
        "success": True,
        "mode": mode,
        "dry_run": dry_run,
        "added": tally.added.total(),
        "removed": tally.removed,
        "files_read": tally.files_read,
        "files_unchanged": tally.files_unchanged,
        **without_empty({"wings": dict(tally.wings), "skipped": tally.skipped, "problems": tally.problems}),
        "output": "\n".join(_lines(tally, mode, dry_run, vectors)),
    }


def _lines(tally: Tally, mode: str, dry_run: bool, vectors: int) -> Iterator[str]:
    unchanged = f"; {tally.files_unchanged:,} unchanged" if tally.files_unchanged else ""
    yield f"Read {counted(tally.files_read, 'git log' if mode == 'git' else 'file')}{unchanged}."
    kinds = ", ".join(counted(number, _NOUNS.get(kind, kind)) for kind, number in tally.added.most_common())
    added = f"{'Would add' if dry_run else 'Added'} {counted(tally.added.total(), 'drawer')}"
    yield f"{added}: {kinds}." if kinds else f"{added}."
    yield from _some([f"{wing}: {number:,}" for wing, number in tally.wings.most_common()], _PROBLEMS_IN_TEXT)
    if tally.known:
        yield f"Passed over {counted(tally.known, 'drawer')} that the palace holds or was told to forget."
    if tally.completed:
        yield f"Completed {counted(tally.completed, 'tool call')} whose result came later."
    if tally.removed:
        verb = "Would remove" if dry_run else "Removed"
        what = "commits that were rewritten" if mode == "git" else "files that changed, went or are now ignored"
        yield f"{verb} {counted(tally.removed, 'drawer')} of {what}."
    if vectors:
        yield f"Computed {counted(vectors, 'vector')}."
    if tally.left_out:
        yield "Left out on purpose: " + ", ".join(f"{why} ({n:,})" for why, n in tally.left_out.most_common()) + "."
    for reason, paths in tally.skipped.items():
        yield f"Skipped {len(paths):,} ({reason}):"
        yield from _some(paths, _PATHS_IN_TEXT)
    if tally.problems:
        yield f"Warning: {counted(len(tally.problems), 'place')} could not be read as written; the rest was taken."
        yield from _some(tally.problems, _PROBLEMS_IN_TEXT)
    yield from tally.notes


def _some(items: Sequence[str], most: int) -> Iterator[str]:
    yield from (f"  {item}" for item in items[:most])
    if len(items) > most:
        yield f"  and {len(items) - most:,} more (`hindbrain mine --json` lists all)"
