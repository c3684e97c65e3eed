"""What was asked before a change, and what the agent said that it was for. Everything is quoted."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hindbrain.base.shell import file_name
from hindbrain.palace.calls.delegation import plan_in
from hindbrain.palace.index.analyser import count_terms
from hindbrain.palace.index.stop_words import content_terms
from hindbrain.palace.records import Drawer, Filter
from hindbrain.palace.store import Store
from hindbrain.palace.tool_calls import call_of
from hindbrain.work.conversations import is_pasted_plan, record_of
from hindbrain.work.provenance.tracer import NEARBY, Lead

# A prompt made of little else than these words leans on what was said before it.
_ASSENT = (
    "yes yeah yep yup ok okay sure go ahead continue proceed keep going next good great sounds looks lgtm let lets"
    " thanks thank fix implement apply make change add address option first second third last one two plan try"
    " commit push work start right fine cool nice pls approved agreed way thing step item"
)
_FEWEST_OWN_TERMS = 2
_CAUSE = (
    r"(?i)\b(?:because|since|so|otherwise|instead|rather than|avoid\w*|prevent\w*|ensur\w+|caus\w+|reason|why|without"
    r"|previously|no longer|in order to|problem|bug|needs?|must|would|fails?|breaks?|means)\b"
)
_ANNOUNCEMENT = (
    r"(?i)\W*(?:(?:ok|okay|good|great|perfect|now|next|first|then|finally)\W+)*"
    r"(?:let me|let's|i['’]ll|i will|i need to|now|update|add)\b"
)
_OPENS_IN_ASSENT = (
    r"(?i)\W*(?:yes|yeah|yep|yup|ok|okay|sure|go ahead|sounds good|do (?:it|that|both)|let'?s (?:do|go)|1\b)"
)
_PARAGRAPH_CHARS = 700
_SHORTEST_REASON = 25
_NARRATIONS = 4
_EARLIER_PROMPTS = 6
_SHORT_PROMPT = 200
_SOURCE_CHARS = 12_000
_SUBJECT_WEIGHT = 1.5  # Of a term, where one from the edit weighs 1.
_LINE_WEIGHT = 3.0


class Quote(NamedTuple):
    text: str
    source: str = ""


class Account(NamedTuple):
    request: str
    earlier_request: str  # If the request says nothing of the change, and one before it does.
    go_ahead: str  # The prompt that opened the turn, if it only agreed.
    agreed_to: str
    reason: Quote


class _Turn(NamedTuple):
    """The messages around a change."""

    handover: list[Drawer]  # The plan with which a host began the conversation, if it did.
    prompts: list[Drawer]  # All that came before the change.
    proposal: list[Drawer]  # The reply that the last of those answered, if any.
    before: list[Drawer]
    after: list[Drawer]
    report: list[Drawer]  # For a subagent's change, how the main agent ended the turn.


def account_of(store: Store, lead: Lead, size: int, line: str = "") -> Account:
    """`size` is the room for a quotation, and `line` the one that was asked about."""
    turn, topic = _turn_of(store, lead.drawer), _topic(lead, line)
    prompts = [each.text for each in turn.prompts] or [""]
    at = next((index for index in reversed(range(len(prompts))) if not _only_agrees(prompts[index])), 0)
    go_ahead = prompts[-1] if at < len(prompts) - 1 else ""
    is_agreed = bool(go_ahead or _only_agrees(prompts[-1]) or re.match(_OPENS_IN_ASSENT, prompts[-1]))
    proposals = [Quote(each.text, "proposal") for each in turn.proposal]
    agreed_to = "".join(
        _best([(each, 1.0)], topic, size // 2).text or each.text[-size // 2 :] for each in proposals if is_agreed
    )
    sources = [
        *(
            (Quote(each.text, "before the edit"), 0.85**back)
            for back, each in enumerate(turn.before[::-1][:_NARRATIONS])
        ),
        *((Quote(each.text, "after the edit"), 0.7) for each in turn.after[:-1][:1]),
        # The longer a turn went on, the less its end has to do with this change.
        *((Quote(each.text, "conclusion"), max(0.6, 0.97 ** (len(turn.after) - 1))) for each in turn.after[-1:]),
        *((Quote(each.text, "conclusion"), 0.8) for each in turn.report),
        *((each, 0.9 if is_agreed else 0.5) for each in proposals),
        *((each, 0.9) for each in _plans(store, lead.drawer, turn.handover)),
        *((Quote(each.message.partition("\n\n")[2], "commit message"), 1.2) for each in lead.revisions[:3]),
    ]
    reason = Quote("") if lead.role == NEARBY else _best(sources, topic, size)
    return Account(prompts[at], _earlier_request(prompts[: at + 1], topic), go_ahead, agreed_to, reason)


def _turn_of(store: Store, change: Drawer) -> _Turn:
    where = Filter(kinds=("message",), host=change.host, conversation=change.conversation)
    said = sorted((each for each in store.drawers.each(where) if not each.is_rewound), key=lambda each: each.position)
    main, own = ([each for each in said if each.agent == agent] for agent in ("", change.agent))
    # A subagent's work belongs to the turn in which it was started.
    start = min(own[0].said_at, change.said_at) if own else change.said_at
    done = sum(each.said_at <= start if change.agent else each.position < change.position for each in main)
    prompts = [index for index, each in enumerate(main) if each.speaker == "user"]
    opening = max((index for index in prompts if index < done), default=-1)
    end = min((index for index in prompts if index >= done), default=len(main))
    handover = [each for each in main[:done][:1] if is_pasted_plan(each)]
    turn = _spoken(own if change.agent else main[max(opening + 1, len(handover)) : end])
    inherited = _asked_of_parent(store, main[0] if main else change) or handover
    return _Turn(
        handover=handover,
        prompts=[*inherited, *(main[index] for index in prompts if index < done)],
        proposal=_spoken(main[: max(opening, 0)])[-1:],
        before=[each for each in turn if each.position < change.position],
        after=[each for each in turn if each.position > change.position],
        report=_spoken(main[done:end])[-1:] if change.agent else [],
    )


def _asked_of_parent(store: Store, first: Drawer) -> list[Drawer]:
    """The prompts of the conversation that this one was forked from, up to the fork."""
    parent = record_of(store, first.host, first.conversation).parent
    where = Filter(kinds=("message",), speaker="user", host=first.host, conversation=parent, before=first.said_at)
    return [each for each in store.drawers.each(where) if not each.is_rewound] if parent else []


def _earlier_request(prompts: Sequence[str], topic: dict[str, float]) -> str:
    """Work often goes on past a remark such as "use a new branch"."""

    def about(prompt: str) -> float:
        return sum(topic.get(term, 0) for term in content_terms(prompt[:_PARAGRAPH_CHARS]))

    if len(prompts[-1]) > _SHORT_PROMPT or about(prompts[-1]) >= _SUBJECT_WEIGHT:
        return ""
    earlier = reversed(prompts[-_EARLIER_PROMPTS - 1 : -1])
    return next((prompt for prompt in earlier if about(prompt) >= _LINE_WEIGHT), "")


def _spoken(said: Sequence[Drawer]) -> list[Drawer]:
    """By the agent whose thread it is. A subagent's first message is its brief."""
    return [each for each in said if each.speaker != "user" and not (each.agent and each.position == 0)]


