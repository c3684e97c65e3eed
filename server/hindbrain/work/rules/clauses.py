"""Cuts what a person typed into clauses, and tells which of them could be a standing instruction. English only."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from hindbrain.palace.index.stemmer import stem
from hindbrain.palace.index.stop_words import STOP_WORDS

Pair = tuple[str, str]

_LONGEST_PARAGRAPH = 400
_LONGEST_CLAUSE = 16  # Words.
_NEAR = 3  # How far apart the terms of a pair may stand.
# Fences, quoted lines, headings, prompts of a shell, logs, tags, and a host's record of questions that the agent asked.
_PASTED = r"(?m)```|^\s*(?:[>#$❯•⏺|{\[<*]|Q: |\w+=|\d+:\d\d)|^\s{2,}\S|\S {3,}\S|\w\.\w+:\d+|(?i:\b(?:error|warning):)"
_QUOTED = r'"[^"\n]{25,}"|“[^”\n]*”'
_VERBS = (
    "add address amend apply ask avoid build bump change check clean commit create delete do document explain fix"
    " follow format give implement keep leave lint look make mention merge move open prefer push put read rebase"
    " remove rename reply resolve respond review run show skip spawn split squash start stick stop tell test try"
    " update use validate verify wait write"
).replace(" ", "|")
_BREAK = (
    rf"(?i)[.!?;,:]+(?:\s+|$)|\n|\s[-–—]+\s|[()]|\s(?:and|but|then)\s+(?=(?:{_VERBS}|don'?t|never|also|let'?s|can)\b)"
)
_FILLER = r"(?:(?:ok|okay|yes|yeah|yep|no|so|now|and|but|then|also|please|just|maybe|first|\d+)\s+)*"
_ASKING = r"(?:can|could|would|will) (?:you|we)|let'?s|let us|(?:we|you) (?:should|must|need to)"
_ASKING += r"|i(?:'d like| want) (?:you )?to"
_OPENING = rf"(?i){_FILLER}(?:(?P<asks>{_ASKING})\s+{_FILLER})?"
_ORDER = rf"(?i)(?:{_VERBS}|always|never|don'?t|only|remember)\b(?! (?:we|you|i|they|is|are|was|fails?|failed)\b)"
_CONDITION = (
    r"(?i)\b(?:always|never|don'?t|do not|should not|whenever|when|before|after|each|every|first|without|instead)\b"
)
_LIST_ITEM = r"(?<!\S)#?\d(?:[-+]\d)*(?!\S)"  # As in "fix 2 first".
# Stop words that change what an instruction means, and words that are one to a person but not to the stemmer.
_TELLING = {
    "after": "after",
    "before": "before",
    "each": "each",
    "every": "each",
    "doc": "document",
    "docs": "document",
}
_TELLING |= dict.fromkeys(("not", "no", "don't", "dont", "never", "without", "shouldn't"), "not")
_EMPTY = """let lets make take give get go put use keep see need want like think sure thing one two way now yet still
    maybe really actually something anything everything well ok yes ahead good right bit always try look help next
    onto"""
# What any work consists of. An order in only these words, such as "commit and push", says nothing of how to work.
_ROUTINE = """add address apply branch build change check ci code comment commit continue create current error fail
    feedback file finding fix implement issue last latest lint linter linting main master merge open plan pr pull push
    rebase remove repo request review run start state test update work write"""


class Clause(NamedTuple):
    text: str  # Without "ok, can you" and the like.
    pairs: frozenset[Pair]
    is_order: bool
    is_rider: bool  # It follows another request, as the manner of doing something tends to.
    has_condition: bool


@lru_cache(10_000)  # The viewer asks for a wing's proposals at every page, and this is most of their cost.
def clauses_of(prompt: str) -> list[Clause]:
    clauses: list[Clause] = []
    for paragraph in _typed_paragraphs(prompt):
        for part in re.split(_BREAK, re.sub(_QUOTED, ".", paragraph).replace("’", "'")):
            opening = re.match(_OPENING, part := part.strip() + " ")
            assert opening
            if text := part[opening.end() :].strip():
                is_general = len(text.split()) <= _LONGEST_CLAUSE and not re.search(_LIST_ITEM, text)
                is_order = is_general and bool(opening["asks"] or re.match(_ORDER, text))
                has_condition = bool(re.search(_CONDITION, text))
                clauses.append(Clause(text, pairs_in(text), is_order, bool(clauses), has_condition))
    return clauses


def _typed_paragraphs(prompt: str) -> Iterator[str]:
    """Those before the first sign of pasting. Nothing marks where a paste ends, so all that follows is left out."""
    paragraphs = re.split(r"\n\s*\n", prompt.rstrip())
    # Of a long prompt, only an opening that is asked of the agent is surely the person's.
    if len(prompt) > _LONGEST_PARAGRAPH:
        paragraphs = paragraphs[:1] if re.match(rf"(?i){_FILLER}(?:{_ASKING})\b", prompt.replace(",", "")) else []
    for paragraph in paragraphs:
        typed, *pasted = re.split(r":(?:\s|$)", paragraph, maxsplit=1)
        if len(typed) > _LONGEST_PARAGRAPH or re.search(_PASTED, typed + ": " * len(pasted)):
            return
        yield typed
        if pasted:
            return


def terms_in(text: str) -> list[str]:
    words = re.findall(r"[^\W\d_]+(?:'[a-z]+)?", re.sub(r"\S+[/.]\S+", " ", text.lower()))
    terms = (_TELLING.get(word) or _term(word.partition("'")[0]) for word in words)
    return list(filter(None, terms))


def pairs_in(text: str, apart: int = _NEAR) -> frozenset[Pair]:
    """Terms that stand near each other, in either order. A pair is what two wordings of one wish have in common."""
    terms, plain = terms_in(text), _stems(_ROUTINE)
    near = ((one, other) for at, one in enumerate(terms) for other in terms[at + 1 : at + 1 + apart] if one != other)
    return frozenset((min(pair), max(pair)) for pair in near if not plain.issuperset(pair))


@lru_cache(maxsize=8_192)
def _term(word: str) -> str:
    return "" if word in STOP_WORDS or len(word) < 2 or stem(word) in _stems(_EMPTY) else stem(word)


@lru_cache
def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))
