"""The names in the note format. `docs/format.md` says what each means."""

FORMAT_VERSION = 1

GLOBAL, COMPANION = "global", "companion"
"""The two scopes that are not a project's."""

_PROPERTIES = """
    about adopted aliases archived batch by checksum created date directory dropped_topic event expires field first
    block changes former_scopes lasts machine paths records remotes roots judged manner mood settled
    folder_language follows format from has_forgotten id ids imported_as imports kept keys keywords kind last
    last_key last_mentioned learn learned learned_offset learned_to mentions model newest_part_starts of origin part
    observations parts pin_proposed pinned pinned_by private_reviewed provider refused
    reviewed scope session set_aside source
    sources stage status status_changed status_reason superseded_by supersedes tidying title to unreflected_tokens
    importance model_importance named offered
    unused updated utc_offset vaultmem written_by changed_by
"""
OUR_PROPERTIES = frozenset(_PROPERTIES.split())


def is_project_link(key: str, value: str) -> bool:
    """Tell whether a property is our link to a project. People have a `project` property of their own."""
    return key == "project" and value.startswith("[[")
