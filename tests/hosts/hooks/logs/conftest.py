from functools import partial
from pathlib import Path

import pytest

from tests.hosts.hooks.logs.writers import Claude, Codex


@pytest.fixture(params=[Claude, Codex])
def begin(request, monkeypatch):
    """Begin a transcript of each program, where that program keeps them."""
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)
    return partial(request.param, Path.home())
