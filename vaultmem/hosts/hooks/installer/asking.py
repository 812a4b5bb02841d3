"""Starting a program that speaks JSON-RPC in lines, for one answer."""

import json
import os
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from vaultmem import __version__
from vaultmem.errors import StorageError
from vaultmem.storage.processes import NO_WINDOW

CLIENT = {"name": "vaultmem", "version": __version__}


def ask(
    command: Sequence[str],
    messages: Sequence[Mapping[str, object]],
    *,
    seconds: float,
    variables: Mapping[str, str] | None = None,
) -> Any:
    """Send the messages in turn, and give the last result. The error's text is the cause of a failure."""
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=Path.home() if Path.home().is_dir() else None,  # so that no project's configuration counts
        env={**os.environ, **(variables or {})},
        creationflags=NO_WINDOW,
    ) as child:
        assert child.stdin and child.stdout
        deadline = threading.Timer(seconds, child.kill)
        deadline.start()
        try:
            result = None
            for message in messages:
                with suppress(OSError):  # what it printed before it ended says more
                    os.write(child.stdin.fileno(), json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
                if "id" in message:
                    result = _result(child.stdout, message["id"])
            return result
        finally:
            child.communicate()  # which closes its input, so that it ends
            deadline.cancel()


def _result(output: IO[bytes], request_id: object) -> Any:
    line = ""
    for printed in output:
        line = printed.decode(errors="replace").strip()
        try:
            answer = json.loads(line)
        except ValueError:
            continue
        if isinstance(answer, dict) and answer.get("id") == request_id:
            if "result" not in answer:
                break
            return answer["result"]
    raise StorageError(line)
