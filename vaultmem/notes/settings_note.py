"""How two versions of the settings note are merged. Each change of a setting has left a stamp in it."""

from vaultmem.notes import restrictions, times
from vaultmem.notes.rules import TemplateRules
from vaultmem.settings import declared, stored_name
from vaultmem.storage.catalog import NoteInfo
from vaultmem.storage.parsing import Properties


class _SettingsRules(TemplateRules):
    def merge_properties(self, newer: NoteInfo, older: NoteInfo) -> Properties:
        """Take each setting from the side that changed it last, even if it was reset or a list was shortened.

        A restriction that both sides have changed, or that differs with no stamp, takes the stricter value.
        A folder that either side has stopped sharing is not shared.
        """
        result = super().merge_properties(newer, older)
        changed_in_newer = restrictions.changed_only_in(newer.properties, older.properties)
        changed_in_older = restrictions.changed_only_in(older.properties, newer.properties)
        for name in declared():
            key = stored_name(newer.properties | older.properties, name)
            if key not in result:
                continue
            is_one_sided = (name in changed_in_newer) != (name in changed_in_older)
            if name in restrictions.SHARING_LISTS or (name in restrictions.NAMES and not is_one_sided):
                value = restrictions.reconciled(name, older.properties, newer.properties)
                result[key] = list(value) if isinstance(value, tuple) else str(value).lower()
            elif name in changed_in_newer or name in changed_in_older:
                newer_time = changed_in_newer.get(name, times.UNKNOWN)
                older_time = changed_in_older.get(name, times.UNKNOWN)
                winner = newer if newer_time >= older_time else older
                result[key] = winner.properties.get(key)
        return result


RULES = _SettingsRules("settings")
