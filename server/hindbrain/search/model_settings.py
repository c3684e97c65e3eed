"""How a model wants to be run, from the files that Sentence Transformers saves beside it."""

import json
import os
from typing import Any, NamedTuple

_POOLING, _PROMPTS, _LENGTH = FILES = (
    "1_Pooling/config.json",
    "config_sentence_transformers.json",
    "sentence_bert_config.json",
)
# Older files have a flag for each mode, and newer ones name it.
_MODE_OF_FLAG = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
_DEFAULT_MAX_TOKENS = 256


class ModelSettings(NamedTuple):
    pooling: str = "mean"
    pools_prompt: bool = True
    passage_prompt: str = ""
    query_prompt: str = ""
    max_tokens: int = _DEFAULT_MAX_TOKENS

    def label(self) -> str:
        """What makes stored vectors unlike those of plain mean pooling; empty if nothing does."""
        if self.pooling == "mean" and not self.passage_prompt:
            return ""
        return f"{self.pooling} {self.pools_prompt} {self.passage_prompt}"


def read(folder: str) -> ModelSettings:
    """Raises ValueError, naming the file."""
    pooling, prompting, length = (_object_in(folder, file) for file in FILES)
    modes = pooling.get("pooling_mode") or [mode for flag, mode in _MODE_OF_FLAG.items() if pooling.get(flag)] or "mean"
    mode = modes[0] if isinstance(modes, list) and len(modes) == 1 else modes
    if mode not in _MODE_OF_FLAG.values():
        raise ValueError(f"{_POOLING} must name one known pooling mode, not {modes}")
    prompts = prompting.get("prompts") or {}
    if not isinstance(prompts, dict) or not all(isinstance(prompt, str) for prompt in prompts.values()):
        raise ValueError(f"the prompts in {_PROMPTS} must map names to text")
    default = prompts.get(str(prompting.get("default_prompt_name")), "")
    passage = next(filter(None, map(prompts.get, ("document", "passage", "corpus"))), default)
    max_tokens = length.get("max_seq_length") or _DEFAULT_MAX_TOKENS
    if not isinstance(max_tokens, int) or max_tokens < 0:
        raise ValueError(f"max_seq_length in {_LENGTH} must be a positive number")
    pools_prompt = bool(pooling.get("include_prompt", True))
    return ModelSettings(str(mode), pools_prompt, passage, prompts.get("query") or default, max_tokens)


def _object_in(folder: str, name: str) -> dict[str, Any]:
    try:
        with open(os.path.join(folder, name), "rb") as file:
            found = json.load(file)
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise ValueError(f"{name} cannot be read: {error}") from error
    if not isinstance(found, dict):
        raise ValueError(f"{name} must hold a JSON object")
    return found
