"""Proposes as rules the instructions that a person gave in several conversations. Too slow for a hook."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hindbrain.palace.records import RULES_ROOM, Drawer, Filter, make_id
from hindbrain.palace.slots import Slot
from hindbrain.palace.store import Store
from hindbrain.work.rules.clauses import Clause, Pair, clauses_of, pairs_in, terms_in

_MOST_PROMPTS = 10_000
_FEWEST_CONVERSATIONS = 3
_FEWEST_WITH_CONDITION = 2
_LEAST_ORDER_SHARE = 0.6  # Words that are mostly said outside orders name a subject of the project.
_TEMPLATE_CHARS = 150
_TYPICAL_SHARE = 0.45  # A term adds to a wording if more of the clauses than this have it.
_APART_IN_DOCUMENTS = 2  # In a long document, terms that stand further apart meet by chance.
_ID_LENGTH = 8

# Proposals that were kept or dismissed, by id: their clauses, each as a drawer's id and a place. It holds no text.
_SETTLED: Slot[dict[str, list[str]]] = Slot("rules settled", lambda text: json.loads(text or "{}"), json.dumps)


class Saying(NamedTuple):
    drawer: Drawer
    place: int
    clause: Clause

    @property
    def key(self) -> str:
        return f"{self.drawer.id}:{self.place}"


class Proposal(NamedTuple):
    pair: Pair
    sayings: list[Saying]  # The oldest first.
    strength: float

    @property
    def id(self) -> str:
        return make_id("rule", self.sayings[0].key, *self.pair)[:_ID_LENGTH]

    @property
    def conversations(self) -> int:
        return _conversations(self.sayings)

    @property
    def constant_terms(self) -> set[str]:
        """Those that most of its clauses have."""
        counts = Counter(term for saying in self.sayings for term in set(terms_in(saying.clause.text)))
        return {term for term, count in counts.items() if 3 * count > 2 * len(self.sayings)}

    @property
    def wording(self) -> str:
        """The clause that has most in common with the others, and least of its own."""
        terms = [set(terms_in(saying.clause.text)) for saying in self.sayings]
        counts = Counter(term for each in terms for term in each)
        merits = [sum(counts[term] / len(terms) - _TYPICAL_SHARE for term in sorted(each)) for each in terms]
        texts = [saying.clause.text for saying in self.sayings]
        return max(zip(merits, texts, strict=True), key=lambda each: (round(each[0], 6), -len(each[1])))[1]


def proposals(store: Store, wing: str, documents: Sequence[str] = ()) -> list[Proposal]:
    """The strongest first. `documents` are the instructions that the project's agents read already."""
    notes = store.drawers.each(Filter((wing,), RULES_ROOM, ("note",)))
    ruled = [note.text for note in notes if _is_own(note)]
    sentences = (sentence for text in documents for sentence in re.split(r"\n|[.!?]\s", text))
    documented = [(pairs_in(sentence, _APART_IN_DOCUMENTS), set(terms_in(sentence))) for sentence in sentences]

    def is_documented(proposal: Proposal) -> bool:
        needed = proposal.constant_terms
        return any(proposal.pair in pairs and terms >= needed for pairs, terms in documented)

    unsettled = _unsettled(store, wing)
    return [each for each in unsettled if not is_documented(each) and not any(_says(text, each) for text in ruled)]


def settle(store: Store, proposal: Proposal) -> None:
    with store.writing():
        settled = store.ledger.value(_SETTLED)
        store.ledger.set_value(_SETTLED, {**settled, proposal.id: [saying.key for saying in proposal.sayings]})


def is_settled(store: Store, key: str) -> bool:
    return key in store.ledger.value(_SETTLED)


def settle_by_note(store: Store, wing: str, text: str) -> None:
    """So that a rule which was filed as a note stays out once that note is reworded or forgotten."""
    for proposal in _unsettled(store, wing):
        if _says(text, proposal):
            settle(store, proposal)


def _says(text: str, proposal: Proposal) -> bool:
    return set(terms_in(text)).issuperset(proposal.pair)


def _unsettled(store: Store, wing: str) -> list[Proposal]:
    by_pair: dict[Pair, list[Saying]] = defaultdict(list)
    for saying in _sayings(store, wing):
        for pair in saying.clause.pairs:
            by_pair[pair].append(saying)
    found = filter(None, (_proposal(pair, sayings) for pair, sayings in by_pair.items() if len(sayings) > 1))
    settled = {key for keys in store.ledger.value(_SETTLED).values() for key in keys}
    taken: set[str] = set()
    chosen = []
    # One instruction has many pairs. The strongest stands for it, and takes its clauses from the rest.
    for proposal in sorted(found, key=lambda each: (-each.strength, each.pair)):
        keys = {saying.key for saying in proposal.sayings}
        if 2 * len(keys & taken) < len(keys):
            taken |= keys
            if len(keys & settled) < _FEWEST_WITH_CONDITION:
                chosen.append(proposal)
    return chosen


def _proposal(pair: Pair, sayings: list[Saying]) -> Proposal | None:
    orders = [saying for saying in sayings if saying.clause.is_order]
    share, conversations = len(orders) / len(sayings), _conversations(orders)
    conditional = _conversations([saying for saying in orders if saying.clause.has_condition])
    if share < _LEAST_ORDER_SHARE or (conversations < _FEWEST_CONVERSATIONS and conditional < _FEWEST_WITH_CONDITION):
        return None
    riders = _conversations([saying for saying in orders if saying.clause.is_rider])
    # The pair should be most of what the clause says, and not two words of a long one.
    weight = sum(2 / max(3, len(terms_in(saying.clause.text))) for saying in orders) / len(orders)
    return Proposal(pair, orders, (conversations + riders + conditional) * share * weight)


def _conversations(sayings: Sequence[Saying]) -> int:
    return len({(saying.drawer.host, saying.drawer.conversation) for saying in sayings})


def _sayings(store: Store, wing: str) -> Iterator[Saying]:
    prompts = store.drawers.newest(Filter((wing,), kinds=("message",), speaker="user"), _MOST_PROMPTS)
    seen: set[str] = set()
    for prompt in reversed(prompts):
        # Nobody types a long text twice: it is a template, or a program sent it.
        is_template = len(prompt.text) > _TEMPLATE_CHARS and prompt.text in seen
        seen.add(prompt.text)
        if _is_own(prompt) and prompt.conversation and not (prompt.agent or prompt.is_rewound or is_template):
            yield from (Saying(prompt, place, clause) for place, clause in enumerate(clauses_of(prompt.text)))


def _is_own(drawer: Drawer) -> bool:
    """A team's server signs what its members send."""
    return not (drawer.details.get("author") or drawer.details.get("edited_by"))
