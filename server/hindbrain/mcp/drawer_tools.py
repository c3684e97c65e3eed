"""The tools that list, check, file and erase drawers in bulk, which `--tools all` adds."""

import difflib
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, NotRequired, Required, TypedDict

from pydantic import BaseModel

from hindbrain.base import limits
from hindbrain.base.errors import HindbrainError
from hindbrain.mcp.tool import Call, item_error, tool
from hindbrain.operations import drawers, erasure, notes, sync
from hindbrain.operations.diary import WrittenEntry, write_diary
from hindbrain.operations.drawers import Date
from hindbrain.operations.replies import AnyReply, Done, Limit, Paged, at_most
from hindbrain.operations.search import find
from hindbrain.operations.session import WingToRead

_PREVIEW_CHARS = 200
_MOST_ITEMS = 200
_COMPARED_WORDS = 2_000
_SHOWN_CHARS = 300


class ListedDrawer(drawers.ShownDrawer):
    content_preview: str
    metadata: drawers.Metadata


class DrawerList(Paged):
    drawers: list[ListedDrawer]


class IdResult(TypedDict):
    success: NotRequired[bool]
    drawer_id: str
    error: NotRequired[str]


class Batch(TypedDict):
    results: Sequence[drawers.DrawerReply | IdResult]
    count: int
    errors: int


class DeletedBatch(Done, Batch):
    deleted: int


class DeletedSource(Done, total=False):
    dry_run: Required[bool]
    source_file: Required[str]
    deleted: int
    match_count: int
    sample: list[str]
    hint: str


class Item(BaseModel, extra="forbid"):
    content: str = ""
    wing: str = ""
    room: str = ""
    source_file: str = ""


class Diary(BaseModel, extra="forbid"):
    agent_name: str = "agent"
    entry: str = ""
    topic: str = ""
    wing: str = ""


class Similar(TypedDict):
    id: str
    wing: str
    room: str
    similarity: float
    content: NotRequired[str]


class DuplicateCheck(TypedDict):
    is_duplicate: bool
    matches: list[Similar]


class CheckpointReply(Done):
    added: list[notes.Filed]
    duplicates: list[AnyReply]
    errors: list[AnyReply]
    diary: NotRequired[WrittenEntry]


@tool("reads")
def mempalace_list_wings(call: Call, limit: Limit = 0) -> AnyReply:
    """Count the drawers in each wing, largest first."""
    wings = {wing: sum(rooms.values()) for wing, rooms in drawers.taxonomy(call.session).items() if wing}
    return {"wings": _largest(wings, limit)}


@tool("reads")
def mempalace_list_rooms(call: Call, wing: WingToRead = "", limit: Limit = 0) -> AnyReply:
    """Count the drawers in each room, largest first."""
    rooms = sum(map(Counter, drawers.taxonomy(call.session, wing).values()), Counter[str]())
    return {"wing": wing or "all", "rooms": _largest(rooms, limit)}


@tool("reads")
def mempalace_get_taxonomy(
    call: Call, limit: Annotated[int, "Most wings, and rooms of each; default: all"] = 0
) -> AnyReply:
    """Count the drawers in each room of each wing, largest first."""
    wings = drawers.taxonomy(call.session)
    sizes = {wing: sum(rooms.values()) for wing, rooms in wings.items()}
    return {"taxonomy": {wing: _largest(wings[wing], limit) for wing in _largest(sizes, limit)}}


@tool("reads")
def mempalace_list_drawers(
    call: Call,
    wing: WingToRead = "",
    room: str = "",
    since: Date = "",
    before: str = "",
    limit: Annotated[int, "1-100"] = 20,
    offset: int = 0,
) -> DrawerList:
    """Page through drawers, newest first."""
    limits.check_range(limit, "limit", 1, limits.RESULTS)
    limits.check_range(offset, "offset", 0, limits.OFFSET)
    where = drawers.make_filter(call.session, {"wing": wing, "room": room, "since": since, "before": before})
    page = [
        ListedDrawer(
            drawer_id=drawer.id,
            content_preview=drawer.text[:_PREVIEW_CHARS] + "…" * (len(drawer.text) > _PREVIEW_CHARS),
            **drawers.describe(drawer),
            metadata=drawers.metadata_of(drawer),
        )
        for drawer in call.session.store.drawers.newest(where, limit, offset)
    ]
    total = call.session.store.drawers.count(where)
    return {"total": total, "count": len(page), "offset": offset, "limit": limit, "drawers": page}


