"""Text to unit vectors, with an ONNX sentence model."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hindbrain.base.settings import DEFAULT_MODEL
from hindbrain.search import cosine_scale
from hindbrain.search.languages import Languages
from hindbrain.search.model_files import ModelFiles
from hindbrain.search.model_loading import Loading

Vector = NDArray[np.float32]

# Each takes a row for every token. Lengths do not matter, as the result is scaled to 1.
_POOLINGS: dict[str, Callable[[Vector], Vector]] = {
    "cls": lambda rows: rows[0],
    "lasttoken": lambda rows: rows[-1],
    "max": lambda rows: rows.max(axis=0),
    "mean": lambda rows: rows.mean(axis=0),
    "mean_sqrt_len_tokens": lambda rows: rows.mean(axis=0),
    "weightedmean": lambda rows: np.average(rows, axis=0, weights=np.arange(1, len(rows) + 1)),
}


class Embedder:
    """Embeds one text at a time, on the calling thread.

    That wastes nothing on padding, keeps memory flat, and gives a text the same vector every time:
    an int8 model scales a whole batch together, so a batch's other texts would shift it.
    """

    def __init__(self, files: ModelFiles, loading: Loading | None = None) -> None:
        loading = loading or Loading(files)
        self.identity = files.identity()
        self._is_default = files.name == DEFAULT_MODEL
        self._settings = files.settings()
        self._session, self._tokenizer = loading.session.result(), loading.tokenizer.result()
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._output = self._session.get_outputs()[0].name
        from tokenizers import Truncation

        self._truncation = Truncation(self._settings.max_tokens)
        self.languages = Languages(self._tokenizer)

    def embed(self, text: str) -> Vector:
        """A passage."""
        return self._embed(self._settings.passage_prompt, text)

    def embed_query(self, text: str) -> Vector:
        return self._embed(self._settings.query_prompt, text)

    @cached_property
    def scale(self) -> cosine_scale.Scale:
        return cosine_scale.Scale() if self._is_default else cosine_scale.measure(self.embed_query, self.embed)

    def _token_ids(self, text: str) -> list[int]:
        text = text.encode("utf-8", "replace").decode()
        return list(self._tokenizer.encode(text, padding=None, truncation=self._truncation).ids)

    def _embed(self, prompt: str, text: str) -> Vector:
        ids = np.array([self._token_ids(prompt + text)], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run([self._output], {name: feed[name] for name in self._inputs})[0][0]
        if output.ndim == 2:
            if prompt and not self._settings.pools_prompt and self._settings.pooling != "cls":
                # The prompt's own last token is the mark that ends a text.
                output = output[min(len(self._token_ids(prompt)), len(output)) - 1 :]
            output = _POOLINGS[self._settings.pooling](output)
        vector: Vector = output.astype(np.float32)
        return vector / np.float32(np.linalg.norm(vector) or 1)


def as_int8(vector: Vector) -> bytes:
    """Only the direction is kept, at the largest scale that fits."""
    return bytes(np.rint(vector * (127 / (np.abs(vector).max() or 1))).astype(np.int8).tobytes())


def sign_bits(vector: Vector) -> bytes:
    """Padded to whole 64-bit words."""
    packed = np.packbits(vector > 0).tobytes()
    return packed + bytes(-len(packed) % 8)
