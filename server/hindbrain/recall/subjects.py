"""What a prompt is about, and whether it asks about the past.

A new palace is too small to show which words are common, so the commonest ones in requests to an agent are listed.
"""

import re

from hindbrain.palace.index import analyser
from hindbrain.palace.index.stop_words import content_terms

_FILLER = frozenset(
    """
    actually add ago agree agreed ahead already always another anything around back better change check choice choose
    chose chosen come conclude continue create decide decided decision decisions discuss discussed dont e earlier else
    end ended enough etc even ever every everything exactly explain feel find first fix fixed forget forgot g get give
    go going gone good got hello help hey hi im instead keep know last less let lets like look looks made make maybe
    mean need never new next nothing now ok okay one opt opted pick picked possible previous previously probably put
    rather really reason recall regarding remember remind right run said say see seem seems settle settled show since
    somehow something start still sure take talk talked tell thank thanks thing things think time today try understand
    update use used uses using versus via vs want way week well went whether without wonder work works write yeah yes
    yesterday yet
    """.split()  # noqa: SIM905
)
# These name a sort of thing, or a daily chore. In "the billing database" it is "billing" that says which.
_BROAD = frozenset(
    """
    amend api app approach backend branch bug bump change changelog ci code command comment commit config conflict
    current data database db description design diff engine error feature file finding format framework function issue
    language latest layer library lint linting main merge method module name onto open option package plan policy pr
    problem project provider push read rebase repo review schema script server service setup solution stack state
    storage store strategy system test tool user version
    """.split()  # noqa: SIM905
)
_BROAD_WEIGHT = 0.4
_MOST_TERMS = 24
_OPENING_TERMS = 8
_ASKS = (
    r"\b(?:(?:what|why|how|which|where|when|who)\b[^.?!\n]{0,60}"
    r"\b(?:(?:do|are|were)(?:n.t)? we|did (?:i|you)|deci(?:ded|sion)|chosen?|agreed)"
    r"|(?:did|have|had)(?:n.t)? we|remind me|you (?:remember|recall)|last time|we (?:decided|chose|agreed|discussed)"
    r"|why (?:was|were)|why [^.?!\n]{1,40} (?:and not|instead of|rather than)|what was the reason"
    r"|what(?:.s| is| was) our|^do we)\b"
)
_RECALLS = r"\b(?:did(?:n.t)? we (?:decide|choose|agree|pick|settle)|remind me|you (?:remember|recall)|last time)\b"
_CODE_NAME = r"[a-z][A-Z]|[a-zA-Z]_[a-zA-Z]|\w\w\.[a-zA-Z]|[A-Z]-\d"
_DECIDING = (
    "decid", "decision", "chose", "because", "agreed", "instead of", "rather than", "going with", "go with",
    "went with", "settled on", "we'll use", "we will use", "let's use", "we use", "we keep", "switched to", "picked",
)  # fmt: skip


def subject_of(prompt: str) -> dict[str, float]:
    """Its terms, each with a weight for how much such a word can say.

    A long prompt is read from both ends, since what was pasted is followed by its error or by the question.
    """
    opening = _terms_in(prompt.split(), _MOST_TERMS)
    if len(opening) < _MOST_TERMS:
        return opening
    ending = _terms_in(prompt.split()[::-1], _MOST_TERMS - _OPENING_TERMS)
    return dict(list(opening.items())[:_OPENING_TERMS]) | ending


def _terms_in(words: list[str], most: int) -> dict[str, float]:
    subject: dict[str, float] = {}
    for word in dict.fromkeys(" ".join(words).replace("'", " ").replace("’", " ").split()):
        bare = word.strip('.,;:!?"`()*').lower()
        # Every link to a project shares its host and path, so only its end says anything.
        terms = [] if bare in _FILLER else content_terms(bare.rstrip("/").rpartition("/")[2] if "://" in bare else word)
        weight = _BROAD_WEIGHT if bare.removesuffix("s") in _BROAD or bare.isdigit() else 1.0
        for term in filter(_is_word, terms):
            # The parts of one name or path come together, so each adds less than a word of its own.
            subject.setdefault(term, weight / len(terms) ** 0.5)
        if len(subject) >= most:
            break
    return subject


def _is_word(term: str) -> bool:
    """An emoji is rare, but is no subject."""
    return any(map(str.isalnum, term))


def names_in(prompt: str) -> set[str]:
    """Such as parseHeader, max_size, setup.py and ABC-123."""
    return {word for word in re.findall(r"\w+(?:[.-]\w+)*", prompt) if re.search(_CODE_NAME, word)}


def asks_about_the_past(prompt: str) -> bool:
    return re.search(_ASKS, prompt.lower()) is not None


def may_ask_about_the_present(prompt: str) -> bool:
    """A question with only "do we" or "are we" may as well be about the work in hand."""
    return not asks_about_the_past(re.sub(r"\b(?:do|are)(?:n.t)? we\b", "", prompt.lower()))


def asks_to_remember(prompt: str) -> bool:
    """Such a prompt looks beyond its conversation, even if its subject has come up there."""
    return re.search(_RECALLS, prompt.lower()) is not None


def deciding_terms() -> list[str]:
    return list(analyser.count_terms("decided decision chose because agreed instead rather settled"))


def sounds_decided(text: str) -> bool:
    lowered = text.lower().replace("’", "'")
    return any(cue in lowered for cue in _DECIDING)
