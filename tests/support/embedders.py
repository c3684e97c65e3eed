import numpy as np


class Recorder:
    """Gives a different vector at every call, so that one computed again is told from one that was kept."""

    def __init__(self, identity="model"):
        self.identity, self.texts, self._random = identity, [], np.random.default_rng()

    def embed(self, text):
        self.texts.append(text)
        return self._random.standard_normal(64, np.float32)
