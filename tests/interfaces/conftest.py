import json

import pytest

from vaultmem.hosts.dsh import routes


@pytest.fixture
def ask(host):
    """Make a request as the settings page does."""

    def answer(route, body=None, status=200, **query):
        method = "GET" if body is None else "POST"
        found = routes.answer(lambda: host.manager, route, method, query, json.dumps(body))
        assert found["status"] == status, found
        return json.loads(json.dumps(found["body"]))

    return answer
