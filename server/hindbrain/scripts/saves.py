"""Saving and removing a script. Nothing in a library changes until the test has passed."""

import json
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated

from hindbrain.base import limits, names
from hindbrain.base.charsets import unicode_form
from hindbrain.base.errors import HindbrainError
from hindbrain.base.files import write_atomically
from hindbrain.base.redaction import redactor
from hindbrain.scripts import gate, history, records, repository, trust
from hindbrain.scripts.index import ScriptIndex, purpose_of
from hindbrain.scripts.libraries import Libraries
from hindbrain.scripts.library import INDEX, Library, LibraryScope, is_argv
from hindbrain.scripts.locations import RUNNER_SUFFIX, TEST_SUFFIX

_NAME = re.compile(r"[a-z][a-z0-9_]{0,99}\.[a-z][a-z0-9]{0,9}").fullmatch
_USAGE_CHARS = 1_000


@dataclass(frozen=True)
class Submission:
    """Its fields are also the arguments of `mm_save`, which shows the agent each annotation's text."""

    name: Annotated[str, "Like resize_images.py; the extension picks the runner"]
    code: str
    test: Annotated[str, "Source, in the script's language; exit 0 passes"]
    area: str
    usage: Annotated[str, "NAME ARGS — purpose [pure|read|write|irreversible]"]
    _: KW_ONLY
    test_name: Annotated[str, "test_STEM.EXT, for another language"] = ""
    test_runner: list[str] | None = None
    runner: Annotated[list[str] | None, "argv, for other languages"] = None
    new_area: bool = False
    scope: LibraryScope = "personal"
    replace: bool = False
    suggestion: Annotated[str, "The id that this saves"] = ""
    push: bool | None = None  # None follows what the user chose at set-up.

    @property
    def line(self) -> str:
        usage = self.usage.strip()
        return usage if usage.split()[0] == self.name else f"{self.name} {usage}"


def save(
    libraries: Libraries, new: Submission, reader: str, allow: Sequence[str], is_cancelled: Callable[[], bool]
) -> tuple[str, Path | None]:
    """Returns what git did, and where the replaced version is kept if `reader` had seen only an older one."""
    _check_fields(new, allow)
    library = libraries.of_scope(new.scope)
    _check_place(libraries, library, new)
    gate.require_pass(library, new.name, _changes(library, new), is_cancelled)
    with library.lock():
        # The test took time, and other saves may have landed meanwhile.
        _check_place(libraries, library, new)
        changes, verb = _changes(library, new), "Update" if library.has(new.name) else "Add"
        kept = history.keep(library, new.name, allow) if _overwrites(library, new, changes) else None
        unseen = kept if history.has_changed_since_seen(library, new.name, reader) else None
        _apply(library, changes, lambda index: index.put(new.name, new.area.strip(), new.line))
        records.note_test(library, new.name, records.digests(library, new.name), passed=True)
        history.note_seen(library, new.name, reader)
        return _publish(library, changes, f"{verb} {new.name}: {purpose_of(new.line)}", new.push), unseen


def remove(library: Library, name: str, allow: Sequence[str]) -> str:
    with library.lock():
        files = [f"scripts/{name}{suffix}" for suffix in ("", RUNNER_SUFFIX, TEST_SUFFIX)]
        changes = dict.fromkeys(files + _own_test(library, name))
        _require_no_link_or_folder(library, ["scripts", "tests", INDEX])
        history.keep(library, name, allow)
        _apply(library, changes, lambda index: index.remove(name))
        records.erase(library, name)
        return _publish(library, changes, f"Remove {name}", None)


def _overwrites(library: Library, new: Submission, changes: gate.Changes) -> bool:
    """Saving the same again must not push the real earlier versions out."""
    files = history.files_of(library, new.name)
    differs = any(files.get(path) != content for path, content in changes.items())
    return library.has(new.name) and (differs or library.entry_of(new.name).line != new.line)


def _check_fields(new: Submission, allow: Sequence[str]) -> None:
    if not _NAME(new.name) or new.name.startswith("test_"):
        raise HindbrainError(
            f"{new.name[:100]!r} is no script name. Use lower case, digits and _, then an extension, as in"
            " resize_images.py; it may not start with test_."
        )
    stem = Path(new.name).stem
    if new.test_name and not re.fullmatch(rf"test_{stem}\.[a-z][a-z0-9]{{0,9}}", new.test_name):
        raise HindbrainError(f"test_name must be test_{stem}.EXT.")
    for what, line, limit in (("area", new.area, limits.NAME_CHARS), ("usage", new.usage, _USAGE_CHARS)):
        if len(names.checked(line, what, limit).splitlines()) > 1:
            raise HindbrainError(f"{what} holds a line break. Keep it to one line.")
    for what, argv in (("runner", new.runner), ("test_runner", new.test_runner)):
        if argv is not None and not is_argv(argv):
            raise HindbrainError(f'{what} must be a list of strings like ["deno", "run"].')
    for what, text in (("code", new.code), ("test", new.test)):
        limits.check_size(text, what)
        if not text.strip():
            raise HindbrainError(f"{what} is blank. A script is saved only with a test that checks it.")
    runners = " ".join([*(new.runner or ()), *(new.test_runner or ())])
    fields = {"code": new.code, "test": new.test, "usage": new.usage, "area": new.area, "runner": runners}
    for what, text in fields.items():
        if kinds := redactor.secret_kinds(text, allow):
            raise HindbrainError(
                f"The {what} holds a secret ({', '.join(kinds)}), so nothing was saved. Read it from an environment"
                " variable. If it is no secret, the user can list it under redaction.allow in config.toml."
            )


