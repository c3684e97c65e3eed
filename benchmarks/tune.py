"""Fits the ranker's weights, and cross-validates them: `python benchmarks/tune.py`, with the sets of `recall.py`.

The fit makes a passage that holds the answer as likely as it can to rank first. Each set counts the same. Figures come
from whole searches, with weights that were fitted without the question's conversation, or without its whole set.
"""

import argparse
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from harness import print_table, throwaway_home
from hindbrain.base.settings import load_settings
from hindbrain.operations.session import Palace
from hindbrain.palace.records import Filter
from hindbrain.search import ranker
from hindbrain.search.query import parse_query
from suites import Suite, add_options, suites_of

FOLDS = 4
_CANDIDATES = 150
_MOST_QUESTIONS = 350  # Of one set.
_SHARPNESS = 7.5  # A candidate's chance is its score to this power.
_STEPS, _RATE = 80, 0.06


class Example(NamedTuple):
    suite: str
    fold: int
    table: np.ndarray  # A row for each signal and trait, and a column for each candidate.
    is_evidence: np.ndarray


def folds_of(suite: Suite) -> dict[str, int]:
    return {group: n % FOLDS for n, group in enumerate(sorted({asked.group for asked in suite.questions}))}


def examples_of(suite: Suite) -> list[Example]:
    found, folds = [], folds_of(suite)
    with Palace(load_settings(str(suite.palace))) as palace:
        palace.catch_up()
        for asked in suite.questions[:: len(suite.questions) // _MOST_QUESTIONS + 1]:
            query, where = parse_query(asked.text, datetime.now().astimezone()), Filter(_wings(asked.wing))
            numbers, signals, traits = palace.searcher.candidates(query, where, palace.model.embedder())
            top = np.argsort(-ranker.score(signals, traits, ranker.WEIGHTS))[:_CANDIDATES]
            passages = palace.store.index.passages(numbers[top].tolist())
            is_evidence = np.array([asked.is_evidence(passages[number]) for number in numbers[top]])
            if query.topic and len(top) == _CANDIDATES and is_evidence.any():
                table = np.array([*signals, *traits], np.float32)[:, top]
                found.append(Example(suite.name, folds[asked.group], table, is_evidence))
    return found


def _wings(wing: str) -> tuple[str, ...] | None:
    return (wing,) if wing else None


def fitted(examples: Sequence[Example]) -> ranker.Weights:
    """By Adam, on gradients from finite differences. It starts from even weights, not from the shipped ones."""
    table = np.stack([example.table for example in examples], axis=1)
    signals, traits = np.split(table, [len(ranker.Signals._fields)])
    is_evidence, names = np.array([e.is_evidence for e in examples]), [e.suite for e in examples]
    shares = np.array([1 / names.count(name) for name in names])

    def weights(values: np.ndarray) -> ranker.Weights:
        return ranker.WEIGHTS._replace(**dict(zip(ranker.FITTED, values.tolist(), strict=True)))

    def loss(values: np.ndarray) -> float:
        scores = ranker.score(ranker.Signals(*signals), ranker.Traits(*traits), weights(values))
        chances = (scores / scores.max(axis=1, keepdims=True)) ** _SHARPNESS + 1e-20
        return float(shares @ np.log(chances.sum(axis=1) / (chances * is_evidence).sum(axis=1)))

    values, mean, square = np.full(len(ranker.FITTED), 0.2), 0.0, 0.0
    most = np.array([0.9 if name in ranker.LOST else 3 for name in ranker.FITTED])
    for step in range(1, _STEPS + 1):
        here = loss(values)
        gradient = np.array([loss(values + nudge) - here for nudge in 0.002 * np.eye(len(values))])
        mean, square = 0.7 * mean + 0.3 * gradient, 0.9 * square + 0.1 * gradient**2
        values = np.clip(values - _RATE * (1 - step / _STEPS) * mean / (np.sqrt(square) + 1e-12), 0, most)
    return weights(values.round(2))


def main(suites: list[Suite]) -> None:
    examples = [example for suite in suites for example in examples_of(suite)]
    by_fold = [fitted([e for e in examples if e.fold != fold]) for fold in range(FOLDS)]
    columns = [fitted(examples), *by_fold]
    print_table(
        ["Weight", "Fitted to all", *(f"Fold {n + 1}" for n in range(FOLDS))],
        ([name, *(getattr(weights, name) for weights in columns)] for name in ranker.FITTED),
    )

    def row(suite: Suite) -> list[str]:
        folds, apart = folds_of(suite), fitted([e for e in examples if e.suite != suite.name] or examples)
        choices = (lambda asked: by_fold[folds[asked.group]], lambda _: apart)
        return [suite.name, " / ".join(suite.shown), *(suite.figures(suite.replies(choose)) for choose in choices)]

    print_table(["Set", "Figures", "Without the conversation", "Without the set"], map(row, suites))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    arguments = parser.parse_args()
    with throwaway_home(arguments.keep) as folder:
        main(suites_of(arguments, folder))
