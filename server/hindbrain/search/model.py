"""The configured model, which may be off, missing or broken. Search then goes on by keyword and says why."""

import threading
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING

from hindbrain.base.errors import HindbrainError
from hindbrain.search import model_files
from hindbrain.search.model_loading import Loading
from hindbrain.version import PYTHONS

if TYPE_CHECKING:
    from hindbrain.search.embedder import Embedder


class Model:
    def __init__(self, name: str) -> None:
        self.name = name
        self.is_off = model_files.is_off(name)
        self._can_run = find_spec("onnxruntime") is not None
        self._embedder: Embedder | None = None
        self._failure = ""
        self._is_broken = False
        self._downloading = False
        self._started: Loading | None = None
        self._lock = threading.Lock()

    def identity(self) -> str | None:
        """What labels this model's vectors, without loading it."""
        if self._embedder:
            return self._embedder.identity
        files = self._files()
        return files.identity() if files else None

    def embedder(self) -> "Embedder | None":
        """Waits for a model on disk to load, but never for a download."""
        with self._lock:
            if self._embedder is None and not self._is_broken and (files := self._files()):
                try:
                    from hindbrain.search.embedder import Embedder

                    loaded = Embedder(files, self._started)
                    loaded.embed("test")
                    self._embedder = loaded
                except Exception as error:  # Both libraries raise plain exceptions for a bad file.
                    self._is_broken = True
                    cause = " ".join(str(error).split())[:160]
                    self._failure = f"The model at {files.weights} does not load ({cause}). Remove it or name another."
            return self._embedder

    def start_loading(self) -> None:
        """So that a command's own start goes on beside it."""
        with self._lock, suppress(Exception):  # `embedder` tries again, and keeps the cause.
            if self._embedder is None and (files := self._files()):
                self._started = Loading(files)

    def _files(self) -> model_files.ModelFiles | None:
        return model_files.locate(self.name) if self._can_run else None

    def needs_download(self) -> bool:
        return self._can_run and not (self.is_off or model_files.is_folder(self.name) or self._files())

    def download(self, show_progress: bool) -> None:
        self._downloading = True
        try:
            model_files.download(self.name, show_progress)
        except HindbrainError as error:
            self._failure = str(error)
        finally:
            self._downloading = False

    def why_missing(self) -> str:
        if self.is_off:
            return "The model is turned off."
        if not self._can_run:
            return (
                "The model needs onnxruntime, which this Python lacks."
                f' To get it, install Hindbrain again with `--python "{PYTHONS}"`.'
            )
        if self._downloading:
            return "The model is still downloading."
        if self._failure:
            return self._failure
        if model_files.is_folder(self.name):
            return f"The model folder {self.name} needs a tokenizer.json and a model.onnx."
        return "The model is not downloaded yet; `hindbrain mine` or a running server fetches it."
