"""Ranks scripts for a query, by the words that they share with it and by meaning."""

import io
import math
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hindbrain.base.files import write_atomically
from hindbrain.base.settings import home_folder, make_private_folder
from hindbrain.palace.index.stop_words import content_terms
from hindbrain.palace.records import make_id
from hindbrain.scripts import locations
from hindbrain.scripts.index import ScriptEntry, ScriptIndex, purpose_of
from hindbrain.scripts.libraries import Libraries, project_library
from hindbrain.scripts.library import Library
from hindbrain.search.embedder import Embedder, Vector

_OPENING_BYTES = 300  # A script's docstring or first comment often says more than its index line.
_COMMENT_MARKS = ('"""', "# ", "// ", "-- ", "/* ", " * ")
_CHANCE_COSINE = 0.15  # Unrelated texts come about this close.
_WEAK_SCORE = 0.4
_WEAK_SCORE_WITHOUT_MODEL = 0.18
_KEPT_VECTORS = 5_000
# A script plainly answers a query if they share enough words, or some words and are close in meaning.
_ENOUGH_WORDS = 0.6
_SOME_WORDS = 0.3
_CLOSE_COSINE = 0.55
_MOST_MENTIONED = 3


class Described(NamedTuple):
    library: Library
    entry: ScriptEntry
    text: str
    terms: frozenset[str]


class Ranked(NamedTuple):
    script: Described
    score: float
    cosine: float
    is_weak: bool


def rank(scripts: Sequence[Described], query: str, embedder: Embedder | None) -> list[Ranked]:
    """The best first, without those that are far behind it."""
    terms = frozenset(content_terms(query))
    holders = Counter(term for script in scripts for term in script.terms & terms)
    rarity = {term: math.log(1 + len(scripts) / (holders[term] or 1)) for term in terms}
    total = sum(rarity.values()) or 1
    cosines = [0.0] * len(scripts)
    embedder = embedder if embedder and embedder.languages.knows(query) else None
    if embedder and scripts and query.strip():
        products = _vectors([script.text for script in scripts], embedder) @ embedder.embed_query(query)
        cosines = embedder.scale.of(products).tolist()
    ranked = []
    for script, cosine in zip(scripts, cosines, strict=True):
        words = sum(rarity[term] for term in script.terms & terms) / total
        score = words / 2 + max(cosine - _CHANCE_COSINE, 0) + (script.entry.script in query)
        ranked.append(Ranked(script, score, cosine, score < (_WEAK_SCORE if embedder else _WEAK_SCORE_WITHOUT_MODEL)))
    ranked.sort(key=lambda each: -each.score)
    return [each for each in ranked if each.score > ranked[0].score / 3]


def described(library: Library) -> list[Described]:
    folder = library.root / "scripts"
    return _all_described(library, library.index(), folder.stat().st_mtime_ns) if folder.is_dir() else []


def plain_answers(folder: str, query: str, embedder: Embedder | None) -> list[tuple[Library, ScriptEntry]]:
    """The few scripts that a search of the palace should mention. Most queries get none, and read no script."""
    present = filter(None, [project_library(folder), Library("personal", Path(locations.personal_path()))])
    terms = frozenset(content_terms(query))
    shares = {
        (library, entry): share
        for library in present
        for entry, held in _index_terms(library.index()).items()
        if not terms.isdisjoint(held) and (share := _word_share(entry, held, query, terms)) >= _SOME_WORDS
    }
    if not shares:
        return []
    # Checking trust can mean reading a whole library, so it waits until there is something to show.
    libraries = Libraries(folder)
    runnable = [
        (library, entry)
        for library, entry in sorted(shares, key=shares.__getitem__, reverse=True)[: 10 * _MOST_MENTIONED]
        if library in libraries.usable
        and library.has(entry.script)
        and not libraries.is_shadowed(library, entry.script)
    ]
    sure = [each for each in runnable if shares[each] >= _ENOUGH_WORDS]
    ranked = rank([_describe(*each) for each in (sure or runnable)[:_MOST_MENTIONED]], query, embedder)
    return [(each.script.library, each.script.entry) for each in ranked if sure or each.cosine >= _CLOSE_COSINE]


def _word_share(entry: ScriptEntry, held: frozenset[str], query: str, terms: frozenset[str]) -> float:
    """The share of the query's words that an index line holds, or of the line's that the query holds."""
    shared = len(terms & held)
    if entry.script in query:
        return 2
    if shared == 1:
        return float(terms <= set(content_terms(_name_words(entry))))
    return shared / (min(len(terms), len(held)) if shared >= 3 else len(terms))


@lru_cache(maxsize=4)
def _index_terms(index: ScriptIndex) -> dict[ScriptEntry, frozenset[str]]:
    firsts = {entry.script: entry for entry in reversed(index.entries) if entry.script}.values()
    return {entry: frozenset(content_terms(f"{_name_words(entry)} {purpose_of(entry.line)}")) for entry in firsts}


def _name_words(entry: ScriptEntry) -> str:
    return os.path.splitext(entry.script)[0].replace("_", " ")


@lru_cache(maxsize=4)
def _all_described(library: Library, index: ScriptIndex, changed_at: int) -> list[Described]:
    """The last two arguments only tell the cache when the library has changed."""
    firsts = {entry.script: entry for entry in reversed(library.entries())}
    return [_describe(library, firsts[name]) for name in library.names() if name in firsts]


def _describe(library: Library, entry: ScriptEntry) -> Described:
    lines = []
    with suppress(OSError):
        lines = locations.saved_text(library.script(entry.script), _OPENING_BYTES).splitlines()
    comment = [line.strip('"#/-* ') for line in lines if line.startswith(_COMMENT_MARKS) and "///" not in line]
    text = "\n".join([f"{_name_words(entry)}: {purpose_of(entry.line)}", *comment])
    return Described(library, entry, text, frozenset(content_terms(f"{entry.area} {text}")))


def _vectors(texts: list[str], embedder: Embedder) -> Vector:
    """Embedding a large library takes seconds, so its vectors are kept in a file."""
    path = os.path.join(home_folder(), "scripts", f"vectors-{make_id(embedder.identity)}.npy")
    known, keys = _stored_vectors(path), [make_id(text) for text in texts]
    new = {key: embedder.embed(text) for key, text in zip(keys, texts, strict=True) if key not in known}
    if new:
        known.update(new)
        newest, file = dict(list(known.items())[-_KEPT_VECTORS:]), io.BytesIO()
        np.save(file, list(newest))
        np.save(file, list(newest.values()))
        with suppress(OSError):
            make_private_folder(home_folder())
            write_atomically(path, file.getvalue(), 0o600)
    return np.array([known[key] for key in keys])


@lru_cache(maxsize=1)
def _stored_vectors(path: str) -> dict[str, Vector]:
    """By the id of their text. A damaged file counts as empty."""
    with suppress(OSError, ValueError, EOFError), open(path, "rb") as file:
        return dict(zip(np.load(file).tolist(), np.load(file), strict=True))
    return {}
