"""Questions about coding histories; LoCoMo and LongMemEval as haystacks. No label reaches the text that is mined."""

import hashlib
import json
import lzma
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from harness import claude_line

ABSENT = "absent"  # The kind of question whose subject was never discussed.


class CodingQuestion(NamedTuple):
    text: str
    kind: str
    conversation: str
    answers: list[str]
    digests: list[tuple[int, str]]  # In place of answers that may not be published: each one's length and hash.

    def is_answered_in(self, text: str) -> bool:
        text = _squashed(text)
        spans = ((text[at : at + size], digest) for size, digest in self.digests for at in range(len(text) - size + 1))
        return any(_squashed(answer) in text for answer in self.answers) or any(
            hashlib.sha256(span.encode()).hexdigest().startswith(digest) for span, digest in spans
        )


class Question(NamedTuple):
    text: str
    conversations: set[str]
    messages: list[tuple[str, str]]  # Conversation and text.


class Haystack(NamedTuple):
    wing: str
    conversations: dict[str, tuple[datetime, list[tuple[str, str]]]]  # When, and each role and text.
    questions: list[Question]

    def write(self, folder: Path) -> Path:
        (folder := folder / self.wing).mkdir(parents=True, exist_ok=True)
        for name, (when, turns) in self.conversations.items():
            lines = (claude_line(name, n, role, text, f"{when.isoformat()}Z") for n, (role, text) in enumerate(turns))
            (folder / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")
        return folder


def opaque(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _squashed(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower())


def coding_questions(path: Path) -> Iterator[CodingQuestion]:
    for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        conversation = "".join(row["conversations"][:1])
        yield CodingQuestion(row["question"], row["kind"], conversation, row.get("answers", []), row.get("digests", []))


def locomo(path: Path) -> Iterator[Haystack]:
    for sample in json.loads(path.read_bytes()):
        talk, conversations, by_id = sample["conversation"], {}, {}
        for key in filter(re.compile(r"session_\d+").fullmatch, talk):
            name, turns = opaque(sample["sample_id"], key), []
            for turn in talk[key]:
                image = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
                text = f"{turn['speaker']}: {turn['text']}{image}"
                turns.append(("user" if turn["speaker"] == talk["speaker_a"] else "assistant", text))
                by_id[turn["dia_id"]] = (name, text)
            conversations[name] = (datetime.strptime(talk[f"{key}_date_time"], "%I:%M %p on %d %B, %Y"), turns)
        questions = []
        for asked in sample["qa"]:
            ids = dict.fromkeys(re.findall(r"D\d+:\d+", " ".join(asked.get("evidence", []))))
            if evidence := [by_id[key] for key in ids if key in by_id]:
                questions.append(Question(asked["question"], {name for name, _ in evidence}, evidence))
        yield Haystack("locomo-" + opaque(sample["sample_id"]), conversations, questions)


def longmemeval(path: Path) -> Iterator[Haystack]:
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as lines:
        for item in map(json.loads, lines):
            conversations, evidence = {}, []
            columns = (item[f"haystack_{column}"] for column in ("session_ids", "dates", "sessions"))
            for key, date, turns in zip(*columns, strict=True):
                name = opaque(item["question_id"], key)
                when = datetime.strptime(re.sub(r" \(\w+\)", "", date), "%Y/%m/%d %H:%M")
                conversations[name] = (when, [(turn["role"], turn["content"]) for turn in turns])
                evidence += [(name, turn["content"]) for turn in turns if turn.get("has_answer")]
            gold = {opaque(item["question_id"], key) for key in item["answer_session_ids"]}
            question = Question(item["question"], gold, evidence)
            yield Haystack("lme-" + opaque(item["question_id"]), conversations, [question])
