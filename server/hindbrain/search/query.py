"""What a query asks for. Any string is valid: no character of it is ever an operator."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from hindbrain.base import times
from hindbrain.base.names import fold_entity
from hindbrain.palace.index import analyser
from hindbrain.palace.index.analyser import is_unspaced
from hindbrain.palace.index.stop_words import STOP_WORDS, content_terms
from hindbrain.palace.records import Passage
from hindbrain.search.dates import Period, named_periods

_MOST_LITERALS = 8
# With a date and no other subject, these only ask what happened then.
_ASKING_TERMS = frozenset(
    content_terms("happen discuss talk work ask say tell go remember conversation session chat thing anything summary")
)
# Words that frame a question more often than they are its subject.
_FRAMING_TERMS = frozenset(
    content_terms(
        "ago currently day discuss first get go kind know last like likely long make mention month need new past recall"
        " recently recommend remember remind say sort suggest take talk tell thing think time total try type usually"
        " want week year"
    )
)
# A query of these alone names no subject, and asks where the work stands.
_RESUMING_CORE = frozenset(content_terms("leave stop continue resume pick work unfinished progress next"))
_RESUMING_TERMS = (
    _RESUMING_CORE | _ASKING_TERMS | _FRAMING_TERMS | {*content_terms("status step still open task thing")}
)
_FRAMING_WEIGHT = 0.6
_DATE_TERM_WEIGHT = 0.3  # A date in a query is mostly about when; its digits are also in every log.
_QUESTION = re.compile(r"(?i)^\W*(?:wh\w+|how|do|does|did|is|are|can|should)\b|\?\s*$").search
_LEFT_OFF = re.compile(r"(?i)\b(?:we|i|you) (?:leave|left) off\b|\bcatch (?:me|us) up\b").search
_NUMBERED = re.compile(r"\b[A-Z]{2,}-\d+\b|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,}\b").search
# An agent that asks on the user's behalf writes "the user".
_ABOUT_ME = re.compile(
    r"(?i)(?<![\w./-])(?:(?<!how do )(?<!how can )i|my|the user (?:want|prefer|like|say|said|ask)\w*)(?![\w/-])"
).search
_ABOUT_YOU = re.compile(r"(?i)\b(?:your|did you|you (?:\w+ed|said|told|gave|made|wrote|found|ran))\b").search
_AROUND_A_WORD = "\"'`“”‘’()[]{},;?!"
# What makes a word code: punctuation inside or before it, a trailing + or #, or a capital after a small letter.
_LOOKS_LIKE_CODE = re.compile(r"\w[^\w\s'’]+\w|^[^\w\s]+\w|[+#]$|_|[a-z][A-Z]").search
_QUOTED = re.compile(r'"([^"]{2,200})"|`([^`]{2,200})`|“([^”]{2,200})”').findall
_MOST_WORDS = 60
_LONGEST_NAME = 5  # In words; twice that in characters of a script without spaces.
_AROUND_A_NAME = "\"'`“”‘’()[]{}<>,;:?!？！，。"


class Query(NamedTuple):
    text: str
    terms: list[str]
    date_terms: frozenset[str]  # Those terms that only spell out a date.
    topic: str  # The text without its dates; empty if it only asks what happened at some time.
    literals: list[str]  # In lower case; a passage that holds one exactly ranks higher.
    periods: list[Period]
    subject: list[list[str]]  # The terms of each word that says what the query is about.

    @property
    def is_personal(self) -> bool:
        """Whether it asks about the user, and not about what the assistant said or how to do something."""
        return bool(_ABOUT_ME(self.text)) and not _ABOUT_YOU(self.text)

    @property
    def sole_word_terms(self) -> list[str]:
        """Empty unless the query is about one word, which may be an identifier."""
        terms = self.subject[0] if len(self.subject) == 1 else []
        # A hash is written at many lengths, and all share its short form.
        return terms[1:] if len(terms) == 2 and terms[0][: analyser.SHORT_HASH_CHARS] == terms[1] else terms

    @property
    def pasted_terms(self) -> list[str]:
        """Empty unless it looks like a line of output, such as an error: it has code in it, and is no question."""
        return self.terms if len(self.literals) > 1 and not _QUESTION(self.text) else []

    @property
    def is_a_number(self) -> bool:
        """Whether its one word is a hash or a ticket's id, such as ENT-297."""
        return bool(self.sole_word_terms and _NUMBERED(self.topic))

    @property
    def asks_where_work_stands(self) -> bool:
        is_bare = _RESUMING_TERMS.issuperset(self.terms) and not _RESUMING_CORE.isdisjoint(self.terms)
        return is_bare or bool(_LEFT_OFF(self.text))

    def names_time_of(self, passage: Passage) -> bool:
        said = times.parse(passage.drawer.said_at)
        return any(period.start <= said < period.end for period in self.periods)

    def respelt(self, words: Mapping[str, str]) -> "Query":
        text, topic = (
            re.sub(r"\w+", lambda word: words.get(word[0], word[0]), each) for each in (self.text, self.topic)
        )
        return self._replace(
            text=text, terms=_terms(text), topic=topic, literals=_literals(topic), subject=_subject(topic)
        )

    def weight_of(self, term: str) -> float:
        return _DATE_TERM_WEIGHT if term in self.date_terms else _FRAMING_WEIGHT if term in _FRAMING_TERMS else 1.0


