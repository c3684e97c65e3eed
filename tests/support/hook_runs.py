"""Fires hooks with the JSON that a host sends: in a process each, or in this one where a test needs many."""

import json
import os
import subprocess
import sys
from pathlib import Path

from hindbrain.hooks import after_tool, moments
from hindbrain.hooks.payload import parse_call
from hindbrain.hosts.registry import hook_hosts
from support import transcripts

ENTRY = [sys.executable, "-I", "-c", "from hindbrain.hooks.entry import main; main()"]


def fire_raw(arguments, stdin, env=None):
    done = subprocess.run([*ENTRY, *arguments], input=stdin, capture_output=True, env={**os.environ, **(env or {})})
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout)


def context_of(reply):
    return reply.get("additional_context") or reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def logged():
    path = Path.home() / ".hindbrain" / "hindbrain.log"
    return path.read_text(encoding="utf-8") if path.exists() else ""


class Conversation:
    """A conversation in a host, in the project ~/app, whose transcript grows."""

    def __init__(self, host, name="talk-1", project="app"):
        self.host, self.name, self.steps = host, name, []
        self.folder = Path.home() / project
        self.folder.mkdir(exist_ok=True)
        self.path = Path.home() / "chats" / f"{name}.jsonl"

    def say(self, *steps):
        self.steps += steps
        options = {"session": self.name} if self.host != "cursor" else {}
        options |= {"cwd": self.folder} if self.host in ("claude", "codex") else {}
        transcripts.write(self.path, getattr(transcripts, self.host)(*self.steps, **options))
        return self

    def payload(self, **fields):
        if self.host == "copilot":
            own = {"sessionId": self.name, "cwd": str(self.folder), "transcriptPath": str(self.path)}
            return json.dumps({**own, **fields}, ensure_ascii=False).encode()
        if self.host == "cursor":
            own = {"conversation_id": self.name, "cursor_version": "3.0", "workspace_roots": [str(self.folder)]}
        else:
            own = {"session_id": self.name, "cwd": str(self.folder)}
        return json.dumps({**own, "transcript_path": str(self.path), **fields}, ensure_ascii=False).encode()

    def fire(self, moment, file_owner=None, env=None, **fields):
        file_owner = file_owner or self.host
        event = next(event.name for event in hook_hosts()[file_owner].events if event.moment == moment)
        return fire_raw([file_owner, event], self.payload(**fields), env)


def fire_in_process(talk, argument, file_owner=None, **fields):
    call = parse_call([file_owner or talk.host, argument], talk.payload(**fields), 0)
    return context_of((after_tool if call.event.moment == "after-tool" else moments).answer(call))


def earlier(*steps, name="earlier", project="app"):
    fire_in_process(Conversation("claude", name, project).say(*steps), "Stop")


def prompt_argument(host):
    return next(event.argument for event in hook_hosts()[host].recall_events if event.moment == "prompt-with-recall")


def ask(prompt, host="claude", name="now", file_owner=None):
    return fire_in_process(Conversation(host, name), prompt_argument(file_owner or host), file_owner, prompt=prompt)


def ran(command, error="", host="claude", name="now"):
    """Each host's own way of telling of a command."""
    if host == "copilot":
        result = {"textResultForLlm": f"{error}\n<shellId: 0 completed with exit code {int(bool(error))}>"}
        fields = {"toolName": "bash", "toolArgs": {"command": command}, "toolResult": result}
        return fire_in_process(Conversation(host, name), "postToolUse", **fields)
    event, tool_name, fields = {
        "claude": ("PostToolUseFailure" if error else "PostToolUse", "Bash", {"error": f"Exit code 1\n{error}"}),
        "codex": ("PostToolUse", "Bash", {"tool_response": error}),
        "cursor": ("postToolUse", "Shell", {"tool_output": json.dumps({"output": error, "exitCode": len(error)})}),
        "gemini": (
            "AfterTool",
            "run_shell_command",
            {"tool_response": {"llmContent": f"Output: {error}" + "\nExit Code: 1" * bool(error)}},
        ),
    }[host]
    return fire_in_process(
        Conversation(host, name), event, tool_name=tool_name, tool_input={"command": command}, **fields
    )
