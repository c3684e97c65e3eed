"""Every environment variable that Hindbrain reads or sets. A test compares these names with the source."""

# By heading: the names of one row, separated by spaces, and what they do.
READ: dict[str, dict[str, str]] = {
    "Hindbrain's own": {
        "HINDBRAIN_HOME": "The folder of the palace, the config and [all else](../storage.md). Default: `~/.hindbrain`",
        "HINDBRAIN_PALACE": "The palace: a file or a [PostgreSQL URL](../team/postgres.md). Default: `palace.db` there",
        "HINDBRAIN_MODEL": "The [embedding model](../guide/search.md): a hub name, a folder or `none`",
        "HINDBRAIN_TOOLS": "The stdio server's [tool set](tools.md), like `--tools`",
        "HINDBRAIN_TOKEN": "Your token for a [team server](../team/index.md)",
        "HINDBRAIN_SAVE_INTERVAL MEMPAL_SAVE_INTERVAL": "Turns between a [hook's](../guide/hooks.md) requests to save",
        "HINDBRAIN_DISABLE_HOOK MEMPAL_DISABLE_HOOK": "With `1`, hooks do nothing",
        "MUSCLE_MEMORY_DIR": "The personal [script library](../guide/scripts.md). Default: what `setup` chose",
        "MUSCLE_MEMORY_PROJECT_DIR": "The project whose script library is used. Default: the current one",
    },
    "Where other programs keep their files": {
        "CLAUDE_CONFIG_DIR CODEX_HOME COPILOT_HOME GEMINI_CLI_HOME": "That host's folder, for all commands",
        "CURSOR_DATA_DIR CURSOR_CONFIG_DIR": "That host's folder, for `mine`",
        "HERMES_HOME": "Hermes's folder, for `mine` and `install`",
        "XDG_DATA_HOME": "The folder above OpenCode's database, for `mine`",
        "LMSTUDIO_HOME": "LM Studio's folder, for `install`",
        "OPENCLAW_CONFIG_PATH OPENCLAW_STATE_DIR OPENCLAW_HOME OPENCLAW_PROFILE": (
            "Where [OpenClaw's files](../hosts/openclaw.md) are, for `install`"
        ),
        "LOCALAPPDATA": "The folder above Hermes's files on Windows",
        "QWEN_HOME QWEN_RUNTIME_DIR PI_CODING_AGENT_DIR PI_CODING_AGENT_SESSION_DIR CLINE_DIR CLINE_DATA_DIR": (
            "Where that host keeps its history, for `mine`"
        ),
        "XDG_CONFIG_HOME": "The folder above several hosts' files, git's ignore file and MemPalace's config",
        "APPDATA": "The folder above VS Code's files on Windows",
        "USERPROFILE": "Your home on Windows. A hook's launcher names it this way if its path is not ASCII",
        "HF_HUB_CACHE HUGGINGFACE_HUB_CACHE HF_HOME XDG_CACHE_HOME": "Where the model is cached. The first set wins",
        "MEMPALACE_PALACE_PATH MEMPAL_PALACE_PATH MEMPALACE_CONFIG_DIR MEMPALACE_IDENTITY_PATH": (
            "Where `init` and `import` look for [MemPalace's files](../guide/moving.md)"
        ),
    },
    "The system's": {
        "NO_COLOR": "Turns colour off",
        "DISPLAY WAYLAND_DISPLAY BROWSER": "On Linux, `ui` opens a browser only if one of these is set",
        "PATH": "Where hosts, git, uv and the scripts' runtimes are looked for",
        "UV": "The uv that builds an environment for hosts. Default: the one on `PATH`",
        "GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM GIT_EXEC_PATH": (
            "The only ones of git's variables that are passed on when commits are mined"
        ),
        "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY": (
            "Withheld from git in a script library, as they would name another repository"
        ),
    },
    "Not for you to set": {
        "CURSOR_PROJECT_DIR CURSOR_TRANSCRIPT_PATH": "From Cursor, to a hook whose input lacks them",
        "CLAUDE_CODE_SESSION_ID": "From Claude Code: the conversation that saves a script",
        "HINDBRAIN_HOOK_PROBE": "From `doctor`: a hook reports its health and captures nothing",
    },
}

SET: dict[str, str] = {
    "MM_SCRIPT MM_LIBRARY PYTHONDONTWRITEBYTECODE": "A script's test",
    "PYTHONIOENCODING PWD": "Scripts and their tests",
    "PYTHONSAFEPATH": "The workers of `mine`, so that they import nothing from the working folder",
    "HF_HUB_DISABLE_TELEMETRY HF_HUB_VERBOSITY ORT_DISABLE_TELEMETRY OPENBLAS_NUM_THREADS": (
        "Its own libraries, unless you have set them"
    ),
    "GIT_TERMINAL_PROMPT GIT_ASKPASS SSH_ASKPASS GCM_INTERACTIVE GIT_ALLOW_PROTOCOL GIT_NO_LAZY_FETCH"
    " GIT_CEILING_DIRECTORIES GIT_LITERAL_PATHSPECS GIT_PYTHON_REFRESH LC_ALL": (
        "git, so that it asks nothing and does only what is meant"
    ),
}
