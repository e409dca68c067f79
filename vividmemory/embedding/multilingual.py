"""The encoder for any language: IBM's Granite, through sentence-transformers.

All of the model's vectors point nearly one way, so that unrelated sentences have a cosine of 0.74.
With that direction taken out, cosines spread as the default encoder's do, and every threshold holds
for both. `benchmarks/fit_multilingual.py` finds it. Stored vectors depend on it and the revision.
"""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from vividmemory.embedding.encoder import Encoder, Vectors
from vividmemory.embedding.limits import Limits, is_read_whole
from vividmemory.embedding.loading import loaded_once, switch_off_telemetry
from vividmemory.errors import EncoderError, MissingExtraError

NAME = "multilingual (Granite 97M r2)"
COMMON_DIRECTION = Path(__file__).with_suffix(".npy")

_MODEL = "ibm-granite/granite-embedding-97m-multilingual-r2"
_REVISION = "d0638e6c9b1f30388df3fd3187951b547c422883"
_MAX_TOKENS = 512  # it would take 32,768, in time that grows with their square


class Multilingual(Encoder):
    def __init__(self) -> None:
        limits = Limits(fits=lambda text: is_read_whole(_load(), text, _MAX_TOKENS))
        super().__init__(NAME, _embed, is_model_id=True, limits=limits)


def raw_vectors(texts: list[str]) -> Vectors:
    """Return the model's own unit vectors."""
    vectors: Vectors = _load().encode(texts, show_progress_bar=False)
    return vectors


def _embed(texts: list[str]) -> Vectors:
    vectors, common = raw_vectors(texts), _common_direction()
    return vectors - np.outer(vectors @ common, common)


@cache
def _common_direction() -> Vectors:
    direction: Vectors = np.load(COMMON_DIRECTION)
    return direction


@loaded_once
def _load() -> Any:
    """Return the model, on a GPU if there is one."""
    switch_off_telemetry()
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError as error:
        raise MissingExtraError.for_extra("multilingual", 'embedder="multilingual"') from error
    try:
        # Its weights are bfloat16, which most processors can only emulate, several times slower.
        model = SentenceTransformer(_MODEL, revision=_REVISION, model_kwargs={"dtype": "float32"})
    except (OSError, ValueError) as error:
        raise EncoderError(
            f"Cannot load the multilingual encoder {_MODEL}: {error} Run once with access to "
            "huggingface.co (220 MB), or copy the folder in HF_HOME from a machine that has."
        ) from error
    model.max_seq_length = _MAX_TOKENS
    return model
