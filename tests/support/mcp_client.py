"""The SDK's own client on a real `vaultmem mcp` process, for tests that do not await."""

import os
import sys
from contextlib import contextmanager
from functools import partial

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, types


class Agent:
    def __init__(self, portal, client):
        self._portal, self.client = portal, client
        self.meta = None
        """What the client says of each call."""

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self.client.list_tools).tools}

    def call(self, name, **arguments):
        """The client checks the result against the tool's output schema."""
        return self._portal.call(partial(self.client.call_tool, name, arguments, meta=self.meta))

    def use(self, name, **arguments):
        result = self.call(name, **arguments)
        assert not result.is_error, result.content
        return result.structured_content

    def refused(self, name, **arguments):
        result = self.call(name, **arguments)
        assert result.is_error, result.content
        return result.content[0].text


@contextmanager
def connected(vault, directory, *options, name="claude-code", mode="auto", roots=None, **environment):
    arguments = ["-m", "vaultmem", *(["--vault", vault] if vault else []), "mcp", *options]
    server = StdioServerParameters(
        command=sys.executable, args=list(map(str, arguments)), cwd=directory, env=os.environ | environment
    )
    introduction = types.Implementation(name=name, version="1")

    async def list_roots(_context):
        return types.ListRootsResult(roots=[types.Root(uri=folder.as_uri()) for folder in roots])

    client = Client(
        server,
        client_info=introduction,
        mode=mode,
        read_timeout_seconds=60,
        list_roots_callback=None if roots is None else list_roots,
    )
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Agent(portal, client)
