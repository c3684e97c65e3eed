"""How a list of hits is scored against a question's evidence."""

import statistics
from collections.abc import Iterable, Iterator, Sequence

from datasets import ABSENT, CodingQuestion, Question

READ_CHARS = 4_000


def by_conversation(question: Question, reply: dict) -> dict[str, float]:
    """Conversations rank by their first hit."""
    hits = reply["results"]
    ranked = list(dict.fromkeys(hit.get("conversation") for hit in hits))
    gold = question.conversations
    figures = {f"recall@{k}": len(gold.intersection(ranked[:k])) / len(gold) for k in (5, 10)}
    figures |= {"hit@1": float(bool(gold.intersection(ranked[:1]))), "all@5": float(gold <= set(ranked[:5]))}
    if question.messages:
        read = list(_first_read(hits))
        whole = [any(name == found and text in part for found, part in read) for name, text in question.messages]
        figures["evidence@4k"] = statistics.mean(whole)
    return figures


def by_answer(question: CodingQuestion, reply: dict) -> dict[str, float]:
    if question.kind == ABSENT:
        return {"weak if absent": "weak" in reply}
    first, anywhere = (any(map(question.is_answered_in, _texts(part))) for part in (reply["results"][:1], reply))
    return {"first hit": first, "in reply": anywhere, "weak": "weak" in reply}


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)


def percentages(scored: Iterable[dict[str, float]]) -> dict[str, float]:
    columns: dict[str, list[float]] = {}
    for figures in scored:
        for name, value in figures.items():
            columns.setdefault(name, []).append(value)
    return {name: 100 * statistics.mean(values) for name, values in columns.items()}


def _first_read(hits: Sequence[dict]) -> Iterable[tuple[str, str]]:
    left = READ_CHARS
    for hit in hits:
        if left <= 0:
            return
        yield hit.get("conversation"), hit["text"][:left]
        left -= len(hit["text"])
