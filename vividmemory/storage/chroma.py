"""Getting at ChromaDB: a private one in memory, a server, or the caller's client."""

import ctypes
import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any

from vividmemory.config.chroma import ChromaConfig
from vividmemory.errors import InvalidInputError, StoreError
from vividmemory.storage.chroma_address import Address
from vividmemory.storage.chroma_collection import QUOTA, Collection
from vividmemory.storage.chroma_outage import ChromaDownError, Outage

_DROPS_BEFORE_RESTART = 32
_HNSW = {"space": "ip", "ef_search": 100}
# An in-memory index that Chroma has "flushed" is gone for good once its cache evicts it.
# The price is that each write then takes time in proportion to the collection's size.
_NEVER_FLUSH = {"sync_threshold": 10**9}
_FOR_A_URL = ("headers", "tenant", "database")
_ORDINARY_HEADERS = {"accept", "accept-encoding", "connection", "content-type", "user-agent"}
# Unauthorised, forbidden, too many requests: no other collection would fare better.
_REFUSALS_OF_EVERYTHING = {401, 403, 429}

_inherited_chroma = False


def _note_fork() -> None:
    global _inherited_chroma
    _inherited_chroma = "chromadb_rust_bindings" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


class Chroma:
    """The caller's own client of a Chroma in this process. Only the feeder calls `open`."""

    is_shared = True
    """Whether other processes fill the same collections, which then outlive our views."""
    has_files = False
    restarts = 0
    """A collection that was opened before the latest restart is gone."""
    place = "this process"
    """For messages: "Chroma at ...". It never holds credentials."""

    def __init__(self, client: Any = None) -> None:
        self._server: Any = None
        self._home: dict[str, str] = {}
        self._hnsw: dict[str, Any] = _HNSW
        if client is not None:
            self._server = client._server
            self._home = {"tenant": client.tenant, "database": client.database}
            if _is_in_memory(client):
                self._hnsw = _HNSW | _NEVER_FLUSH
            else:
                self.place, self.has_files = client._identifier, True

    @property
    def usable(self) -> bool:
        """In a forked child, Chroma's native core waits for threads that are not there."""
        return not _inherited_chroma

    @property
    def problem(self) -> str | None:
        """Why the server is down, for as long as it is."""
        return None

    def ping(self) -> None:
        """Raise unless Chroma answers now, accepts us and has our database."""
        if not self.usable:
            raise StoreError(
                "A Chroma inside the process cannot be used after a fork. Use a Chroma server."
            )
        with self._calling(even_if_down=True):
            self._connect().get_database(self._home["database"], self._home["tenant"])

    def open(self, name: str) -> Collection:
        with self._calling():
            model = self._connect().get_or_create_collection(
                name, configuration={"hnsw": self._hnsw}, **self._home
            )
            return self._collection(model)

    def find(self, name: str, even_if_down: bool = False) -> Collection | None:
        from chromadb.errors import NotFoundError

        with self._calling(even_if_down), suppress(NotFoundError):  # a small user has none
            model = self._connect().get_collection(name, **self._home)
            return self._collection(model, even_if_down)
        return None

    def names(self) -> list[str]:
        """Of every collection in our database, be it ours or not."""
        names: list[str] = []
        with self._calling():
            server = self._connect()
            limit = min(server.get_max_batch_size(), QUOTA)
            while page := server.list_collections(limit=limit, offset=len(names), **self._home):
                names += [model.name for model in page]
        return names

    def drop(self, name: str) -> None:
        self._remove(name, None)

    def delete(self, name: str, keys: list[str]) -> None:
        self._remove(name, keys)

    def close(self) -> None:
        """The client is the caller's to close."""

    def after_fork(self) -> None:
        """Called in the child."""

    def _remove(self, name: str, keys: list[str] | None) -> None:
        from chromadb.errors import NotFoundError

        if keys is None:
            with self._calling(even_if_down=True), suppress(NotFoundError):  # gone is what we want
                self._connect().delete_collection(name, **self._home)
        elif collection := self.find(name, even_if_down=True):
            collection.delete(keys)

    def _collection(self, model: Any, even_if_down: bool = False) -> Collection:
        from chromadb.api.models.Collection import Collection as TheirCollection

        server = self._connect()
        return Collection(
            TheirCollection(server, model, embedding_function=None),
            server.get_max_batch_size(),
            lambda: self._calling(even_if_down),
        )

    def _calling(self, even_if_down: bool = False) -> AbstractContextManager[None]:
        """Surrounds every call."""
        return nullcontext()

    def _connect(self) -> Any:
        return self._server


