"""What hooks import is light. The contract in pyproject.toml reads the source; this runs it."""

import pkgutil
import subprocess
import sys

import pytest

import hindbrain
from support.hook_runs import ENTRY, Conversation

LIGHT_PACKAGES = ("base", "palace", "hosts", "recall", "work", "hooks")
# Hooks reach these from inside functions.
OTHER_LIGHT_MODULES = ("scripts.feature_cache", "scripts.suggest.helper_code", "scripts.locations")
HEAVY = {
    *("asyncio", "base64", "concurrent", "dataclasses", "inspect", "logging", "pathlib", "shutil", "subprocess"),
    *("tempfile", "threading", "urllib"),
}


def modules_loaded_by(names):
    """Without `site`, which imports some of the heavy modules itself."""
    path = [*(folder.removesuffix("hindbrain") for folder in hindbrain.__path__), *sys.path]
    code = f"import sys; sys.path = {path!r}; import {', '.join(names)}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-I", "-S", "-c", code], encoding="utf-8").split())


def test_no_light_module_loads_a_library_or_a_slow_standard_module():
    found = [module.name for module in pkgutil.walk_packages(hindbrain.__path__, "hindbrain.")]
    light = [name for name in found if name.split(".")[1] in LIGHT_PACKAGES and ".postgres" not in name]
    assert {name.split(".")[1] for name in light} == set(LIGHT_PACKAGES)
    loaded = modules_loaded_by([*light, *(f"hindbrain.{name}" for name in OTHER_LIGHT_MODULES)])
    packages = {name.partition(".")[0] for name in loaded if "cython" not in name}
    assert packages - sys.stdlib_module_names == {"__main__", "hindbrain"}
    assert not packages & HEAVY


@pytest.mark.parametrize("event", ["sessionStart", "stop"])
def test_a_hook_imports_nothing_heavy_and_no_other_host(event):
    command = [ENTRY[0], "-X", "importtime", *ENTRY[1:], "cursor", event]
    done = subprocess.run(command, input=Conversation("cursor").say("Hello").payload(), capture_output=True)
    lines = done.stderr.decode().partition("hindbrain.hooks")[2].splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "sqlite3" in imported
    assert sorted(imported & {*HEAVY, "click", "numpy"}) == []
    hosts = {name.removeprefix("hindbrain.hosts.") for name in imported if name.startswith("hindbrain.hosts.")}
    assert hosts == {"cursor", "health", "hook_host", "host", "registry"}


def test_the_hook_that_follows_every_command_does_not_load_the_records():
    loaded = modules_loaded_by(["hindbrain.hooks.after_tool", "hindbrain.scripts.suggest.helper_code"])
    assert not loaded & {"hindbrain.palace.records", "hashlib"}


def test_hooks_that_only_read_do_not_load_what_writes_and_analyses():
    loaded = modules_loaded_by(
        [f"hindbrain.{name}" for name in ("hooks.moments", "hooks.reminders", "operations.wake_up", "recall.prompts")]
    )
    assert not loaded & {"hindbrain.palace.writer", "hindbrain.palace.index.tagging"}
