"""Loads a model's two parts on other threads. Their libraries let Python run meanwhile."""

import os

from hindbrain.search.model_files import ModelFiles


class Loading:
    def __init__(self, files: ModelFiles) -> None:
        # The imports stay on the calling thread, where they do not take turns with its other work.
        from concurrent.futures import ThreadPoolExecutor

        from tokenizers import Tokenizer

        pool = ThreadPoolExecutor(2)
        self.tokenizer = pool.submit(lambda: Tokenizer.from_file(files.tokenizer).compile())
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # It would keep a plan for each length of text.
        options.log_severity_level = 4
        self.session = pool.submit(onnxruntime.InferenceSession, files.weights, options, ["CPUExecutionProvider"])
        pool.shutdown(wait=False)
