"""How `init` ends: what the palace holds, how its vectors will follow, and a question to try on it."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from hindbrain.base.text import counted
from hindbrain.base.times import local_day
from hindbrain.cli.styles import printable, styled
from hindbrain.operations.search import find
from hindbrain.operations.session import Palace, Session
from hindbrain.operations.wings import describe_split, list_wings, splits
from hindbrain.palace.index.stop_words import content_terms
from hindbrain.palace.records import ConversationSummary, Filter
from hindbrain.palace.store import Store
from hindbrain.search.model_files import NO_MODEL
from hindbrain.work.conversations import title_of

_PROJECTS_NAMED = 5
_PROMPTS_READ = 3_000
_PROMPT_END_CHARS = 200
_TITLES_READ = 50
_TRIES = 12
_NEVER = "9999"
_FEWEST_TERMS = 3
_FULL_ANSWER_CHARS = 300
# Between double quotes, no shell reads anything into these characters, on Windows either.
_PASTABLE = re.compile(r"\w[\w ,.'/:#()?-]{10,90}")
_QUESTION = re.compile(r"(?i)(?:^|[.?!] +|\n)((?:why|how|what|which|where)\b[^?\n]*\?)$")  # It ends a prompt.
# Such a question means nothing outside its conversation.
_POINTS = re.compile(r"(?i)\b(this|that|these|those|it|its|they|them|here|there|now|then|again|else|other|you|about)\b")


class _Candidate(NamedTuple):
    """What to search for, and where and when its answer was given."""

    text: str
    conversation: str
    since: str
    until: str


def findings(session: Session) -> list[str]:
    """Nothing for an empty palace."""
    if session.store.drawers.is_empty():
        return []
    conversations = session.store.drawers.conversations(Filter())
    lines = [*map(printable, _contents(session, conversations)), printable(_how_vectors_follow(session.palace))]
    if question := _worth_asking(session, conversations):
        lines += ["", "Try it on your own history:", styled(f'  hindbrain search "{question}"', bold=True)]
    return lines


def _contents(session: Session, conversations: list[ConversationSummary]) -> list[str]:
    drawers = session.store.drawers
    if not conversations:
        return [f"The palace holds {counted(drawers.count(Filter()), 'drawer')}, and no conversation yet."]
    projects = Counter(each.wing for each in conversations if each.wing)
    held = counted(len(conversations), "conversation")
    held += f" in {counted(len(projects), 'project')}" if projects else ""
    first = local_day(min(each.started_at for each in conversations))
    last = local_day(max(each.last_said_at for each in conversations))
    held += f", from {first}" if first == last else f", from {first} to {last}"
    if commits := drawers.count(Filter(kinds=("commit",))):
        held += f", and {counted(commits, 'commit')}"
    named = [f"{wing} ({count:,})" for wing, count in projects.most_common(_PROJECTS_NAMED)]
    if len(projects) > len(named):
        named.append(f"and {len(projects) - len(named):,} more, which `hindbrain wings` lists")
    lines = [f"The palace holds {held}{':' if named else '.'}", *([f"  {', '.join(named)}"] if named else [])]
    if found := splits(list_wings(session)):
        lines += [*map(describe_split, found[:_PROJECTS_NAMED]), "`hindbrain wings` shows how to merge them."]
    return lines


def _how_vectors_follow(palace: Palace) -> str:
    model = palace.model
    if not model.needs_download():
        if (embedder := model.embedder()) is None:
            return f"Search works, by keyword only. {model.why_missing()}"
        if not palace.store.vectors.pending(embedder.identity, 1):
            return "Search works, by keyword and by meaning."
    download = "downloads the model and " if model.needs_download() else ""
    return (
        f"Search works now, by keyword. For search by meaning, your agent's running server {download}computes vectors"
        " on one core, newest first; `hindbrain mine` does it now, on every core."
    )


def _worth_asking(session: Session, conversations: list[ConversationSummary]) -> str:
    """A question that the user once asked, or else a title, for which keywords alone find a full answer."""
    with Palace(session.settings._replace(model=NO_MODEL), offers_scripts=False) as without_model:
        by_keyword = Session(without_model, session.folder)
        for candidates in (_questions(session.store), _titles(session.store, conversations)):
            for candidate in islice(filter(_can_be_offered, candidates), _TRIES):
                if _is_answered(by_keyword, candidate):
                    return candidate.text
    return ""


def _questions(store: Store) -> list[_Candidate]:
    questions, next_prompt_at = [], dict[str, str]()
    for prompt in store.drawers.newest(Filter(kinds=("message",), speaker="user"), _PROMPTS_READ):
        text = prompt.text.replace("`", "").strip()
        if (found := _QUESTION.search(text[-_PROMPT_END_CHARS:])) and not _POINTS.search(found[1]):
            until = next_prompt_at.get(prompt.conversation, _NEVER)
            questions.append(_Candidate(found[1], prompt.conversation, prompt.said_at, until))
        next_prompt_at[prompt.conversation] = prompt.said_at
    # A reason stays true for longer than a state of the code, and is written down nowhere else.
    return sorted(questions, key=lambda question: not question.text.lower().startswith("why"))


def _titles(store: Store, conversations: list[ConversationSummary]) -> Iterator[_Candidate]:
    for each in sorted(conversations, key=lambda each: each.last_said_at, reverse=True)[:_TITLES_READ]:
        yield _Candidate(title_of(store, each.host, each.name).replace("`", ""), each.name, "", _NEVER)


def _can_be_offered(candidate: _Candidate) -> bool:
    return bool(_PASTABLE.fullmatch(candidate.text)) and len(content_terms(candidate.text)) >= _FEWEST_TERMS


def _is_answered(session: Session, candidate: _Candidate) -> bool:
    found = find(session, candidate.text, {}, limit=5, max_chars=8_000)
    if found.weak or not found.hits:
        return False
    shown = [(hit.conclusion or hit.passage).drawer for hit in found.hits[:2]]
    answer = shown[-1] if shown[0].speaker == "user" else shown[0]  # The question itself may come first.
    is_full = answer.kind == "message" and answer.speaker != "user" and len(answer.text) >= _FULL_ANSWER_CHARS
    is_timely = candidate.since <= answer.said_at <= candidate.until
    return is_full and is_timely and answer.conversation == candidate.conversation
