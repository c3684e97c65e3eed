"""Whether each host reaches its team server, and whether the local server reads what hooks write."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from hindbrain.base.errors import HindbrainError
from hindbrain.base.settings import absolute, home_folder, load_settings, local_settings
from hindbrain.hosts.host import Host, ServerCommand
from hindbrain.hosts.registry import installable_hosts
from hindbrain.install.checks import Check, installed_server
from hindbrain.install.remote import TEAM_NAME
from hindbrain.install.server_configs import current_receipt, entry_in
from hindbrain.install.state import read_receipt

_PATIENCE_SECONDS = 10


def team_checks() -> Iterator[Check]:
    yield from _palaces_apart()
    for host in installable_hosts().values():
        if receipt := read_receipt(host, team=True):
            try:
                url = _reached(host, receipt.config_file)
                yield Check(name="team", state="ok", detail=f"{host.title}: {url} accepts the token.")
            except HindbrainError as error:
                yield Check(name="team", state="warning", detail=f"{host.title}: {error}")


def _reached(host: Host, config_file: str) -> str:
    from hindbrain.team.client import TeamClient, token_from

    entry = entry_in(host, config_file, TEAM_NAME)
    url = str(entry.get(host.team_url_key, "")) if isinstance(entry, dict) else ""
    if not url:
        raise HindbrainError(f"{config_file} no longer names the team server. Install it again with --url.")
    # The host sends the token to this URL in any case.
    with TeamClient(url, token_from(), allow_http=True, patience=_PATIENCE_SECONDS) as client:
        client.ping()
    return url


def _palaces_apart() -> Iterator[Check]:
    captured = local_settings().palace
    places = {"The local server": load_settings().palace}
    for host in installable_hosts().values():
        with suppress(HindbrainError):  # The check of the server itself reports that.
            if (receipt := current_receipt(host)) and (place := _palace_named_by(installed_server(host, receipt))):
                places[f"The local server of {host.title}"] = place
    for server, place in places.items():
        if "://" in place or os.path.realpath(absolute(place)) != os.path.realpath(captured):
            shown = "a database URL" if "://" in place else place
            mend = "Point it there, and add a team's palace beside it with `hindbrain install HOST --url URL`."
            detail = f"{server} uses {shown}, so it misses what hooks write to {captured}. {mend}"
            yield Check(name="palace", state="warning", detail=detail)


def _palace_named_by(server: ServerCommand) -> str:
    words = [part for word in server.command for part in (word.split("=", 1) if word.startswith("--") else [word])]
    flagged = next((value for flag, value in pairwise(words) if flag == "--palace"), "")
    home = absolute(server.env.get("HINDBRAIN_HOME") or home_folder())
    in_another_home = os.path.join(home, "palace.db") if home != home_folder() else ""
    return flagged or server.env.get("HINDBRAIN_PALACE") or in_another_home
