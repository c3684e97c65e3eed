"""The commands that answer at once import only what they run."""

import subprocess
import sys

import click

from hindbrain.cli.groups import GROUPS
from hindbrain.cli.main import cli, run
from support.commands import git
from support.transcripts import assistant, claude, user, write

SLOW_MODULES = {"asyncio", "concurrent", "dataclasses", "logging", "multiprocessing", "tempfile", "tomllib", "urllib"}
UNNEEDED = ("ingest", "install", "transfer", "palace.writer", "palace.index.tagging")
SUMMARY_CHARS = 66
# Without `site`, which imports some of the slow modules itself.
RUN = """
import sys
sys.path = {path!r}
from hindbrain.cli.main import run
assert run({arguments!r}) == 0
print("\\n", *sys.modules)
"""


def modules_loaded_by(arguments, folder):
    code = RUN.format(path=sys.path, arguments=arguments)
    output = subprocess.check_output([sys.executable, "-I", "-S", "-c", code], cwd=folder, encoding="utf-8")
    return set(output.splitlines()[-1].split())


def test_the_help_lists_each_command_by_its_docstring():
    for commands in GROUPS.values():
        for name, (_, summary) in commands.items():
            assert summary == cli.get_command(click.Context(cli), name).get_short_help_str(SUMMARY_CHARS)
            assert not summary.endswith("..."), f"The first sentence on {name} is too long for its line."


def test_the_help_imports_no_command_and_no_palace(home):
    loaded = modules_loaded_by(["--help"], home)
    assert not loaded & {f"hindbrain.cli.{module}" for commands in GROUPS.values() for module, _ in commands.values()}
    assert "sqlite3" not in loaded


def test_a_quick_command_loads_no_library_but_click_and_nothing_that_mines(home):
    (project := home / "app").mkdir()
    (project / "ferry.py").write_text("leaves = 6\n", encoding="utf-8")
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Add the ferry"]):
        git(project, *arguments)
    write(home / "talk.jsonl", claude(user("When does the ferry leave?"), assistant("At six."), cwd=str(project)))
    assert run(["mine", "--no-embed", str(home / "talk.jsonl")]) == 0
    for command in ("conversations", "resume", "how", "wake-up", "status", "why ferry.py:1", "show claude-1"):
        loaded = modules_loaded_by(command.split(), project)
        packages = {name.partition(".")[0] for name in loaded if "cython" not in name}
        assert packages - sys.stdlib_module_names == {"__main__", "hindbrain", "click"}, command
        assert not packages & SLOW_MODULES, command
        assert not loaded & {f"hindbrain.{name}" for name in UNNEEDED}, command
