"""Tells the command lines that must never be offered, since running one again could lose something."""

import re

from hindbrain.base.shell import simple_commands
from hindbrain.palace.calls.steps import bare_command

# Each is matched against a program's name and its arguments, joined by single spaces.
_DESTROYS = (
    r"(?:rm|rmdir|unlink|shred|srm|del|rd|rimraf|truncate|dd|mkfs\S*|wipefs|fdisk|diskutil|dropdb|dropuser"
    r"|kill|pkill|killall|taskkill|shutdown|reboot|halt|(?i:remove-item))(?: |$)"
    r"|ch(?:mod|own|grp) (?:.* )?(?:-\w*R|0?777)|find .* (?:-delete|-exec(?:dir)? (?:\S*/)?rm )|rsync .*--delete"
    r"|git (?:-[Cc] \S+ |--\S+ )*(?:reset .*--hard|clean |restore (?!--staged (?!.*(?:--worktree|-W)))|rm |filter-"
    r"|(?:checkout|switch) (?:.* )?(?:--|\.|-f|--force|--discard-changes|--ours|--theirs)(?: |$)"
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
    r"|(?:^|[\s;&|(])(?:sudo|doas) |\b(?:curl|wget)\b[^\n;]{0,500}\| *(?:\w*sh|python\S*)\b|> ?/dev/(?:sd|nvme|disk)"
)


def is_destructive(command: str) -> bool:
    """Whether any part deletes, discards, kills, forces, runs as root or runs a download."""
    return bool(re.search(_ANYWHERE, command)) or any(map(_destroys, simple_commands(command)))


def _destroys(words: list[str]) -> bool:
    if words[0] == "xargs":  # Its own options stand before the program.
        return any(re.match(_DESTROYS, " ".join(words[start:])) for start in range(1, min(len(words), 8)))
    line = " ".join(bare_command(words)[0])
    if inner := re.match(r"(?s)(?:(?:ba|z|da)?sh -\w*c|eval) (.+)", line):
        return is_destructive(inner[1])
    return bool(re.match(_DESTROYS, line))
