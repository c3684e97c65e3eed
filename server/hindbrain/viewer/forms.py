"""Reads forms, makes a change once however often its form is sent, and hands back text that could not be saved."""

import threading
import time
from collections.abc import Callable
from urllib.parse import parse_qsl

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hindbrain.base import limits
from hindbrain.viewer.renderer import problem

_FORM_BYTES = 8 * limits.NOTE_BYTES  # A line end is sent as six bytes.
_REPEAT_SECONDS = 10
_RESTARTED = (
    "The viewer was started again since you opened this page."
    " Open the link that `hindbrain ui` printed in another tab, then come back and try again."
)


async def form_of(request: Request) -> dict[str, str]:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _FORM_BYTES:
            raise HTTPException(413, "That is over the limit of 1 MB. Go back, and split it into smaller parts")
    return dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))


class Once:
    """A double click sends a form twice, and the browser shows the second answer. That must be the first one's."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last = (0, 0.0, "")  # The last change's hash, when it stops counting, and where it led.

    def answer(self, address: str, form: dict[str, str], change: Callable[[], Response]) -> Response:
        sent = hash((address, *form.items()))  # Not the form itself, which may hold a text to forget.
        with self._lock:
            last, until, then = self._last
            if sent == last and time.monotonic() < until:
                return RedirectResponse(then, 303)
            response = change()
            if isinstance(response, RedirectResponse):
                self._last = (sent, time.monotonic() + _REPEAT_SECONDS, response.headers["location"])
            return response


def returning_drafts(guarded: ASGIApp) -> ASGIApp:
    """Where the guard refuses one of our own forms for its old token, the refusal holds what was typed.

    It shows nothing but what the request brought, and only if the browser vouches that our own page sent it.
    """

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
        is_own = site == "same-origin" or origin == f"http://{request.headers.get('host')}"
        page: Response | None = None

        async def send_with_draft(message: Message) -> None:
            nonlocal page
            if message.get("status") == 401 and (page := await _draft_page(request)):
                MutableHeaders(scope=message)["content-length"] = page.headers["content-length"]
            await send({**message, "body": page.body} if page and "body" in message else message)

        await guarded(scope, receive, send_with_draft if is_own and request.method == "POST" else send)

    return app


async def _draft_page(request: Request) -> Response | None:
    try:
        form = await form_of(request)
    except HTTPException:
        return None
    return problem(401, "Not saved yet", _RESTARTED, True, form) if form.get("text") else None
