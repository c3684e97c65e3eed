"""The conversations behind a file, or behind one of its lines."""

import os
import posixpath
import re

from starlette.responses import Response

from hindbrain.base import limits
from hindbrain.base.errors import HindbrainError, StorageError
from hindbrain.base.git import GitError
from hindbrain.base.project import Project
from hindbrain.operations.replies import AnyReply
from hindbrain.operations.session import Session
from hindbrain.operations.why import Origin, origin_with_commits, project_at, why
from hindbrain.operations.wings import list_wings, splits
from hindbrain.palace.records import Filter
from hindbrain.palace.store import Store
from hindbrain.viewer import listings
from hindbrain.viewer.edited_files import edited_files, folders_of, is_inside, relative_to
from hindbrain.viewer.visit import Visit
from hindbrain.work.provenance.repository import Repository
from hindbrain.work.provenance.tracer import Trace, Tracer

_ENTRIES = 15
_FILES = 50
_QUOTE_CHARS = 450


def file(visit: Visit) -> Response:
    """Without the path of a file that is known, it lists the changed files that are like it."""
    session = visit.session
    wings, names = session.wings_of_work(visit.text("wing")), listings.wing_names(session)
    if not wings:
        return visit.show("file", wings=names, path=visit.text("path"))
    session.palace.finish_index()
    wing, checkout = wings[0], _checkout_of(session, wings[0])
    page = {"wings": names, "wing": wing, "checkout": checkout, "path": visit.text("path"), "line": visit.text("line")}
    page["split_from"] = "" if checkout else _split_from(session, wing)
    try:
        path, line = _place(visit, [checkout, *folders_of(session.store, wing)])
        page |= {"path": path, "line": line}
        return visit.show("file", {**page, **_found(visit, wing, checkout, path, line)})
    except StorageError:
        raise
    except HindbrainError as error:
        return visit.show("file", page, status=400, error=str(error))


def _checkout_of(session: Session, wing: str) -> str:
    """The repository that the viewer was started in, if it is this project's, or else one that the project had."""
    if session.project_wing() == wing and (here := project_at(session.folder))[1]:
        return here[0].checkout
    for folder in filter(os.path.isabs, folders_of(session.store, wing)):
        project, repository = project_at(folder)
        if repository and project.checkout == folder:  # A repository further up is another project.
            return folder
    return ""


def _split_from(session: Session, wing: str) -> str:
    """The wing of the repository that the viewer was started in, if that seems to be the same project."""
    here = session.project_wing()
    is_other = here != wing and project_at(session.folder)[1]
    return here if is_other and any({here, wing} <= {*each["wings"]} for each in splits(list_wings(session))) else ""


def _clipped_with_lines(text: str, size: int) -> str:
    return text if len(text) <= size else text[: size - 1].rstrip() + "…"


def _place(visit: Visit, tops: list[str]) -> tuple[str, str]:
    """The path from the project's top, and the line, which may be written after the path."""
    path, line = visit.text("path").strip().replace("\\", "/"), visit.text("line").strip()
    limits.check_length(path, "The path", limits.PATH_CHARS)
    if pasted := re.fullmatch(r"(.+?):(\d+)(?::\d+)?", path):
        path, line = pasted[1], pasted[2]
    if not re.fullmatch(r"[0-9]{0,9}", line):
        raise HindbrainError(f"{line[:40]!r} is not the number of a line. Write it as 12.")
    path = relative_to(path, tops)
    if path and not is_inside(path):
        raise HindbrainError("That path is not in this project. Write it from the project's top, as `src/main.py`.")
    return path and posixpath.normpath(path), line


def _found(visit: Visit, wing: str, checkout: str, path: str, line: str) -> AnyReply:
    session, store = visit.session, visit.session.store
    on_disk = _readable(store, wing, checkout, path)
    if on_disk and line:
        try:
            traced = why(Session(session.palace, checkout), on_disk, int(line), clip=_clipped_with_lines)
        except StorageError:
            raise
        except HindbrainError as error:
            raise HindbrainError(str(error).replace(on_disk, path)) from error
        traced["text"] = session.writer.clean(traced["text"])
        return {"traced": traced, "origins": _with_wings(session, traced["conversations"]), "is_on_disk": True}
    changed = {} if on_disk else edited_files(store, wing, Filter((wing,)))
    is_folder = not path or any(name.startswith(f"{path}/") for name in changed)
    trace = Trace([]) if is_folder else _history(session, wing, checkout, path)
    if not trace.leads and not on_disk:
        like = [(name, count) for name, count in changed.items() if path.casefold() in name.casefold()]
        return {"files": like, "window": visit.window(_FILES)}
    window = visit.window(_ENTRIES)
    leads = trace.leads[::-1][window[1] : sum(window)]
    origins = _with_wings(
        session, [origin_with_commits(store, lead, _QUOTE_CHARS, _clipped_with_lines) for lead in leads]
    )
    return {"trace": trace, "origins": origins, "window": window, "is_on_disk": bool(on_disk)}


def _with_wings(session: Session, origins: list[Origin]) -> list[AnyReply]:
    """A conversation of another project may have reached into this one."""
    drawers = session.store.drawers.get([each["drawer_id"] for each in origins])
    return [{**each, "wing": drawers[each["drawer_id"]].wing} for each in origins]


def _readable(store: Store, wing: str, checkout: str, path: str) -> str:
    """The file's real path, if it is in the checkout and git holds it or a conversation edited it.

    Any other file counts as missing, such as an ignored `.env`, or the target of a link that leads out.
    """
    real, top = os.path.realpath(os.path.join(checkout, path)), os.path.join(checkout, "")
    if not (checkout and real.startswith(top) and os.path.isfile(real)):
        return ""
    name = real.removeprefix(top).replace(os.sep, "/")
    if ".git" in name.lower().split("/"):
        return ""
    is_committed = Repository(checkout).committed_text(name) is not None
    return real if is_committed or name in edited_files(store, wing, Filter((wing,))) else ""


def _history(session: Session, wing: str, checkout: str, path: str) -> Trace:
    if checkout:
        try:
            return Tracer(session.store, *project_at(checkout)).file(path)
        except GitError as error:
            raise HindbrainError(f"Git could not read this file's history. {error}") from error
    # The recorded edits need no checkout, so the project is given one that holds nothing.
    project = Project(wing, os.devnull, os.devnull, tuple(session.store.wings.keys_of(wing)))
    return Tracer(session.store, project, None).file(path)


PAGES = {"/file": file}
