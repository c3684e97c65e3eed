"""One request, as a page sees it."""

from dataclasses import dataclass
from typing import Any

from starlette.datastructures import URL
from starlette.responses import RedirectResponse, Response

from hindbrain.base.errors import HindbrainError
from hindbrain.operations.erasure import SCRUB_PENDING
from hindbrain.operations.notes import REDACTED, checked_text
from hindbrain.operations.replies import AnyReply
from hindbrain.operations.session import Session
from hindbrain.viewer.renderer import address, render
from hindbrain.viewer.state import Viewer

# A URL holds only a notice's key, so that a crafted link cannot put its own words on the page.
_NOTICES = {
    "forgotten": "Forgotten. Its bytes are overwritten, and mining will not bring it back.",
    "saved": "Saved.",
    "redacted": f"Saved. {REDACTED}",
    "redacted-pending": f"Saved. {REDACTED} {SCRUB_PENDING}",
    "pending": f"Done. The old text is no longer kept. {SCRUB_PENDING}",
    "text-forgotten": "Forgotten. A marker stands wherever the text stood, and it will not be stored again.",
    "dismissed": "Dismissed. It will not be suggested again.",
    "kept": "Kept. Agents are given this rule when they start work in the project.",
    "kept-redacted": f"Kept. {REDACTED}",
    "gone": "The suggestions have changed since you saw that one. Here they are as they stand now.",
    "merged": "Merged. The old name now leads here.",
}
_MOST_DIGITS = 9


@dataclass
class Visit:
    viewer: Viewer
    session: Session
    path: str
    key: str  # The part of the path that names a record.
    query: dict[str, str]
    form: dict[str, str] | None  # Only a POST has one.

    @property
    def anywhere(self) -> Session:
        """The session without the viewer's own folder, so that a blank wing means every project."""
        return Session(self.session.palace, "")

    def text(self, name: str) -> str:
        return self.query.get(name, "")

    def number(self, name: str, default: int) -> int:
        given = self.text(name) or str(default)
        if not (given.isascii() and given.isdigit() and len(given) <= _MOST_DIGITS):
            raise HindbrainError(f"{name} is {given[:40]!r}, but must be a whole number of up to nine digits.")
        return int(given)

    def window(self, size: int) -> tuple[int, int]:
        """The limit and the offset of the page that is asked for."""
        return size, size * max(0, self.number("page", 1) - 1)

    def here(self, **changes: object) -> str:
        """This page's address, with some of its parameters changed."""
        kept = {name: value for name, value in self.query.items() if name not in ("token", "done", "ended", "live")}
        return address(self.path, **{**kept, **changes})

    def show(self, template: str, reply: AnyReply | None = None, status: int = 200, **more: Any) -> Response:
        context = {**(reply or {}), **more, "visit": self}
        context["notice"] = _NOTICES.get(self.text("done")) or context.get("notice")
        return render(template, context, status)

    def back(self, wing: str, default: str) -> str:
        """The address of the project's page that led here, if `back` names one."""
        page = self.text("back")
        return address(f"/{page}", wing=wing) if page in ("rules", "wing") else default

    def typed(self) -> str:
        """The text of the form, if it can be stored. A browser sends every line end as CRLF."""
        text = (self.form or {}).get("text", "").replace("\r\n", "\n")
        if not text.strip():
            raise HindbrainError("The text is empty, so nothing was saved. Write something first.")
        checked_text(self.session, text, "The text")
        return text

    def done(self, then: str, notice: str, reply: AnyReply | None = None) -> Response:
        """Leads to the address `then`, which says what happened."""
        if SCRUB_PENDING in str((reply or {}).get("note")):
            notice = "redacted-pending" if notice == "redacted" else "pending"
        given = {"done": notice, "token": self.text("token")}
        return RedirectResponse(URL(then).include_query_params(**{k: v for k, v in given.items() if v}), 303)
