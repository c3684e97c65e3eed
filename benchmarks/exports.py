"""Time and peak memory of `mine --no-embed` on invented ChatGPT exports of growing size."""

import argparse
import json
import uuid
import zipfile
from collections.abc import Iterator
from pathlib import Path

from corpus import Prose
from harness import HINDBRAIN, print_table, run, throwaway_home

MESSAGES = 20
STARTED = 1_700_000_000


def node(prose: Prose, key: str, parent: str | None, turn: int, time: int) -> dict[str, object]:
    """Prompts are one paragraph and replies five. The other fields are those of a real export."""
    role, paragraphs = ("assistant", 5) if turn % 2 else ("user", 1)
    message = {
        "id": key,
        "author": {"role": role, "name": None, "metadata": {}},
        "create_time": time + 0.5,
        "update_time": None,
        "content": {"content_type": "text", "parts": ["\n\n".join(prose.message() for _ in range(paragraphs))]},
        "status": "finished_successfully",
        "end_turn": True,
        "weight": 1.0,
        "metadata": {"citations": [], "model_slug": "gpt-4o", "parent_id": parent, "timestamp_": "absolute"},
        "recipient": "all",
    }
    return {"id": key, "message": message, "parent": parent, "children": []}


def conversation(prose: Prose, number: int) -> dict[str, object]:
    name, *keys = (str(uuid.UUID(int=prose.random.getrandbits(128))) for _ in range(MESSAGES + 1))
    time = STARTED + 600 * number
    mapping = {key: node(prose, key, keys[turn - 1] if turn else None, turn, time) for turn, key in enumerate(keys)}
    return {"title": prose.sentence(4), "create_time": time, "mapping": mapping, "current_node": keys[-1], "id": name}


def write_export(path: Path, megabytes: int) -> None:
    prose, number = Prose(), 0
    with path.open("wb") as file:
        while file.tell() < megabytes * 1e6:
            file.write((b"," if number else b"[") + json.dumps(conversation(prose, number)).encode())
            number += 1
        file.write(b"]")


def zipped(path: Path) -> Path:
    with zipfile.ZipFile(path.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(path, path.name)
    path.unlink()
    return path.with_suffix(".zip")


def rows(sizes: list[int], as_zip: bool) -> Iterator[tuple[str, ...]]:
    for size in sizes:
        with throwaway_home() as home:
            write_export(path := home / "conversations.json", size)
            done = run([*HINDBRAIN, "mine", zipped(path) if as_zip else path, "--no-embed", "--json"])
        added, per_100 = json.loads(done.output)["added"], done.seconds * 100 / size
        yield f"{size:,} MB", f"{added:,}", f"{done.seconds:.1f}", f"{per_100:.1f}", f"{done.peak_mb:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, nargs="+", default=[100, 1000], help="the sizes of the exports")
    parser.add_argument("--zip", action="store_true", help="mine each as a zip")
    options = parser.parse_args()
    headings = ["Export", "Drawers", "Seconds", "Seconds per 100 MB", "Peak memory (MB)"]
    print_table(headings, rows(options.megabytes, options.zip))


if __name__ == "__main__":
    main()