class ServerChroma(Chroma):
    """Our own connection, even for a caller's client: theirs has no time-out, and no fork guard."""

    def __init__(self, address: Address, tenant: str, database: str, timeout: float) -> None:
        super().__init__()
        self.place, self.has_files = address.url, True
        self._address, self._timeout = address, timeout
        self._home = {"tenant": tenant, "database": database}
        self._connecting = threading.Lock()
        self._outage = Outage(self.place, self.ping, self._remove)

    @property
    def usable(self) -> bool:
        return True

    @property
    def problem(self) -> str | None:
        return self._outage.problem

    def drop(self, name: str) -> None:
        self._remove_or_defer(name, None)

    def delete(self, name: str, keys: list[str]) -> None:
        self._remove_or_defer(name, keys)

    def close(self) -> None:
        self._outage.close()
        with self._connecting:
            if self._server is not None:
                self._server._session.close()
                self._server = None

    def after_fork(self) -> None:
        """The sockets, the watching thread and the deletions that wait are the parent's."""
        self._outage.disown()
        self._server, self._connecting = None, threading.Lock()
        self._outage = Outage(self.place, self.ping, self._remove)

    def _remove_or_defer(self, name: str, keys: list[str] | None) -> None:
        if self._outage.defer(name, keys):
            return
        try:
            self._remove(name, keys)
        except ChromaDownError:
            if not self._outage.defer(name, keys):
                raise

    @contextmanager
    def _calling(self, even_if_down: bool = False) -> Iterator[None]:
        from chromadb.errors import ChromaError

        if not even_if_down and (problem := self.problem):
            raise ChromaDownError(f"Chroma at {self.place} is down ({problem}).")
        try:
            yield
        except Exception as error:  # noqa: BLE001 - for a gateway's error it raises a bare one
            problem = self._address.describe(error)
            message = (
                f"Chroma at {self.place} failed ({problem}). Check that it runs, and its URL, "
                "headers, tenant and database."
            )
            # Without the cause, whose text may hold credentials.
            if isinstance(error, ChromaError) and error.code() not in _REFUSALS_OF_EVERYTHING:
                raise StoreError(message) from None
            self._outage.begin(problem)
            raise ChromaDownError(message) from None

    def _connect(self) -> Any:
        with self._connecting:
            if self._server is None:
                system, server = _system(
                    "chromadb.api.fastapi.FastAPI",
                    chroma_server_host=self._address.url,
                    chroma_server_http_port=8000,  # required, and ignored beside a whole URL
                    chroma_server_ssl_enabled=False,  # the URL decides, and not the environment
                    chroma_server_ssl_verify=self._address.verify,
                    chroma_server_headers=dict(self._address.headers),
                    chroma_client_auth_provider=None,
                )
                server._session.timeout = self._timeout  # it has none, and no setting for one
                system.start()
                self._server = server
            return self._server


class EmbeddedChroma(Chroma):
    """In memory, and apart from the one store that all of a process's EphemeralClients share."""

    is_shared = False

    def __init__(self) -> None:
        super().__init__()
        self._hnsw = _HNSW | {"num_threads": 1}  # it may flush: our cache is too large to evict
        self._system: Any = None
        self._live: set[str] = set()
        self._drops = 0

    def ping(self) -> None:
        """There is nobody to ask, and only the feeder's thread may start this one."""

    def open(self, name: str) -> Collection:
        self._live.add(name)
        return super().open(name)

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
            self._system, self._server, self._drops = None, None, 0
            self._live.clear()

    def after_fork(self) -> None:
        if self._server is not None:
            # Never free it, even at exit: its destructor waits for the parent's threads.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._server.bindings))

    def _connect(self) -> Any:
        if self._server is None:
            system, server = _system("chromadb.api.rust.RustBindingsAPI", is_persistent=False)
            server.hnsw_cache_size = 65_536  # by default a fifth of `ulimit -n`, then it evicts
            system.start()
            self._system, self._server = system, server
        return self._server


def choose_chroma(chroma: Any, config: ChromaConfig) -> Chroma | None:
    """Nothing is contacted or created yet."""
    if chroma is None:
        return EmbeddedChroma()
    if chroma is False:
        return None
    if isinstance(chroma, str) and re.match(r"https?://", chroma):
        headers = {name: value.get_secret_value() for name, value in config.headers.items()}
        address = Address(chroma, headers, verify=None)
        return ServerChroma(address, config.tenant, config.database, config.timeout_seconds)
    return _from_client(chroma, config)


def check_fit_for_encryption(chroma: Chroma | None, config: ChromaConfig) -> None:
    if chroma and chroma.has_files and not config.allow_unencrypted:
        raise InvalidInputError(
            f"Chroma at {chroma.place} would hold an encrypted store's vectors unencrypted, and "
            "text can be recovered from vectors. Leave chroma out to keep them in memory, or "
            'accept that with config={"chroma": {"allow_unencrypted": True}}.'
        )


def _from_client(client: Any, config: ChromaConfig) -> Chroma:
    from chromadb.api.client import Client
    from chromadb.api.fastapi import FastAPI

    if not isinstance(client, Client):
        raise InvalidInputError(
            "chroma must be a server's URL (http://host:8000), a synchronous Chroma client, or "
            "False for the exact scan alone. Leave it out for Chroma in memory."
        )
    if any(getattr(config, n) != getattr(ChromaConfig(), n) for n in _FOR_A_URL):
        raise InvalidInputError(
            "chroma.headers, chroma.tenant and chroma.database are for a server's URL. "
            "Give them to your own Chroma client instead."
        )
    if not isinstance(server := client._server, FastAPI):
        return Chroma(client)
    headers = {k: v for k, v in server.get_request_headers().items() if k not in _ORDINARY_HEADERS}
    address = Address(server.get_api_url(), headers, client.get_settings().chroma_server_ssl_verify)
    return ServerChroma(address, client.tenant, client.database, config.timeout_seconds)


def _is_in_memory(client: Any) -> bool:
    """Its settings alone prove nothing: making another client with them overwrites them."""
    return client._identifier == "ephemeral" and not client.get_settings().is_persistent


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
