"""The work that a running server does beside its hooks: upkeep, commits, and learning if there is a model."""

from vaultmem.learning import endpoint
from vaultmem.learning.model import Reply, Request
from vaultmem.learning.queue import Learner
from vaultmem.maintenance.git import Committer
from vaultmem.operations.vault import OpenVault
from vaultmem.session import state
from vaultmem.session.host import HostError
from vaultmem.translation import tr


def _ask_endpoint(request: Request) -> Reply:
    model = endpoint.model()
    if not model:
        raise HostError(tr("The endpoint for learning has been removed."))
    return model(request)


class Background(Learner):
    """It looks for the endpoint each time, so that naming or removing one needs no restart."""

    def __init__(self, vault: OpenVault, agent: str) -> None:
        super().__init__(vault.store, _ask_endpoint, agent)
        self._root = vault.root
        self._committer = Committer(vault.store)
        self._has_resumed = False

    def start(self) -> None:
        super().start()
        self._committer.start()

    def stop(self) -> None:
        self._committer.stop()
        super().stop()

    def run_due(self) -> bool:
        if not endpoint.model():
            return False
        if not self._has_resumed:
            self.resume()
            self._has_resumed = True
        return super().run_due()

    def _run(self) -> None:
        state.shrink_idle(self._root)
        super()._run()
