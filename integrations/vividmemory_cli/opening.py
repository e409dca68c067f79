"""Opens the store that the settings name."""

import os
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from vividmemory_cli import output
from vividmemory_cli.settings import DEFAULT_EMBEDDER, KEYWORDS_ONLY, Settings, without_secrets

if TYPE_CHECKING:
    from vividmemory import VividMemory


def open_memory(
    settings: Settings,
    *,
    create: bool = False,
    with_llm: bool = False,
    now: datetime | None = None,
) -> "VividMemory":
    from vividmemory import StoreError, VividMemory

    if not create and not has_store(settings):
        raise StoreError(
            f"There is no store in {without_secrets(settings.store)}. Name one with --store, or "
            "start one with `vividmemory remember` or `vividmemory import`."
        )
    return VividMemory(
        settings.store,
        user=settings.user,
        profile=settings.profile,
        embedder=engine_embedder(settings.embedder),
        llm=engine_llm(settings) if with_llm else None,
        chroma=settings.chroma or False,  # a command is over before its own index would pay off
        encryption_key=settings.encryption_key or False,
        timezone=settings.timezone,
        clock=(lambda: now) if now else None,
        config=settings.sections,
    ).scoped(workspace=settings.workspace)


def open_without_encoder(settings: Settings, now: datetime | None = None) -> "VividMemory":
    """Open any store without loading a model, for work that needs no vectors."""
    return open_memory(settings._replace(embedder=KEYWORDS_ONLY), now=now)


def open_to_forget(settings: Settings) -> "VividMemory":
    """Open it with its vectors, which find replies in other words. Words alone must do too."""
    from vividmemory import EncoderError, MissingExtraError

    try:
        return open_memory(settings)
    except (EncoderError, MissingExtraError):
        memory = open_without_encoder(settings)
        output.tell("Without the store's own --embedder, replies are found by their words alone.")
        return memory


def engine_embedder(name: str) -> str | bool | None:
    """What `--embedder` stands for in the engine's `embedder=`."""
    return {DEFAULT_EMBEDDER: None, KEYWORDS_ONLY: False}.get(name.lower(), name)


def engine_llm(settings: Settings) -> Callable[[str], str] | None:
    from vividmemory import Config, InvalidInputError
    from vividmemory.llm import openai_compatible

    if not settings.llm_url and not settings.llm_model:
        return None
    if not settings.llm_url or not settings.llm_model:
        raise InvalidInputError("An LLM needs both llm_url and llm_model. Set both, or neither.")
    key = (settings.llm_key or "").strip()
    if not (key.isascii() and key.isprintable()):  # the HTTP client's complaint would quote it
        raise InvalidInputError("llm_key holds a character that no key has. Copy it again.")
    timeout = Config(**settings.sections).llm.timeout_seconds
    return openai_compatible(settings.llm_url, settings.llm_model, key, timeout)


def has_store(settings: Settings) -> bool:
    from vividmemory import store_exists

    return store_exists(settings.store)


def as_flags(settings: Settings, **others: str | None) -> list[str]:
    """Return the options with which another program opens the same memory, from any folder."""
    given = {
        "store": store_flag(settings.store),
        "user": settings.user,
        "workspace": settings.workspace,
        "embedder": settings.embedder,
        "timezone": settings.timezone,
        "config": settings.file,
        **others,
    }
    return [f"--{name}={value}" for name, value in given.items() if value]


def store_flag(store: str) -> str | None:
    """Return the store for a command line, or None for a URL that may hold a password."""
    if "://" in store:
        return store if without_secrets(store) == store else None
    return str(Path(os.path.expanduser(store)).absolute())  # noqa: PTH111 (it never raises)
