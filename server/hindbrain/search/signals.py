"""Works out what the ranker weighs, from the catalog and from how well each passage matches by itself."""

import numpy as np

from hindbrain.palace.index.passages import VOICES
from hindbrain.palace.records import KINDS
from hindbrain.search.catalog import Catalog, Mask, Numbers, Scores, best
from hindbrain.search.ranker import Traits

_NEIGHBOUR_SHARES = (1.0, 0.5)  # By distance.
_ANSWER_SHARE = 2.2  # Of a message that follows a question.
_EXCHANGE_SHARES = (0.9, 0.6, 0.7, 0.5)  # In the order of `neighbours_of`.
_FULL_TEXT_TERMS = 30
_ON_SUBJECT = 100  # The best passages, which show which conversations dwell on a subject.
# What has no surroundings of some kind, such as a note, counts this share of its own score in their place.
_ALONE_SHARE = 0.5
_TIMES_MACHINE = np.array([{"subagent": 1, "tool": 1, "dump": 2}.get(voice, 0) for voice in VOICES], np.float32)
_MESSAGE, _TOOL = KINDS.index("message"), KINDS.index("tool")
_PERSON, _DOCUMENT = VOICES.index("person"), VOICES.index("document")


def traits_of(catalog: Catalog, passages: Numbers, in_project: Mask, is_personal: bool) -> Traits:
    kind, voice, distinct = (catalog[column][passages] for column in ("kind", "voice", "distinct"))
    # Repetitive text such as a log counts less. So does a huge drawer, which matches any query somewhere.
    variety = np.minimum(1, 0.4 + 1.5 * distinct / np.maximum(catalog["length"][passages], 1))
    bulk = np.maximum(1, catalog["siblings"][passages] / 8) ** -0.1
    # Notes and diary entries are short on purpose.
    is_written = (kind == KINDS.index("note")) | (kind == KINDS.index("diary"))
    columns = (
        in_project,
        ((voice == _DOCUMENT) & (kind == _TOOL)) | catalog.is_pasted_plan(passages),
        _TIMES_MACHINE[voice],
        (catalog["asks"][passages] > 0) & (kind == _MESSAGE),
        (voice != _PERSON) & is_personal,
        np.where(is_written, 0, -np.log(np.clip(distinct / _FULL_TEXT_TERMS, 0.01, 1))),
        np.log1p(catalog["depth"][passages].astype(np.float32)) * catalog.is_work(passages),
        variety * bulk,
    )
    return Traits._make(column.astype(np.float32) for column in columns)


def neighbours_of(catalog: Catalog, passages: Numbers) -> list[Numbers]:
    """The message passages one and two before each, and one and two after."""
    previous, following = catalog["previous"][passages], catalog["next"][passages]
    return [previous, catalog["previous"][previous], following, catalog["next"][following]]


def in_exchange(by_term: Scores, around: list[Scores]) -> Scores:
    """Each term counts once, where it scores best. The arrays have a row for each term."""
    for share, other in zip(_EXCHANGE_SHARES, around, strict=True):
        by_term = np.maximum(by_term, share * other)
    return np.asarray(by_term.sum(axis=0))


def from_neighbours(catalog: Catalog, passages: Numbers, own: list[Scores]) -> Scores:
    """`own` has the scores of the passages, and then of each group of `neighbours_of`."""
    neighbours, (near, far) = neighbours_of(catalog, passages), _NEIGHBOUR_SHARES
    shares: tuple[Scores | float, ...] = (np.where(catalog["asks"][neighbours[0]], _ANSWER_SHARE, near), far, near, far)
    found: Scores = np.zeros(len(passages), np.float32)
    for share, others, scores in zip(shares, neighbours, own[1:], strict=True):
        found = np.maximum(found, share * scores * (catalog["drawer"][others] != catalog["drawer"][passages]))
    is_chat = (catalog["kind"][passages] == _MESSAGE) & ~catalog.is_work(passages)
    return np.where(is_chat, found, _ALONE_SHARE * own[0])


def from_turn(catalog: Catalog, passages: Numbers, own: Scores) -> tuple[Scores, Scores, Scores, Scores]:
    """The signals `conclusion`, `request`, `earlier_turn` and `calls`. Each is the best score among the candidates."""
    turn = catalog["turn"][passages]
    before = catalog["turn"][catalog["previous"][turn]]
    _, places = np.unique(np.concatenate((turn, before)), return_inverse=True)
    here, earlier = np.split(places, 2)

    def by_turn(counts: Mask) -> Scores:
        found = np.zeros(len(places), np.float32)
        np.maximum.at(found, here, own * counts)
        return found

    is_output = catalog.is_output(passages)
    prose, is_work, alone = by_turn(~is_output), catalog.is_work(passages), _ALONE_SHARE * own
    return (
        np.where(is_work, prose[here] * catalog.is_conclusion(passages), own),
        np.where(is_work, by_turn(catalog.is_request(passages))[here], alone),
        np.where(is_work, prose[earlier] * (before > 0), alone),
        np.where(is_work, by_turn(is_output)[here], alone),
    )


def dwelling(catalog: Catalog, passages: Numbers, on_subject: Numbers, scores: Scores) -> Scores:
    """How many of the best matches each passage's conversation has. Scores are cubed, so that good ones count most."""
    chosen = best(on_subject, scores[on_subject], _ON_SUBJECT)
    chosen = chosen[catalog["kind"][chosen] == _MESSAGE]
    threads = catalog["thread"][passages]
    by_thread = np.cbrt(np.bincount(catalog["thread"][chosen], scores[chosen] ** 3, int(threads.max(initial=0)) + 1))
    return np.asarray(by_thread[threads] / max(float(by_thread.max()), 1))


def by_time(catalog: Catalog, passages: Numbers, in_period: Scores, keywords: Scores) -> Scores:
    """For a query that only asks what happened at some time: what people said then, the fuller texts first."""
    substance = np.minimum(catalog["distinct"][passages] / 40, 1) * (catalog["kind"][passages] != _TOOL)
    by_person = catalog["voice"][passages] == _PERSON
    return np.asarray(in_period**2 * (0.5 + 0.3 * substance + 0.2 * by_person) + 0.1 * keywords)
