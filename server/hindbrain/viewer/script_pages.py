"""The pages that show the script libraries. Nothing here runs a script."""

from pathlib import Path

from starlette.responses import Response

from hindbrain.base.errors import NotSetUpError
from hindbrain.operations.replies import AnyReply
from hindbrain.scripts import records
from hindbrain.scripts.index import ScriptEntry, purpose_of
from hindbrain.scripts.libraries import Libraries
from hindbrain.scripts.library import Library
from hindbrain.scripts.locations import saved_text
from hindbrain.viewer.visit import Visit

_ROWS = 25
_SOURCE_CHARS = 200_000


def scripts(visit: Visit) -> Response:
    limit, offset = window = visit.window(_ROWS)
    try:
        libraries = Libraries(visit.session.folder)
    except NotSetUpError:
        return visit.show("scripts", scripts=[], total=0, is_set_up=False, window=window)
    every = [(library, entry) for library in libraries.usable for entry in library.entries() if entry.script]
    rows = [_summary(libraries, library, entry) for library, entry in every[offset : offset + limit]]
    page = {"scripts": rows, "total": len(every), "refusal": libraries.refusal}
    return visit.show("scripts", page, is_set_up=True, window=window)


def script(visit: Visit) -> Response:
    libraries, name = Libraries(visit.session.folder), visit.key
    library = libraries.holding(name, "project" if visit.text("scope") == "project" else "personal")
    origin = records.record_of(library, name).get("drawer", "")
    shown = {
        **_summary(libraries, library, library.entry_of(name)),
        "runner": library.runner_of(name),
        "source": _file(library.script(name)),
        "test": _file(library.test_of(name).path),
        "origin": origin if origin and visit.session.store.drawers.existing([origin]) else "",
    }
    return visit.show("script", script=shown)


def _summary(libraries: Libraries, library: Library, entry: ScriptEntry) -> AnyReply:
    return {
        "name": entry.script,
        "scope": library.scope,
        "area": entry.area,
        "usage": entry.line,
        "purpose": purpose_of(entry.line),
        "shadowed": libraries.is_shadowed(library, entry.script),
        "record": records.record_of(library, entry.script) if library.has(entry.script) else None,
    }


def _file(path: Path) -> AnyReply:
    text = saved_text(path, 4 * _SOURCE_CHARS + 4) if path.is_file() else None
    return {"path": str(path), "text": text and text[:_SOURCE_CHARS], "is_cut": len(text or "") > _SOURCE_CHARS}


PAGES = {"/scripts": scripts, "/script/{key:path}": script}
