"""Throughput and latency of `hindbrain serve` on PostgreSQL, for searches and for notes.

The database, the server and the clients share this machine, and every commit is flushed to disk. The text is invented.
Each drawer's vector is a noisy blend of two real ones, while queries and new notes go through the real model.
"""

import argparse
import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from corpus import Prose
from growing import message, wing_name
from harness import percentile, print_table, throwaway_home
from hindbrain.base.settings import load_settings
from hindbrain.operations.session import Palace, Session
from hindbrain.palace.records import Filter
from hindbrain.search.embedder import as_int8, sign_bits
from hindbrain.team.tokens import create_token
from servers import under_load

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from support.postgres_server import Server
from support.team_servers import Member, http_client, serving

_BATCH = 2_000
_REAL_VECTORS = 300


@contextmanager
def database(keep: Path | None) -> Iterator[str]:
    """With `keep`, the cluster stays where it was made, and a file in that folder remembers it."""
    server, record = Server(durable=True), keep and keep / "cluster.json"
    if record and record.exists() and Path((kept := json.loads(record.read_bytes()))["folder"]).exists():
        server.folder, server.url = Path(kept["folder"]), kept["url"]
    try:
        server.start()
        if record:
            record.write_text(json.dumps({"folder": str(server.folder), "url": server.url}), encoding="utf-8")
            print(f"The database is kept in {server.folder}.", file=sys.stderr)
        yield server.url
    finally:
        server.stop() if keep else server.remove()


def fill(session: Session, drawers: int) -> None:
    store, embedder = session.store, session.palace.model.embedder()
    if embedder is None:
        raise SystemExit(session.palace.model.why_missing())
    done = store.drawers.count(Filter(kinds=("message",)))
    prose, chance = Prose(done + 1), np.random.default_rng(done)
    real = np.array([embedder.embed(prose.message()) for _ in range(_REAL_VECTORS if done < drawers else 0)])
    for start in range(done, drawers, _BATCH):
        numbers = range(start, min(start + _BATCH, drawers))
        session.writer.add([message(n, ("user", "assistant")[n % 2], prose.message()) for n in numbers])
        while passages := store.vectors.pending(embedder.identity, _BATCH):
            one, other = real[chance.integers(len(real), size=(2, len(passages)))]
            vectors = one + 0.6 * other + 0.35 * chance.standard_normal(one.shape, np.float32) / one.shape[1] ** 0.5
            rows = [(p.number, as_int8(v), sign_bits(v)) for p, v in zip(passages, vectors, strict=True)]
            store.vectors.put(embedder.identity, rows)


def measure(url: str, tokens: list[str], clients: list[int], seconds: float) -> Iterator[tuple[object, ...]]:
    prose = Prose(int(time.time()))  # A kept database must not know the notes already.
    with serving("--palace", url, "--rate", 0) as server, http_client(server.url) as http:
        anywhere, in_one_wing = (Member(http, token) for token in tokens)
        calls = {
            "Search, every wing": lambda: anywhere.call("search", query=prose.sentence(8)),
            "Search, a token for one wing": lambda: in_one_wing.call("search", query=prose.sentence(8)),
            "Add a note": lambda: in_one_wing.call("add_drawer", content=prose.message()),
        }
        for name, call in calls.items():
            for _ in range(10):
                call()
            for count in clients:
                rate, times = under_load([call] * count, seconds)
                yield name, count, f"{rate:.1f}", *(f"{1000 * percentile(times, share):.0f}" for share in (50, 95))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drawers", type=int, default=100_000)
    parser.add_argument("--clients", type=int, nargs="+", default=[1, 8, 32])
    parser.add_argument("--seconds", type=float, default=15, help="For each row.")
    parser.add_argument("--keep", type=Path, help="Remember the database in this folder, and use it again.")
    options = parser.parse_args()
    with throwaway_home(options.keep) as home, database(options.keep and home) as url:
        with Palace(load_settings(url)) as palace:
            fill(session := Session(palace, ""), options.drawers)
            tokens = [create_token(session, os.urandom(4).hex(), wings=wings) for wings in ([], [wing_name(0)])]
            print(f"{palace.store.drawers.count(Filter()):,} drawers, one server, {os.cpu_count()} cores\n")
        headings = ("Call", "Clients", "Calls a second", "p50, ms", "p95, ms")
        print_table(headings, measure(url, tokens, options.clients, options.seconds))


if __name__ == "__main__":
    main()
