"""The suite that every store passes."""

import pytest

from palace.test_store_contract import *  # noqa: F403


@pytest.fixture
def location(database_url):
    return database_url