@tool("reads")
def mempalace_get_drawers(call: Call, drawer_ids: list[str], max_chars: int = limits.REPLY_CHARS) -> Batch:
    """Read several drawers."""
    limits.check_range(len(drawer_ids), "The number of drawer_ids", 1, limits.IDS_IN_A_CALL)
    limits.check_range(max_chars, "max_chars", len(drawer_ids), limits.REPLY_CHARS)
    results: list[drawers.DrawerReply | IdResult] = []
    chars_left = max_chars  # For all of them. One that is cut has a `next_offset`.
    for done, drawer_id in enumerate(drawer_ids):
        try:
            read = drawers.get_drawer(call.session, drawer_id, max_chars=chars_left // (len(drawer_ids) - done))
            results.append(read)
            chars_left -= len(read["content"])
        except HindbrainError as error:
            results.append(IdResult(drawer_id=drawer_id[:200], error=item_error(error)))
    return {"count": len(results), "errors": sum("error" in result for result in results), "results": results}


@tool("destroys")
def mempalace_update_drawer(
    call: Call, drawer_id: str, content: str | None = None, wing: str = "", room: str = ""
) -> AnyReply:
    """Rewrite a note or diary entry, or move a drawer. Its id stays."""
    return notes.update_drawer(call.session, drawer_id, content, wing, room)


@tool("destroys")
def mempalace_delete_drawers(call: Call, drawer_ids: list[str]) -> DeletedBatch:
    """Erase up to 500 drawers for good. Only when the user asks."""
    limits.check_range(len(drawer_ids), "The number of drawer_ids", 1, limits.IDS_IN_A_CALL)
    plan, results = erasure.Erasure(), []
    for name in dict.fromkeys(drawer_ids):
        try:
            plan.take([drawers.find_drawer(call.session, name)])
            results.append(IdResult(success=True, drawer_id=name))
        except HindbrainError as error:
            results.append(IdResult(success=False, drawer_id=name, error=item_error(error)))
    if not plan.drawers:
        raise HindbrainError(f"Nothing was deleted. {results[0]['error']}")
    errors = sum("error" in result for result in results)
    done: Done = {**erasure.forget(call.session, plan), "success": not errors}
    return {**done, "results": results, "count": len(results), "deleted": len(plan.drawers), "errors": errors}


@tool("destroys")
def mempalace_delete_by_source(call: Call, source_file: str, dry_run: bool = True) -> DeletedSource:
    """Erase for good all that came from a file or folder; mining will not bring it back. Only when the user asks."""
    if not source_file.strip():
        raise HindbrainError("source_file is blank. Give a hit's source_path.")
    plan = erasure.plan_forgetting(call.session, source=source_file)
    reply = DeletedSource(success=True, dry_run=dry_run, source_file=source_file)
    if dry_run:
        hint = "Call again with dry_run: false to erase these. Mining will not bring them back."
        return {**reply, "match_count": len(plan.drawers), "sample": plan.samples, "hint": hint}
    return {**reply, **erasure.forget(call.session, plan), "deleted": len(plan.drawers)}


@tool("reads")
def mempalace_check_duplicate(call: Call, content: str, threshold: float = 0.9) -> DuplicateCheck:
    """Find drawers with nearly these words. Only an exact repeat is a duplicate: a near one may be a correction."""
    if not 0 <= threshold <= 1:
        raise HindbrainError(f"threshold is {threshold:g}, but must be from 0 to 1.")
    text = notes.checked_text(call.session, content, "content")
    found = find(call.session, text[: limits.QUERY_CHARS], {}, limit=20, max_chars=limits.REPLY_CHARS)
    candidates = [passage.drawer for hit in found.hits for passage in (hit.passage, hit.conclusion) if passage]
    matches = [
        Similar(id=d.id, wing=d.wing, room=d.room, similarity=similarity, content=d.text[:_SHOWN_CHARS])
        for d in candidates
        if (similarity := _similarity(text, d.text)) >= threshold
    ]
    matches.sort(key=lambda match: (-match["similarity"], match["id"]))
    return {"is_duplicate": any(drawer.text == text for drawer in candidates), "matches": matches[:5]}


@tool("adds", ignored=("dedup_threshold",))
def mempalace_checkpoint(
    call: Call, items: list[Item], diary: Diary | None = None, added_by: str = ""
) -> CheckpointReply:
    """File several notes and a diary entry in one call."""
    limits.check_range(len(items), "The number of items", 0 if diary else 1, _MOST_ITEMS)
    reply = CheckpointReply(success=True, added=[], duplicates=[], errors=[])
    for number, item in enumerate([*items, diary] if diary else items):
        try:
            if isinstance(item, Diary):
                reply["diary"] = write_diary(call.session, **item.model_dump())
            elif "reason" in (filed := notes.add_drawer(call.session, added_by=added_by or "mcp", **item.model_dump())):
                match = Similar(id=filed["drawer_id"], wing=filed["wing"], room=filed["room"], similarity=1.0)
                reply["duplicates"].append({"room": filed["room"], "matches": [match]})
            else:
                reply["added"].append(filed)
        except HindbrainError as error:
            reply["errors"].append({"item": "diary" if item is diary else number, "error": item_error(error)})
    return {**reply, "success": not reply["errors"]}


@tool("destroys", uses_disk=True)
def mempalace_sync(call: Call, project_dir: str = "", wing: WingToRead = "", apply: bool = False) -> AnyReply:
    """Drop the drawers of project files that are gone or now ignored. Without apply, only reports them."""
    return sync.sync(call.session, project_dir, wing, apply)


def _largest(sizes: dict[str, int], limit: int) -> dict[str, int]:
    return dict(Counter(sizes).most_common()[at_most(limit)])


def _similarity(one: str, other: str) -> float:
    """The share of words that two texts have in the same order. Only an exact repeat gets 1."""
    if one == other:
        return 1.0
    first, second = (text.casefold().split()[:_COMPARED_WORDS] for text in (one, other))
    return min(round(difflib.SequenceMatcher(None, first, second, autojunk=False).ratio(), 3), 0.999)
