"""Tells the command lines that must never be offered, since running one again could lose something."""

import re

from hindbrain.base.shell import simple_commands
from hindbrain.palace.calls.steps import bare_command

# Each is matched against a program's name and its arguments, joined by single spaces.
_DESTROYS = (
    r"(?:rm|rmdir|unlink|shred|srm|del|rd|rimraf|truncate|dd|mkfs\S*|wipefs|fdisk|diskutil|dropdb|dropuser"
    r"|kill|pkill|killall|taskkill|fuser (?:.* )?-\w*k\w*|shutdown|reboot|halt|(?i:remove-item))(?: |$)"
    r"|ch(?:mod|own|grp) (?:.* )?(?:-\w*R|0?777)|find .* (?:-delete|-exec(?:dir)? (?:\S*/)?rm )|rsync .*--delete"
    r"|git (?:-[Cc] \S+ |--\S+ )*(?:reset .*--hard|clean |restore (?!--staged (?!.*(?:--worktree|-W)))|rm |filter-"
    r"|(?:checkout|switch) (?:.* )?(?:--|\.|-[fBC]|--force|--discard-changes|--ours|--theirs)(?: |$)"
    r"|checkout (?:[^-\s]\S* [^-\s]|[^-\s]\S*\.[a-z]+(?: |$))"  # Of files, whose changes it discards.
    r"|push (?:.* )?(?:-\w*[fd]\b|--force|--delete|--mirror|--prune|[+:]\S)|stash (?:drop|clear)|reflog expire"
    r"|(?:branch|tag|update-ref) (?:.* )?(?:-[dDfM]\b|--delete|--force)|worktree remove|gc .*--prune)"
    r"|(?:docker|podman)(?:-compose)? (?:.* )?(?:rmi?|prune|kill|down (?:.* )?(?:-v|--volumes))(?: |$)"
    r"|(?:kubectl|helm|terraform|tofu|pulumi|aws|gcloud|az|gh|glab|fly|heroku) (?:.* )?"
    r"(?:delete\S*|destroy|uninstall|terminate\S*|r[mb]|-auto-approve)(?: |$)"
    r"|(?:npm|pnpm|yarn|cargo|gem) (?:unpublish|yank)|(?:curl|gh) .*(?:-X|--request|--method) ?DELETE"
    r"|(?:make|just|task|mise|rake|rails|npm|pnpm|yarn|bun|prisma|supabase|python\S* manage\.py) (?:.* )?(?:\S*[:_-])?"
    r"(?:drop|reset|wipe|nuke|purge|destroy|flush)(?:[ :_-]|$)"
)
_ANYWHERE = (
    r"(?i)\b(?:drop (?:table|database|schema)|truncate table|delete from|flush(?:all|db)|rmtree)\b"
    r"|\bos\.(?:remove|unlink)\(|\.(?:rm|rmdir|unlink)(?:sync)?\(|(?:^|; *|&& *)(?:: *)?> *[\w.]"
    r"|(?:sh(?: -c)?|eval|source) [\"']?[<$]\((?:curl|wget) "
    r"|(?:^|[\s;&|(/])(?:sudo|doas) |\b(?:curl|wget)\b[^\n;]{0,500}\| *(?:\w*sh|python\S*)\b|> ?/dev/(?:sd|nvme|disk)"
)
# These run a program that is named somewhere among their arguments.
_RUNS_ANOTHER = r"(?:xargs|nohup|exec|ssh|watch|(?:docker|podman|kubectl)(?:-compose| compose)? (?:exec|run)) "
_MOST_OPTIONS = 12
_DEEPEST = 4


def is_destructive(command: str, depth: int = 0) -> bool:
    """Whether any part deletes, discards, kills, forces, runs as root or runs a download, or lies too deep to tell."""
    if depth > _DEEPEST or re.search(_ANYWHERE, command):
        return True
    return any(_destroys(words, depth) for words in simple_commands(command))


def _destroys(words: list[str], depth: int) -> bool:
    bare = words if words[0] == "xargs" else bare_command(words)[0]
    starts = range(min(len(bare), _MOST_OPTIONS) if re.match(_RUNS_ANOTHER, " ".join(bare)) else 1)
    for start in starts:
        rest = bare[start:]
        if inner := re.match(r"(?s)(?:(?:ba|z|da)?sh(?: -\w+)*? -\w*c|eval) (.+)", " ".join(rest)):
            return is_destructive(inner[1], depth + 1)
        if rest[:1] == ["git"]:  # The folder after its -C may have spaces.
            rest = [word.replace(" ", "_") for word in rest]
        if re.match(_DESTROYS, " ".join(rest)):
            return True
    return False
