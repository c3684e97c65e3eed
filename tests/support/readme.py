"""Runs the README's commands as a reader would type them."""

import os
import pty
import re
import subprocess
from urllib.request import ProxyHandler, build_opener

from support.commands import REPOSITORY
from support.transcripts import claude, write

ANSWER = "The database is SQLite, as kiosks go offline."


def _blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (REPOSITORY / "README.md").read_text(encoding="utf-8"), re.DOTALL)


def commands():
    """Those that can be typed as they stand, with nothing to fill in."""
    lines = [line.split(" #")[0].strip() for block in _blocks("sh") for line in block.splitlines()]
    return [line for line in lines if line and not line.endswith((" ID", " PATH:LINE"))]


def sample_answer():
    """The output that the README quotes, without its command, and on one line."""
    (block,) = _blocks("text")
    return " ".join(block.partition("\n")[2].split())


def give_history(home):
    folder = home / ".claude/projects/kiosk"
    folder.mkdir(parents=True)
    return write(folder / "talk.jsonl", claude("Which database did we choose for the kiosks?", ANSWER))


def type_in(line, folder, environment):
    """What the command printed, with Enter for every question. For the viewer, its page of conversations."""
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"\n" * 20)
    streams = {"stdin": terminal, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    try:
        with subprocess.Popen(["sh", "-c", f"exec {line}"], cwd=folder, env=environment, **streams) as process:
            if line == "hindbrain ui":
                return _viewed(process)
            output = process.communicate()[0]
    finally:
        os.close(keyboard)
        os.close(terminal)
    assert process.returncode == 0, f"{line}\n{output}"
    return output


def _viewed(process):
    try:
        link = process.stdout.readline().strip().replace("/?", "/conversations?")
        with build_opener(ProxyHandler({})).open(link) as reply:
            return reply.read().decode()
    finally:
        process.kill()


def check_tour(outputs, home, transcript):
    """The reader was set up, found the conversation in each way, and has nothing left but the host's own file."""
    assert "Claude Code is set up" in outputs["hindbrain init"]
    assert ANSWER in next(output for line, output in outputs.items() if line.startswith("hindbrain search"))
    assert ANSWER in outputs["hindbrain resume"]
    assert "Which database did we choose" in outputs["hindbrain conversations"]
    assert "Which database did we choose" in outputs["hindbrain ui"]
    assert "Backed up 2 drawers" in outputs["hindbrain backup ~/memory.db"]
    assert [path for path in (home / ".claude").rglob("*") if path.is_file()] == [transcript]
    assert not (home / ".hindbrain").exists()
