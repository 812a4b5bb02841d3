"""Making the pinned runtime's web UI start.

Its wheel nests one package where the importer cannot find it. Copies of the two packages, taken from the
runtime's own executable and put side by side in the scratch profile, mend that.
"""

import json
import mmap
import struct

from deepseek_harness_runtime import bundled_runtime_path

NESTED = {
    "dsh-api-workspace-controller": "dsh-web-app",
    "dsh-host-directory-picker": "dsh-host-directory-picker-browse",
}


def _asset(executable, key):
    """An asset is its key's length, the key, its size and its bytes. Returns where those start and end."""
    heading = struct.pack("<Q", len(key)) + key
    size_at = executable.rfind(heading) + len(heading)
    return size_at + 8, size_at + 8 + struct.unpack_from("<Q", executable, size_at)[0]


def repair_web_ui(profile_folder):
    with (
        open(bundled_runtime_path(), "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as executable,
    ):
        places = json.loads(executable[slice(*_asset(executable, b"__pkg_manifest__"))])["offsets"]
        archive, _ = _asset(executable, b"__pkg_archive__")
        for package, parent in NESTED.items():
            scope = "node_modules/@deepseek-ai"
            prefix = f"/node/{scope}/dsh/{scope}/{parent}/{scope}/{package}/"
            for name, (offset, length) in places.items():
                if name.startswith(prefix):
                    copy = profile_folder / scope / package / name.removeprefix(prefix)
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    copy.write_bytes(executable[archive + offset : archive + offset + length])
