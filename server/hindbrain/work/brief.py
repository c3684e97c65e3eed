"""The wake-up brief: what an agent should know of a wing before its first turn."""

from hindbrain.base import times
from hindbrain.base.names import fold
from hindbrain.base.text import both_ends, clipped, counted, share_room
from hindbrain.palace import facts
from hindbrain.palace.records import IDENTITY_ROOM, NO_WING, RULES_ROOM, ConversationSummary, Filter
from hindbrain.palace.store import Store
from hindbrain.palace.tool_calls import call_of
from hindbrain.work import activity
from hindbrain.work.commands import commands_of
from hindbrain.work.conversations import SHORT_ID, is_short, title_of
from hindbrain.work.failures import unmended_failure
from hindbrain.work.fixes import worst_traps

MAX_CHARS = 2_000
_LOOK_BACK = 12
_LAST_TURNS = 4
_MOST_OTHERS = 3
_TITLE_CHARS = 70
_REPLY_CHARS = 500
_MOST_FACTS = 12
_MOST_NOTES = 5
_SHORTEST_LINE = 60
_HABITS_SHARE = 0.45
_MOST_RULES = 200
_RULE_CHARS, _RULES_CHARS = 400, 900

Section = tuple[str, list[str]]


def standing_rules(store: Store, wing: str, member: str = "") -> str:
    """They are instructions, so they stand apart from the brief's quoted history. A colleague's note is no rule."""
    notes = store.drawers.oldest(Filter(wings=(wing,), kinds=("note",), room=RULES_ROOM), _MOST_RULES) if wing else []
    rules = [
        f"- {clipped(note.text, _RULE_CHARS)}"
        for note in notes
        if {note.details.get("author", ""), note.details.get("edited_by", member)} == {member}
    ]
    if not rules:
        return ""
    shown = _whole_lines("The user's standing rules for this project:", rules, _RULES_CHARS)
    left = len(rules) - shown.count("\n")
    return f'{shown}\n- Read {left} more with mempalace_list_drawers(room="{RULES_ROOM}").' if left else shown


def wake_up_brief(
    store: Store, wing: str, max_chars: int = MAX_CHARS, heading: str = "", closing: str = "", branch: str | None = ""
) -> str:
    """Empty if nothing is known. What belongs to no wing is shown in every wing's brief.

    `branch` is the one that is checked out. With None, no conversation is mentioned.
    """
    with_unfiled = tuple(dict.fromkeys((wing, NO_WING)))
    known = [] if branch is None else store.drawers.conversations(Filter(wings=(wing,)))
    latest = next((each for each in known if branch and each.branch == branch), next(iter(known), None))
    opening = [_identity(store), _state_of(store, latest) if latest else ("", [])]
    rest = [
        ("Other conversations:", [_line(store, each) for each in [e for e in known if e != latest][:_MOST_OTHERS]]),
        _latest_diary_entry(store, with_unfiled),
        _current_facts(store, with_unfiled),
        _recent_notes(store, wing),
    ]
    sections = [(title, lines) for title, lines in (*opening, *rest) if lines]
    room = max_chars - len(heading) - (len(closing) + 2 if closing else 0)
    habits = _habits(store, wing, int(room * _HABITS_SHARE)) if wing else ""
    if not sections and not closing and not habits:
        return ""
    lengths = [sum(map(len, lines)) for _, lines in sections]
    room -= len(habits) + 2 if habits else 0
    texts = share_room(lengths, room, lambda index, size: _fitted(*sections[index], size), gap=2)
    texts.insert(sum(bool(lines) for _, lines in opening), habits)
    # The final cut matters only where even the titles do not fit.
    return "\n\n".join(filter(None, [heading, *texts, closing]))[:max_chars]


def _habits(store: Store, wing: str, room: int) -> str:
    """The best command for each check, and then the worst traps."""
    best = {command.purpose: command for command in reversed(commands_of(store, wing))}
    # An agent's way to build and run is mostly its own improvisation, while its checks are the project's.
    checks = [best[purpose] for purpose in ("test", "lint", "format") if purpose in best] or list(best.values())[-1:]
    lines = [f"- {each.purpose}: {each.command}" + (f" (in {each.folder})" if each.folder else "") for each in checks]
    commands = _whole_lines("Commands that have worked here:", lines, room)
    lines = [f"- {trap.line}" for trap in worst_traps(store, wing)]
    traps = _whole_lines("Errors that recur, and what mended them:", lines, room - len(commands) - 2)
    return "\n\n".join(filter(None, [commands, traps]))


