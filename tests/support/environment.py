"""The environment of a throwaway home. The tests and the benchmarks share it."""

_HOSTS = (
    "CLAUDE",
    "CODEX",
    "COPILOT",
    "CURSOR",
    "GEMINI",
    "HERMES",
    "LMSTUDIO_",
    "OPENCLAW_",
    "LOCALAPPDATA",
    "QWEN",
    "PI_CODING",
    "CLINE",
    "XDG_",
    "APPDATA",
)
_MODEL_CACHE = ("HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE")
_PREFIXES = ("HINDBRAIN_", "MEMPAL", "MUSCLE_MEMORY_", "GIT_", "PYTHONDONTWRITEBYTECODE", *_HOSTS, *_MODEL_CACHE)


def personal_variables(environment):
    """The names that would lead a program out of a throwaway home, or change how it behaves there."""
    return [name for name in environment if name.startswith(_PREFIXES) and name != "GIT_SSL_CAINFO"]


def home_variables(folder):
    return {"HOME": str(folder), "USERPROFILE": str(folder)}