def _only_agrees(prompt: str) -> bool:
    if len(prompt) > _SHORT_PROMPT:
        return False
    own = {term for term in content_terms(prompt) if not term.isdigit()} - set(count_terms(_ASSENT))
    return len(own) < _FEWEST_OWN_TERMS


def _plans(store: Store, change: Drawer, handover: Sequence[Drawer]) -> list[Quote]:
    """The last plan before the change."""
    tags = store.drawers.tagged("plan", Filter(host=change.host, conversation=change.conversation))
    ids = [tag.drawer for tag in tags if tag.said_at <= change.said_at][-1:]
    plans = [Quote(plan_in(call_of(each)), "plan") for each in store.drawers.get(ids).values()]
    return plans or [Quote(each.text, "plan") for each in handover]


def _topic(lead: Lead, line: str) -> dict[str, float]:
    """The terms that a reason for this change would use, with their weights."""
    subjects = " ".join(revision.subject for revision in lead.revisions[:3])
    at = next((index for index, text in enumerate(lead.lines) if text.strip() == line.strip() != ""), 0)
    near = "\n".join(lead.lines[max(0, at - 10) : at + 30])[:3_000]
    stem = file_name(lead.path).rsplit(".", 1)[0]
    weighted = ((near, 1.0), (f"{subjects} {stem}", _SUBJECT_WEIGHT), (line, _LINE_WEIGHT))
    return {term: weight for text, weight in weighted for term in content_terms(text)}


def _best(sources: Sequence[tuple[Quote, float]], topic: dict[str, float], size: int) -> Quote:
    """The paragraph that says the most about the topic, and above all why. Empty if none does."""
    texts = [list(_paragraphs(quote.text)) for quote, _ in sources]
    terms = {(s, p): topic.keys() & count_terms(text) for s, parts in enumerate(texts) for p, text in enumerate(parts)}
    spread = Counter(term for found in terms.values() for term in found)

    def worth(place: tuple[int, int]) -> float:
        (quote, weight), text = sources[place[0]], texts[place[0]][place[1]]
        causes = min(len(re.findall(_CAUSE, text)), 2)
        if not causes and re.match(_ANNOUNCEMENT, text) and not re.search(r"\w{3}[.:—] +\w.{40}", text):
            return 0
        # A reason is often worded quite unlike the code, so one that is given on the spot needs no term in common.
        is_on_the_spot = quote.source == "commit message" or (causes > 0 and weight >= 0.8)
        # The edit has many terms and the line few, so each weight's terms are counted apart.
        counts: dict[float, float] = defaultdict(float)
        for term in terms[place]:
            counts[topic[term]] += 1 / math.sqrt(spread[term])
        about = sum(each * math.sqrt(count) for each, count in counts.items()) + is_on_the_spot
        return weight * math.sqrt(about) * (1 + causes / 4)

    if not (best := max(terms, key=worth, default=None)) or not worth(best):
        return Quote("")
    # What stands before it usually names the problem, so that comes too, as far as there is room.
    parts, start, stop = texts[best[0]], best[1], best[1] + 1
    while start and len(" ".join(parts[start - 1 : stop])) <= size:
        start -= 1
    while stop < len(parts) and len(" ".join(parts[start : stop + 1])) <= size:
        stop += 1
    return Quote("\n\n".join(parts[start:stop]), sources[best[0]][0].source)


def _paragraphs(text: str) -> Iterator[str]:
    """Of its prose. A long list is taken item by item, and an opening that ends in a colon stays with what follows."""
    prose = re.sub(r"(?ms)^ *```.*?(?:^ *```|\Z)|^(?:#+ |\|)[^\n]*", "", text[:_SOURCE_CHARS])
    prose = re.sub(r"\[([^\]\n]{1,200})\]\([^)\s]+\)", r"\1", prose)  # A link's target would take much of the room.
    for block in re.split(r"(?<![:\n])\n\s*\n", prose):
        items = re.split(r"\n(?=(?:[-*]|\d+\.) )", block) if len(block) > _PARAGRAPH_CHARS else [block]
        yield from (item.strip() for item in items if len(item.strip()) >= _SHORTEST_REASON)
