"""The viewer's routes, and the one place where failures become pages."""

from collections.abc import Callable
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from hindbrain.base import limits
from hindbrain.base.errors import HindbrainError, StorageError
from hindbrain.base.log import describe_failure, log
from hindbrain.viewer import (
    changes,
    drawer_page,
    merge_page,
    note_pages,
    project_pages,
    rule_pages,
    script_pages,
    search_pages,
)
from hindbrain.viewer.guard import Guard
from hindbrain.viewer.renderer import FOLDER, problem
from hindbrain.viewer.state import Viewer
from hindbrain.viewer.visit import Visit

_View = Callable[[Visit], Response]

_PAGES = project_pages.PAGES | search_pages.PAGES | drawer_page.PAGES | note_pages.PAGES | script_pages.PAGES
# A GET of one of these shows what will happen, and a POST makes the change.
_CHANGES = changes.CHANGES | rule_pages.CHANGES | merge_page.CHANGES
_FORM_BYTES = 8 * limits.NOTE_BYTES  # A line end is sent as six bytes.


def make_app(viewer: Viewer) -> ASGIApp:
    routes = [
        *(_route(viewer, path, page, ["GET"]) for path, page in _PAGES.items()),
        *(_route(viewer, path, page, ["GET", "POST"]) for path, page in _CHANGES.items()),
        Mount("/static", StaticFiles(directory=FOLDER / "static")),
    ]
    return Guard(Starlette(routes=routes, exception_handlers={HTTPException: _no_such_page}), viewer)


def _route(viewer: Viewer, path: str, page: _View, methods: list[str]) -> Route:
    async def endpoint(request: Request) -> Response:
        form = await _form_of(request) if request.method == "POST" else None
        return await run_in_threadpool(_answer, viewer, page, request, form)

    return Route(path, endpoint, methods=methods)


async def _form_of(request: Request) -> dict[str, str]:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _FORM_BYTES:
            raise HTTPException(413, "That is over the limit of 1 MB. Go back, and split it into smaller parts")
    return dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))


def _answer(viewer: Viewer, page: _View, request: Request, form: dict[str, str] | None) -> Response:
    query = {name: value.replace("\0", "") for name, value in request.query_params.items()}
    key = request.path_params.get("key", "").replace("\0", "")
    try:
        with viewer.session() as session:
            return page(Visit(viewer, session, request.scope["path"], key, query, form))
    except (StorageError, OSError) as error:
        return problem(503, "The palace cannot be used", describe_failure(error))
    except HindbrainError as error:
        return problem(404 if key else 400, "That cannot be shown" if form is None else "Nothing changed", str(error))
    except Exception as error:
        log("viewer", describe_failure(error))
        return problem(500, "Something went wrong", "This is a bug in Hindbrain. `hindbrain doctor` shows where.")


def _no_such_page(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    if error.status_code == 404:
        return problem(404, "There is no such page", "Check the address, or search for what you were after.")
    return problem(error.status_code, "Nothing changed", f"{error.detail}.")