def _check_place(libraries: Libraries, library: Library, new: Submission) -> None:
    _require_no_link_or_folder(library, ["scripts", "tests", INDEX, f"scripts/{new.name}"])
    index = library.index()
    exists = library.has(new.name) or index.entry_of(new.name) is not None
    if exists and not new.replace:
        raise HindbrainError(f"{new.name} exists. Read it first; to overwrite it, save with replace.")
    if not exists:
        if other := next((other for other in libraries.usable if other != library and other.has(new.name)), None):
            raise HindbrainError(f"The {other.scope} library has a {new.name}. Choose another name, or that scope.")
        if new.name.endswith(".py") and new.name[:-3] in sys.stdlib_module_names:
            raise HindbrainError(f"{new.name} would hide Python's own module from every other script. Choose another.")
        if new.replace:
            raise HindbrainError(f"There is no {new.name} to replace. Save it without replace.")
    if not new.new_area and not index.area_named(new.area):
        known = f"The areas are: {', '.join(index.areas)}." if index.areas else "There are no areas yet."
        raise HindbrainError(f"There is no area {new.area.strip()!r}. {known} To start one, save with new_area.")


def _changes(library: Library, new: Submission) -> dict[str, bytes | None]:
    """A replacement keeps the stored runners and test name unless it gives others."""
    old_test = library.chosen_test(new.name) if library.has(new.name) else None
    test_name = new.test_name or (old_test.path.name if old_test else f"test_{new.name}")
    test_runner = new.test_runner or (old_test.runner if old_test and old_test.path.name == test_name else None)
    changes: dict[str, bytes | None] = {
        f"tests/{test_name}": new.test.encode("utf-8", "replace"),
        f"scripts/{new.name}{TEST_SUFFIX}": None,
    }
    if test_runner or test_name != f"test_{new.name}" or (old_test and old_test.path.name == test_name):
        choice = {"name": test_name, **({"runner": test_runner} if test_runner else {})}
        changes[f"scripts/{new.name}{TEST_SUFFIX}"] = _json(choice)
    if new.runner or not library.has(new.name):
        changes[f"scripts/{new.name}{RUNNER_SUFFIX}"] = _json({"argv": new.runner}) if new.runner else None
    changes[f"scripts/{new.name}"] = new.code.encode("utf-8", "replace")
    if users := _other_users(library, new.name, test_name):
        raise HindbrainError(f"tests/{test_name} is the test of {users[0]}. Choose another name or test_name.")
    for path in _own_test(library, new.name) if library.has(new.name) else ():
        changes.setdefault(path, None)
    _require_no_link_or_folder(library, list(changes))
    return changes


def _own_test(library: Library, name: str) -> list[str]:
    test = library.test_of(name).path.name
    return [] if _other_users(library, name, test) else [f"tests/{test}"]


def _other_users(library: Library, name: str, test_name: str) -> list[str]:
    """Scripts of one stem, such as a.py and a.sh, can end up with the same test file, and a sidecar can name any."""
    users = []
    for other in library.names():
        is_sibling = other.split(".")[0] == name.split(".")[0]
        if other != name and (is_sibling or library.script(other + TEST_SUFFIX).exists()):
            # Another script's broken sidecar is reported when that script is used.
            with suppress(HindbrainError):
                users += [other] if library.test_of(other).path.name == test_name else []
    return users


def _require_no_link_or_folder(library: Library, paths: Sequence[str]) -> None:
    for path in paths:
        if (library.root / path).is_symlink():
            raise HindbrainError(f"{library.root / path} is a symbolic link, and nothing is written through one.")
        if path not in ("scripts", "tests") and (library.root / path).is_dir():
            raise HindbrainError(f"{library.root / path} is a folder, where a file has to go. Move it away.")


def _apply(library: Library, changes: gate.Changes, edit: Callable[[ScriptIndex], None]) -> None:
    was_pinned = library.scope == "project" and trust.state_of(str(library.root)) == "pinned"
    old_index = library.index_bytes()
    codec, _ = unicode_form(old_index)
    errors = "surrogateescape" if codec == "utf-8" else "replace"  # Other lines keep bytes that are not UTF-8.
    edit(index := ScriptIndex(old_index.decode(codec, errors)))
    for path, content in changes.items():
        if content is None:
            (library.root / path).unlink(missing_ok=True)
        else:
            write_atomically(library.root / path, content, gate.mode_of(content))
    write_atomically(library.root / INDEX, index.text().encode(codec, errors))
    if was_pinned:
        trust.renew_pin(str(library.root))


def _publish(library: Library, changes: gate.Changes, message: str, push: bool | None) -> str:
    if library.scope == "project":
        return "a project library is never committed for you"
    return repository.publish(library.root, [*changes, INDEX], message, push)


def _json(content: object) -> bytes:
    return json.dumps(content, indent=2).encode() + b"\n"
