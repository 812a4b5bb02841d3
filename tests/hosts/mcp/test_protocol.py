"""The lines on the wire, where the SDK's client would not send them."""

import json
import subprocess
import sys

INITIALIZE = {"id": 0, "method": "initialize", "params": {"protocolVersion": "2025-06-18"}}


def exchange(vault, *messages):
    """Send the messages and close the input. Give the replies, and the modules that were imported."""
    lines = [each if isinstance(each, str) else json.dumps({"jsonrpc": "2.0", **each}) for each in messages]
    command = [sys.executable, "-X", "importtime", "-m", "vaultmem", "--vault", vault, "mcp"]
    done = subprocess.run(
        command, input="\n".join(lines), capture_output=True, check=True, encoding="utf-8", timeout=60
    )
    return list(map(json.loads, done.stdout.splitlines())), set(done.stderr.split())


def test_the_handshake_waits_for_no_tool_to_be_imported(engine, vault):
    (reply,), imported = exchange(vault, INITIALIZE)
    assert reply["result"]["protocolVersion"] == "2025-06-18"
    assert "vaultmem.hosts.mcp.protocol" in imported and "vaultmem.interfaces.tools" not in imported


def test_it_answers_what_it_was_sent_before_the_input_closed_and_imports_no_sdk(engine, vault):
    replies, imported = exchange(vault, INITIALIZE, {"id": 1, "method": "tools/list"})
    assert len(replies[1]["result"]["tools"]) == 5
    assert not {"mcp", "mcp_types", "pydantic"} & imported


def test_a_bad_line_gets_its_error_and_the_next_is_answered(engine, vault):
    unknown_version = {"_meta": {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}}
    replies, _ = exchange(
        vault,
        "{not json",
        "3",
        {"method": "notifications/unknown"},
        {"id": 1, "method": "resources/list"},
        {"id": 2, "method": "server/discover", "params": unknown_version},
        {"id": 3, "method": "ping"},
        {"id": 4, "method": "tools/call", "params": {"name": "vault_read", "arguments": [1]}},
    )
    codes = [reply.get("error", {}).get("code") for reply in replies]
    assert codes == [-32700, -32600, -32601, -32022, None, -32602]
