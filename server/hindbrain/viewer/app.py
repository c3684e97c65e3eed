"""The viewer's routes, and the one place where failures become pages."""

from collections.abc import Callable
from functools import partial

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from hindbrain.base.errors import HindbrainError, StorageError
from hindbrain.base.log import describe_failure, log
from hindbrain.viewer import (
    drawer_page,
    fact_pages,
    file_page,
    forget_pages,
    merge_page,
    note_pages,
    project_pages,
    rule_pages,
    script_pages,
    search_pages,
    suggestion_pages,
)
from hindbrain.viewer.forms import Once, form_of, returning_drafts
from hindbrain.viewer.guard import Guard
from hindbrain.viewer.renderer import FOLDER, problem
from hindbrain.viewer.state import Viewer
from hindbrain.viewer.visit import Visit

_View = Callable[[Visit], Response]

_PAGES = (
    project_pages.PAGES
    | file_page.PAGES
    | search_pages.PAGES
    | drawer_page.PAGES
    | note_pages.PAGES
    | fact_pages.PAGES
    | suggestion_pages.PAGES
    | script_pages.PAGES
)
# A GET of one of these shows what will happen, and a POST makes the change.
_CHANGES = (
    note_pages.CHANGES
    | fact_pages.CHANGES
    | forget_pages.CHANGES
    | suggestion_pages.CHANGES
    | rule_pages.CHANGES
    | merge_page.CHANGES
)


def make_app(viewer: Viewer) -> ASGIApp:
    once = Once()
    routes = [
        *(_route(viewer, once, path, page, ["GET"]) for path, page in _PAGES.items()),
        *(_route(viewer, once, path, page, ["GET", "POST"]) for path, page in _CHANGES.items()),
        Mount("/static", StaticFiles(directory=FOLDER / "static")),
    ]
    return returning_drafts(Guard(Starlette(routes=routes, exception_handlers={HTTPException: _no_such_page}), viewer))


def _route(viewer: Viewer, once: Once, path: str, page: _View, methods: list[str]) -> Route:
    async def endpoint(request: Request) -> Response:
        if request.method != "POST":
            return await run_in_threadpool(_answer, viewer, page, request, None)
        form = await form_of(request)
        change = partial(_answer, viewer, page, request, form)
        return await run_in_threadpool(once.answer, str(request.url), form, change)

    return Route(path, endpoint, methods=methods)


def _answer(viewer: Viewer, page: _View, request: Request, form: dict[str, str] | None) -> Response:
    query = {name: value.replace("\0", "") for name, value in request.query_params.items()}
    key = request.path_params.get("key", "").replace("\0", "")
    try:
        with viewer.session() as session:
            visit = Visit(viewer, session, request.scope["path"], key, query, form)
            try:
                return page(visit)
            except StorageError:
                raise
            except HindbrainError as error:
                return _refusal(visit, str(error))
    except (HindbrainError, OSError) as error:
        return problem(503, "The memory cannot be used just now", describe_failure(error), form=form)
    except Exception as error:
        log("viewer", describe_failure(error))
        message = "This is a bug in Hindbrain. `hindbrain doctor` shows where."
        return problem(500, "Something went wrong", message, form=form)


def _refusal(visit: Visit, message: str) -> Response:
    key, form, ledger = visit.key, visit.form, visit.session.store.ledger
    heading = "That cannot be shown" if form is None else "Not saved" if "text" in form else "Nothing changed"
    if ledger.tombstones("drawer", [key]) or ledger.tombstones("fact", [key]):
        if form and "text" in form:
            message = "What you were editing was forgotten meanwhile, so there is nothing to save it into."
        else:
            heading, message = "This was forgotten", "It was deleted for good, and nothing of it is kept."
    return problem(404 if key else 400, heading, message, form=form)


def _no_such_page(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    if error.status_code == 404:
        return problem(404, "There is no such page", "Check the address, or search for what you were after.")
    return problem(error.status_code, "Nothing changed", f"{error.detail}.")
