"""Text that a host keeps out of the obvious place."""

import json
import unicodedata
import zipfile

import pytest

from hindbrain.cli.doctor import doctor
from hindbrain.ingest.chats.driver import read_transcript
from hindbrain.ingest.chats.readers.compressed import zstd
from hindbrain.ingest.events import Message, ToolResult
from hindbrain.operations.mine import mine
from hindbrain.palace.records import Filter
from support.transcripts import claude, codex, dumps, run, write


def events(path, kind):
    return [event for event in read_transcript(str(path)) if isinstance(event, kind)]


def said(path):
    return [(message.speaker, message.text) for message in events(path, Message)]


def test_a_rollout_that_is_compressed_later_adds_only_what_is_new(home, session):
    steps = ["Dredge it.", run("make", "x " * 600_000), "Done.", "Thanks."]
    plain = write(home / ".codex/sessions/2026/rollout-1.jsonl", codex(*steps[:3]))
    assert mine(session, [])["added"] == 3
    plain.unlink()
    plain.with_suffix(".jsonl.zst").write_bytes(zstd.compress(dumps(codex(*steps)).encode()))
    assert mine(session, [])["added"] == 1
    assert mine(session, [])["files_unchanged"] == 1
    assert session.store.drawers.count(Filter()) == 4


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: b"no" + data])
def test_a_damaged_compressed_rollout_is_named_every_time(home, session, damage):
    path = home / "rollout-1.jsonl.zst"
    path.write_bytes(damage(zstd.compress(dumps(codex("Dredge it.", "Done.")).encode())))
    for _ in range(2):
        assert "damaged or ends too soon" in mine(session, [str(path)])["output"]


def notice(path):
    return f"Output too large (52.1KB). Full output saved to: {path}\n\nPreview (first 2KB):\nstart"


def persisted(path):
    return claude("Go.", run("make", f"<persisted-output>\n{notice(path)}\n</persisted-output>"))


@pytest.mark.parametrize("transcript", ["s.jsonl", "s/subagents/agent-1.jsonl"])
@pytest.mark.parametrize("named", ["/gone/s/tool-results/b1.txt", "C:\\Users\\A B\\tool-results\\b1.txt"])
def test_a_large_output_is_read_from_the_conversations_own_folder(home, transcript, named):
    (home / "s/tool-results").mkdir(parents=True)
    (home / "s/tool-results/b1.txt").write_text("start and end", encoding="utf-8")
    assert [result.output for result in events(write(home / transcript, persisted(named)), ToolResult)] == [
        "start and end"
    ]


@pytest.mark.parametrize(
    "named", ["other/tool-results/a.txt", "s/tool-results/../../other/tool-results/a.txt", "link.txt"]
)
def test_no_other_file_is_taken_for_a_large_output(home, named):
    for folder in ("s", "other"):
        (home / folder / "tool-results").mkdir(parents=True)
    (home / "other/tool-results/a.txt").write_text("private", encoding="utf-8")
    (home / "s/tool-results/link.txt").symlink_to(home / "other/tool-results/a.txt")
    (result,) = events(write(home / "s.jsonl", persisted(home / named)), ToolResult)
    assert result.output == notice(home / named)


@pytest.mark.parametrize(
    "first",
    [
        "[2025-03-14 10:00]\u00a0User: which database",
        "\u200eUser:\u202fwhich database",
        "[14 March, 10:00] User: which database",
        "**User:** which database",
        "User:which database",
        "  User : which database",
        "User\uff1awhich database",
        "## User:\nwhich database",
        "which database",
    ],
)
@pytest.mark.parametrize("header", ["", "# Storage\nModel: gpt-5\nDate: 2025-03-14\n\n"])
def test_a_text_chat_keeps_its_first_turn(home, header, first):
    (home / "chat.txt").write_text(f"{header}{first}\nAssistant: Postgres\nUser: cache\nAssistant: Redis\n", "utf-8")
    assert said(home / "chat.txt")[:2] == [("user", "which database"), ("assistant", "Postgres")]


