"""What the benchmarks share: a throwaway home, timed processes, transcripts and tables."""

import json
import lzma
import os
import re
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from hindbrain.search.model_files import hub_cache

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from support.environment import home_variables, personal_variables
from support.installs import RELEASE, install_checkout, install_release

if TYPE_CHECKING:
    from mcp import Client

HINDBRAIN = [sys.executable, "-m", "hindbrain"]


class Run(NamedTuple):
    seconds: float
    peak_mb: float
    output: str


@contextmanager
def throwaway_home(keep: Path | None = None) -> Iterator[Path]:
    """This process and its children see an empty home, and the model cache of the real one."""
    before, model_cache = dict(os.environ), hub_cache()
    with tempfile.TemporaryDirectory(prefix="hindbrain-benchmark-") as scratch:
        home = (keep or Path(scratch)).resolve()
        home.mkdir(parents=True, exist_ok=True)
        for name in personal_variables(before):
            del os.environ[name]
        os.environ.update(home_variables(home), HF_HUB_CACHE=model_cache)
        try:
            yield home
        finally:
            os.environ.clear()
            os.environ.update(before)


def run(command: Sequence[object], stdin: str = "", env: dict[str, str] | None = None, cwd: Path | None = None) -> Run:
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output:
        given.write(stdin.encode())
        given.seek(0)
        started = time.perf_counter()
        env = {**os.environ, **(env or {})}
        process = subprocess.Popen([*map(str, command)], stdin=given, stdout=output, env=env, cwd=cwd)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        output.seek(0)
        return Run(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), output.read().decode())


class Version(NamedTuple):
    """An installed Hindbrain. Each has a home of its own, since one may not read the other's palace."""

    name: str
    python: Path
    home: Path

    def run(self, command: Sequence[object], stdin: str = "", cwd: Path | None = None) -> Run:
        self.home.mkdir(exist_ok=True)
        return run(command, stdin, home_variables(self.home), cwd)

    @property
    def program(self) -> Path:
        return self.python.with_name("hindbrain")

    def hindbrain(self, *arguments: object, cwd: Path | None = None) -> Run:
        return self.run([self.program, *arguments], cwd=cwd)


def checkout_and_release(folder: Path) -> list[Version]:
    """Both are installed, with their bytecode, so that neither starts with the development tools on its path.

    A release that is in the folder already is used again.
    """
    release = folder / "release-venv"
    if not (release / "bin/hindbrain").exists():
        install_release(release)
    return [
        Version("Checkout", install_checkout(folder / "checkout-venv"), folder / "checkout"),
        Version(f"Release {RELEASE}", release / "bin/python", folder / "release"),
    ]


def unpack(archives: Iterable[Path], home: Path) -> None:
    """An archive holds what a home would, such as `.claude/` and `.codex/`."""
    for path in archives:
        with tarfile.open(path) as archive:
            archive.extractall(home, filter="data")


def read_questions(path: Path) -> list[str]:
    """From JSON Lines with the key `question`, which may be compressed with xz."""
    with (lzma.open if path.suffix == ".xz" else open)(path, "rb") as lines:
        return [json.loads(line)["question"] for line in lines if line.strip()]


def seconds_in_git(trace: Path) -> float:
    """Since the last call. `trace` is the file that git's `trace2.normalTarget` names."""
    text = trace.read_text(encoding="utf-8") if trace.exists() else ""
    trace.write_bytes(b"")
    return sum(map(float, re.findall(r"atexit elapsed:([\d.]+)", text)))


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def connect(*arguments: str, command: Sequence[str] = HINDBRAIN, folder: Path | None = None) -> "Client":
    """An MCP client of a real server process."""
    from mcp import Client, StdioServerParameters

    program, *rest = [*command, *arguments]
    return Client(
        StdioServerParameters(command=program, args=rest, env=dict(os.environ), cwd=folder or os.environ["HOME"])
    )


async def timed_call(client: "Client", tool: str, **arguments: object) -> tuple[float, str]:
    started = time.perf_counter()
    result = await client.call_tool(tool, arguments)
    seconds = time.perf_counter() - started
    if result.is_error:
        raise RuntimeError(result.content[0].text)
    return seconds, result.content[0].text


def percentile(values: Sequence[float], share: int) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[share - 1]


def claude_line(session: str, key: object, role: str, content: object, at: str, cwd: str = "") -> str:
    message = {"role": role, "content": content}
    record = {"type": role, "uuid": f"{session}-{key}", "sessionId": session, "timestamp": at, "message": message}
    return json.dumps({**record, "cwd": cwd, "parentUuid": None, "isSidechain": False}) + "\n"


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"| {' | '.join(headings)} |\n|{'---|' * len(headings)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
