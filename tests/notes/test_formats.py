"""A vault written by a released version opens whole."""

import re
import shutil

import pytest

from tests.support.helpers import PROJECT, contents

RELEASES = {
    "165034f": {"folder": "format-1", "forgotten": "M-008", "next": "M-009"},
    "5b81124": {"folder": "format-1-5b81124", "forgotten": "M-011", "next": "M-017"},
}


@pytest.fixture(params=RELEASES)
def release(request):
    return RELEASES[request.param]


@pytest.fixture
def vault(release, tmp_path):
    return shutil.copytree(PROJECT / "tests/vaults" / release["folder"], tmp_path / "vault")


def test_it_is_sound_and_reading_changes_nothing(run, vault):
    before = contents(vault)
    assert "The vault is sound." in run("doctor").stdout
    assert run("recall", "staging port", "--json")[0]["id"] == "M-004"
    assert contents(vault) == before


def test_every_id_gives_its_record_with_its_sources(run, vault, release):
    notes = [content.decode() for path, content in contents(vault).items() if "/Trash/" not in path]
    ids = re.findall(r"^id: (\S+)", "\n".join(notes), re.MULTILINE)
    records = {record_id: run("read", record_id, "--json") for record_id in ids}

    assert len(records) > 15
    assert all(source["uri"] for record in records.values() for source in record["sources"])
    assert records["M-004"]["sources"][0]["text"].startswith("Sorry, staging moved to port 6543")
    assert "was forgotten" in run("read", release["forgotten"], status=1).stderr


def test_writing_goes_on_from_its_last_id(run, release):
    assert run("correct", "M-004", "Staging is on port 7000.", "--json")["id"] == release["next"]
    assert "The vault is sound." in run("doctor").stdout
