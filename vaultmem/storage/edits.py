"""One file's part in a change set, kept as the way back from its later content to its earlier one."""

import hashlib

import msgspec

from vaultmem.storage import files

Splice = tuple[int, int, bytes]
"""A start and an end in the later content, and the bytes that stood there before."""

_UNKNOWN = "unknown"


def checksum(content: bytes | None) -> str:
    """Give the checksum of a file's content. That of a missing file is empty."""
    return "" if content is None else hashlib.sha256(content).hexdigest()


class Edit(msgspec.Struct, frozen=True):
    """How to get a file's earlier content back from its later one. An append costs only a few bytes."""

    path: str
    id: str
    type: str
    size: int
    """Of the later content."""
    before: str
    """The checksum of the earlier content."""
    after: str
    """The checksum of the later content."""
    temporary: str
    """The name under which the later content is written first."""
    splices: list[Splice] = []

    @classmethod
    def between(
        cls, path: str, record_id: str, note_type: str, before: bytes | None, after: bytes | None
    ) -> "Edit":
        # Properties and body change independently, so each gets its own splice.
        old_properties, old_body = _split(before or b"")
        new_properties, new_body = _split(after or b"")
        return cls(
            path=path,
            id=record_id,
            type=note_type,
            size=len(after or b""),
            before=checksum(before),
            after=checksum(after),
            temporary=files.temporary_name(),
            splices=[
                _splice(old_properties, new_properties, offset=0),
                _splice(old_body, new_body, offset=len(new_properties)),
            ],
        )

    @property
    def replaced(self) -> list[bytes]:
        """List the pieces of earlier content that it holds."""
        return [text for _, _, text in self.splices]

    def anonymous(self) -> "Edit":
        """Reduce the making of a note to its id and type, which hold no word of it."""
        return Edit(f"{self.id} {self.type}", self.id, self.type, 0, before="", after=_UNKNOWN, temporary="")

    @property
    def is_anonymous(self) -> bool:
        return self.after == _UNKNOWN

    def reverse(self, after: bytes | None) -> bytes | None:
        """Give the earlier content, or None if the edit made the file."""
        if not self.before:
            return None
        content = after or b""
        for start, end, replacement in reversed(self.splices):
            content = content[:start] + replacement + content[end:]
        return content


def _split(content: bytes) -> tuple[bytes, bytes]:
    """Cut a note before the line that closes its properties."""
    cut = content.find(b"\n---", 3) + 1
    return content[:cut], content[cut:]


def _splice(old: bytes, new: bytes, offset: int) -> Splice:
    """Find the stretch in which two texts differ. It is whole lines, so that `forget` can recognise text."""
    old_lines = old.splitlines(keepends=True)
    new_lines = new.splitlines(keepends=True)
    head = _shared_start(old_lines, new_lines)
    old_rest = old_lines[len(head) :]
    new_rest = new_lines[len(head) :]
    tail = _shared_start(old_rest[::-1], new_rest[::-1])
    head_size = sum(len(line) for line in head)
    tail_size = sum(len(line) for line in tail)
    return offset + head_size, offset + len(new) - tail_size, old[head_size : len(old) - tail_size]


def _shared_start(one: list[bytes], other: list[bytes]) -> list[bytes]:
    shared = []
    for line, other_line in zip(one, other, strict=False):
        if line != other_line:
            break
        shared.append(line)
    return shared
