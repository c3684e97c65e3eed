"""Reversible edits of a user's config file. Everything that an edit does not concern stays byte for byte."""

import difflib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from hindbrain.base.charsets import unicode_form
from hindbrain.base.errors import HindbrainError
from hindbrain.install import state
from hindbrain.install.config.json_syntax import JsonSyntax
from hindbrain.install.config.json_tokens import JSON5
from hindbrain.install.config.syntax import Keys, ParseError, Syntax, newline_of, place_of
from hindbrain.install.config.toml_syntax import TomlSyntax
from hindbrain.install.config.yaml_syntax import YamlSyntax

EditOutcome = Literal["created", "changed", "unchanged", "removed"]

_MISSING = object()
_SYNTAXES: dict[str, Callable[[], Syntax]] = {".toml": TomlSyntax, ".yaml": YamlSyntax, ".yml": YamlSyntax}


class ConfigFile:
    """Edits stay in memory until `save`."""

    def __init__(self, path: str | os.PathLike[str], is_json5: bool = False) -> None:
        self.path = Path(path)
        self._file = Path(os.path.realpath(path))
        self._syntax = JsonSyntax(JSON5) if is_json5 else _SYNTAXES.get(self.path.suffix.lower(), JsonSyntax)()
        self._edits: list[Callable[[], None]] = []
        self._load()

    @property
    def notes(self) -> dict[str, str]:
        """The caller's own reminders for undoing an edit. They are kept in our home, not in the file."""
        return self._footprint.notes

    def get(self, keys: Keys, default: Any = None) -> Any:
        value = self._lookup(keys)
        return default if value is _MISSING else value

    def items(self, keys: Keys) -> list[Any]:
        """The list at `keys`, which may be missing but not something else."""
        value = self._lookup(keys)
        return list(value) if self._is_filled(keys, value, list) else []

    def mapping(self, keys: Keys) -> dict[str, Any]:
        """The same for names with values."""
        value = self._lookup(keys)
        return dict(value) if self._is_filled(keys, value, dict) else {}

    def set(self, keys: Keys, value: Any) -> None:
        self._edit(lambda: self._set(keys, value))

    def append(self, keys: Keys, item: Any) -> None:
        """Add an item to a list, unless an equal one is there."""
        self._edit(lambda: None if item in self.items(keys) else self._add(keys, None, item))

    def remove(self, keys: Keys) -> None:
        """Containers that an earlier edit of ours made go too, once they are empty."""
        self._edit(lambda: self._remove(keys))

    def remove_items(self, keys: Keys, predicate: Callable[[Any], bool]) -> None:
        def remove_each() -> None:
            for index, item in reversed(list(enumerate(self.items(keys)))):
                if predicate(item):
                    self._remove((*keys, index))

        self._edit(remove_each)

    def diff(self) -> str:
        before, after = (self._decode(data or b"").splitlines() for data in (self._original, self._encoded()))
        # No context: the lines around an edit may hold the user's keys.
        lines = difflib.unified_diff(before, after, str(self.path), str(self.path), n=0, lineterm="")
        return "".join(line + "\n" for line in lines)

    def outcome(self) -> EditOutcome:
        """What `save` would do."""
        data = self._encoded()
        if data == self._original:
            return "unchanged"
        return "removed" if data is None else "created" if self._original is None else "changed"

    def save(self) -> EditOutcome:
        if self.outcome() == "unchanged":
            return "unchanged"
        with state.editing_lock():
            if self._read() != self._original:
                self._redo_edits()
            outcome, data = self.outcome(), self._encoded()
            if outcome == "removed":
                state.remove_file(self._file)
                state.keep_footprint(self._file, state.Footprint())
            elif data is not None and outcome != "unchanged":
                state.write_file(self._file, data)
                state.keep_footprint(self._file, self._footprint)
            self._edits.clear()
            self._load()
        return outcome

    def _redo_edits(self) -> None:
        """Someone else wrote the file since we read it."""
        notes = self.notes
        self._load()
        self.notes.update(notes)
        for edit in self._edits:
            edit()

    def _read(self) -> bytes | None:
        try:
            return self._file.read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise HindbrainError(f"Cannot read {self.path}: {error.strerror}. Mend that and try again.") from None

    def _load(self) -> None:
        self._original = self._read()
        data = self._original or b""
        self._encoding, self.byte_order_mark = unicode_form(data)
        # Bytes of an older code page pass through untouched.
        self._errors = "surrogateescape" if self._encoding == "utf-8" else "surrogatepass"
        text = self._decode(data)
        # Edits assume that the last line ends. This newline is taken off again when the file is saved.
        self._added_newline = newline_of(text) if text and not text.endswith("\n") else ""
        self.text = text + self._added_newline
        # First as it is, so that an error at the very end is placed on a line that exists.
        self._data = self._parse(text)
        if self._added_newline:
            self._data = self._parse(self.text)
        self._is_filled((), self._data, dict)
        exists = self._original is not None
        self._footprint = state.footprint_of(self._file) if exists else state.Footprint(made_file=True)

    def _decode(self, data: bytes) -> str:
        try:
            return data.removeprefix(self.byte_order_mark).decode(self._encoding, self._errors)
        except UnicodeError:
            raise self._refusal("line 1, column 1", f"not valid {self._encoding}") from None

    def _encoded(self) -> bytes | None:
        if self._footprint.made_file and not self.text.strip() and (self._edits or self._original is None):
            return None
        return self.byte_order_mark + self.text.removesuffix(self._added_newline).encode(self._encoding, self._errors)

    def _parse(self, text: str) -> Any:
        try:
            return self._syntax.parse(text)
        except ParseError as error:
            raise self._refusal(error.place, str(error)) from None
        except RecursionError:
            raise self._refusal("line 1, column 1", "nested too deeply") from None

    def _refusal(self, place: str, reason: str) -> HindbrainError:
        return HindbrainError(f"{self.path}, {place}: {reason}. The file was left as it is; mend it and try again.")

    def _edit(self, edit: Callable[[], None]) -> None:
        try:
            edit()
        except ParseError as error:
            raise self._refusal(error.place, str(error)) from None
        self._edits.append(edit)

    def _lookup(self, keys: Keys) -> Any:
        value = self._data
        for depth, key in enumerate(keys):
            if not self._is_filled(keys[:depth], value, list if isinstance(key, int) else dict):
                return _MISSING
            if key not in (range(len(value)) if isinstance(key, int) else value):
                return _MISSING
            value = value[key]
        return value

    def _is_filled(self, keys: Keys, value: Any, kind: type) -> bool:
        """Refuses anything but a container of that kind, or its absence."""
        if value is _MISSING or (value is None and (not keys or isinstance(self._syntax, YamlSyntax))):
            return False
        if not isinstance(value, kind):
            name = f"`{'.'.join(map(str, keys))}`" if keys else "the file"
            place = place_of(self.text, self._syntax.offset(self.text, keys))
            raise self._refusal(place, f"{name} should hold {'a list' if kind is list else 'names with values'}")
        return bool(value)

    def _set(self, keys: Keys, value: Any) -> None:
        current = self._lookup(keys)
        if current is _MISSING:
            self._add(keys[:-1], str(keys[-1]), value)
        elif current != value:
            self._accept(self._syntax.replace(self.text, keys, value), keys, value)

    def _add(self, keys: Keys, name: str | None, value: Any) -> None:
        container = self._lookup(keys)
        if container is _MISSING:
            self._add(keys[:-1], str(keys[-1]), [value] if name is None else {name: value})
            self._footprint.made = sorted({*self._footprint.made, json.dumps(keys)})
            return
        if not container:
            self._footprint.empty_forms[json.dumps(keys)] = self._syntax.empty_form(self.text, keys)
        key = len(container or ()) if name is None else name
        self._accept(self._syntax.add(self.text, keys, name, value), (*keys, key), value)

    def _remove(self, keys: Keys) -> None:
        if self._lookup(keys) is not _MISSING:
            self._accept(self._syntax.remove(self.text, keys), keys, _MISSING)
        elif json.dumps(keys) not in self._footprint.made:
            return
        self._footprint.made = [name for name in self._footprint.made if name != json.dumps(keys)]
        self._tidy(keys[:-1])

    def _tidy(self, keys: Keys) -> None:
        """Put a container that has become empty back as it was before we filled it."""
        container, name = self._lookup(keys), json.dumps(keys)
        if container is _MISSING:
            self._remove(keys)
        elif container:
            return
        elif name in self._footprint.made and not self._syntax.holds_comment(self.text, keys):
            self._remove(keys)
        elif name in self._footprint.empty_forms:
            self.text = self._syntax.restore_empty(self.text, keys, self._footprint.empty_forms.pop(name))
            self._data = self._parse(self.text)

    def _accept(self, text: str, keys: Keys, value: Any) -> None:
        """Take an edit only if the new text parses to exactly what was meant."""
        try:
            data = self._syntax.parse(text)
        except ParseError:
            data = _MISSING
        if _comparable(data) != _comparable(_with(self._data, keys, value)):
            name = ".".join(map(str, keys))
            raise HindbrainError(f"{self.path}: `{name}` cannot be edited safely in this layout. Change it by hand.")
        self.text, self._data = text, data


def _with(data: Any, keys: Keys, value: Any) -> Any:
    """A copy with the value at `keys` put in, or taken out if it is missing."""
    key = keys[0]
    if len(keys) > 1:
        value = _with(data[key], keys[1:], value)
    if isinstance(key, int):
        data = data or []
        return [*data[:key], *([] if value is _MISSING else [value]), *data[key + 1 :]]
    return {name: item for name, item in {**(data or {}), key: value}.items() if item is not _MISSING}


def _comparable(data: Any) -> Any:
    """Data in a form to compare. An emptied table vanishes in TOML and turns null in YAML; NaN equals nothing."""
    if isinstance(data, dict):
        return {key: kept for key, item in data.items() if (kept := _comparable(item)) is not None} or None
    if isinstance(data, list | tuple):
        return [_comparable(item) for item in data] or None
    return None if data is None else repr(data)
