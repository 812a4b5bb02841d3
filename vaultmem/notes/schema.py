"""The names in the note format. `docs/format.md` says what each means."""

FORMAT_VERSION = 1

GLOBAL, COMPANION = "global", "companion"
"""The two scopes that are not a project's."""

_PROPERTIES = """
    about adopted aliases archived awaits_judging
    batch block branch by
    changed_by changes checksum created
    date directory dropped_topic
    event expires export
    field first folder_language follows format former_scopes from
    has_forgotten
    id ids importance imported_as imports
    judged
    kept keys keywords kind
    last last_key last_mentioned lasts learn learned learned_offset learned_to lunar
    machine manner mentions model model_importance mood
    named newest_part_starts
    observations of offered origin
    part parts paths pin_proposed pinned pinned_by places private_reviewed provider
    records refused remotes renamed repeat reviewed roots
    said scope see_also session set_aside settled since_changed source sources spared stage status status_changed
    status_reason superseded_by supersedes
    team_file team_key tidying title to
    unreflected_tokens until unused updated utc_offset
    vaultmem
    whole written_by
"""
OUR_PROPERTIES = frozenset(_PROPERTIES.split())


def is_project_link(key: str, value: str) -> bool:
    """Tell whether a property is our link to a project. People have a `project` property of their own."""
    return key == "project" and value.startswith("[[")
