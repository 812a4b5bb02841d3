"""Who is asking. Every operation takes a caller, and this is the one place that says what each may see and do."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass, replace

from vaultmem.errors import InputError, NotFoundError
from vaultmem.notes.schema import COMPANION, GLOBAL
from vaultmem.storage.names import comparable
from vaultmem.storage.root import within
from vaultmem.translation import tr, tr_stored

PERSON = "person"
MODEL = "model"


def scopes_seen_from(scope: str) -> frozenset[str]:
    """Give the scopes whose records a model is shown, when it works or learns in one scope."""
    return frozenset({GLOBAL, scope})


def leaves_companion(said_in: str, written_to: str) -> bool:
    """Tell whether words said to the companion would be put where other sessions see them."""
    return said_in == COMPANION and written_to != COMPANION


def sees_companion(scope: str) -> bool:
    """Tell whether a session of a scope is shown what was drawn from companion sessions."""
    return COMPANION in scopes_seen_from(scope)


def is_shown_on_screen(scope: str, *, companion: bool) -> bool:
    """Tell whether the person's lists show a scope. Others may see the screen, so the companion's is asked for."""
    return companion or scope != COMPANION


def informs_manner(said_in: str, scope: str, *, companion_everywhere: bool) -> bool:
    """Tell whether what was said in one scope may shape the voice, relation and tact of another."""
    if said_in == scope:
        return True
    return companion_everywhere and not leaves_companion(said_in, scope)


def _as_folder(typed: str) -> str:
    return posixpath.normpath(comparable(typed).replace("\\", "/").strip("/"))


def _depth_of_nearest(path: str, folders: Iterable[str]) -> int:
    """Say how deep the innermost of the folders that hold a path is: 1 for the whole vault, and 0 if none does."""
    depths = [0]
    for folder in map(_as_folder, folders):
        if folder == ".":
            depths.append(1)
        elif within(comparable(path), folder):
            depths.append(2 + folder.count("/"))
    return max(depths)


def folders_around(folder: str, folders: Iterable[str]) -> list[str]:
    """List those of the folders that hold another, or are that folder."""
    return [each for each in folders if _depth_of_nearest(f"{_as_folder(folder)}/", [each])]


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
    directory: str = ""
    """Where it works."""
    signature: str = ""
    """The name that is put on what it writes, if it has no recorded message to cite."""
    is_confined: bool = False
    """It is shown nothing that was said outside its scopes: no source of a record, and no sample of voice."""
    companion_folders: tuple[str, ...] = ()

    @property
    def sees_whole_vault(self) -> bool:
        return self.visible is None

    @property
    def reads_any_record(self) -> bool:
        """Whether it is given any record that it names, whole. The person is, wherever they type the id."""
        return self.role == PERSON

    @property
    def personal_scope(self) -> str:
        """The scope whose voice, relation and tact it is shown. Outside a session, that is the companion's."""
        return COMPANION if self.sees_whole_vault else self.scope

    def sees(self, scope: str) -> bool:
        return self.visible is None or scope in self.visible

    def sees_note(self, path: str) -> bool:
        """Tell whether it may read one of the person's own notes, which have no scope."""
        if self.sees_whole_vault:
            return True
        shared = _depth_of_nearest(path, self.shared_folders)
        private = _depth_of_nearest(path, self.companion_folders)
        if self.scope == COMPANION:
            return bool(shared or private)
        # A diary inside a shared folder stays private, and so does a folder that is in both lists.
        return shared > private

    @property
    def readable_folders(self) -> list[str]:
        """The listed folders of the person's own notes that it may read."""
        listed = dict.fromkeys((*self.shared_folders, *self.companion_folders))
        return [folder for folder in listed if self.sees_note(f"{_as_folder(folder)}/")]

    def is_given(self, scope: str) -> bool:
        """Tell whether records of a scope are put in its prompt unasked. It may be able to look up more."""
        return scope in scopes_seen_from(self.scope)

    def is_kept_from(self, scope: str) -> bool:
        """Tell whether a scope is private from it, so that nothing which retells such a record is given unasked."""
        return leaves_companion(scope, self.scope)

    @property
    def is_given_manner(self) -> bool:
        """Tell whether its prompt has samples of voice and the relation, which may draw on other scopes."""
        return not self.is_confined

    def may_quote(self, scope: str) -> bool:
        """Tell whether it is shown what was said in a scope, as the source of a record that it sees."""
        if self.sees(scope):
            return True
        return scope != COMPANION and not self.is_confined

    def having_worked_in(self, scopes: Iterable[str]) -> "Caller":
        """Let it also see the projects that its session has left, or it would lose its own past."""
        if self.visible is None:
            return self
        projects = set(scopes) - {COMPANION}
        return replace(self, visible=self.visible | projects)

    def confined(self) -> "Caller":
        """Narrow it to another agent's view, which has nothing of the companion's even in its directory."""
        return self.as_subagent() if self.scope == COMPANION else replace(self, is_confined=True)

    def as_subagent(self) -> "Caller":
        """Narrow it to a subagent's view, which has nothing of the companion's even in a companion session."""
        scope = GLOBAL if self.scope == COMPANION else self.scope
        return replace(self, scope=scope, visible=scopes_seen_from(scope), is_confined=True)

    def require_access(self, record_id: str, scope: str) -> None:
        """Refuse a record of a scope that it does not see. The person may name any id, wherever they type it."""
        if not self.reads_any_record and not self.sees(scope):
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
