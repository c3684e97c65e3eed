"""What was concluded in other conversations that bears on a prompt. Usually nothing.

Only messages and notes are searched, so no tool's output is ever brought back this way.
"""

import re
from typing import NamedTuple

from hindbrain.palace.index.stop_words import content_terms
from hindbrain.palace.records import Filter
from hindbrain.palace.store import Store
from hindbrain.recall.light_search import LightSearch, Match, Place
from hindbrain.recall.quotes import Quote
from hindbrain.recall.subjects import (
    asks_about_the_past,
    asks_to_remember,
    deciding_terms,
    may_ask_about_the_present,
    names_in,
    sounds_decided,
    subject_of,
)
from hindbrain.recall.turns import conclusion_of

MOST_HITS = 3
_READ_CHARS = 2_000
_LONGEST_PROMPT = 2_000  # A longer one brings its own context.
_LONGEST_QUESTION = 400
_LONGEST_REQUEST = 200  # A longer prompt may hold something that was pasted.
_SAME_REQUEST = 0.9
_SHORTEST_ANSWER = 40
_SHORTEST_UNASKED = 160  # A shorter reply only reports that the job is done.
_MOST_TRIED = 8
_NEAR_THE_BEST = 0.8
# Added to each term's rarity in a question about the past, whose subject is often a common word in the project.
_EVENNESS_IF_ASKED = 10.0
# What the matched words that are new to this conversation must weigh. A rare word weighs about 6.
_LEAST_NEW_WEIGHT = 10.0
# No passage holds most of a long prompt, so one that holds less than this share needs weightier words.
_MOST_OF_IT, _LEAST_NEW_WEIGHT_OF_A_PART = 0.5, 25.0
_LEAST_RARITY = 3.0  # A word in more than one passage in twenty is the project's everyday talk.
_LEAST_NEW_SHARE, _LEAST_NEW_SHARE_IF_ASKED = 0.35, 0.5
_RARE, _LEAST_RARE_WORDS = 5.3, 3  # A rare word is in one passage in two hundred.
_NEARLY_ALL, _LEAST_WORDS_OF_A_WHOLE = 0.85, 5
_SIMILAR_REQUEST = 0.7
_ECHO_SHARE = 0.8
_SHORTEST_ECHO = 30
_PASTED_WORDS = 14


class _Threshold(NamedTuple):
    """How much of a prompt a passage must hold to be quoted."""

    share: float
    terms: float  # A broad word counts as part of one.


_ASKED = _Threshold(0.6, 1)
_UNDECIDED_SHARE = 0.7
_ASKED_ELSEWHERE = _Threshold(0.95, 1.4)
_UNASKED = _Threshold(0.33, 2.4)
_UNASKED_ELSEWHERE = _Threshold(0.9, 5)


