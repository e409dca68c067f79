"""Getting at ChromaDB: a private one in memory, a server, or the caller's client."""

import ctypes
import os
import re
import sys
from contextlib import suppress
from typing import Any

from vividmemory.errors import InvalidInputError

_TIMEOUT_SECONDS = 3.0
_DROPS_BEFORE_RESTART = 32
_HNSW = {"space": "ip", "ef_search": 100}
# An in-memory index that Chroma has "flushed" is gone for good once its cache evicts it.
# The price is that each write then takes time in proportion to the collection's size.
_NEVER_FLUSH = {"sync_threshold": 10**9}

_inherited_chroma = False


def _note_fork() -> None:
    global _inherited_chroma
    _inherited_chroma = "chromadb_rust_bindings" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


class Chroma:
    """The caller's own client. Only the feeder's thread calls `open`."""

    is_shared = True
    """Whether other processes fill the same collections, which then outlive our views."""
    restarts = 0
    """A collection that was opened before the latest restart is gone."""

    def __init__(self, client: Any = None) -> None:
        self._client = client

    @property
    def usable(self) -> bool:
        """In a forked child, Chroma's native core waits for threads that are not there."""
        return not (_inherited_chroma and self._is_in_process())

    def open(self, name: str) -> Any:
        client = self._connect()
        in_memory = self._is_in_process() and not client.get_settings().is_persistent
        return client.get_or_create_collection(
            name,
            configuration={"hnsw": _HNSW | (_NEVER_FLUSH if in_memory else {})},
            embedding_function=None,
        )

    def drop(self, name: str) -> None:
        from chromadb.errors import NotFoundError

        with suppress(NotFoundError):  # gone is what we wanted
            self._connect().delete_collection(name)

    def delete(self, name: str, keys: list[str]) -> None:
        from chromadb.errors import NotFoundError

        with suppress(NotFoundError):  # a small user has no collection
            self._find(name).delete(keys)

    def close(self) -> None:
        """The client is the caller's to close."""

    def after_fork(self) -> None:
        """Called in the child."""

    def _find(self, name: str) -> Any:
        return self._client.get_collection(name, embedding_function=None)

    def _connect(self) -> Any:
        return self._client

    def _is_in_process(self) -> bool:
        return "fastapi" not in self._client.get_settings().chroma_api_impl


class ServerChroma(Chroma):
    def __init__(self, url: str) -> None:
        super().__init__()
        self._url = url

    def open(self, name: str) -> Any:
        return _open(self._connect(), name, _HNSW)

    def close(self) -> None:
        if self._client is not None:
            self._client._session.close()
            self._client = None

    def after_fork(self) -> None:
        self._client = None  # its sockets are the parent's

    def _find(self, name: str) -> Any:
        server = self._connect()
        return _collection(server, server.get_collection(name))

    def _connect(self) -> Any:
        if self._client is None:
            system, server = _system(
                "chromadb.api.fastapi.FastAPI",
                chroma_server_host=self._url,
                chroma_server_http_port=8000,
            )
            server._session.timeout = _TIMEOUT_SECONDS  # it has none, and no setting for one
            system.start()
            self._client = server
        return self._client

    def _is_in_process(self) -> bool:
        return False


class EmbeddedChroma(Chroma):
    """In memory, and apart from the one store that all of a process's EphemeralClients share."""

    is_shared = False

    def __init__(self) -> None:
        super().__init__()
        self._system: Any = None
        self._live: set[str] = set()
        self._drops = 0

    def open(self, name: str) -> Any:
        self._live.add(name)
        # It may flush: our cache is too large to evict.
        return _open(self._connect(), name, _HNSW | {"num_threads": 1})

    def drop(self, name: str) -> None:
        if name not in self._live:
            return
        self._live.remove(name)
        super().drop(name)
        self._drops += 1
        # Dropping frees nothing; only a restart does. Indexes still in use notice and refill.
        if self._drops > _DROPS_BEFORE_RESTART + len(self._live):
            self.close()

    def close(self) -> None:
        if self._system is not None and self.usable:
            self.restarts += 1
            self._system.stop()
            self._system, self._client, self._drops = None, None, 0
            self._live.clear()

    def after_fork(self) -> None:
        if self._client is not None:
            # Never free it, even at exit: its destructor waits for the parent's threads.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._client.bindings))

    def _connect(self) -> Any:
        if self._client is None:
            system, server = _system("chromadb.api.rust.RustBindingsAPI", is_persistent=False)
            server.hnsw_cache_size = 65_536  # by default a fifth of `ulimit -n`, then it evicts
            system.start()
            self._system, self._client = system, server
        return self._client

    def _is_in_process(self) -> bool:
        return True


def choose_chroma(chroma: Any) -> Chroma | None:
    if chroma is None:
        return EmbeddedChroma()
    if chroma is False:
        return None
    if isinstance(chroma, str) and re.match(r"https?://[^/\s]", chroma):
        return ServerChroma(chroma)
    if hasattr(chroma, "get_or_create_collection"):
        return Chroma(chroma)
    raise InvalidInputError(
        "chroma must be a server's URL (http://host:8000), a Chroma client, or False for the "
        "exact scan alone. Leave it out for Chroma in memory."
    )


def _system(implementation: str, **settings: Any) -> tuple[Any, Any]:
    from chromadb.api import ServerAPI
    from chromadb.config import Settings, System

    system = System(
        Settings(
            _env_file=None,  # type: ignore[call-arg]
            chroma_api_impl=implementation,
            anonymized_telemetry=False,
            chroma_otel_granularity="none",
            **settings,
        )
    )
    return system, system.instance(ServerAPI)  # type: ignore[type-abstract]


def _open(server: Any, name: str, hnsw: dict[str, Any]) -> Any:
    return _collection(server, server.get_or_create_collection(name, configuration={"hnsw": hnsw}))


def _collection(server: Any, model: Any) -> Any:
    from chromadb.api.models.Collection import Collection

    return Collection(server, model, embedding_function=None)