def parse_query(text: str, now: datetime | None, within: Period | None = None) -> Query:
    """Without `now`, dates are words like any other. `within` is the time that a filter keeps to."""
    periods = named_periods(text, now) if now else []
    without_dates = text
    for words in {period.words for period in periods}:
        without_dates = without_dates.replace(words, " ")
    terms = _terms(text)
    date_terms = frozenset(terms) - analyser.count_terms(without_dates).keys()
    if (periods or within) and text.strip() and _ASKING_TERMS.issuperset(content_terms(without_dates)):
        spelled = [term for term in terms if term in date_terms]
        return Query(text, spelled, date_terms, "", [], periods or [period for period in [within] if period], [])
    return Query(text, terms, date_terms, without_dates, _literals(without_dates), periods, _subject(without_dates))


def _terms(text: str) -> list[str]:
    return content_terms(text) or list(analyser.count_terms(text))


def _subject(topic: str) -> list[list[str]]:
    return [terms for terms in map(content_terms, topic.split()) if not _FRAMING_TERMS.issuperset(terms)]


def _literals(text: str) -> list[str]:
    found = ["".join(groups) for groups in _QUOTED(text)]
    words = [word.strip(_AROUND_A_WORD).rstrip(".:") for word in text.split()]
    found += filter(_LOOKS_LIKE_CODE, words)
    if len(words) > 1:
        # The whole query, for when it is a pasted error or a remembered phrase.
        found.insert(0, text.strip().rstrip("?."))
    return list(dict.fromkeys(plain(literal) for literal in found if literal.strip()))[:_MOST_LITERALS]


def plain(text: str) -> str:
    return " ".join(text.lower().split())


def possible_entities(query: str) -> set[str]:
    """Folded, as facts are compared."""
    words = [re.sub(r"['’]s$", "", word.strip(_AROUND_A_NAME).rstrip(".")) for word in query.split()[:_MOST_WORDS]]
    found = set()
    for start in range(len(words)):
        for run in (words[start : start + length] for length in range(1, _LONGEST_NAME + 1)):
            # A lone stop word is a name only if it is written as one, like "US" or "IT".
            if not all(word.lower() in STOP_WORDS and not (word.isupper() and len(word) > 1) for word in run):
                found.add(" ".join(run))
    for word in words:
        if any(map(is_unspaced, word := word[:_MOST_WORDS])):
            pieces = re.findall(r"[ -~]+|.", word)
            lengths = range(1, 2 * _LONGEST_NAME)
            found.update("".join(pieces[at : at + length]) for at in range(len(pieces)) for length in lengths)
    return {fold_entity(name) for name in found} - {""}
