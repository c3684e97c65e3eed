"""Turns `capture.follow` on and off in the user's `config.toml`."""

import os

from hindbrain.base.settings import load_settings, make_private_folder
from hindbrain.install.config.editor import ConfigFile

_KEYS = ("capture", "follow")


def set_following(is_on: bool) -> None:
    """Off takes the key out, which leaves the file as it was before."""
    config = ConfigFile(os.path.join(make_private_folder(load_settings().home), "config.toml"))
    if is_on:
        config.set(_KEYS, True)
    else:
        config.remove(_KEYS)
    config.save()
