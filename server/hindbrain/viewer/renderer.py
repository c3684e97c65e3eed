"""The templates, and what they may call. Everything that they print is escaped."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, FileSystemLoader
from starlette.responses import HTMLResponse

from hindbrain.base.text import clipped, counted
from hindbrain.hosts.registry import installable_hosts
from hindbrain.operations.rules import proposed_rules
from hindbrain.palace.records import EDITABLE_KINDS, KINDS
from hindbrain.viewer import markup
from hindbrain.viewer.calls import ShownCall
from hindbrain.viewer.days import day, moment
from hindbrain.viewer.edited_files import is_inside
from hindbrain.viewer.one_line import gist, plain

FOLDER = Path(__file__).parent
_PLAINER = {
    # Without the nearest names, since a forgotten project's may be among them.
    r"There is no wing named (.*?['\"])\. .*": r"There is no project named \1. Check its spelling.",
    r"Take the whole id from a search result\.": "Check the address, or search for what you were after.",
}


def address(path: str, /, **parameters: object) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value}, errors="replace")
    return quote(path, errors="replace") + (f"?{query}" if query else "")


def _reworded(message: str) -> str:
    """Operations word their refusals for an agent that calls tools."""
    for for_agents, for_people in _PLAINER.items():
        message = re.sub(for_agents, for_people, message)
    return message


_templates = Environment(
    loader=FileSystemLoader(FOLDER / "templates"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters.update(
    day=day,
    moment=moment,
    number="{:,}".format,
    counted=counted,
    clipped=clipped,
    plain=plain,
    gist=gist,
    reworded=_reworded,
    host_title=lambda name: host.title if (host := installable_hosts().get(name)) else name,
)
_templates.globals.update(
    address=address,
    code=markup.code,
    diff_rows=markup.diff_rows,
    excerpt=markup.excerpt,
    is_inside=is_inside,
    part_of=markup.part_of,
    prose=markup.prose,
    shown_call=ShownCall,
    proposed_rules=proposed_rules,
    UNMARKED=markup.Marker(),
    KINDS=KINDS,
    EDITABLE_KINDS=EDITABLE_KINDS,
)


def render(template: str, context: Mapping[str, Any], status: int = 200) -> HTMLResponse:
    page = _templates.get_template(f"{template}.html").render(context)
    return HTMLResponse(page.encode(errors="replace"), status)


def problem(
    status: int, heading: str, message: str, is_outside: bool = False, form: Mapping[str, str] | None = None
) -> HTMLResponse:
    """What was typed into `form` is shown again, so that it is not lost."""
    page = {"heading": heading, "message": message, "is_outside": is_outside, "form": form or {}}
    return render("problem", {**page, "may_pass": status in (401, 503)}, status)