def quotes_for_prompt(store: Store, prompt: str, place: Place) -> list[Quote]:
    if len(prompt) > _LONGEST_PROMPT:
        return []
    subject = subject_of(prompt)
    asks = len(prompt) <= _LONGEST_QUESTION and asks_about_the_past(prompt)
    here, elsewhere = (_ASKED, _ASKED_ELSEWHERE) if asks else (_UNASKED, _UNASKED_ELSEWHERE)
    weight = sum(subject.values())
    # "What did we decide about the database?" has only a broad word, which will do where something was decided.
    if not subject or (weight < here.terms and not asks):
        return []

    def is_strong(match: Match) -> bool:
        threshold = here if match.is_own else elsewhere
        held = sum(subject[term] for term in match.terms)
        if match.share < threshold.share - 1e-6 or match.passage.drawer.agent:
            return False
        if not asks:
            return held >= threshold.terms
        is_decided = _is_decided(match)
        if match.is_own:
            return is_decided or (held >= threshold.terms and match.share >= _UNDECIDED_SHARE)
        return held >= threshold.terms and is_decided

    def merit(match: Match) -> float:
        return match.share + (0.3 if asks and _is_decided(match) else 0) - (0.1 if _is_question(match) else 0)

    search = LightSearch(store, subject, _EVENNESS_IF_ASKED if asks else 0)
    cues = deciding_terms() if asks else ()
    strong = list(filter(is_strong, search.matches(here.share, ("message", "note"), place, cues)))
    if len(prompt) > _LONGEST_REQUEST and any(_was_pasted(match, prompt) for match in strong[:_MOST_TRIED]):
        return []
    if not asks and any(_cites_the_same_line(match, prompt) for match in strong[:_MOST_TRIED]):
        return []
    known: set[str] = set()
    if strong and not (asks and asks_to_remember(prompt)):
        so_far = _said_so_far(store, place)
        known = search.held_by(so_far)
        if asks and so_far and may_ask_about_the_present(prompt):
            strong = [match for match in strong if match.share >= _NEARLY_ALL or _is_ruling(match)]
        strong = [match for match in strong if _is_news(search, match, known, asks)]
    strong = [match for match in strong if match.is_own] or strong
    strong.sort(key=lambda match: (round(merit(match), 3), match.passage.drawer.said_at), reverse=True)
    best = [match for match in strong[:_MOST_TRIED] if merit(match) >= _NEAR_THE_BEST * merit(strong[0])]
    quotes: list[Quote] = []
    for match in best:
        quote = _answer(store, match, subject) if asks else _finding(store, match, prompt)
        if quote and not (asks or _shares_a_subject(search, match, known, prompt, quote)):
            break  # If the best match is chance, so are the weaker ones.
        if quote and not any(_repeats(quote, other) for other in quotes):
            quotes.append(quote)
        if len(quotes) == (MOST_HITS if asks else 1):
            break
    return quotes


def _said_so_far(store: Store, place: Place) -> list[int]:
    """The passages of this conversation's messages, but for the prompt, which some hosts have already written."""
    where = Filter(kinds=("message",), conversation=place.conversation)
    newest = store.drawers.newest(where, 1) if place.conversation else []
    if not newest:
        return []
    return store.index.passages_in(where._replace(before=newest[0].said_at) if newest[0].speaker == "user" else where)


def _is_news(search: LightSearch, match: Match, known: set[str], asks: bool) -> bool:
    """A follow-up matches by words that its own conversation has already used."""
    new = match.terms - known
    if search.weight_of(new) < (_LEAST_NEW_SHARE_IF_ASKED if asks else _LEAST_NEW_SHARE) * search.weight_of(
        match.terms
    ):
        return False
    telling = search.weight_of(term for term in new if search.rarities[term] >= _LEAST_RARITY)
    return asks or telling >= (_LEAST_NEW_WEIGHT if match.share >= _MOST_OF_IT else _LEAST_NEW_WEIGHT_OF_A_PART)


def _shares_a_subject(search: LightSearch, match: Match, known: set[str], prompt: str, quote: Quote) -> bool:
    """In a long history, some passage holds any two or three words by chance."""
    telling = {term for term in match.terms - known if search.rarities[term] >= _LEAST_RARITY}
    text = match.passage.text.lower()
    return (
        any(name.lower() in text and telling.intersection(content_terms(name)) for name in names_in(prompt))
        or sum(search.rarities[term] >= _RARE for term in telling) >= _LEAST_RARE_WORDS
        or (match.share >= _NEARLY_ALL and len(match.terms) >= _LEAST_WORDS_OF_A_WHOLE)
        or (match.share >= _SIMILAR_REQUEST and _is_ruling(match))
        or (match.share >= _SIMILAR_REQUEST and bool(quote.question) and telling.issubset(content_terms(quote.text)))
    )


def _cites_the_same_line(match: Match, prompt: str) -> bool:
    """Then the prompt was copied from that reply, as a review's findings are."""
    lines = re.findall(r"\b\w+\.[a-z]+:\d+", prompt)
    return match.passage.drawer.speaker == "assistant" and any(line in match.passage.text for line in lines)


