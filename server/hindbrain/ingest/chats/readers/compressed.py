"""JSON Lines packed with Zstandard, as Codex packs its old rollouts. They give the same events as the plain file."""

import sys
from collections.abc import Iterator
from typing import IO, cast

from hindbrain.ingest.chats import registry
from hindbrain.ingest.chats.chat_file import ChatFile
from hindbrain.ingest.chats.fields import guarded, placed
from hindbrain.ingest.chats.json_lines import scan
from hindbrain.ingest.events import Event, Problem, Unfinished, Unreadable

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def recognises(file: ChatFile) -> bool:
    return file.path.lower().endswith(".jsonl.zst")


def read(file: ChatFile) -> Iterator[Event]:
    place = "line 1"
    try:
        with zstd.ZstdFile(file.stream) as stream:
            plain = ChatFile(cast(IO[bytes], stream), file.path[: -len(".zst")])
            if (name := registry.detect(plain)) not in registry.LINE_READERS:
                raise Unreadable("a compressed file that is read only once you unpack it")
            reader = registry.load(name).Reader(plain.path, {})
            for scanned in scan(plain.stream):
                place = f"line {scanned.line}"
                if scanned.problem:
                    yield Problem(place, scanned.problem)
                if scanned.record is not None:
                    yield from placed(guarded(reader.read(scanned.record)), place)
            yield from reader.beside()
    except (zstd.ZstdError, EOFError):
        yield Unfinished(place, "the compressed data is damaged or ends too soon")
