"""The work that a running server does beside its hooks: upkeep, commits, and learning if there is a model."""

from vaultmem.learning import endpoint
from vaultmem.learning.model import Model, Reply, Request
from vaultmem.learning.queue import Learner
from vaultmem.maintenance.git import Committer
from vaultmem.operations.vault import OpenVault
from vaultmem.session import state


class Background(Learner):
    """It looks for the endpoint each time, so that naming or removing one needs no restart."""

    def __init__(self, vault: OpenVault, agent: str) -> None:
        super().__init__(vault.store, self._ask, agent)
        self._root = vault.root
        self._committer = Committer(vault.store)
        self._model: Model | None = None

    def start(self) -> None:
        super().start()
        self._committer.start()

    def stop(self) -> None:
        self._committer.stop()
        super().stop()

    def run_due(self) -> bool:
        model = endpoint.model()
        if not model:
            return False
        if not self._model:
            self.resume()
        self._model = model
        return super().run_due()

    def _ask(self, request: Request) -> Reply:
        assert self._model, "only run_due asks"
        return self._model(request)

    def _run(self) -> None:
        state.shrink_idle(self._root)
        super()._run()
