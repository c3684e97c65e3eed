"""What the recall hooks tell an agent that has not asked: usually nothing, and nothing twice."""

import os
import re
from typing import TYPE_CHECKING, NamedTuple

from hindbrain.base.marks import FOLLOW_UP_PREFIX
from hindbrain.hooks.state import ConversationState
from hindbrain.palace.records import NO_WING, make_id
from hindbrain.recall.quotes import marked_block

if TYPE_CHECKING:
    from hindbrain.operations.session import Session
    from hindbrain.recall.light_search import Place


class Listener(NamedTuple):
    """The conversation that is being told."""

    host: str
    conversation: str

    def not_yet_told(self, ids: list[str]) -> list[str]:
        """They count as told from now on, so the same hook in a second hook file repeats none."""
        if not ids:
            return []
        with ConversationState(self.host, self.conversation) as state:
            return [key for key in ids if state.mark_once(f"told {key}")]


def recall_for_prompt(session: "Session", listener: Listener, prompt: str) -> str:
    typed = _as_typed(prompt)
    if not typed:
        return ""
    from hindbrain.recall.prompts import quotes_for_prompt

    quotes = quotes_for_prompt(session.store, typed, _place(session, listener))
    new = listener.not_yet_told([quote.drawer.id for quote in quotes])
    if not new:
        return ""
    from hindbrain.recall.quotes import quoted_block

    return quoted_block("Earlier work may bear on this.", [quote for quote in quotes if quote.drawer.id in new])


def recall_for_failure(session: "Session", listener: Listener, command: str, errors: list[str]) -> str:
    from hindbrain.work.fixes import fix_to_offer

    # Conversations held outside any project are filed under their host's name.
    fix = fix_to_offer(session.store, session.project_wing() or listener.host, listener.conversation, command, errors)
    if not fix or not listener.not_yet_told([make_id("fix", fix.key, fix.attempt.change)]):
        return ""
    from hindbrain.base.times import local_day
    from hindbrain.recall.quotes import HISTORY_NOTICE

    attempt, where = fix.attempt, " in another project" if fix.is_from_elsewhere else ""
    lines = [
        f"This error was mended before{where}. {HISTORY_NOTICE}",
        f"- Fix (worked {fix.worked} of {fix.tried} times): {attempt.change}",
        f"- Then passed ({local_day(fix.said_at)}, drawer {attempt.rerun[:40]}): $ {attempt.command}",
        attempt.explanation and f"- The agent said (drawer {attempt.explained_in[:40]}): {attempt.explanation}",
    ]
    return marked_block("\n".join(filter(None, lines)))


def recall_for_helpers(folder: str, listener: Listener, codes: list[str]) -> str:
    from hindbrain.scripts import locations, trust

    roots = [("personal", locations.personal_path())]
    if project := locations.project_library_path(folder):
        roots[:0] = [("project", project)] if trust.was_granted(project) else []
    for scope, root in roots:
        name = _script_like(root, codes)
        if not name or (scope == "project" and not trust.may_run(trust.state_of(root))):
            continue
        if not listener.not_yet_told([make_id("script", root, name)]):
            return ""
        return marked_block(
            f"The saved script {' '.join(name.split())} ({scope} library) looks like the code you just wrote."
            " mm_list gives its usage, and mm_run runs it."
        )
    return ""


def _script_like(root: str, codes: list[str]) -> str | None:
    if not os.path.isdir(os.path.join(root, "scripts")):
        return None
    from hindbrain.scripts.feature_cache import FEWEST_SHARED, script_like
    from hindbrain.scripts.likeness import features

    wanted = (found for found in map(features, codes) if len(found) >= FEWEST_SHARED)
    return next(filter(None, (script_like(root, found) for found in wanted)), None)


def _as_typed(prompt: str) -> str:
    """Empty for a slash command, and for what a host or a hook submits in the user's name."""
    typed = prompt.rpartition("</hook_context>")[2] if prompt.lstrip().startswith("<hook_context>") else prompt
    if "<" in typed:
        from hindbrain.ingest.chats.injected import without_recall

        typed = without_recall(typed)
    typed = typed.strip()
    if typed[:1] in ("/", "<") and re.match(r"/[\w:.-]+(?:\s|$)|<[a-z]+[-_][\w-]+[ >]", typed):
        return ""
    return "" if FOLLOW_UP_PREFIX in typed[:400] else typed


def _place(session: "Session", listener: Listener) -> "Place":
    from hindbrain.recall.light_search import Place

    # Conversations held outside any project are filed under their host's name.
    return Place((session.project_wing() or listener.host, NO_WING), listener.conversation)
