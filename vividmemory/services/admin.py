"""`memory.admin`: work on the whole store, for all its users."""

from typing import Any

from vividmemory.embedding.choose import choose_encoder
from vividmemory.services.perceiving import embed
from vividmemory.services.scope import Scope


class Admin:
    def __init__(self, scope: Scope) -> None:
        self._store = scope.store

    def reindex(self, embedder: Any = None) -> int:
        """Embed every memory with `embedder`, which the store then uses. Returns their number.

        It is one transaction: if it is interrupted, the store stays as it was.
        """
        encoder = choose_encoder(embedder)
        return self._store.reindex(encoder, lambda memories: embed(encoder, memories))
