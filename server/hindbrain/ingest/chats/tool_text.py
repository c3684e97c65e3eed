"""Writes tool calls and their results as text that a person can read and search."""

import json
import re
from typing import Any

from hindbrain.palace.tool_calls import Action, Outcome, ToolCall, command_call, write_call

_TOOLS: dict[Action, str] = {
    "run": "bash powershell shell shell_command exec_command local_shell container.exec run_shell_command "
    "run_terminal_cmd run_terminal_command_v2 run_in_terminal execute_command run_commands terminal",
    "write": "write write_file create create_file write_to_file",
    "edit": "edit multiedit notebookedit strreplace search_replace edit_file replace apply_patch applypatch "
    "edit_file_v2 patch replace_string_in_file multi_replace_string_in_file insert_edit_into_file "
    "replace_in_file apply_diff insert_content search_and_replace editor",
    "read": "read readfile read_file read_many_files view_image glob grep ls list_directory list_dir grep_search "
    "search_file_content view list rg file_search semantic_search search_files "
    "read_file_v2 list_dir_v2 ripgrep_raw_search glob_file_search codebase_search "
    "find read_files list_files search_codebase list_code_definition_names",
    "web": "webfetch websearch web_fetch web_search web_extract google_web_search fetch_webpage fetch_web_content",
}
_ACTIONS = {tool: action for action, tools in _TOOLS.items() for tool in tools.split()}
_PATHS = ("file_path", "filePath", "path", "absolute_path", "target_file", "notebook_path")
_CONTENTS = ("content", "contents", "file_text")
_CHANGES = (
    *(("-", name) for name in ("old_string", "old_str", "oldString", "oldText", "old_text")),
    *(("+", name) for name in ("new_string", "new_str", "newString", "newText", "new_text")),
)
_MEDIA = ("image", "input_image", "document", "audio")
_UNSANDBOXED = {
    "sandbox_permissions": "require_escalated",
    "with_escalated_permissions": True,
    "dangerouslyDisableSandbox": True,
}


def describe_call(tool: str, arguments: Any) -> ToolCall:
    action = _ACTIONS.get(tool.lower(), "other")
    if not isinstance(arguments, dict):
        action = "other" if action in ("run", "write") else action
        return ToolCall(action, f"{tool}\n{_plain(arguments)}" if arguments else tool)
    if action == "run":
        command = _command(arguments.get("command") or arguments.get("cmd"))
        if command.startswith("apply_patch "):
            return ToolCall("edit", command)
        return command_call(command) if command else ToolCall("other", _with_fields(tool, arguments))
    name = next((name for name in _PATHS if isinstance(arguments.get(name), str)), None)
    if name is None or action not in ("write", "edit", "read"):
        return ToolCall("other" if action == "write" else action, _with_fields(tool, arguments))
    if action == "write":
        return write_call(tool, arguments[name], _plain(next(filter(None, map(arguments.get, _CONTENTS)), "")))
    title = f"{tool} {arguments[name]}"
    if action == "edit" and (changes := _changed_lines(arguments)):
        return ToolCall(action, "\n".join([title, *changes]))
    return ToolCall(action, _with_fields(title, {key: value for key, value in arguments.items() if key != name}))


def leaves_sandbox(arguments: Any) -> bool:
    return isinstance(arguments, dict) and any(arguments.get(name) == value for name, value in _UNSANDBOXED.items())


def content_text(content: Any) -> str:
    """The text of a result, which is a string or a list of blocks."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(content_text, content)))
    if isinstance(content, dict):
        if isinstance(content.get("text"), str):
            return str(content["text"])
        if content.get("type") in _MEDIA or "inlineData" in content or "blob" in content:
            return "[attachment]"
        if content.get("type") == "resource":
            return content_text(content.get("resource"))
    return "" if content is None else _plain(content)


def without_noise(output: str) -> str:
    """Drop colour codes, which glue themselves to the word that follows, and embedded files."""
    if "\x1b[" in output:
        output = re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", output)
    if ";base64," in output:
        output = re.sub(r";base64,[A-Za-z0-9+/=]{200,}", ";base64,…", output)
    return output


def json_object(text: str) -> dict[str, Any] | None:
    if text.startswith("{"):
        try:
            return dict(json.loads(text))
        except ValueError:
            pass
    return None


def parsed_arguments(arguments: Any) -> Any:
    """Some hosts keep a call's arguments as the JSON text that the model wrote."""
    parsed = json_object(arguments) if isinstance(arguments, str) else None
    return arguments if parsed is None else parsed


def with_exit_code(output: str, code: object) -> tuple[str, Outcome]:
    if not isinstance(code, int):
        return output, "unknown"
    return (f"Exit code {code}\n{output}", "failed") if code else (output, "ok")


def _command(command: Any) -> str:
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    if len(command) == 3 and command[1] in ("-c", "-lc", "-Command"):
        return str(command[2])
    return " ".join(word if re.fullmatch(r"[\w@%+=:,./-]+", word) else _quoted(word) for word in map(str, command))


def _quoted(word: str) -> str:
    return "'" + word.replace("'", "'\\''") + "'"


def _changed_lines(arguments: dict[str, Any]) -> list[str]:
    edits = arguments.get("edits")
    return [
        f"{sign} {line}"
        for edit in (edits if isinstance(edits, list) else [arguments])
        for sign, name in _CHANGES
        if isinstance(edit, dict) and edit.get(name)
        for line in _plain(edit[name]).removesuffix("\n").split("\n")
    ]


def _with_fields(title: str, fields: dict[str, Any]) -> str:
    return without_noise(f"{title} {_plain(fields)}") if fields else title


def _plain(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_plain(item)}" for key, item in value.items())
    if isinstance(value, list):
        if any(isinstance(item, dict) for item in value):
            return "".join(f"\n- {_plain(item)}" for item in value)
        return ", ".join(map(_plain, value))
    return value if isinstance(value, str) else json.dumps(value)
