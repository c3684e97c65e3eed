import pytest

from real_hosts.drivers import ClaudeCode, Codex, GeminiCli
from real_hosts.scripted_model import ScriptedModel


@pytest.fixture
def scripted_model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def claude(home, scripted_model):
    return ClaudeCode(home, scripted_model)


@pytest.fixture(params=[ClaudeCode, Codex, GeminiCli], ids=lambda driver: driver.name)
def host(request, home, scripted_model):
    """Each host in turn, with nothing of Hindbrain installed."""
    return request.param(home, scripted_model)
