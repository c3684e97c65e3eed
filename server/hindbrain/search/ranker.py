"""How signals become one score. Every store and every kind of text shares this."""

from typing import NamedTuple

import numpy as np

from hindbrain.search.catalog import Scores


class Weights(NamedTuple):
    """How much each signal counts. A weight of 0 turns its signal off. `benchmarks/tune.py` fits most of them."""

    meaning: float = 0.58  # The vectors' share of a passage's own score; keywords have the rest.
    feedback: float = 0.45  # The nearest passages say what the query is about better than its few words do.
    # Added to a passage's own score:
    neighbours: float = 0.53  # In a chat, an answer often lacks the words of the message that stands next to it.
    exchange: float = 1.07  # A query's words may be shared out over a few messages in a row,
    conversation: float = 0.62  # or over a whole conversation, which may come back to the subject again and again.
    conclusion: float = 1.53  # Whatever matches in a turn, its conclusion says what came of it; narration does not.
    request: float = 0.29  # The prompt of the turn matches.
    earlier_turn: float = 0.17  # The subject came up in the turn before, and the prompt is only "do that".
    calls: float = 0.31  # A command or its output in the turn matches.
    # The share that a passage gains:
    date: float = 2.0  # The query names the time at which it was said.
    literal: float = 0.5  # The exact identifier, flag or phrase beats its words in another order.
    speaker: float = 0.2  # The query names who said it.
    project: float = 0.15  # The current project is the likelier subject.
    document: float = 0.75  # Plans and commit messages give reasons.
    # The share that it loses:
    machine: float = 0.42  # Tools and subagents printed it. A file or page that was only fetched loses this twice.
    question: float = 0.06  # It asks, and so does not tell.
    own_words: float = 0.38  # A question about "I" or "my" is answered by the user, and this is by another.
    brevity: float = 0.17  # "Yes, do that" matches easily and tells little.
    depth: float = 0.34  # An agent leads with its answer, so this is lost again and again further down.
    repeat: float = 0.5  # A better hit shows the same text.
    same_turn: float = 0.2  # A better hit comes from the same turn.


WEIGHTS = Weights()


class Traits(NamedTuple):
    """What passages are like, whichever words they match. Each says how many times its weight applies."""

    project: Scores
    document: Scores
    machine: Scores
    question: Scores
    own_words: Scores
    brevity: Scores
    depth: Scores
    plainness: Scores  # A factor with no weight: below 1 for a log or a huge drawer.


class Signals(NamedTuple):
    """How well candidates and what surrounds them match, the best match being 1."""

    own: Scores
    neighbours: Scores
    exchange: Scores
    conversation: Scores
    conclusion: Scores
    request: Scores
    earlier_turn: Scores
    calls: Scores
    in_period: Scores


_ADDED = ("neighbours", "exchange", "conversation", "conclusion", "request", "earlier_turn", "calls")
_GAINED = ("project", "document")
LOST = ("machine", "question", "own_words", "brevity", "depth")
FITTED = (*_ADDED, "document", *LOST)


def score(signals: Signals, traits: Traits, weights: Weights) -> Scores:
    total = signals.own + sum(getattr(weights, name) * getattr(signals, name) for name in _ADDED)
    return np.asarray((total + weights.date * signals.in_period * np.maximum(total, 0.3)) * worth(traits, weights))


def worth(traits: Traits, weights: Weights) -> Scores:
    changes = [(name, getattr(weights, name)) for name in _GAINED] + [(name, -getattr(weights, name)) for name in LOST]
    return np.asarray(
        traits.plainness * np.exp(sum(getattr(traits, name) * float(np.log1p(change)) for name, change in changes))
    )
