"""Resolves the pinned dependencies with wheels only, for each supported machine and Python. Its argument is uv."""

import os
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from hindbrain.version import PYTHONS

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
PINS = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
# uv's name for a platform, and the version of macOS.
MACHINES = (
    ("x86_64-manylinux_2_28", 0),
    ("aarch64-manylinux_2_28", 0),
    ("x86_64-pc-windows-msvc", 0),
    ("x86_64-apple-darwin", 13),
    ("x86_64-apple-darwin", 14),
    ("aarch64-apple-darwin", 13),
    ("aarch64-apple-darwin", 14),
)


def check(uv: str, platform: str, macos: int, python: str) -> tuple[bool, str]:
    command = [uv, "pip", "compile", "-q", "--no-header", "--no-annotate", "--only-binary", ":all:"]
    command += ["--python-platform", platform, "--python-version", python, "-"]
    environment = {**os.environ, "MACOSX_DEPLOYMENT_TARGET": f"{macos or 13}.0"}
    wanted = applying(
        [*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["postgres"]], platform, macos, python
    )
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as pins:
        print(applying(PINS, platform, macos, python), file=pins, flush=True)
        command += ["-c", pins.name]
        done = subprocess.run(command, input=wanted, env=environment, capture_output=True, encoding="utf-8")
    label = f"{platform}{f' on macOS {macos}' if macos else ''}, Python {python}"
    if done.returncode:
        return False, f"{label}: {done.stderr}"
    if "onnxruntime==" in done.stdout:
        return True, f"{label}: with the model"
    return python not in SpecifierSet(PYTHONS), f"{label}: keyword search only"


def applying(lines: list[str], platform: str, macos: int, python: str) -> str:
    """Markers are judged here, since uv leaves `platform_version` empty for another machine."""
    system = "darwin" if macos else "win32" if "windows" in platform else "linux"
    processor = platform.partition("-")[0]
    machine = {
        "sys_platform": system,
        "platform_machine": {"darwin": processor.replace("aarch", "arm"), "win32": "AMD64"}.get(system, processor),
        "platform_version": f"Darwin Kernel Version {macos + 9}.1.0" if macos else "",
        "python_version": python,
        "python_full_version": f"{python}.0",
    }
    marked = ((line.partition(";")[0], Requirement(line).marker) for line in lines)
    return "\n".join(requirement for requirement, marker in marked if not marker or marker.evaluate(machine))


def main(uv: str) -> None:
    pythons = SpecifierSet(PROJECT["requires-python"]).filter(f"3.{minor}" for minor in range(30))
    with ThreadPoolExecutor(len(MACHINES)) as pool:
        results = list(pool.map(lambda case: check(uv, *case[0], case[1]), product(MACHINES, pythons)))
    for is_fine, line in results:
        print("ok    " if is_fine else "FAILED", line)
    sys.exit(not all(is_fine for is_fine, _ in results))


if __name__ == "__main__":
    main(sys.argv[1])
