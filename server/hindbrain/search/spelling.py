"""Mends a misspelt word of a query from the words that the palace holds."""

import re
import statistics
import string
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from hindbrain.palace.index.analyser import count_terms, is_unspaced
from hindbrain.palace.store import Store
from hindbrain.search.catalog import Numbers, Scope, best
from hindbrain.search.keywords import KeywordScores, rarity
from hindbrain.search.query import Query

_WORDS = re.compile(r"\b[^\W\d_]{5,24}\b").findall  # A shorter word is one slip away from too many others.
_MOST_MENDED = 2
_READ = 8
# A word that was never said is more often a new subject than a slip, so the mended one must stand where the rest of
# the query matches at least this well, beside its best match.
_LEAST_CONTEXT = 0.5


def mendings(store: Store, query: Query, scope: Scope, keywords: KeywordScores) -> dict[str, str]:
    """For words that no passage in the scope holds, the word that is one slip away."""
    unheld = {term for term, (holders, _) in zip(keywords.rarity, keywords.matches, strict=True) if not len(holders)}
    words = [word for word in dict.fromkeys(_WORDS(query.topic)) if unheld.intersection(count_terms(word.lower()))]
    # Capitals inside a word make it a name, which is spelt as it was meant.
    words = [word for word in words if word[1:].islower() and not is_unspaced(word[0])]
    found = {word: _meant(store, word.lower(), scope, keywords) for word in words if len(words) <= _MOST_MENDED}
    return {word: meant for word, meant in found.items() if meant}


def _meant(store: Store, word: str, scope: Scope, keywords: KeywordScores) -> str:
    def holding(terms: Iterable[str]) -> Numbers:
        found = np.fromstring(store.index.holding(*terms), np.int32, sep=",")
        found = found[found < len(scope.allowed)]
        return found[scope.allowed[found]]

    near, context = count_terms(" ".join(_one_slip_from(word))).keys(), keywords.by_passage
    holders = holding(near)
    holders = holders[context[holders] >= _LEAST_CONTEXT * context.max()]
    votes: Counter[str] = Counter()
    for passage in store.index.passages(best(holders, context[holders], _READ).tolist()).values():
        said = set(re.findall(r"[^\W\d_]{4,}", passage.text.lower()))
        votes.update(each for each in said if not near.isdisjoint(count_terms(each)))
    # A word that is common everywhere would win by chance.
    merits = {meant: count * rarity(scope.size, len(holding(count_terms(meant)))) for meant, count in votes.items()}
    return max(sorted(merits), key=merits.__getitem__, default="")


def _one_slip_from(word: str) -> Iterator[str]:
    """The first letter is seldom the wrong one, and changing it mostly gives another word."""
    letters = string.ascii_lowercase if word.isascii() else _alphabet_of(word)
    for at in range(1, len(word) + 1):
        head, tail = word[:at], word[at:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in letters:
            yield head + letter + tail
            yield head + letter + tail[1:]


def _alphabet_of(word: str) -> set[str]:
    """The small letters of the Unicode block that most of the word is written in, and the word's own."""
    block = statistics.mode(ord(letter) >> 7 for letter in word)
    return {*word, *filter(str.islower, (chr(block << 7 | low) for low in range(128)))}
