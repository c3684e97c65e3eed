"""Whether a project's library may run. Only the command line grants that."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any, Literal

from hindbrain.palace.errors import HindbrainError
from hindbrain.palace.files import read_state, write_atomically, write_state
from hindbrain.palace.settings import absolute, home_folder
from hindbrain.scripts.library import Library

Standing = Literal["trusted", "pinned", "changed", "untrusted"]

# Muscle Memory's own file, so that what was trusted there stays trusted here.
_SHARED_FILE = "~/.local/share/muscle-memory-mcp/trusted-projects.json"


def standing(library: Library) -> Standing:
    if library.scope == "personal":
        return "trusted"
    if pinned := read_state(_pin_file(library)).get("digest"):
        return "pinned" if pinned == _digest(library.root) else "changed"
    return "trusted" if read_state(absolute(_SHARED_FILE)).get(str(library.root)) is True else "untrusted"


def refusal(library: Library, state: Standing) -> str:
    why = "has changed since it was pinned" if state == "changed" else "is not trusted"
    pin = " --pin" if state == "changed" else ""
    return (
        f"The project library at {library.root} {why}, so nothing in it is listed, run, tested or saved."
        f" The user can review it and run `hindbrain trust --project{pin}` in that project."
    )


def grant(library: Library, pin: bool) -> None:
    _set_shared(library, not pin)
    if pin:
        renew_pin(library)
    else:
        _pin_file(library).unlink(missing_ok=True)


def revoke(library: Library) -> None:
    _pin_file(library).unlink(missing_ok=True)
    _set_shared(library, False)


def renew_pin(library: Library) -> None:
    library.state_folder()
    write_state(_pin_file(library), {"digest": _digest(library.root)})


def _pin_file(library: Library) -> Path:
    return Path(home_folder(), "scripts", library.key, "pin.json")


def _set_shared(library: Library, is_trusted: bool) -> None:
    path = Path(absolute(_SHARED_FILE))
    with Library("personal", path).lock():
        try:
            projects: dict[str, Any] = {**json.loads(path.read_bytes())} if path.exists() else {}
        except (ValueError, TypeError) as error:
            raise HindbrainError(f"{path} is not a JSON object ({error}). Mend it or remove it.") from error
        changed = {key: value for key, value in projects.items() if key != str(library.root)}
        changed |= {str(library.root): True} if is_trusted else {}
        if changed != projects:
            write_atomically(path, json.dumps(changed, indent=2).encode() + b"\n", 0o600)


def _digest(root: Path) -> str:
    """Covers every file, since a script can load any of them, and what links lead to as well."""
    digest, entered = hashlib.sha256(), set()
    for parent, children, names in os.walk(root, followlinks=True):
        entered.add(os.path.realpath(parent))
        targets = {child: os.path.realpath(os.path.join(parent, child)) for child in sorted(children)}
        children[:] = [child for child, target in targets.items() if target not in entered]
        digest.update(repr((os.path.relpath(parent, root), targets)).encode("utf-8", "replace"))
        for name in sorted(names):
            digest.update(os.fsencode(name) + b"\0")
            if os.path.isfile(path := os.path.join(parent, name)):
                with open(path, "rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
