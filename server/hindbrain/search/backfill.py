"""Gives passages their vectors, some time after they became searchable by keyword."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from hindbrain.palace.store import Store
from hindbrain.search.embedder import Embedder, as_int8, sign_bits

BATCH = 64
_MOST_THREADS = 8
# A search embeds a backlog this small by itself, so that a note is found by meaning as soon as it is added.
_EMBEDDED_BY_A_SEARCH = 16


def all_cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(usable, _MOST_THREADS)


def embed_pending(store: Store, embedder: Embedder, threads: int) -> Iterator[int]:
    """Work through the backlog, yielding the size of each batch once it is stored."""
    with ThreadPoolExecutor(threads) as pool:
        each = pool.map if threads > 1 else map
        while True:
            generation = store.index.generation()
            if not (passages := store.vectors.pending(embedder.identity, BATCH)):
                return
            rows = store.vectors.carried(embedder.identity, [passage.number for passage in passages])
            carried = {row[0] for row in rows}
            new = [passage for passage in passages if passage.number not in carried]
            vectors = each(embedder.embed, [passage.text for passage in new])
            rows += [(p.number, as_int8(v), sign_bits(v)) for p, v in zip(new, vectors, strict=True)]
            with store.writing(durable=False):
                # A reindex in the meantime gave these numbers to other passages.
                if store.index.generation() != generation:
                    continue
                store.vectors.put(embedder.identity, rows)
            yield len(passages)


def catch_up(store: Store, embedder: Embedder | None) -> bool:
    """Embed a small backlog before a search. False if too many passages still lack their vectors."""
    pending = len(store.vectors.pending(embedder.identity, _EMBEDDED_BY_A_SEARCH + 1)) if embedder else 0
    if embedder and 0 < pending <= _EMBEDDED_BY_A_SEARCH:
        next(embed_pending(store, embedder, threads=1), None)
    return pending <= _EMBEDDED_BY_A_SEARCH
