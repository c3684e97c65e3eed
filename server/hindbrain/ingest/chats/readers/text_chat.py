"""A chat saved as plain text or Markdown. It has no ids, so its id is a digest of its first words."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from hindbrain.ingest.chats import injected
from hindbrain.ingest.chats.chat_file import ChatFile
from hindbrain.ingest.chats.json_lines import MAX_RECORD_BYTES
from hindbrain.ingest.chats.plain_text import Fences, local_stamp
from hindbrain.ingest.chats.reader import BaseReader, digest
from hindbrain.ingest.events import Event, LeftOut, Origin, Problem, Unreadable
from hindbrain.palace.records import Name, Speaker

_DATE = r"\d{4}[-/]\d\d[-/]\d\d|\d\d?[/.]\d\d?[/.](?:\d{4}|\d\d)"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:\s?[AaPp][Mm]\b)?(?:Z| ?UTC| ?[+-]\d\d:?\d\d)?"
_WHEN = rf"(?:{_DATE})(?:(?:T|,? | at ){_CLOCK})?|{_CLOCK}"
_BEFORE = rf"(?:[\[(]?(?P<before>{_WHEN})[\])]?(?: [-\u2013|])? )?"
_AFTER = rf"(?:(?: [-\u2013\u2014·])? [\[(]?(?P<after>{_WHEN})[\])]?)?"
_SYSTEM = Name("system")  # Not a role: its turns are left out.
_ROLES: dict[str, Speaker] = {
    **dict.fromkeys(("user", "human", "you", "me", "prompt"), "user"),
    **dict.fromkeys(("assistant", "ai", "bot", "agent", "model", "response", "claude", "chatgpt"), "assistant"),
    **dict.fromkeys(("gpt", "gemini", "copilot", "github copilot", "cursor", "codex"), "assistant"),
    "system": _SYSTEM,
}
_ROLE = rf"(?:[\U0001f300-\U0001faff\ufe0f\u200d]+ )?(?P<name>(?i:{'|'.join(_ROLES)}))(?: said)?"
_NAME = r"(?P<name>[^\W\d_][\w.'-]{0,30}(?: [^\W_][\w.'-]{0,30}){0,2})"
# Words that head a field, a log line or a remark, and are nobody's name.
_NOT_NAMES = (
    r"(?i)(?:q|a|question|answer|note|warning|warn|error|info|debug|tip|todo|example|step|name|title|date|time|from|to"
    r"|subject|author|version|description|summary|status|type|url|input|output|result|usage|reason|problem|solution"
    r"|fix|pro|con|source|participant|attendee|topic|created|updated|exported|link|ps|edit|update|before|after"
    r"|copyright|licen[cs]e|file|comment|content|classifier)s?\b"
)
_PERSONAL = r"(?i)[?!](?![\w=])|[\uff01\uff1f]|\b(?:i|we|you|me|my|let's|yes|ok|okay|thanks|hi|hello|agreed|sure)\b"
# Pasted text has unusual spaces. Each becomes one plain space, so that offsets in the line hold.
_SPACES = dict.fromkeys([0x9, 0xA0, *range(0x2000, 0x200B), 0x202F, 0x3000], " ")
_INVISIBLE = "\u200b\u200e\u200f\u202a\u202c\u2060\ufeff"
_HEADER_FIELDS = ("model", "agent", "response", "prompt", "system")  # These name a speaker only in some places.
_LONGEST_HEADER = 15
_EXTENSIONS = ("", ".txt", ".text", ".md", ".markdown", ".log", ".chat")
_MANUALS = r"(?i)(?:readme|changelog|changes|contributing|licen[cs]e|faq|agents|skill)(?:\.|$)"
_HEADERS = "titles and headers of text chats"
_AMBIGUOUS = "its dates could be day first or month first, so the file's time is used; write them as 2025-03-04"


class _TextTurn(NamedTuple):
    line: int
    name: str
    when: str
    lines: list[str]

    @property
    def speaker(self) -> Speaker:
        return _ROLES.get(self.name.lower()) or Name(self.name)


class _TextChat(NamedTuple):
    header: list[str]
    turns: list[_TextTurn]


def recognises(file: ChatFile) -> bool:
    name = os.path.basename(file.path)
    if os.path.splitext(name)[1].lower() not in _EXTENSIONS or re.match(_MANUALS, name):
        return False
    return "\0" not in file.text_head and not file.text_head.startswith("#!") and bool(_find_chat(file.text_head))


def read(file: ChatFile) -> Iterator[Event]:
    if file.stream.seek(0, os.SEEK_END) > MAX_RECORD_BYTES:
        raise Unreadable("a text chat longer than the limit of 64 MB")
    if not (chat := _find_chat(file.text())):
        raise Unreadable("text that starts like a chat but is not one")
    reader = BaseReader(file.path, {})
    opening = [f"{turn.when} {turn.speaker} {_text(turn).partition(chr(10))[0].rstrip()}" for turn in chat.turns[:2]]
    reader.origin = Origin("text", digest("\n".join([*chat.header[:1], *opening])))
    chat = _with_turn_from_header(chat)
    if chat.header:
        yield LeftOut(_HEADERS)
    start = re.search(rf"(?:{_DATE})(?:(?:T|,? ){_CLOCK})?", "\n".join([*chat.header, os.path.basename(file.path)]))
    calendar = _Calendar([start[0] if start else "", *(turn.when for turn in chat.turns)])
    reader.said_at = calendar.stamp(start[0]) if start else None
    for turn in chat.turns:
        reader.said_at = calendar.stamp(turn.when) or reader.said_at
        if turn.speaker == _SYSTEM:
            yield LeftOut(injected.BOILERPLATE)
        else:
            yield from reader.message_without_id(turn.speaker, _text(turn))
    if calendar.met_ambiguous_date:
        yield Problem("", _AMBIGUOUS)


def _with_turn_from_header(chat: _TextChat) -> _TextChat:
    """A first turn whose label is irregular or missing was taken for a part of the header."""
    names = {turn.name.lower() for turn in chat.turns} | _ROLES.keys() - {*_HEADER_FIELDS}
    label = (
        rf"(?i)(?<!\w)({'|'.join(map(re.escape, sorted(names)))})(?: said)?(?:\W[\W\d]*?)??[:\uff1a](?!\d\d)[*_]*\s*"
    )
    is_unprompted = chat.turns[0].speaker == "assistant"
    for at, line in enumerate(chat.header):
        is_title = line.startswith(("#", "<!--")) or not re.search(r"[^\W\d_]", line)
        is_field = re.match(rf"[\W_]*(?![QA]:)(?:{_NOT_NAMES.removeprefix('(?i)')}|model)[^:]{{0,20}}:", line, re.I)
        when = re.search(_WHEN, line[:40])
        found = re.search(label, line)
        # One word before a label may be a month. With more, or in a title, the name is only mentioned.
        if found and not is_field and len(re.findall(r"[^\W\d_]{3,}", line[: found.start()])) <= (not is_title):
            name, text = found[1], line[found.end() :]
        elif not is_title and not is_field and (is_unprompted or re.search(_PERSONAL, line)):
            name, text, when = "user" if is_unprompted else "unknown", line, None
        else:
            continue
        turn = _TextTurn(0, name, when[0] if when else "", [text, *chat.header[at + 1 :]])
        return _TextChat(chat.header[:at], [turn, *chat.turns])
    return chat


def _text(turn: _TextTurn) -> str:
    """Without the rule that some exports draw between turns."""
    text = "\n".join(turn.lines).strip()
    before, _, last = text.rpartition("\n")
    return before.rstrip() if re.fullmatch(r"-{3,}|\*{3,}|={3,}|_{3,}", last) else text


class _Calendar:
    """Reads a file's times in order. A bare time of day belongs to the last date."""

    def __init__(self, times: list[str]) -> None:
        pairs = [found for when in times if (found := re.match(r"(\d\d?)([/.])(\d\d?)", when))]
        self._is_day_first = any(int(pair[1]) > 12 or pair[2] == "." for pair in pairs)
        self._is_order_known = self._is_day_first or any(int(pair[3]) > 12 for pair in pairs)
        self._day = ""
        self.met_ambiguous_date = False

    def stamp(self, when: str) -> str | None:
        if date := re.match(_DATE, when):
            self._day, when = self._iso_day(date[0]), when[date.end() :]
        if not self._day:
            return None
        if clock := re.search(r"(\d\d?)(:[\d:.]+)\s?([AP]M)? ?(Z|UTC|[+-][\d:]+)?", when.upper()):
            hour = int(clock[1]) % 12 + 12 * (clock[3] == "PM") if clock[3] else int(clock[1])
            return local_stamp(f"{self._day}T{hour:02}{clock[2]}{(clock[4] or '').replace('UTC', 'Z')}")
        return local_stamp(f"{self._day}T12:00Z") if date else None  # Noon is that day nearly everywhere.

    def _iso_day(self, date: str) -> str:
        first, second, third = map(int, re.split(r"[-/.]", date))
        if first > 99:
            return f"{first}-{second:02}-{third:02}"
        if first != second and not self._is_order_known:
            self.met_ambiguous_date = True
            return ""
        day, month = (first, second) if self._is_day_first else (second, first)
        return f"{third if third > 99 else 2000 + third}-{month:02}-{day:02}"


