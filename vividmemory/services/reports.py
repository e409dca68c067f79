"""`memory.reports`: looking at a memory's state, which never changes it."""

from vividmemory.mechanisms.vividness import retrieval_strength, storage_strength, tier, vividness
from vividmemory.records import StrengthReport
from vividmemory.services.scope import Scope


class Reports:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def strength(self, id: str) -> StrengthReport:
        """Where a memory stands on its forgetting curve."""
        with self._scope.reading() as view:
            memory, strength = self._scope.find(view, id), view.strengths[id]
        age = (self._scope.now() - strength.reinforced_at).total_seconds()
        vivid = float(vividness(memory.importance, age, strength.stability))
        return StrengthReport(
            vividness=vivid,
            tier=tier(vivid, self._scope.config.vividness),
            stability=strength.stability,
            recalls=strength.recalls,
            storage=storage_strength(strength),
            retrieval=float(retrieval_strength(age, strength.stability)),
        )
