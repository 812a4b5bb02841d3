"""What Windows does to files. On Windows it is the real thing, and elsewhere the same calls fail in the same way."""

import builtins
import ctypes
import errno
import io
import os
import shutil
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from vaultmem.storage import files

IS_WINDOWS = sys.platform == "win32"
IS_WINE = IS_WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")

only_windows = pytest.mark.skipif(not IS_WINDOWS, reason="only Windows has this")
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="there is no git, as under Wine")

NOTHING, READING, WRITING = 0, 1, 3
"""What the holder of a file lets others do. These are Windows' share modes."""


@contextmanager
def held(file, allowing=WRITING):
    """Another program has the file open, so it cannot be deleted, renamed or replaced."""
    if IS_WINDOWS:
        import _winapi

        handle = _winapi.CreateFile(str(file), _winapi.GENERIC_READ, allowing, 0, _winapi.OPEN_EXISTING, 0, 0)
        try:
            yield
        finally:
            _winapi.CloseHandle(handle)
        return

    def refusing(operation):
        def maybe_refuse(*arguments, **options):
            if any(isinstance(each, str | Path) and Path(each) == file for each in arguments[:2]):
                raise PermissionError(errno.EACCES, "The file is in use", str(file))
            return operation(*arguments, **options)

        return maybe_refuse

    refused = [(os, name) for name in ("unlink", "remove", "rename", "replace")]
    refused += [(os, "truncate")] if allowing != WRITING else []
    refused += [(io, "open"), (builtins, "open")] if allowing == NOTHING else []
    with pytest.MonkeyPatch.context() as patch:
        for module, name in refused:
            patch.setattr(module, name, refusing(getattr(module, name)))
        yield


@contextmanager
def held_briefly(file, allowing=WRITING):
    """The holder lets go as soon as we pause for it."""
    holder = ExitStack()
    holder.enter_context(held(file, allowing))
    pauses = []

    def let_go(seconds):
        pauses.append(seconds)
        holder.close()

    with holder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "time", SimpleNamespace(sleep=let_go))
        yield
    assert pauses, "nothing waited for the file"
