"""The relative paths in a memory's text."""

import re
from functools import lru_cache

# Chinese is written without blanks, so only quotation marks tell where a path with Chinese in it ends.
_QUOTED = r"(?<=[`“「\"])[\w@.-]+(?:[/\\][\w@.-]+)*[/\\]?(?=[`”」\"])"
_SPACED = r"(?<!\S)[\w@.-]+(?:[/\\][\w@.-]+)*/(?a:[\w@-]*[^\x00-\x7f]+[\w-]*\.\w+)"
# The extension must follow the Chinese, since "src/里的main.py" is two paths.
_GLUED = r"(?a:(?<![\w@.:/\\~-])[\w@.-]+(?:[/\\][\w@.-]+)*/[\w@-]*)[一-鿿]{1,12}(?a:[0-9_-]*\.[A-Za-z]\w*)"
_PLAIN = r"(?a:(?<![\w@.:/\\~-])[\w@.-]+(?:[/\\][\w@.-]+)*[/\\]?)"
_CANDIDATE = re.compile(rf"{_QUOTED}|(?=[A-Za-z]){_SPACED}|{_GLUED}|{_PLAIN}")
_BUILD_FILE = re.compile(r"(?:make|docker|just|jenkins|proc|gem|rake|caddy|vagrant)file", re.IGNORECASE)
_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]*$")


def _path_in(written: str) -> str:
    path = written.rstrip(".").replace("\\", "/").removeprefix("./")
    is_path = "/" in path or has_extension(path) or _BUILD_FILE.fullmatch(path)
    return path.rstrip("/") if is_path and ".." not in path.split("/") else ""


def has_extension(path: str) -> bool:
    return bool(_EXTENSION.search(path))


@lru_cache(maxsize=20_000)
def named_in(text: str) -> tuple[str, ...]:
    """List what may be a path. "Node.js" and "and/or" are among them, until the work tree says otherwise."""
    return tuple(dict.fromkeys(filter(None, map(_path_in, _CANDIDATE.findall(text)))))


def replaced(text: str, new_paths: dict[str, str]) -> str:
    """Put new paths in place of old ones, with the slashes that the text uses."""

    def renamed(match: re.Match[str]) -> str:
        written = match[0]
        old = _path_in(written)
        if old not in new_paths:
            return written
        new = written.replace("\\", "/").replace(old, new_paths[old], 1)
        return new.replace("/", "\\") if "\\" in written else new

    return _CANDIDATE.sub(renamed, text)
