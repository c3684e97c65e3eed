"""How mining and search grow with the history: `python benchmarks/mining.py HISTORY.tar.xz... --questions FILE`.

The larger history adds copies of the transcripts, each a year older than the last, with new ids, and with a tenth of
its longer words respelt: all of it is stored, and the vocabulary grows. It needs that much disk. No vectors are
computed, so search goes by keyword; `scale.py` measures it with them. Linux only.
"""

import argparse
import os
import re
import shutil
import statistics
import zlib
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count
from pathlib import Path

import anyio

from harness import HINDBRAIN, percentile, print_table, read_questions, run, throwaway_home, unpack
from servers import watched, with_all_memory

REPEATS = 7
MINE = [*HINDBRAIN, "mine", "--no-embed"]
_RESPELT_ONE_IN = 10
# A UUID's end, the id of a call or message, the year of a time, and a word between spaces, which is never a JSON key.
_VARIED = re.compile(
    rb'(-[0-9a-f]{12}\b|_[0-9A-Za-z]{20,}(?=")|"20\d\d(?=-\d\d-\d\dT)| [a-z]{6,}(?= ))',
)


@cache
def varied(piece: bytes, copy: int) -> bytes:
    mark = zlib.crc32(piece + b"%d" % copy)
    if piece.startswith(b"-"):
        return b"%s%08x" % (piece[:5], mark)
    if piece.startswith(b"_"):
        return b"%s%08x" % (piece, mark)
    if piece.startswith(b'"'):
        return b'"%d' % (int(piece[1:]) - copy)
    return piece if mark % _RESPELT_ONE_IN else piece + bytes([ord("a") + copy % 26]) * 2


def copies(text: bytes, numbers: Sequence[int]) -> Iterator[bytes]:
    pieces = _VARIED.split(text)
    originals = pieces[1::2]
    for copy in numbers:
        pieces[1::2] = [varied(piece, copy) for piece in originals]
        yield b"".join(pieces)


def multiply(transcripts: Sequence[Path], times: int) -> None:
    numbers = range(1, times)
    for file in transcripts:
        names, texts = copies(os.fsencode(file.name), numbers), copies(file.read_bytes(), numbers)
        for copy, name, text in zip(numbers, map(os.fsdecode, names), texts, strict=True):
            file.with_name(f"{copy}-{name}" if name == file.name else name).write_bytes(text)
    varied.cache_clear()


async def warm_searches(questions: Sequence[str]) -> tuple[list[float], float]:
    async with watched(HINDBRAIN) as server:
        await server.search("what was decided about the tests")
        return [(await server.search(question))[0] for question in questions], server.megabytes(peak=True)


def measured(home: Path, questions: Sequence[str]) -> dict[str, tuple[float, str]]:
    """Each figure with its format."""
    shutil.rmtree(home / ".hindbrain", ignore_errors=True)
    sizes = [file.stat().st_size for file in home.rglob("*.jsonl")]
    mined = with_all_memory(lambda: run(MINE))
    drawers = int(re.search(r"Added ([\d,]+)", mined.output)[1].replace(",", ""))
    again = statistics.median(run(MINE).seconds for _ in range(3))
    cold = [run([*HINDBRAIN, "search", "--", question]).seconds for question in questions[: 1 + REPEATS]]
    warm, server_mb = anyio.run(warm_searches, questions)
    return {
        "Transcripts": (len(sizes), "{:,}"),
        "Their size": (sum(sizes) / 1e6, "{:,.0f} MB"),
        "Drawers": (drawers, "{:,}"),
        "The palace": ((home / ".hindbrain/palace.db").stat().st_size / 1e6, "{:,.0f} MB"),
        "`mine --no-embed`": (mined.seconds, "{:.1f} s"),
        "Its peak memory, all processes": (mined.peak_mb, "{:.0f} MB"),
        "The same with nothing new": (again, "{:.2f} s"),
        "`search` as a whole process": (1000 * statistics.median(cold[1:]), "{:.0f} ms"),
        **{f"Warm `mempalace_search`, p{share}": (1000 * percentile(warm, share), "{:.1f} ms") for share in (50, 95)},
        "That server's peak memory": (server_mb, "{:.0f} MB"),
    }


def one_transcript(transcripts: Sequence[Path], megabytes: int, home: Path) -> str:
    """Memory must not grow with the size of a file."""
    with (path := home / "one.jsonl").open("wb") as large:
        for text in (text for copy in count(1) for file in transcripts for text in copies(file.read_bytes(), [copy])):
            if large.write(text.rstrip(b"\n") + b"\n") and large.tell() >= megabytes * 1e6:
                break
    mined, size = with_all_memory(lambda: run([*MINE, path, "--palace", home / "one.db"])), path.stat().st_size / 1e6
    return f"One transcript of {size:.0f} MB: {size / mined.seconds:.1f} MB/s, in {mined.peak_mb:.0f} MB of memory."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("histories", nargs="+", type=Path)
    parser.add_argument("--questions", type=Path, required=True, help="JSON Lines with the key `question`.")
    parser.add_argument("--times", type=int, default=10, help="How much larger. Default: 10.")
    parser.add_argument("--one-file", type=int, metavar="MB", help="Also mine one Claude Code transcript so large.")
    options = parser.parse_args()
    questions = read_questions(options.questions)
    with throwaway_home() as home:
        os.environ["HINDBRAIN_MODEL"] = "none"
        unpack(options.histories, home)
        os.chdir(home)  # A search prefers the project that it runs in.
        transcripts = sorted(home.rglob("*.jsonl"))
        small = measured(home, questions)
        multiply(transcripts, options.times)
        large = measured(home, questions)
        rows = (
            (name, form.format(one), form.format(many), f"{many / one:.1f}" if one else "")
            for (name, (one, form)), (many, _) in zip(small.items(), large.values(), strict=True)
        )
        print_table(["", "The histories", f"{options.times} times as much", "Ratio"], rows)
        if options.one_file and (of_claude := [file for file in transcripts if home / ".claude" in file.parents]):
            print(one_transcript(of_claude, options.one_file, home))


if __name__ == "__main__":
    main()
