"""The sets of questions that search is measured on, each with a palace that the real command line mined."""

import argparse
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import datasets
from harness import HINDBRAIN, run
from hindbrain.base.settings import load_settings
from hindbrain.operations.search import search
from hindbrain.operations.session import Palace, Session
from hindbrain.palace.records import Passage
from hindbrain.search.ranker import Weights
from scoring import by_answer, by_conversation, percentages

_EVERYTHING = {"limit": 100, "max_chars": 100_000}
_CODING_FIGURES = ("first hit", "in reply")


class Asked(NamedTuple):
    text: str
    wing: str
    kind: str
    group: str  # Questions of one group are never on both sides of a cross-validation.
    score: Callable[[dict], dict[str, float]]
    is_evidence: Callable[[Passage], bool]


class Suite(NamedTuple):
    name: str
    palace: Path | str
    questions: list[Asked]
    shown: tuple[str, ...]
    options: dict[str, int]  # Of each search.

    @property
    def is_coding(self) -> bool:
        return self.shown == _CODING_FIGURES

    def figures(self, replies: Iterable[dict]) -> str:
        scored = percentages(asked.score(reply) for asked, reply in zip(self.questions, replies, strict=True))
        return " / ".join(f"{scored[name]:.1f}" for name in self.shown)

    def replies(self, weights_for: Callable[[Asked], Weights]) -> list[dict]:
        """In this process, because the weights are not a setting."""
        found = []
        with Palace(load_settings(str(self.palace))) as palace:
            for asked in self.questions:
                palace.searcher.weights = weights_for(asked)
                found.append(search(Session(palace, ""), asked.text, wing=asked.wing, **self.options))
        return found


def add_options(parser: argparse.ArgumentParser) -> None:
    def resolved(path: str) -> Path:
        return Path(path).resolve()

    parser.add_argument("--history", nargs=2, type=resolved, action="append", default=[], metavar=("FOLDER", "FILE"))
    for flag in ("--locomo", "--longmemeval", "--keep"):
        parser.add_argument(flag, type=resolved)


def suites_of(options: argparse.Namespace, home: Path) -> list[Suite]:
    suites = [_coding_suite(home, *history) for history in options.history]
    if options.locomo:
        shown = ("recall@5", "recall@10", "evidence@4k")
        suites.append(_chat_suite("LoCoMo", home, datasets.locomo(options.locomo), shown))
    if options.longmemeval:
        suites.append(_chat_suite("LongMemEval", home, datasets.longmemeval(options.longmemeval), ("hit@1", "all@5")))
    return suites


def mine_haystack(haystack: datasets.Haystack, home: Path, palace: Path | str) -> None:
    folder = haystack.write(home / "transcripts")
    run([*HINDBRAIN, "mine", folder, "--mode", "convos", "--wing", haystack.wing, "--palace", palace])


def _coding_suite(home: Path, history: Path, questions: Path) -> Suite:
    name = questions.stem.removesuffix("questions").rstrip("-_")
    run([*HINDBRAIN, "mine", history, "--mode", "convos", "--palace", palace := home / f"{name}.db"])
    asked = [
        Asked(q.text, "", q.kind, q.conversation, partial(by_answer, q), lambda p, q=q: q.is_answered_in(p.text))
        for q in datasets.coding_questions(questions)
    ]
    return Suite(name, palace, asked, _CODING_FIGURES, {})


def _chat_suite(name: str, home: Path, haystacks: Iterable[datasets.Haystack], shown: tuple[str, ...]) -> Suite:
    palace, asked = home / f"{name}.db", []
    is_mined = palace.exists()
    for haystack in haystacks:
        if not is_mined:
            mine_haystack(haystack, home, palace)
        for q in haystack.questions:
            score = partial(by_conversation, q)
            asked.append(Asked(q.text, haystack.wing, "", haystack.wing, score, partial(_is_from_a_message, q)))
    return Suite(name, palace, asked, shown, _EVERYTHING)


def _is_from_a_message(question: datasets.Question, passage: Passage) -> bool:
    return any(passage.drawer.conversation == name and passage.text.strip() in text for name, text in question.messages)
