"""Gives passages their vectors, some time after they became searchable by keyword."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

from hindbrain.base.cores import usable_cores
from hindbrain.palace.records import Passage
from hindbrain.palace.store import Store
from hindbrain.search.embedder import Embedder, as_int8, sign_bits

BATCH = 64
_LISTED = 300 * BATCH
_TEXTS_REMEMBERED = 2_000
# ASCII's symbols but for the marks of a sentence, then dashes, arrows, box lines and ticks.
_SYMBOLS = re.compile(r'["#$%&()*+\-/:;<=>@\[\\\]^_`{|}~\u2013\u2014\u2190-\u2bff]+')
_MOST_THREADS = 8
# A search embeds a backlog this small by itself, so that a note is found by meaning as soon as it is added.
_EMBEDDED_BY_A_SEARCH = 16


def all_cores() -> int:
    return min(usable_cores(), _MOST_THREADS)


def embed_pending(store: Store, embedder: Embedder, threads: int) -> Iterator[int]:
    """Work through the backlog, the newest text first, yielding the size of each batch once it is stored."""

    @lru_cache(_TEXTS_REMEMBERED)  # Plans and stock phrases are said again and again.
    def packed(text: str) -> tuple[bytes, bytes]:
        vector = embedder.embed(text)
        return as_int8(vector), sign_bits(vector)

    with ThreadPoolExecutor(threads) as pool:
        each = pool.map if threads > 1 else map
        for generation, batch in _batches(store, embedder.identity):
            rows = store.vectors.carried(embedder.identity, batch)
            carried = {row[0] for row in rows}
            new = store.index.passages([number for number in batch if number not in carried])
            vectors = each(packed, map(_text_to_embed, new.values()))
            rows += [(number, *vector) for number, vector in zip(new, vectors, strict=True)]
            with store.writing(durable=False):
                # A reindex in the meantime gave these numbers to other passages.
                if store.index.generation() != generation:
                    continue
                store.vectors.put(embedder.identity, rows)
            yield len(batch)


def _text_to_embed(passage: Passage) -> str:
    """In talk about code, markup, paths and flags spend a quarter of the tokens on symbols that add no meaning."""
    is_about_code = passage.drawer.conversation and passage.drawer.branch
    return _SYMBOLS.sub(" ", passage.text) if is_about_code else passage.text


def _batches(store: Store, model: str) -> Iterator[tuple[str, list[int]]]:
    """Each with the index's generation. Listing the backlog is slow, so a list serves until the index changes."""

    def state() -> tuple[str, int]:
        return store.index.generation(), store.index.last_passage()

    while True:
        listed_at = state()
        if not (backlog := store.vectors.newest_pending(model, _LISTED)):
            return
        for start in range(0, len(backlog), BATCH):
            # Another process may have done some since.
            if batch := store.vectors.still_pending(model, backlog[start : start + BATCH]):
                yield listed_at[0], batch
            if state() != listed_at:
                break


def catch_up(store: Store, embedder: Embedder | None) -> bool:
    """Embed a small backlog before a search. False if too many passages still lack their vectors."""
    pending = len(store.vectors.pending(embedder.identity, _EMBEDDED_BY_A_SEARCH + 1)) if embedder else 0
    if embedder and 0 < pending <= _EMBEDDED_BY_A_SEARCH:
        next(embed_pending(store, embedder, threads=1), None)
    return pending <= _EMBEDDED_BY_A_SEARCH
