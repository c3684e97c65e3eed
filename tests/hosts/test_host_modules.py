import re

import pytest

from hindbrain.hosts.hook_host import HookHost
from hindbrain.hosts.registry import hook_hosts, hosts_with_history, installable_hosts
from support.commands import REPOSITORY

HOSTS = {host.name: host for host in (*installable_hosts().values(), *hosts_with_history())}
SOURCE = REPOSITORY / "server" / "hindbrain"


def test_every_host_module_is_in_the_registry_under_its_own_name():
    shared = {"__init__", "health", "hook_host", "host", "registry", "unread"}
    modules = {path.stem for path in (SOURCE / "hosts").glob("*.py")} - shared
    assert modules == {name.partition("-")[0] for name in HOSTS}


@pytest.mark.parametrize("host", HOSTS.values(), ids=HOSTS)
def test_a_host_overrides_only_what_the_base_classes_define(host):
    """A misspelt name would silently leave the default in force."""
    own = {name for name in vars(type(host)) if not name.startswith("_")}
    assert own - set(dir(HookHost)) == {"name", "title"}


def test_the_name_of_a_host_with_hooks_can_be_part_of_a_launchers_name():
    assert [name for name in hook_hosts() if not re.fullmatch("[a-z]+", name)] == []


def test_the_code_that_installs_and_runs_hooks_names_no_host():
    files = [path for folder in ("hooks", "install", "cli") for path in (SOURCE / folder).rglob("*.py")]
    named = re.compile(f"(?<![a-z])({'|'.join(HOSTS)})(?![a-z])", re.IGNORECASE)
    assert [path.name for path in files if named.search(path.read_text(encoding="utf-8"))] == []