def _find_chat(text: str) -> _TextChat | None:
    """If several layouts fit, the one that starts first wins, since a message may quote a chat in another layout."""
    lines = text.split("\n")
    chats = [chat for split, fits in _LAYOUTS if (chat := split(lines)) and fits(chat)]
    return min(chats, key=lambda chat: chat.turns[0].line, default=None)


def _labelled(pattern: str) -> Callable[[list[str]], _TextChat | None]:
    def split(lines: list[str]) -> _TextChat | None:
        label, chat, fences = re.compile(pattern), _TextChat([], []), Fences()
        for number, line in enumerate(lines, 1):
            visible = line.lstrip(_INVISIBLE)
            if not fences.open and (found := label.match(visible.translate(_SPACES))) and _is_speaker(found, chat):
                line = visible[found.end() :].lstrip()
                chat.turns.append(_TextTurn(number, found["name"], found["before"] or found["after"] or "", []))
            if chat.turns:
                chat.turns[-1].lines.append(line)
            elif not _add_to_header(chat, line):
                return None
            fences.feed(line)
        return chat

    return split


def _is_speaker(label: re.Match[str], chat: _TextChat) -> bool:
    name, has_time = label["name"], bool(label["before"] or label["after"])
    if name.lower() in _ROLES:
        # "Model: gpt-5" in a header, or "Response:" in a reply, is not a new speaker.
        if name.lower() in _HEADER_FIELDS:
            is_first = not chat.turns and name.lower() in ("prompt", "system")
            return is_first or any(turn.name == name for turn in chat.turns[:3]) or _answers_first(name, chat)
        return True
    if re.match(_NOT_NAMES, name) or (chat.turns and chat.turns[0].when and not has_time):
        return False
    return has_time or not any(word[0].islower() for word in name.split())