def _fitted(title: str, lines: list[str], room: int) -> str:
    room -= len(title)
    lines = lines[: max(1, room // _SHORTEST_LINE)]
    fitted = share_room(list(map(len, lines)), room, lambda index, size: clipped(lines[index], max(2, size)), gap=1)
    return "\n".join([title, *fitted])


def _whole_lines(title: str, lines: list[str], room: int) -> str:
    """As many as fit, for lines that would mislead if they were cut."""
    text = title
    for line in lines:
        text += f"\n{line}" if len(text) + len(line) < room else ""
    return text if text != title else ""


def _identity(store: Store) -> Section:
    notes = store.drawers.newest(Filter(wings=(NO_WING,), kinds=("note",), room=IDENTITY_ROOM), 1)
    return "Identity:", [f"- {note.text}" for note in notes]


def _state_of(store: Store, summary: ConversationSummary) -> Section:
    where = Filter(host=summary.host, conversation=summary.name)
    requests, replies = (
        [d for d in store.drawers.newest(where._replace(speaker=speaker), _LOOK_BACK) if not d.is_rewound]
        for speaker in ("user", "assistant")
    )
    request = next((d for d in requests[:_LAST_TURNS] if not is_short(d.text)), next(iter(requests), None))
    lines = [
        f"- user: {clipped(text, _REPLY_CHARS)}"
        for text in dict.fromkeys(d.text for d in [request, *requests[:1]] if d)
    ]
    if replies and (not requests or replies[0].position > requests[0].position):
        lines.append(f"- assistant: {both_ends(replies[0].text, _REPLY_CHARS)}")
    if tasks := [task.text for task in activity.tasks_of(store, where) if task.is_open]:
        lines.append(f"- {counted(len(tasks), 'open task')}: {'; '.join(tasks)}")
    if failure := unmended_failure(store, where, requests[0].said_at if requests else ""):
        lines.append(f"- last seen failing: {call_of(failure).command}")
    return "Where work stopped (`resume` gives it in full):", [_line(store, summary), *lines]


def _line(store: Store, summary: ConversationSummary) -> str:
    about = [times.local_day(summary.last_said_at), clipped(summary.branch, 40), summary.name[:SHORT_ID]]
    return f"- {clipped(title_of(store, summary.host, summary.name), _TITLE_CHARS)} ({', '.join(filter(None, about))})"


def _latest_diary_entry(store: Store, wings: tuple[str, ...]) -> Section:
    entries = [entry for wing in wings for entry in store.drawers.newest(Filter(wings=(wing,), kinds=("diary",)), 1)]
    if not entries:
        return "", []
    entry = max(entries, key=lambda entry: (entry.said_at, entry.changed_at))
    return f"Latest diary entry ({clipped(entry.speaker, 40)}, {times.local_day(entry.said_at)}):", [f"- {entry.text}"]


def _current_facts(store: Store, wings: tuple[str, ...]) -> Section:
    now = times.now()
    current = [fact for fact in store.facts.all(wings) if facts.holds(fact, now)]
    current.sort(key=lambda fact: (fact.wing != NO_WING, fact.changed_at), reverse=True)
    lines = [
        f"- {facts.sentence(fact)}" + (f" (since {times.local_day(fact.valid_from)})" if fact.valid_from else "")
        for fact in current[:_MOST_FACTS]
    ]
    return f"Current facts ({len(current)}, newest first):", lines


def _recent_notes(store: Store, wing: str) -> Section:
    notes = store.drawers.newest(Filter(wings=(wing,), kinds=("note",)), _MOST_NOTES) if wing else []
    notes = [note for note in notes if fold(note.room) != RULES_ROOM]
    return "Recent notes:", [f"- {times.local_day(note.said_at)} {note.room}: {note.text}" for note in notes]
