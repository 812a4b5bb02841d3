"""Who is asking. Every operation takes a caller, and this is the one place that says what each may see and do."""

import posixpath
from dataclasses import dataclass

from vaultmem.errors import InputError, NotFoundError
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.storage.names import comparable
from vaultmem.storage.root import within
from vaultmem.translation import tr, tr_stored

PERSON, MODEL = "person", "model"


@dataclass(frozen=True, slots=True)
class Caller:
    role: str
    scope: str
    """Where it speaks from."""
    visible: frozenset[str] | None
    """The scopes that are searched and listed for it. None is the whole vault, the person's own notes too."""
    shared_folders: tuple[str, ...] = ()
    session: str = ""
    """The id of its conversation's transcript, if it has one."""
    write_refusal: str = ""
    """Why it may not write, if it may not."""
    client: str = ""
    """The name of an agent other than the host's."""
    directory: str = ""
    """Where that agent works."""

    def sees(self, scope: str) -> bool:
        return self.visible is None or scope in self.visible

    def sees_note(self, path: str) -> bool:
        """For the person's own notes, which have no scope."""
        folders = (
            posixpath.normpath(comparable(each).replace("\\", "/").strip("/")) for each in self.shared_folders
        )
        return self.visible is None or any(each == "." or within(comparable(path), each) for each in folders)

    def confides(self, scope: str) -> bool:
        """Whether its words, written in that scope, would leave a companion session."""
        return self.scope == COMPANION != scope

    def may_quote(self, scope: str) -> bool:
        """Whether it is shown what was said there, as the source of a record that it sees."""
        return self.sees(scope) or not (scope == COMPANION or self.client)

    def require_access(self, record_id: str, scope: str) -> None:
        """The person may name any id, wherever they type it."""
        if self.role != PERSON and not self.sees(scope):
            raise NotFoundError(
                tr(
                    "{record_id} belongs to another scope, so this session cannot read it.",
                    record_id=record_id,
                )
            )

    def require_writing(self) -> None:
        if self.write_refusal:
            raise InputError(tr_stored(self.write_refusal))

    def require_person(self) -> None:
        if self.role != PERSON:
            raise InputError(tr("Only the user can do that."))


OWNER = Caller(PERSON, GLOBAL, visible=None)
"""The person outside any session: on the command line, in a program or on the settings page."""
