"""The default encoder: all-MiniLM-L6-v2 as int8 ONNX, with no torch."""

import logging
import os
from pathlib import Path
from typing import Any

import numpy as np

from vividmemory.embedding.encoder import Encoder, Vectors
from vividmemory.embedding.loading import loaded_once, switch_off_telemetry
from vividmemory.errors import EncoderError

_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"  # stored vectors depend on these weights
_WEIGHTS = "onnx/model_quantized.onnx"
_TOKENIZER = "tokenizer.json"
_FOLDER_VARIABLE = "VIVIDMEMORY_MODEL_DIR"
_MAX_TOKENS = 256

logger = logging.getLogger("vividmemory")


def minilm() -> Encoder:
    return Encoder("all-MiniLM-L6-v2 (int8)", _embed, is_model_id=True)


def _embed(texts: list[str]) -> Vectors:
    # One text a run: int8 scales are chosen per run, so a batch would change each vector.
    tokenizer, session = _load(os.environ.get(_FOLDER_VARIABLE, ""))
    vectors = []
    for text in texts:
        ids = np.array([tokenizer.encode(text).ids])
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        vectors.append(session.run(None, inputs)[0][0].sum(axis=0))
    return np.array(vectors)


@loaded_once
def _load(folder: str) -> tuple[Any, Any]:
    switch_off_telemetry()
    import onnxruntime
    from tokenizers import Tokenizer

    onnxruntime.disable_telemetry_events()
    tokenizer = Tokenizer.from_file(str(_model_file(_TOKENIZER, folder)))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MAX_TOKENS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # no thread pool: it would spin, and not survive a fork
    weights = _model_file(_WEIGHTS, folder)
    return tokenizer, onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])


def _model_file(name: str, folder: str) -> Path:
    if folder:
        path = Path(folder, name)
        if not path.is_file():
            raise EncoderError(
                f"{_FOLDER_VARIABLE} is set, but {path} is missing. "
                f"Copy {name} there from https://huggingface.co/{_REPOSITORY}."
            )
        return path
    from huggingface_hub.constants import HF_HUB_CACHE

    # Looking in the cache ourselves spares every start the import of an HTTP client.
    snapshots = Path(HF_HUB_CACHE, f"models--{_REPOSITORY.replace('/', '--')}", "snapshots")
    path = snapshots / _REVISION / name
    return path if path.is_file() else _download(name)


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    logger.warning("Downloading %s of the encoder %s (23 MB in all, once).", name, _REPOSITORY)
    try:
        return Path(hf_hub_download(_REPOSITORY, name, revision=_REVISION))
    except Exception as error:  # the hub passes on its HTTP client's errors, which share no base
        raise EncoderError(
            f"The default encoder is not on this machine and could not be downloaded "
            f"({type(error).__name__}). Run once with access to huggingface.co; or copy "
            f"{_TOKENIZER} and {_WEIGHTS} of {_REPOSITORY} to a folder and set {_FOLDER_VARIABLE} "
            "to it; or pass embedder=False for keyword-only recall."
        ) from error
