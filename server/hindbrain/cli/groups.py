"""Where each command is defined, and its line in `hindbrain --help`. A test holds those lines to the docstrings.

A module is imported only when its command runs, so that a search does not wait for a server's imports.
"""

GROUPS = {
    "Start": {
        "demo": ("demo", "Try it on a throwaway palace."),
        "init": ("init", "Set up this machine's agents, and mine their history and commits."),
        "doctor": ("health", "Check that everything works, and say how to mend it."),
        "ui": ("ui", "Look into the palace, and correct it, in a browser."),
    },
    "Memory": {
        "mine": ("mine", "Take in conversations, project files or, with --mode git, commits."),
        "follow": ("init", "Let running servers take in new agent history, without hooks."),
        "search": ("search", "Find what was said, by words, meaning and date."),
        "show": ("show", "Print a drawer whole, or a conversation's start, by id or title."),
        "conversations": ("conversations", "List conversations, newest first."),
        "resume": ("resume", "Show where a conversation stopped, for any agent to carry on."),
        "why": ("why", "Trace a line, a file or a commit to the talk that wrote it."),
        "how": ("how", "Show the commands that work in a project, or what mended an error."),
        "add": ("notes", "Keep a note, word for word."),
        "diary": ("notes", "Read or write an agent's diary."),
        "facts": ("facts", "List, add and end dated facts."),
        "wake-up": ("wake_up", "Print a short brief: where work stopped, and what is known."),
        "status": ("status", "Say what the palace holds."),
        "wings": ("wings", "List wings with their folders and remotes, and propose merges."),
        "forget": ("forget", "Erase drawers, facts or a secret for good."),
        "sync": ("forget", "Drop the drawers of project files that are gone or ignored."),
        "export": ("transfer", "Write the palace to a file that `import` reads."),
        "import": ("transfer", "Merge in an export, or a MemPalace palace."),
        "backup": ("transfer", "Save a checked copy of the palace, which `restore` reads."),
        "restore": ("transfer", "Rebuild the palace from a backup and all that can still be read."),
        "reindex": ("mine", "Rebuild the keyword index and the vectors from the text."),
    },
    "Scripts": {
        "list": ("scripts", "List script areas, or the scripts in some."),
        "run": ("scripts", "Run a saved script, and exit with its exit code."),
        "save": ("scripts", "Save a script if its test passes."),
        "setup": ("scripts", "Create or adopt a script library."),
        "test": ("scripts", "Test one script, or all."),
        "trust": ("scripts", "Let a project's scripts run, as you and with no sandbox."),
        "remove": ("scripts", "Delete a script with its test and index line."),
        "suggest": ("scripts", "Find instructions that you keep giving, and helpers worth saving."),
    },
    "Hosts": {
        "install": ("hosts", "Give a host the server and the skills."),
        "uninstall": ("hosts", "Undo an install, and remove the host's user-wide hooks."),
        "hooks": ("hooks", "Install, remove or list the hooks that capture conversations."),
    },
    "Team": {
        "serve": ("team", "Serve the palace to a team, as MCP over HTTP."),
        "token": ("team", "Create, list and revoke the tokens that `serve` accepts."),
        "push": ("team", "Share a wing's notes, diaries and facts with a team."),
    },
}
