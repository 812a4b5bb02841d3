"""Fixtures for the tests of imports."""

import json

import pytest

from tests.support.helpers import write
from vaultmem.importers import chat


@pytest.fixture
def export(tmp_path):
    return lambda *conversations: write(tmp_path, "download", json.dumps(conversations))


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(chat, "CHUNK_CONVERSATIONS", 2)
