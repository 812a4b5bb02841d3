from contextlib import ExitStack

import pytest

from tests.support.mcp_client import connected


@pytest.fixture(autouse=True)
def _no_project_from_outside(monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)


@pytest.fixture
def app(tmp_path):
    (folder := tmp_path / "应用 app").mkdir()
    return folder


@pytest.fixture
def connect(vault, app):
    with ExitStack() as stack:

        def connect_agent(*options, vault=vault, directory=app, **more):
            return stack.enter_context(connected(vault, directory, *options, **more))

        yield connect_agent


@pytest.fixture
def agent(engine, connect):
    return connect()
