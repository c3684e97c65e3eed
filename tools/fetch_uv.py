"""Install uv into a folder with nothing but Python: `python3 tools/fetch_uv.py FOLDER`."""

import importlib.util
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

REQUIREMENT = "uv>=0.9,<1"
INSTALLER = "https://astral.sh/uv/install.sh"


def install_with_pip(python: str, folder: Path) -> None:
    subprocess.run([python, "-m", "pip", "install", "-q", "--target", str(folder), REQUIREMENT], check=True)


def fetch(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if importlib.util.find_spec("pip"):
        install_with_pip(sys.executable, folder)
    elif importlib.util.find_spec("ensurepip"):
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run([sys.executable, "-m", "venv", scratch], check=True)
            install_with_pip(f"{scratch}/bin/python", folder)
    else:
        # Debian's bare python3 has neither, so use the installer that uv's makers publish.
        request = urllib.request.Request(INSTALLER, headers={"User-Agent": "hindbrain"})
        with urllib.request.urlopen(request, timeout=60) as reply:
            script = reply.read()
        subprocess.run(["env", f"UV_UNMANAGED_INSTALL={folder.absolute()}/bin", "sh"], input=script, check=True)


if __name__ == "__main__":
    fetch(Path(sys.argv[1]))
