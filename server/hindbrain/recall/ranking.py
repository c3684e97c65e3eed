"""How signals become one score. Every store and every kind of text shares this."""

from typing import NamedTuple

import numpy as np

from hindbrain.palace.passages import VOICES
from hindbrain.palace.records import KINDS
from hindbrain.recall.catalog import Catalog, Mask, Numbers, Scores


class Weights(NamedTuple):
    meaning: float = 0.4  # The vectors' share of a passage's own score; keywords have the rest.
    neighbours: float = 0.3  # An answer often lacks the words of the question that stands next to it.
    conversation: float = 0.2  # A query's words may be spread over a whole conversation.
    date: float = 0.5  # The query names the time at which it was said.
    literal: float = 0.5  # The exact identifier, flag or phrase beats its words in another order.
    repeat: float = 0.5  # A text that a better hit already showed counts for this share.
    project: float = 0.15  # The current project is the likelier subject.
    machine: float = 0.7  # What tools and subagents print counts for this share of what people say.


WEIGHTS = Weights()
NEIGHBOUR_SHARES = (1.0, 0.5)  # By distance.


class Signals(NamedTuple):
    """One entry for each candidate passage, except the first two, which are indexed by passage number."""

    keywords: Scores  # From 0 to 1, the best match being 1.
    meaning: Scores | None  # The same; NaN where a passage has no vector.
    conversation: Scores
    in_period: Scores
    in_project: Mask


def neighbours_of(catalog: Catalog, passages: Numbers) -> list[tuple[float, Numbers]]:
    found = []
    for direction in ("previous", "next"):
        others = passages
        for share in NEIGHBOUR_SHARES:
            others = catalog[direction][others]
            found.append((share, others))
    return found


def score(catalog: Catalog, passages: Numbers, signals: Signals, weights: Weights) -> Scores:
    def own(numbers: Numbers) -> Scores:
        keywords = signals.keywords[numbers]
        if signals.meaning is None:
            return keywords
        meaning = signals.meaning[numbers]
        return keywords + weights.meaning * np.where(np.isnan(meaning), 0, meaning - keywords)

    total = own(passages)
    context: Scores = np.zeros(len(passages), np.float32)
    for share, others in neighbours_of(catalog, passages):
        # A long text gains nothing from its own other parts.
        is_other = catalog["drawer"][others] != catalog["drawer"][passages]
        context = np.maximum(context, share * own(others) * is_other)
    # A note, a file or a tool call has no conversation to back it, so it stands in for its own.
    is_message = catalog["kind"][passages] == KINDS.index("message")
    context = np.where(is_message, context, 0.5 * total)
    conversation = np.where(is_message, signals.conversation, total)
    total = total + weights.neighbours * context + weights.conversation * conversation
    total = total + weights.date * signals.in_period * np.maximum(total, 0.3)
    return np.asarray(total * prior(catalog, passages, weights) * (1 + weights.project * signals.in_project))


def score_by_time(catalog: Catalog, passages: Numbers, signals: Signals, weights: Weights) -> Scores:
    """For a query that only asks what happened at some time: what people said then, the fuller texts first."""
    substance = np.minimum(catalog["distinct"][passages] / 40, 1) * (catalog["kind"][passages] != KINDS.index("tool"))
    by_person = catalog["voice"][passages] == VOICES.index("person")
    total = signals.in_period**2 * (0.5 + 0.3 * substance + 0.2 * by_person) + 0.1 * signals.keywords[passages]
    return np.asarray(total * prior(catalog, passages, weights) * (1 + weights.project * signals.in_project))


def prior(catalog: Catalog, passages: Numbers, weights: Weights) -> Scores:
    """How much a passage is worth whatever the query."""
    shares = {"subagent": weights.machine, "tool": weights.machine, "dump": weights.machine**2}
    by_voice = np.array([shares.get(voice, 1.0) for voice in VOICES])[catalog["voice"][passages]]
    # A log says a few words over and over, and a huge text has a passage for every query.
    variety = np.minimum(1, 0.4 + 1.5 * catalog["distinct"][passages] / np.maximum(catalog["length"][passages], 1))
    bulk = np.maximum(1, catalog["siblings"][passages] / 8) ** -0.1
    return np.asarray(by_voice * variety * bulk)
