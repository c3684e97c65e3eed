"""The lists of readers, each a module in `readers/`. The first that recognises a file reads it."""

from itertools import islice
from types import ModuleType

from hindbrain.ingest.chats.chat_file import HEAD_SIZE, ChatFile
from hindbrain.ingest.events import Unreadable

# For JSON Lines that a host only appends to, which can be resumed in the middle. Each has `recognises(record)` and a
# class `Reader`. Bookmarks store these names, so never rename one.
LINE_READERS = ("claude", "codex", "copilot", "cursor", "gemini", "pi", "qwen")
# For anything that must be read whole. Each has `recognises(file)` and `read(file)`. The loosest stays last.
FILE_READERS = (
    "compressed",
    "archive",
    "cline",
    "chatgpt",
    "claude_ai",
    "slack",
    "opencode",
    "vscode",
    "aider",
    "cursor_text",
    "text_chat",
)
# For SQLite databases. Each has `TABLES`, `versions(database)` and `read(database, conversation)`.
DATABASE_READERS = ("opencode_db", "hermes_db", "cursor_db")
_RECORDS_AT_A_TIME = 5


def load(name: str) -> ModuleType:
    return __import__(f"{__package__}.readers.{name}", fromlist=["recognises"])  # Spares hooks loading `importlib`.


def detect(file: ChatFile) -> str:
    """The name of the file's reader. Raises `Unreadable` if it has none."""
    if not file.json_head and file.stream.tell() < HEAD_SIZE:
        raise Unreadable("empty file")
    # A few records at a time, so that a hook neither parses them all nor imports every reader for one unknown record.
    records = file.first_records()
    while few := list(islice(records, _RECORDS_AT_A_TIME)):
        for name in LINE_READERS:
            if any(map(load(name).recognises, few)):
                return name
    for name in FILE_READERS:
        if load(name).recognises(file):
            return name
    raise Unreadable("JSON of no known transcript format" if file.is_json_with() else "not a transcript")