def _answers_first(name: str, chat: _TextChat) -> bool:
    is_unanswered = 0 < len(chat.turns) <= 2 and all(turn.speaker != "assistant" for turn in chat.turns)
    return is_unanswered and _ROLES[name.lower()] == "assistant"


def _quoted(lines: list[str]) -> _TextChat | None:
    chat, fences, in_prompt = _TextChat([], []), Fences(), False
    for number, line in enumerate(lines, 1):
        is_prompt = not fences.open and (line.startswith("> ") or (in_prompt and line.rstrip() == ">"))
        if is_prompt != in_prompt:
            chat.turns.append(_TextTurn(number, "user" if is_prompt else "assistant", "", []))
        in_prompt = is_prompt
        if chat.turns:
            chat.turns[-1].lines.append(line[2:] if is_prompt else line.removeprefix("⏺ "))
        elif not _add_to_header(chat, line):
            return None
        fences.feed(line)
    return chat


def _add_to_header(chat: _TextChat, line: str) -> bool:
    """A title and a few fields may come before the first turn. False if the line shows that this is no chat."""
    if line := line.strip():
        chat.header.append(line)
    is_sentence = not line.startswith(("#", "<!--")) and (line.endswith((".", ":")) or len(line) > 200)
    return len(chat.header) <= _LONGEST_HEADER and not is_sentence and not line.startswith(("```", "~~~"))


def _has_both_roles(chat: _TextChat) -> bool:
    return {"user", "assistant"} <= {turn.speaker for turn in chat.turns}


def _is_talk(turns: list[_TextTurn]) -> bool:
    """Whether at least a quarter of the turns open as people talk."""
    first_lines = (next(filter(str.strip, turn.lines), "") for turn in turns)
    return 4 * sum(bool(re.search(_PERSONAL, line)) for line in first_lines) >= len(turns)


def _has_people(chat: _TextChat) -> bool:
    counts = Counter(turn.name for turn in chat.turns)
    lines = sum(bool(line.strip()) for turn in chat.turns for line in turn.lines)
    takes_turns = 2 <= len(counts) <= 2 * len(chat.turns) / 3 and lines <= 12 * len(chat.turns)
    return takes_turns and _is_talk(chat.turns)


def _has_prompts(chat: _TextChat) -> bool:
    prompts = [turn for turn in chat.turns if turn.name == "user"]
    if any(re.match(r"\[!|[*_]{1,2}\w|(?i:note|warning|tip)\b", turn.lines[0]) for turn in prompts):
        return False
    replies = [turn for turn in chat.turns if turn.name == "assistant" and any(map(str.strip, turn.lines))]
    if any(line.startswith("#") for line in chat.header):  # A title, a quoted motto and sections make an article.
        has_sections = any(line.startswith("## ") for turn in replies for line in turn.lines)
        return len(replies) >= 3 and not has_sections and _is_talk(prompts)
    return len(replies) >= 2 and _is_talk(chat.turns)


def _bold(name: str) -> str:
    return rf"{_BEFORE}_?\*\*{name}:?(?:\*\*)?{_AFTER}:?(?:\*\*)?_?(?:(?<=\*)|(?<=[:_)\]]))(?::|(?<=:)|(?<=:\*\*)|\s*$)"


_LAYOUTS: tuple[tuple[Callable[[list[str]], _TextChat | None], Callable[[_TextChat], bool]], ...] = (
    (_labelled(rf"#{{1,6}} {_BEFORE}(?:\*\*)?{_ROLE}:?(?:\*\*)?{_AFTER}:?\s*$"), _has_both_roles),
    (_labelled(_bold(_ROLE)), _has_both_roles),
    (_labelled(rf"{_BEFORE}{_ROLE}{_AFTER}:(?!\S)"), _has_both_roles),
    (_labelled(_bold(_NAME)), _has_people),
    (_labelled(rf"{_BEFORE}{_NAME}{_AFTER}:(?!\S)"), _has_people),
    (_quoted, _has_prompts),
)
