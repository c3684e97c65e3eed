"""Finding an embedding model on disk, and fetching it when it is not there."""

import hashlib
import os
import sys
from contextlib import suppress
from typing import NamedTuple

from hindbrain.base.errors import HindbrainError
from hindbrain.base.settings import DEFAULT_MODEL, absolute
from hindbrain.search import model_settings

NO_MODEL = "none"
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_PROBE_SECONDS = 8
_SAMPLE_BYTES = 1 << 16


class ModelFiles(NamedTuple):
    name: str
    weights: str
    tokenizer: str

    def settings(self) -> model_settings.ModelSettings:
        return model_settings.read(os.path.dirname(self.tokenizer))

    def identity(self) -> str:
        """Labels vectors. It covers the contents too, since other weights can be put under the same name."""
        size = os.path.getsize(self.weights)
        digest = hashlib.sha256(str(size).encode())
        with open(self.weights, "rb") as file:
            for eighth in range(8):
                file.seek(size * eighth // 8)
                digest.update(file.read(_SAMPLE_BYTES))
        with suppress(ValueError):  # Loading the model reports it.
            digest.update(self.settings().label().encode("utf-8", "replace"))
        return f"{self.name}@{digest.hexdigest()[:12]}"


def is_off(name: str) -> bool:
    return name.lower() == NO_MODEL


def is_folder(name: str) -> bool:
    return name.startswith((".", "~")) or os.path.isabs(name) or os.path.isdir(name)


def locate(name: str) -> ModelFiles | None:
    """Never touches the network."""
    if is_off(name):
        return None
    folders = [absolute(name)] if is_folder(name) else _cached_snapshots(name)
    return next(filter(None, (_files_in(folder, name) for folder in folders)), None)


def _files_in(folder: str, name: str) -> ModelFiles | None:
    if not os.path.isfile(tokenizer := os.path.join(folder, _TOKENIZER)):
        return None
    weights = next(filter(os.path.isfile, (os.path.join(folder, file) for file in _WEIGHTS)), None)
    return ModelFiles(name, weights, tokenizer) if weights else None


def hub_cache() -> str:
    """Where huggingface_hub keeps models. Asking the library would cost half a second of imports on every search."""
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    home = os.environ.get("HF_HOME") or os.path.join(caches, "huggingface")
    named = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE")
    return absolute(os.path.expandvars(named or os.path.join(home, "hub")))


def _cached_snapshots(name: str) -> list[str]:
    """The pinned one first. Release 0.1.0 fetched `main`, which goes on serving whoever has only that."""
    repository = os.path.join(hub_cache(), "models--" + name.replace("/", "--"))
    revisions = [DEFAULT_REVISION] if name == DEFAULT_MODEL else []
    with suppress(OSError, ValueError), open(os.path.join(repository, "refs", "main"), encoding="ascii") as file:
        revisions.append(file.read().strip())
    return [os.path.join(repository, "snapshots", revision) for revision in revisions]


def download(name: str, show_progress: bool) -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    import huggingface_hub as hub
    from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        """The hub's own bar hides itself when stderr is not a terminal, and a first run would look stuck."""

        def __init__(self, *arguments: object, **options: object) -> None:
            options.pop("name", None)
            super().__init__(*arguments, **{**options, "disable": not show_progress})

    revision, settings = (DEFAULT_REVISION, ()) if name == DEFAULT_MODEL else (None, model_settings.FILES)

    def is_on_hub(file: str) -> bool:
        # Unlike a download, this gives up at once when there is no network.
        try:
            hub.get_hf_file_metadata(hub.hf_hub_url(name, file, revision=revision), timeout=_PROBE_SECONDS)
        except EntryNotFoundError:
            return False
        except HfHubHTTPError as error:
            # A mirror may answer with a bare 404. A missing repository has an error class of its own.
            if type(error) is HfHubHTTPError and error.response.status_code == 404:
                return False
            raise
        return True

    try:
        if show_progress:
            print(f"Downloading the model {name}, once.", file=sys.stderr)
        weights = next(filter(is_on_hub, _WEIGHTS), None)
        # The weights come last, so that a model is never found without its settings.
        for file in (*filter(is_on_hub, settings), _TOKENIZER, weights) if weights else ():
            hub.hf_hub_download(name, file, revision=revision, cache_dir=hub_cache(), tqdm_class=Bar)
    except Exception as error:
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0][:160]
        raise HindbrainError(f"The model {name} could not be downloaded ({cause}).") from error
    if not weights:
        raise HindbrainError(f"The model {name} has no ONNX build on the hub.")
