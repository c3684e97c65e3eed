"""What a tool call wrote to files."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hindbrain.base.shell import file_name
from hindbrain.palace.calls.steps import Step, steps_of
from hindbrain.palace.tool_calls import ToolCall

_MAY_WRITE = r"<<|(?:echo|printf) .*>|\b(?:g?sed|perl) +-|\bmv "
_SUBSTITUTION = r"(?:^|[;\s\d/$])s([/|#,@:!~])((?>\\.|(?!\1)[^\\])*+)\1((?>\\.|(?!\1)[^\\])*+)\1"
_SCRIPT_WRITES = r"""\.write_text\(|open\([^\n]*, *["'][wa]["']|writeFileSync\("""
_QUOTED_PATH = r"""(?:open\(|Path\(|Sync\(|= |\[|^ *|["'], )["']([\w./-]*\w\.[a-z]{1,5})["']"""


class Edit(NamedTuple):
    path: str  # As the call names it.
    before: Sequence[str] = ()  # This and the next include the unchanged lines that the call quotes.
    after: Sequence[str] = ()
    former_path: str = ""  # If it moved the file, or a folder.
    is_whole: bool = False  # `after` is all of the file, and what that replaced is not known.
    is_scripted: bool = False  # `after` holds pieces of what a program was told to write, and maybe other text.

    @property
    def added(self) -> list[str]:
        return list((Counter(self.after) - Counter(self.before)).elements())

    @property
    def removed(self) -> list[str]:
        return list((Counter(self.before) - Counter(self.after)).elements())


def edits_of(call: ToolCall) -> list[Edit]:
    """In order. A call that failed changed nothing, unless it is a command line that failed further on."""
    if call.action == "run":
        steps = steps_of(call) if re.search(_MAY_WRITE, call.command) else []
        edits = [edit for step in steps if not _has_failed(step, call) for edit in _shell_edits(step)]
        return [edit for edit in edits if edit.path and not re.search(r"[$*{]", edit.path)]
    if call.outcome == "failed" or call.action not in ("write", "edit"):
        return []
    if call.action == "write":
        path, content = call.written
        return [Edit(path, after=content.splitlines(), is_whole=True)]
    if call.is_patch:
        return list(_patch_edits(call.text))
    before, after = call.replaced
    return [Edit(path, before, after) for path in call.paths]


def patch_sections(patch: str) -> list[str]:
    """One for each file, from "Add", "Update" or "Delete" on."""
    return re.split(r"(?m)^\*\*\* (?=(?:Add|Update|Delete) File: )", patch)[1:]


def _patch_edits(patch: str) -> Iterator[Edit]:
    for file in patch_sections(patch):
        title, *lines = file.splitlines()
        path = title.partition(": ")[2].strip()
        moved = re.search(r"(?m)^\*\*\* Move to: (.+?)\s*$", file)
        yield Edit(
            moved[1] if moved else path,
            before=[line[1:] for line in lines if line[:1] in ("-", " ", "")],
            after=[line[1:] for line in lines if line[:1] in ("+", " ", "")],
            former_path=path if moved else "",
            is_whole=title.startswith("Add"),
        )


def _has_failed(step: Step, call: ToolCall) -> bool:
    complaint = rf"(?m)^(?:{re.escape(step.program)}|fatal|Traceback|(?:\S*sh|\(eval\)):.*(?:cd|[Nn]o such file))\b"
    return call.outcome == "failed" and (step.is_last or bool(re.search(complaint, call.result)))


def _shell_edits(step: Step) -> list[Edit]:
    names = [word for word in step.arguments if word and not word.startswith("-")]
    if step.program in ("mv", "git mv") and len(names) > 1:
        *sources, target = names
        is_folder = len(sources) > 1 or target.endswith(("/", "."))
        moves = [(f"{target.rstrip('/')}/{file_name(old)}" if is_folder else target, old) for old in sources]
        return [Edit(step.located(new), former_path=step.located(old)) for new, old in moves]
    if step.program in ("sed", "gsed", "perl") and any(re.match(r"-[0pnEr]*i|--in-place", w) for w in step.arguments):
        return _edits_in_place(step, names)
    if step.program in ("echo", "printf") and step.output:
        return [Edit(step.located(step.output), after=" ".join(names).replace("\\n", "\n").splitlines())]
    if not step.heredoc:
        return []
    lines = step.heredoc.splitlines()
    if step.program in ("cat", "tee"):
        return [
            Edit(step.located(path), after=lines)
            for path in (names if step.program == "tee" else [step.output])
            if path
        ]
    if step.program == "apply_patch":
        return [
            edit._replace(path=step.located(edit.path), former_path=edit.former_path and step.located(edit.former_path))
            for edit in _patch_edits(step.heredoc)
        ]
    if step.program.startswith(("python", "node")) and re.search(_SCRIPT_WRITES, step.heredoc):
        paths = dict.fromkeys(re.findall(_QUOTED_PATH, step.heredoc, re.MULTILINE))
        return [Edit(step.located(path), after=lines, is_scripted=True) for path in paths]
    return []


def _edits_in_place(step: Step, names: list[str]) -> list[Edit]:
    """Of `sed -i` or `perl -i`, whose scripts come before their files."""
    names = names[1:] if names and re.fullmatch(r"\.\w+", names[0]) else names  # macOS takes a backup's suffix here.
    count = max(1, step.arguments.count("-e"))
    script = "\n".join(names[:count])
    changes = re.findall(_SUBSTITUTION, script)
    inserted = re.findall(r"(?s)[aic]\\\n(.*)", script)
    before, after = _pieces([old for _, old, _ in changes]), _pieces([*(new for _, _, new in changes), *inserted])
    return [Edit(step.located(path), before, after, is_scripted=True) for path in names[count:]]


def _pieces(texts: list[str]) -> list[str]:
    """The literal parts, between line breaks and references to groups."""
    pieces = re.split(r"\\?\n|\\[ntb\d]|\$\d", "\n".join(texts))
    return [re.sub(r"\\(.)", r"\1", piece) for piece in pieces if piece.strip()]
