from tests.sample import generate
from tests.support.helpers import PROJECT, contents


def test_the_sample_vault_is_what_the_engine_writes_today(vault):
    generate(vault)
    kept = {path: content for path, content in contents(PROJECT / "sample_vault").items() if path[0] != "."}
    assert contents(vault) == kept, "run `python -m tests.sample`"
