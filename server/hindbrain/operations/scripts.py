"""Listing, saving, removing and running scripts."""

import os
import re
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from hindbrain.base import limits
from hindbrain.base.errors import HindbrainError
from hindbrain.hosts.registry import conversation_in_environment
from hindbrain.operations import suggestions
from hindbrain.operations.replies import REPLY_BUDGET
from hindbrain.operations.session import Session
from hindbrain.palace.records import Drawer, make_id
from hindbrain.scripts import duplicates, listings, locations, process, records, saves
from hindbrain.scripts.libraries import Libraries
from hindbrain.scripts.library import Library, LibraryScope
from hindbrain.scripts.runners import command_for
from hindbrain.scripts.saves import Submission

DEFAULT_SECONDS = 300
OUTPUT_CHARS = 26_000
_LONGEST_SECONDS = 3_600
_THIS_PROCESS = os.urandom(8).hex()  # Stands for the caller where the host names no conversation.
_IRREVERSIBLE = re.compile(r"\[[^\[\]]*\birreversi?a?ble\b[^\[\]]*\]", re.IGNORECASE)
_COMMENT_LINE = re.compile(r"(?m)^[ \t]*(?:#|//|-- ).*")
# The flag itself, or its name in quotes as option parsers take it. Mere talk of a dry run does not count.
_DRY_RUN_FLAG = re.compile(r"""(?:--|["'])dry-run\b""")


def list_scripts(session: Session, areas: Sequence[str] = (), query: str = "", script: str = "") -> str:
    libraries = Libraries(session.folder)
    if script.strip():
        return listings.one_script(libraries, script.strip(), _reader(session), lambda key: _drawer(session, key))
    if query.strip():
        text = listings.best_matches(libraries, query, areas, session.palace.model.embedder())
    else:
        text = "\n\n".join(listings.one_area(libraries, area) for area in areas) or listings.all_areas(libraries)
    return "\n\n".join(filter(None, [text, libraries.refusal]))


def save_script(session: Session, new: Submission, is_cancelled: Callable[[], bool] = lambda: False) -> str:
    libraries = Libraries(session.folder)
    outcome, unseen = saves.save(libraries, new, _reader(session), session.settings.allow, is_cancelled)
    library = libraries.of_scope(new.scope)
    script_key = make_id(library.key, new.name)
    named = suggestions.drop_named(session, script_key, new.suggestion)
    alike_drawer = suggestions.drop_saved(session, script_key, new.code)
    records.note_origin(library, new.name, _calling_conversation(session), named or alike_drawer)
    lines = [f"saved, tests pass: {new.name} ({new.scope}); {outcome}."]
    if new.suggestion.strip() and not named:
        lines.append(f"No suggestion {new.suggestion[:40]!r} is listed, so that id was ignored.")
    if unseen:
        lines.append(
            f"Your copy was stale: {new.name} had changed since you last read it, and this save replaced that change."
            f" The other version is kept in {unseen}. Read the script again to see both, and merge them."
        )
    if alike := duplicates.near_duplicates(libraries, new.name, new.line, new.code):
        lines.append(f"It is much like {', '.join(alike[:3])}. If one script can do for both, tell the user.")
    return "\n".join(lines)


def remove_script(session: Session, name: str, scope: LibraryScope | None = None) -> str:
    libraries = Libraries(session.folder)
    # A line whose script was deleted by hand can be removed too.
    listed = [each for each in libraries.usable if each.index().entry_of(name) and scope in (None, each.scope)]
    is_left_over = bool(name and listed) and not any(each.has(name) for each in libraries.usable)
    library = listed[0] if is_left_over else libraries.holding(name, scope)
    outcome = saves.remove(library, name, session.settings.allow)
    suggestions.restore_unsaved(session, make_id(library.key, name))
    return f"Removed {name} from the {library.scope} library; {outcome}."


