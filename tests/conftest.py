import json
import logging

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from tests.support.helpers import Clock
from tests.support.local import LocalHost
from vaultmem.api import VaultMemory
from vaultmem.interfaces.cli import cli
from vaultmem.notes.setup import set_up
from vaultmem.operations.vault import OpenVault

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """No test sees or touches the real user's files."""
    monkeypatch.setenv("VAULTMEM_HOME", str(tmp_path / "vaultmem-home"))
    monkeypatch.setenv("DSH_HOME", str(tmp_path / "dsh-home"))
    for name in ("XDG_CONFIG_HOME", "APPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "config"))
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "user"))
    monkeypatch.setenv("LANGUAGE", "en")
    for name in ("VAULTMEM_VAULT", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)
    logging.getLogger("vaultmem").setLevel(logging.NOTSET)


@pytest.fixture
def vault(tmp_path):
    folder = tmp_path / "我的 vault"
    folder.mkdir()
    return folder


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def engine(vault, clock):
    with OpenVault(vault, clock=clock) as opened:
        set_up(opened.store)
        yield opened


@pytest.fixture
def store(engine):
    return engine.store


@pytest.fixture
def vm(engine):
    """The Python API, on the same open vault and clock."""
    return VaultMemory(engine)


@pytest.fixture
def run(vault):
    """Run a command on the vault and check its exit status. With --json it returns the parsed output."""

    def run_command(*arguments, status=0, input=None):
        result = CliRunner().invoke(
            cli, ["--vault", str(vault), *map(str, arguments)], input, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in arguments and result.stdout else result

    return run_command


@pytest.fixture
def host(engine):
    return LocalHost(engine)


@pytest.fixture
def chat(host):
    return host.chat()


@pytest.fixture
def den(tmp_path, store):
    folder = tmp_path / "den"
    (folder / "sub").mkdir(parents=True)
    store.configure({"bound_directories": [str(folder)]})
    return str(folder)


@pytest.fixture
def friend(host, den):
    return host.chat("friend", den)
