"""Where in a text a query's terms stand."""

import re
from bisect import bisect_right
from collections.abc import Collection
from itertools import pairwise

from hindbrain.palace.index import analyser

_WORD = re.compile(r"[\w+#\u0300-\u036f\u0e00-\u0eff]+|[\U0001F300-\U0001FAFF]")
_SENTENCE_END = r"\n+(?![a-z])|[.?!]\s+|。"  # A line that goes on in small letters was only wrapped.


def matching_spans(text: str, terms: Collection[str]) -> list[tuple[int, int]]:
    wanted, spans = set(terms), []
    for word in _WORD.finditer(text):
        held = wanted.intersection(analyser.count_terms(word[0]))
        inside = [(at, at + len(t)) for t in held if analyser.is_unspaced(t[0]) and (at := word[0].find(t)) >= 0]
        if inside:
            spans += [(word.start() + start, word.start() + stop) for start, stop in sorted(inside)]
        elif held:
            spans.append(word.span())
    return spans


def best_window(text: str, terms: Collection[str], size: int) -> tuple[int, int]:
    """The span of at most `size` characters that holds the most of the terms."""
    if len(text) <= size:
        return 0, len(text)
    spans = matching_spans(text, terms)

    wanted = set(terms)
    terms_at = {span: wanted.intersection(analyser.count_terms(text[span[0] : span[1]])) for span in spans}

    def held(start: int) -> int:
        return len(
            {term for (at, end), found in terms_at.items() if start <= at and end <= start + size for term in found}
        )

    start = max([0, *(min(max(0, begin - size // 5), len(text) - size) for begin, _ in spans)], key=held)
    gap = re.compile(r"\s").search(text, start, start + size // 5) if start else None
    start = gap.end() if gap else start
    return start, min(len(text), start + size)


def best_sentences(text: str, terms: Collection[str], size: int) -> tuple[int, int]:
    """Like `best_window`, but of whole lines or sentences, and the earliest among equals."""
    if len(text) <= size:
        return 0, len(text)
    edges = sorted({0, *(gap.end() for gap in re.finditer(_SENTENCE_END, text)), len(text)})
    by_sentence = [analyser.count_terms(text[start:stop]).keys() & terms for start, stop in pairwise(edges)]
    runs = [(first, bisect_right(edges, start + size) - 1) for first, start in enumerate(edges)]

    def held(run: tuple[int, int]) -> int:
        return len(set[str]().union(*by_sentence[run[0] : run[1]]))

    chosen = max((run for run in runs if edges[run[1]] - edges[run[0]] > size // 3), key=held, default=None)
    if chosen and (held(chosen) or not any(by_sentence)):
        return edges[chosen[0]], edges[chosen[1]]
    return best_window(text, terms, size)
