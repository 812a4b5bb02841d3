import pytest

from tests.support.dsh import Dsh
from vaultmem.notes.setup import set_up
from vaultmem.operations.vault import OpenVault


@pytest.fixture(scope="session")
def runtime_home(tmp_path_factory):
    return tmp_path_factory.mktemp("runtime-home")


@pytest.fixture
def engine(vault):
    """On the real clock, like the plugin's. Call `look_again` to see what the plugin has written."""
    with OpenVault(vault) as opened:
        set_up(opened.store)
        yield opened


@pytest.fixture
def look_again(engine):
    def look():
        engine.root.announce([""])
        return engine.store

    return look


@pytest.fixture
def make_dsh(tmp_path, runtime_home, engine, run):
    """A host with the plugin installed, not yet started."""
    hosts = []

    def make(profile="sdk", **options):
        run("dsh", "install", "--profile", profile)
        hosts.append(Dsh(tmp_path, runtime_home, profile, **options))
        return hosts[-1]

    yield make
    for host in hosts:
        host.close()


@pytest.fixture
def dsh(make_dsh):
    return make_dsh().start()
