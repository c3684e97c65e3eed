"""Where things live, from flags, the environment and `config.toml`, in that order."""

import os
import re
from typing import Any, NamedTuple

from hindbrain.base.errors import HindbrainError, StorageError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

# Every key of config.toml: its type, and what it does.
CONFIG_KEYS: dict[str, tuple[type, str]] = {
    "palace": (str, "The palace to open when neither `--palace` nor `HINDBRAIN_PALACE` names one."),
    "model": (str, "The embedding model when `HINDBRAIN_MODEL` is not set: a hub name, a folder or `none`."),
    "redaction.allow": (list, "Exact strings that look like secrets but are to be kept."),
    "capture.exclude": (list, "Folders in which nothing that is said is captured. Takes globs, `~` and `$VARIABLES`."),
    "capture.follow": (bool, "Whether a running server takes in the hosts' new history by itself. Default: false."),
    "backup.auto": (bool, "Whether a running server and `mine` keep daily backups. Default: true."),
}


class Settings(NamedTuple):
    home: str
    palace: str
    model: str
    allow: tuple[str, ...]
    exclude: tuple[str, ...]
    follows: bool
    backs_up: bool


def home_folder() -> str:
    return absolute(os.environ.get("HINDBRAIN_HOME") or "~/.hindbrain")


def absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def make_private_folder(path: str) -> str:
    try:
        os.makedirs(path, mode=0o700, exist_ok=True)
    except OSError as error:
        raise StorageError(
            f"Cannot create {path}: {error.strerror}. Make it writable, or set HINDBRAIN_HOME to a folder that is."
        ) from error
    return path


def is_inside(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


def load_settings(palace: str | None = None) -> Settings:
    home = home_folder()
    config = _read_config(os.path.join(home, "config.toml"))
    location = palace or os.environ.get("HINDBRAIN_PALACE")
    if not location:
        location = config.get("palace") or "palace.db"
        if "://" not in location:
            location = os.path.join(home, os.path.expanduser(location))
    # Taken for a path, a mistyped URL would put its password into a file's name.
    if "://" not in location and any(sign in location.lower() for sign in ("postgres:", "postgresql:", "password=")):
        raise HindbrainError("The palace looks like a mistyped database URL. Write it as postgresql://USER@HOST/NAME.")
    return Settings(
        home=home,
        palace=location if "://" in location else absolute(location),
        model=os.environ.get("HINDBRAIN_MODEL") or config.get("model") or DEFAULT_MODEL,
        allow=tuple(config.get("redaction.allow", ())),
        exclude=tuple(map(_folder_pattern, config.get("capture.exclude", ()))),
        follows=config.get("capture.follow", False),
        backs_up=config.get("backup.auto", True),
    )


def local_settings() -> Settings:
    """For hooks, which never wait on a network and never share anything unasked."""
    settings = load_settings()
    return settings._replace(palace=os.path.join(settings.home, "palace.db")) if "://" in settings.palace else settings


def _folder_pattern(entry: str) -> str:
    """An entry of `capture.exclude` as a glob. One that names no starting point matches at any depth."""
    for name in re.findall(r"\$\{?(\w+)", entry):
        if not os.environ.get(name):
            raise HindbrainError(f"capture.exclude uses ${name}, which is not set. Set it, or write the folder out.")
    path = os.path.normpath(os.path.expanduser(os.path.expandvars(entry)))
    is_anchored = os.path.isabs(path) or path.split(os.sep)[0] in (os.curdir, os.pardir)
    return os.path.realpath(path) if is_anchored else os.path.join("**", path)


def _read_config(path: str) -> dict[str, Any]:
    try:
        with open(path, "rb") as file:
            raw = file.read()
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise HindbrainError(f"Cannot read {path}: {error.strerror}.") from error
    import json
    import tomllib

    try:
        # JSON's rule for byte-order marks serves for TOML too.
        document = tomllib.loads(raw.decode(json.detect_encoding(raw)))
    except ValueError as error:
        raise HindbrainError(f"{path} is not valid TOML: {error}. Mend it or remove it.") from error
    config: dict[str, Any] = {}
    for name, value in document.items():
        config.update({f"{name}.{key}": v for key, v in value.items()} if isinstance(value, dict) else {name: value})
    for key, value in config.items():
        _check_entry(path, key, value)
    return config


def _check_entry(path: str, key: str, value: object) -> None:
    # A mistyped `exclude` would capture what the user meant to keep out, so unknown keys are refused.
    if key not in CONFIG_KEYS:
        raise HindbrainError(f"{path} has the unknown key {key!r}. The keys are {', '.join(CONFIG_KEYS)}.")
    if CONFIG_KEYS[key][0] is list:
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise HindbrainError(f"In {path}, {key} must be a list of strings.")
    elif not isinstance(value, kind := CONFIG_KEYS[key][0]):
        raise HindbrainError(f"In {path}, {key} must be {'a string' if kind is str else 'true or false'}.")
    if any("\0" in text for text in (value if isinstance(value, list) else [str(value)])):
        raise HindbrainError(f"In {path}, {key} holds a NUL character. Remove it.")
