"""From the options to an open store."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from vividmemory_cli.options import DEFAULT_EMBEDDER

if TYPE_CHECKING:
    from vividmemory import VividMemory

KEY_VARIABLE = "VIVIDMEMORY_ENCRYPTION_KEY"  # never an option: other users can read a command line
KEYWORDS_ONLY = "none"
_JOURNAL = "journal.sqlite3"


def open_memory(
    store: str, user: str, embedder: str, timezone: str | None = None, *, create: bool = False
) -> "VividMemory":
    from vividmemory import StoreError, VividMemory

    if not create and not _exists(store):
        raise StoreError(
            f"There is no store in {store}. Name one with --store, or start one with "
            "`vividmemory remember` or `vividmemory import`."
        )
    return VividMemory(
        store,
        user=user,
        embedder=engine_embedder(embedder),
        chroma=False,  # one command is over before an index would pay off
        encryption_key=os.environ.get(KEY_VARIABLE),
        timezone=timezone,
    )


def engine_embedder(name: str) -> str | bool | None:
    """What `--embedder` stands for in the engine's `embedder=`."""
    return {DEFAULT_EMBEDDER: None, KEYWORDS_ONLY: False}.get(name.lower(), name)


def _exists(store: str) -> bool:
    from vividmemory import StoreError

    try:
        return Path(store, _JOURNAL).expanduser().exists()
    except (OSError, RuntimeError) as error:  # RuntimeError: ~name has no home folder
        raise StoreError(f"Cannot look into {store}: {error}. Check --store.") from error
