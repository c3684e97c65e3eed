import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from hindbrain.base.settings import DEFAULT_MODEL, load_settings
from hindbrain.operations.session import Palace, Session
from hindbrain.search import model_files
from support.environment import home_variables, personal_variables
from support.postgres_server import Server, fresh_database

# Read now, because each test's environment is cleared of Hindbrain's variables.
GIVEN_SERVER = os.environ.get("HINDBRAIN_TEST_POSTGRES")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A throwaway home and working directory, with no model unless the test asks for one."""
    root = Path(os.path.realpath(tmp_path_factory.mktemp("user")))
    folder = root / "home"
    folder.mkdir()
    for name in personal_variables(os.environ):
        monkeypatch.delenv(name)
    for name, value in home_variables(folder).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("HINDBRAIN_MODEL", "none")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(autouse=True)
def set_zone(monkeypatch):
    """Moves this process and its children to a time zone. Every test starts in UTC."""

    def move(name):
        monkeypatch.setenv("TZ", name)
        if os.name == "posix":
            time.tzset()
        elif name != "UTC":
            pytest.skip("Windows cannot move a process to another time zone.")

    move("UTC")
    return move


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def model_cache():
    """The real model in the machine's own cache, which is looked up before any test moves the home."""
    if not model_files.locate(DEFAULT_MODEL):
        subprocess.run([sys.executable, Path(__file__).parents[1] / "tools/fetch_model.py"], check=True)
    return model_files.hub_cache()


@pytest.fixture
def model(model_cache, home, monkeypatch):
    """Turns the real model on. List it before `session`."""
    monkeypatch.setenv("HF_HUB_CACHE", model_cache)
    monkeypatch.delenv("HINDBRAIN_MODEL")


@pytest.fixture
def session(home):
    """The default palace of the throwaway home, used from no project."""
    with Palace(load_settings()) as palace:
        yield Session(palace)


@pytest.fixture(scope="session")
def throwaway_server():
    if GIVEN_SERVER:
        pytest.skip(
            "This test stops or reconfigures its server, so it leaves the one in HINDBRAIN_TEST_POSTGRES alone."
        )
    with Server() as server:
        yield server


@pytest.fixture
def server(throwaway_server):
    """The server behind `database_url`, for a test that stops or restarts it."""
    return throwaway_server


@pytest.fixture(scope="session")
def server_url(request):
    return GIVEN_SERVER or request.getfixturevalue("throwaway_server").url


@pytest.fixture
def database_url(server_url):
    """An empty database of this test's own."""
    with fresh_database(server_url) as url:
        yield url


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def location(request, home):
    """An empty palace's place in each engine."""
    return request.getfixturevalue("database_url") if request.param == "postgres" else str(home / "palace.db")