def run_for_agent(
    session: Session,
    name: str,
    arguments: Sequence[str],
    stdin: str = "",
    timeout: float = DEFAULT_SECONDS,
    confirm: bool = False,
    is_cancelled: Callable[[], bool] = lambda: False,
    max_chars: int = OUTPUT_CHARS,
) -> tuple[bool, str]:
    """Whether it went well, and its output."""
    if not 0 < timeout <= _LONGEST_SECONDS:
        raise HindbrainError(f"timeout is {timeout:g}, but must be above 0 and at most {_LONGEST_SECONDS:,} seconds.")
    limits.check_size(stdin, "stdin")
    limits.check_range(max_chars, "max_chars", 100, limits.REPLY_CHARS)
    for_stderr = max_chars * 3 // 13
    bounds = process.Limits(timeout, is_cancelled, max_chars - for_stderr, for_stderr)
    library, command, variables = _prepare(session, name, arguments)
    if not confirm:
        _refuse_irreversible(library, name, arguments)
    done = process.run(command, _working_folder(session), variables, bounds, stdin)
    ending = f"[{done.stopped}; its process group was ended]" if done.stopped else f"[exit {done.code}]"
    parts = [done.stdout.rstrip("\n"), done.stderr.strip() and f"[stderr]\n{done.stderr.rstrip()}"]
    text = "\n".join(filter(None, [*parts, "" if done.is_ok else ending]))
    if not done.is_ok and len(text) > REPLY_BUDGET:  # A host may show only the beginning.
        text = f"{ending}\n{text}"
    records.note_run(library, name, "" if done.is_ok else f"{done.stderr}{ending}", session.settings.allow)
    return done.is_ok, text or "(no output)"


def run_in_terminal(session: Session, name: str, arguments: Sequence[str]) -> int:
    """The script has the terminal's own streams, and Ctrl-C reaches it."""
    library, command, variables = _prepare(session, name, arguments)
    code = process.exit_code(subprocess.run(command, env=process.environment(variables)).returncode)
    records.note_run(library, name, f"[exit {code}]" if code else "", session.settings.allow)
    return code


def _working_folder(session: Session) -> str | None:
    """Where the user works, unless that lies outside a project that they named."""
    folder = session.folder
    named = locations.project_root(folder) if os.environ.get(locations.PROJECT_VARIABLE) else None
    if named and not Path(folder).resolve().is_relative_to(named):
        folder = named
    return folder if os.path.isdir(folder) else None


def _prepare(session: Session, name: str, arguments: Sequence[str]) -> tuple[Library, list[str], dict[str, str]]:
    libraries = Libraries(session.folder)
    library = libraries.holding(name)
    # Python's caches would litter the library, and end the trust in a pinned one.
    variables = {"PYTHONDONTWRITEBYTECODE": "1"} if name.endswith(".py") or libraries.trust == "pinned" else {}
    return library, command_for(library.script(name), library.runner_of(name), arguments), variables


def _refuse_irreversible(library: Library, name: str, arguments: Sequence[str]) -> None:
    if not _IRREVERSIBLE.search(library.entry_of(name).line):
        return
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    # A script that has never heard of the flag would ignore it and do the real thing.
    knows_flag = _DRY_RUN_FLAG.search(_COMMENT_LINE.sub("", locations.saved_text(library.script(name))))
    if not (knows_flag and "--dry-run" in options):
        first = "Run it with --dry-run first, show the user" if knows_flag else "It has no --dry-run. Ask the user"
        then = "once they agree, run it with confirm: true."
        raise HindbrainError(f"{name} is tagged [irreversible]. {first}, and {then}")


def _calling_conversation(session: Session) -> str:
    named = session.conversation or conversation_in_environment()
    return named if re.fullmatch(r"[\w.:-]{1,100}", named) else ""


def _reader(session: Session) -> str:
    return _calling_conversation(session) or _THIS_PROCESS


def _drawer(session: Session, key: str) -> Drawer | None:
    with suppress(HindbrainError):
        if session.palace.exists():
            return session.store.drawers.get([key]).get(key)
    return None
