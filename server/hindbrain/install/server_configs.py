"""Which config holds a host's entry now, and which other hosts rely on the same entry."""

import os
from contextlib import suppress
from dataclasses import replace

from hindbrain.base.errors import HindbrainError
from hindbrain.hosts.host import NAME, Host
from hindbrain.hosts.registry import installable_hosts
from hindbrain.install.config.editor import ConfigFile
from hindbrain.install.config.syntax import Keys
from hindbrain.install.state import Receipt, read_receipt


def owner_of(host: Host, file: str) -> Host:
    """The host whose layout the file has."""
    heir = host.heir()
    return heir if heir and os.path.basename(file) in heir.server_files else host


def is_read_by(host: Host, file: str) -> bool:
    owner = owner_of(host, file)
    return file in map(owner.path, owner.server_files)


def open_config(host: Host, file: str, name: str) -> tuple[ConfigFile, Keys]:
    """With the keys of the server of that name."""
    return ConfigFile(file, host.reads_json5), (*owner_of(host, file).server_keys, name)


def entry_in(host: Host, file: str, name: str) -> object:
    config, keys = open_config(host, file, name)
    return config.get(keys)


def current_receipt(host: Host) -> Receipt | None:
    """That of the local server. If the host has since moved the entry to its heir, it says so."""
    receipt, heir = read_receipt(host), host.heir()
    if receipt and heir and owner_of(host, receipt.config_file) is host:
        with suppress(HindbrainError):  # A broken config is reported by what needs it.
            if entry_in(host, receipt.config_file, NAME) is None and entry_in(heir, heir.server_file(), NAME):
                # Where the heir had the server already, the moved entry gave way to that one.
                heirs = read_receipt(heir)
                entry = heirs.entry if heirs else {**heir.entry_extras, **receipt.entry}
                return replace(receipt, config_file=heir.server_file(), entry=entry)
    return receipt


def sharers(host: Host, file: str) -> dict[Host, Receipt]:
    """The other installed hosts whose local server is the entry in this file."""
    receipts = {other: current_receipt(other) for other in installable_hosts().values() if other.name != host.name}
    return {other: receipt for other, receipt in receipts.items() if file and receipt and receipt.config_file == file}
