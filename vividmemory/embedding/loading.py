"""Loading a model once per process, on first use, with no telemetry."""

import functools
import os
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from vividmemory.errors import EncoderError, MissingExtraError

_Model = TypeVar("_Model")
_lock = threading.RLock()

if hasattr(os, "register_at_fork"):  # a child must not inherit it from a thread that stays behind
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


def loaded_once(load: Callable[..., _Model]) -> Callable[..., _Model]:
    cached = functools.cache(load)

    @functools.wraps(load)
    def get(*arguments: str) -> _Model:
        with _lock:
            return cached(*arguments)

    return get


def switch_off_telemetry() -> None:
    """Call before importing these libraries: each reads its switch as it loads."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


@loaded_once
def sentence_transformers_model(model_class: str, name: str) -> Any:
    switch_off_telemetry()
    try:
        import sentence_transformers
    except ImportError as error:
        raise MissingExtraError.for_extra("sentence-transformers", f"The model {name}") from error
    try:
        return getattr(sentence_transformers, model_class)(name)
    except (OSError, ValueError) as error:
        raise EncoderError(
            f"Cannot load the model {name!r}: {error} Give the name of a sentence-transformers "
            "model on huggingface.co, or the path of a folder that holds one."
        ) from error
