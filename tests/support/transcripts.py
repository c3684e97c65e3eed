"""Builders of invented transcripts.

`claude`, `codex`, `cursor` and `gemini` turn the same steps into a host's records, and `write` saves them:

    write(tmp_path / "a.jsonl", claude(user("Which port?"), run("cat .env", "PORT=80"), assistant("Port 80.")))

A plain string is a step too: strings take turns as the user and the assistant. A dict is passed through as a
record. The same steps always give the same records, so more steps give a longer version of the same file.
"""

import json
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

START = "2025-03-04T10:00:00Z"


class Said(NamedTuple):
    role: str
    text: str


class Tool(NamedTuple):
    name: str | None  # None is the host's shell tool.
    arguments: dict
    output: str | None  # None leaves the result out.
    failed: bool


def user(text):
    return Said("user", text)


def assistant(text):
    return Said("assistant", text)


def run(command, output="", *, failed=False):
    return Tool(None, {"command": command}, output, failed)


def tool(name, arguments, output="", *, failed=False):
    return Tool(name, arguments, output, failed)


def dumps(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def write(path, records):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(dumps(records).encode())
    return path


def append(path, records):
    with open(path, "ab") as file:
        file.write(dumps(records).encode())


def _numbered(steps, start):
    """Each step with its number and its time, one minute after the last."""
    role = "assistant"
    for number, step in enumerate(steps):
        if isinstance(step, str):
            step = Said("user" if role == "assistant" else "assistant", step)
        if isinstance(step, Said):
            role = step.role
        moment = datetime.fromisoformat(start) + timedelta(minutes=number)
        yield number, moment.strftime("%Y-%m-%dT%H:%M:%S.000Z"), step


def claude(*steps, session="claude-1", cwd="/projects/app", branch="main", start=START, agent=None):
    records = []

    def add(name, at, role, content):
        records.append(
            {
                "parentUuid": records[-1].get("uuid") if records else None,
                "isSidechain": bool(agent),
                **({"agentId": agent} if agent else {}),
                "type": role,
                "message": {"role": role, "content": content},
                "uuid": f"{agent or session}-{name}",
                "timestamp": at,
                "sessionId": session,
                "cwd": str(cwd),
                "gitBranch": branch,
            }
        )

    for number, at, step in _numbered(steps, start):
        if isinstance(step, dict):
            records.append(step)
        elif isinstance(step, Said):
            add(number, at, step.role, step.text if step.role == "user" else [{"type": "text", "text": step.text}])
        else:
            key = f"toolu_{number}"
            call = {"type": "tool_use", "id": key, "name": step.name or "Bash", "input": step.arguments}
            add(number, at, "assistant", [call])
            if step.output is not None:
                result = {"type": "tool_result", "tool_use_id": key, "content": step.output, "is_error": step.failed}
                add(f"{number}-result", at, "user", [result])
    return records


def codex(*steps, session="codex-1", cwd="/projects/app", branch="main", start=START, remote=None, parent=None):
    git = {"branch": branch, "repository_url": remote}
    meta = {"id": session, "timestamp": start, "cwd": str(cwd), "source": "cli", "git": git}
    if parent:
        meta |= {"source": {"subagent": "review"}, "parent_thread_id": parent}
    records = []

    def add(at, kind, payload):
        records.append({"timestamp": at, "type": kind, "payload": payload})

    def add_item(at, role, text):
        block = {"type": "input_text" if role == "user" else "output_text", "text": text}
        add(at, "response_item", {"type": "message", "role": role, "content": [block]})

    add(start, "session_meta", meta)
    add_item(start, "user", f"<environment_context>\n  <cwd>{cwd}</cwd>\n</environment_context>")
    for number, at, step in _numbered(steps, start):
        if isinstance(step, dict):
            records.append(step)
        elif isinstance(step, Said) and step.role == "user":
            add_item(at, "user", step.text)
            add(at, "event_msg", {"type": "user_message", "message": step.text})
        elif isinstance(step, Said):
            add(at, "event_msg", {"type": "agent_message", "message": step.text})
            add_item(at, "assistant", step.text)
        else:
            key, name = f"call_{number}", step.name or "exec_command"
            arguments = json.dumps(step.arguments if step.name else {"cmd": step.arguments["command"]})
            add(at, "response_item", {"type": "function_call", "name": name, "arguments": arguments, "call_id": key})
            if step.output is not None:
                header = f"Chunk ID: 1a2b\nWall time: 0.1 seconds\nProcess exited with code {step.failed:d}\nOutput:\n"
                output = step.output if step.name else header + step.output
                add(at, "response_item", {"type": "function_call_output", "call_id": key, "output": output})
    return records


def codex_event(kind, **fields):
    return {"timestamp": START, "type": "event_msg", "payload": {"type": kind, **fields}}


def long_command(command, output):
    """Codex's records of the call `long`, which is still running at its first result."""
    return _codex_call("long", "exec_command", {"cmd": command}, output, None)


def poll(output, code=None):
    """Codex's records of reading more from `long_command`. With a code, that has ended."""
    return _codex_call(f"poll {output}", "write_stdin", {"session_id": 7, "chars": ""}, output, code)


def _codex_call(key, name, arguments, output, code):
    state = "running with session ID 7" if code is None else f"exited with code {code}"
    call = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
    result = {"type": "function_call_output", "output": f"Wall time: 1 seconds\nProcess {state}\nOutput:\n{output}"}
    return [{"timestamp": START, "type": "response_item", "payload": {**one, "call_id": key}} for one in (call, result)]


def cursor(*steps):
    """The conversation is the file's stem. Cursor records no results."""
    records = []
    for _, _, step in _numbered(steps, START):
        if isinstance(step, dict):
            records.append(step)
        elif isinstance(step, Said):
            text = f"<user_query>\n{step.text}\n</user_query>" if step.role == "user" else step.text
            records.append({"role": step.role, "message": {"content": [{"type": "text", "text": text}]}})
        else:
            call = {"type": "tool_use", "name": step.name or "Shell", "input": step.arguments}
            records.append({"role": "assistant", "message": {"content": [call]}})
    return records


def gemini(*steps, session="gemini-1", start=START):
    records = [{"sessionId": session, "projectHash": "0" * 64, "startTime": start, "kind": "main"}]
    for number, at, step in _numbered(steps, start):
        if isinstance(step, dict):
            records.append(step)
            continue
        entry = {"id": f"m{number}", "timestamp": at, "type": "gemini", "content": ""}
        if isinstance(step, Said) and step.role == "user":
            records.append(entry | {"type": "user", "content": [{"text": step.text}]})
        elif isinstance(step, Said):
            records.append(entry | {"content": step.text})
        else:
            key, name = f"call-{number}", step.name or "run_shell_command"
            call = {"id": key, "name": name, "args": step.arguments, "status": "scheduled"}
            records.append(entry | {"toolCalls": [call]})
            if step.output is not None:
                exit_code = "\nExit Code: 1" if step.failed else ""
                output = step.output if step.name else f"Output: {step.output}{exit_code}\nProcess Group PGID: 7"
                response = {"error" if step.failed and step.name else "output": output}
                result = [{"functionResponse": {"id": key, "name": name, "response": response}}]
                records.append(entry | {"toolCalls": [call | {"status": "success", "result": result}]})
        records.append({"$set": {"lastUpdated": at}})
    return records


def gemini_document(*steps, **options):
    """The older layout: one object, to be saved with `json.dumps`."""
    header, *changes = gemini(*steps, **options)
    return header | {"messages": list({entry["id"]: entry for entry in changes if "id" in entry}.values())}


def copilot(*steps, session="copilot-1"):
    """Not in `HOSTS`: it writes only what is said."""
    records = [{"type": "session.start", "data": {"sessionId": session}}]
    for number, at, step in _numbered(steps, START):
        said = {"type": f"{step.role}.message", "data": {"content": step.text}}
        records.append(said | {"id": f"e{number}", "timestamp": at})
    return records


def qwen(*steps, session="qwen-1", cwd="/projects/app", start=START):
    records = []

    def add(name, at, kind, part):
        message = {"role": "model" if kind == "assistant" else "user", "parts": [part]}
        where = {"sessionId": session, "cwd": cwd, "timestamp": at}
        records.append({"uuid": f"q{name}", "parentUuid": None, **where, "type": kind, "message": message})

    for number, at, step in _numbered(steps, start):
        if isinstance(step, dict):
            records.append(step)
        elif isinstance(step, Said):
            add(number, at, step.role, {"text": step.text})
        else:
            call = {"id": f"call_{number}", "name": step.name or "run_shell_command"}
            add(number, at, "assistant", {"functionCall": {**call, "args": step.arguments}})
            if step.output is not None:
                report = f"Output: {step.output}\nError: (none)\nExit Code: {int(step.failed)}\nSignal: 0"
                response = {"output": step.output if step.name else f"Command: x\nDirectory: (root)\n{report}"}
                add(f"{number}-result", at, "tool_result", {"functionResponse": {**call, "response": response}})
    return records


def pi(*steps, session="pi-1", cwd="/projects/app", start=START):
    records = [{"type": "session", "version": 3, "id": session, "timestamp": start, "cwd": cwd}]

    def add(at, role, block, **fields):
        records.append({"type": "message", "timestamp": at, "message": {"role": role, "content": [block], **fields}})

    for number, at, step in _numbered(steps, start):
        if isinstance(step, dict):
            records.append(step)
        elif isinstance(step, Said):
            add(at, step.role, {"type": "text", "text": step.text})
        else:
            key = f"call_{number}"
            add(
                at,
                "assistant",
                {"type": "toolCall", "id": key, "name": step.name or "bash", "arguments": step.arguments},
            )
            if step.output is not None:
                add(at, "toolResult", {"type": "text", "text": step.output}, toolCallId=key, isError=step.failed)
    return records


HOSTS = {"claude": claude, "codex": codex, "cursor": cursor, "gemini": gemini, "pi": pi, "qwen": qwen}
