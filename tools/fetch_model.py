"""Fetches the default model if this machine lacks it, and prints the folder of the cache that holds it."""

from hindbrain.base.settings import DEFAULT_MODEL
from hindbrain.search import model_files

if not model_files.locate(DEFAULT_MODEL):
    model_files.download(DEFAULT_MODEL, show_progress=False)
print(model_files.hub_cache())
