"""Loads a model's two parts on other threads. Their libraries let Python run meanwhile."""

import os
from typing import TYPE_CHECKING, Any

from hindbrain.search.model_files import ModelFiles

if TYPE_CHECKING:
    from tokenizers import CompiledTokenizer


class Loading:
    def __init__(self, files: ModelFiles) -> None:
        from concurrent.futures import ThreadPoolExecutor

        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        pool = ThreadPoolExecutor(2)
        self.tokenizer = pool.submit(_tokenizer, files.tokenizer)
        # On this thread: on another, the long import would take turns with the caller's own, and finish late.
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        self.session = pool.submit(_session, files.weights)
        pool.shutdown(wait=False)


def _tokenizer(path: str) -> "CompiledTokenizer":
    from tokenizers import Tokenizer

    return Tokenizer.from_file(path).compile()


def _session(path: str) -> Any:
    from onnxruntime import InferenceSession, SessionOptions

    options = SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # It would keep a plan for each length of text.
    options.log_severity_level = 4
    return InferenceSession(path, options, providers=["CPUExecutionProvider"])
