"""How two versions of the settings note are merged. Each change of a setting has left a stamp in it."""

from datetime import datetime

from vaultmem.errors import InputError
from vaultmem.notes import times
from vaultmem.notes.rules import TemplateRules
from vaultmem.settings import stored_name
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.parsing import Properties


class _SettingsRules(TemplateRules):
    def merge_properties(self, newer: NoteInfo, older: NoteInfo) -> Properties:
        """Take each setting from the side that changed it last, even if it was reset or a list was shortened.

        A list that both sides have changed is united.
        """
        result = super().merge_properties(newer, older)
        changed_in_newer = _changed_only_in(newer, older)
        changed_in_older = _changed_only_in(older, newer)
        for name in changed_in_newer.keys() | changed_in_older.keys():
            key = stored_name(newer.properties | older.properties, name)
            is_list = any(isinstance(note.properties.get(key), list) for note in (newer, older))
            if is_list and name in changed_in_newer and name in changed_in_older:
                continue
            newer_time = changed_in_newer.get(name, times.UNKNOWN)
            older_time = changed_in_older.get(name, times.UNKNOWN)
            winner = newer if newer_time >= older_time else older
            result[key] = winner.properties.get(key)
        return result


def _changed_only_in(version: NoteInfo, other: NoteInfo) -> dict[str, datetime]:
    """Give the time of each setting's last change among those that the other version has not seen."""
    changed: dict[str, datetime] = {}
    for stamp in set(version.items("changes")) - set(other.items("changes")):
        name, _, written_time = stamp.partition(" ")
        try:
            time = times.parse_time(written_time)
        except InputError:
            time = times.UNKNOWN
        changed[name] = max(time, changed.get(name, times.UNKNOWN))
    return changed


RULES = _SettingsRules("settings")