RICH = [
    {"type": "text", "text": "Ask "},
    {"type": "user", "user_id": "U2"},
    {"type": "link", "url": "https://x.example"},
]
RICH_BLOCKS = [{"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": RICH}]}]
SHARE = {"is_share": True, "author_id": "U2", "from_url": "https://x.example"}


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"text": "Read", "attachments": [{**SHARE, "text": "Friday"}]}, "Read\nForwarded from bo:\nFriday"),
        (
            {"attachments": [{**SHARE, "message_blocks": [{"message": {"blocks": RICH_BLOCKS}}]}]},
            "Forwarded from bo:\nAsk @bohttps://x.example",
        ),
        ({"text": "Typed", "blocks": RICH_BLOCKS}, "Typed"),
        ({"text": "Alert", "blocks": [{"type": "section", "text": {"text": "Disk full"}}]}, "Alert\nDisk full"),
        ({"text": "See", "attachments": [{"from_url": "https://x.example", "text": "Buy now"}]}, "See"),
        ({"text": "Filed", "attachments": [{"title": "Bug 7"}]}, "Filed\nBug 7"),
        ({"text": "", "files": [{"name": "a.sql", "preview": "select 1"}]}, "File: a.sql\nselect 1"),
        ({"text": "Look", "files": [{"name": "image.png", "title": "image.png"}]}, "Look"),
    ],
)
def test_slack_keeps_what_a_message_holds_outside_its_text(home, fields, text):
    write(home / "users.json", [[{"id": "U1", "name": "ada"}, {"id": "U2", "name": "bo"}]])
    assert said(write(home / "dev/2026-03-04.json", [[{"ts": "1772600000.1", "user": "U1", **fields}]])) == [
        ("ada", text)
    ]


@pytest.mark.parametrize("folder", ["港湾-é", unicodedata.normalize("NFD", "港湾-é")])
def test_a_channel_keeps_its_name_in_a_zip_that_does_not_declare_utf8(home, folder):
    path, stand_in = home / "slack.zip", "X" * len(folder.encode())
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("channels.json", json.dumps([{"id": "C1", "name": "港湾-é"}]))
        archive.writestr(f"{stand_in}/2026-03-04.json", json.dumps([{"ts": "1772600000.1", "text": "Hi"}]))
    path.write_bytes(path.read_bytes().replace(stand_in.encode(), folder.encode()))
    assert [(each.origin.conversation, each.origin.room) for each in events(path, Message)] == [("C1", "港湾-é")]


@pytest.mark.parametrize(
    ("file", "named", "reason"),
    [
        (".openclaw/agents/main/agent/openclaw-agent.sqlite", ".openclaw/agents", "history of OpenClaw"),
        (".gemini/antigravity/conversations/a.pb", ".gemini/antigravity/conversations", "history of Antigravity"),
        (".codex/sessions/rollout-1.jsonl", ".codex/sessions/rollout-1.jsonl", "format"),
    ],
)
def test_mine_and_doctor_name_history_that_they_cannot_read(home, session, file, named, reason):
    def warnings():
        return [check["detail"] for check in doctor(None)["checks"] if check["name"] == "history"]

    write(home / ".codex/sessions/rollout-2.jsonl", codex("Readable."))
    (home / file).parent.mkdir(parents=True, exist_ok=True)
    assert not warnings()
    write(home / file, [{"of": "a later version"}])
    ((why, paths),) = mine(session, [])["skipped"].items()
    assert reason in why
    assert paths == [str(home / named)]
    (warning,) = warnings()
    assert reason in warning
    assert warning.endswith(str(home / named))


@pytest.mark.parametrize("title", ["Chat with Claude: storage", "# Claude notes", "Storage"])
def test_a_title_is_no_turn(home, title):
    (home / "chat.txt").write_text(f"{title}\nUser: cache\nAssistant: Redis\n", encoding="utf-8")
    assert said(home / "chat.txt") == [("user", "cache"), ("assistant", "Redis")]