def _was_pasted(match: Match, prompt: str) -> bool:
    """Whoever pastes an agent's reply has brought what they need of that conversation."""
    text = match.passage.text
    if match.passage.drawer.speaker != "assistant":
        return False
    words, typed = re.findall(r"\w+", text), " ".join(re.findall(r"\w+", prompt))
    return any(" ".join(words[at : at + _PASTED_WORDS]) in typed for at in range(0, len(words) - _PASTED_WORDS, 3))


def _is_question(match: Match) -> bool:
    return match.passage.drawer.speaker == "user" and match.passage.text.rstrip().endswith("?")


def _is_decided(match: Match) -> bool:
    return match.passage.drawer.kind == "note" or (sounds_decided(match.passage.text) and not _is_question(match))


def _is_ruling(match: Match) -> bool:
    """A note, or a short decision of the user's."""
    drawer, text = match.passage.drawer, match.passage.text
    return drawer.kind == "note" or (drawer.speaker == "user" and len(text) <= _LONGEST_QUESTION and _is_decided(match))


def _repeats(one: Quote, other: Quote) -> bool:
    same_question = bool(one.question) and one.question == other.question
    return one.drawer.id == other.drawer.id or one.text.split() == other.text.split() or same_question


def _answer(store: Store, match: Match, subject: dict[str, float]) -> Quote | None:
    """For a question about the past. Narration, an earlier question or the same request gives way to its conclusion."""
    drawer, text = match.passage.drawer, match.passage.text
    as_it_is = Quote(drawer, text, match.terms, match.is_own)
    if drawer.kind == "note":
        return as_it_is
    if drawer.speaker == "user":
        said = subject_of(text).keys()
        if not _is_question(match) and len(said - subject.keys()) > len(said) // 5:
            return as_it_is
    conclusion = conclusion_of(store, drawer)
    if conclusion and conclusion.id == drawer.id:
        return as_it_is
    if not conclusion or len(conclusion.text) < _SHORTEST_ANSWER:
        return None
    if drawer.speaker == "user":
        return Quote(conclusion, conclusion.text[:_READ_CHARS], (), match.is_own, question=text)
    ending = conclusion.text[:_READ_CHARS]
    return Quote(conclusion, ending, match.terms, match.is_own) if _is_about(ending, match) else None


def _finding(store: Store, match: Match, prompt: str) -> Quote | None:
    """For any other prompt: a note, a user's decision, or what the matching turn concluded."""
    drawer, text = match.passage.drawer, match.passage.text
    if _is_ruling(match) and (news := _without_echoes(text, prompt)):
        return Quote(drawer, news, match.terms, match.is_own)
    conclusion = conclusion_of(store, drawer) if drawer.kind == "message" else None
    if not conclusion:
        return None
    start = match.passage.start if conclusion.id == drawer.id else 0
    text = conclusion.text[start : start + _READ_CHARS]
    news = _without_echoes(text, prompt)
    question = drawer.text if drawer.speaker == "user" else ""
    is_repeated = 0 < len(question) <= _LONGEST_REQUEST and match.share >= _SAME_REQUEST
    if len(news) < _SHORTEST_UNASKED or not (is_repeated or _is_about(text, match)):
        return None
    return Quote(conclusion, "…" * bool(start) + news, (), match.is_own, question)


def _is_about(text: str, match: Match) -> bool:
    return len(match.terms.intersection(content_terms(text))) >= min(len(match.terms), max(2, len(match.terms) // 5))


def _without_echoes(text: str, prompt: str) -> str:
    said = set(content_terms(prompt))

    def is_echo(sentence: str) -> bool:
        terms = set(content_terms(sentence))
        return len(sentence) >= _SHORTEST_ECHO and len(terms & said) >= _ECHO_SHARE * len(terms) > 0

    return " ".join(sentence for sentence in re.split(r"(?<=[.?!])\s+|\n+", text) if not is_echo(sentence))
