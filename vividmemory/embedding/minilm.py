"""The default encoder: all-MiniLM-L6-v2 as int8 ONNX, with no torch."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np

from vividmemory.embedding.encoder import Encoder, Signature, Vectors
from vividmemory.embedding.gloss import glossed
from vividmemory.embedding.loading import loaded_once, switch_off_telemetry
from vividmemory.errors import EncoderError
from vividmemory.text.languages import is_foreign, language_of
from vividmemory.text.terms import tokens

NAME = "all-MiniLM-L6-v2 (int8)"

_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"  # stored vectors depend on these weights
_WEIGHTS = "onnx/model_quantized.onnx"
_TOKENIZER = "tokenizer.json"
_FOLDER_VARIABLE = "VIVIDMEMORY_MODEL_DIR"
_CONNECT_SECONDS = 3
_MAX_TOKENS = 256
_MAX_CHARACTERS = 20_000  # which bounds the work for one sentence without end

logger = logging.getLogger("vividmemory")


class MiniLM(Encoder):
    def __init__(self) -> None:
        super().__init__(NAME, _embed, is_model_id=True)

    def reads(self, text: str) -> bool:
        """To this model all texts in a language that it does not know look alike."""
        has_words = text.isascii() or any(map(str.isalpha, glossed(text)))
        return has_words and not is_foreign(language_of(text, tokens(text)))


def is_english(signature: Signature) -> bool:
    """Whether a store's encoder is this model or a sibling, by whichever library it was run."""
    return "all-MiniLM" in signature.name


def _embed(texts: list[str]) -> Vectors:
    # One text a run: int8 scales are chosen per run, so a batch would change each vector.
    tokenizer, session = _load(os.environ.get(_FOLDER_VARIABLE, ""))
    vectors = []
    for text in texts:
        first = tokenizer.encode(glossed(text[:_MAX_CHARACTERS]))
        # What is beyond the model's limit is read in further windows.
        vectors.append(sum(_token_sum(session, one.ids) for one in [first, *first.overflowing]))
    return np.array(vectors)


def _token_sum(session: Any, tokens: list[int]) -> Any:
    ids = np.array([tokens])
    inputs = {
        "input_ids": ids,
        "attention_mask": np.ones_like(ids),
        "token_type_ids": np.zeros_like(ids),
    }
    return session.run(None, inputs)[0][0].sum(axis=0)


@loaded_once
def _load(folder: str) -> tuple[Any, Any]:
    switch_off_telemetry()
    import onnxruntime
    from tokenizers import Tokenizer

    onnxruntime.disable_telemetry_events()
    tokenizer = _read(_model_file(_TOKENIZER, folder), Tokenizer.from_file)
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MAX_TOKENS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # no thread pool: it would spin, and not survive a fork
    session = _read(
        _model_file(_WEIGHTS, folder),
        lambda path: onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"]),
    )
    return tokenizer, session


def _read(path: Path, parse: Callable[[str], Any]) -> Any:
    try:
        return parse(str(path))
    except Exception as error:  # both libraries' errors derive from nothing narrower
        raise EncoderError(
            f"Cannot read the encoder's file {path.resolve()}: {error}. "
            "Delete it, and download or copy it again."
        ) from error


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
    from huggingface_hub import get_session, hf_hub_download, hf_hub_url
    from huggingface_hub.constants import HF_HUB_CACHE

    try:  # first, since the hub takes some failures to write for failures to connect
        Path(HF_HUB_CACHE).mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=HF_HUB_CACHE).close()
    except OSError as error:
        raise _cannot_save(HF_HUB_CACHE, error) from error
    logger.warning("Downloading %s of the encoder %s (23 MB in all, once).", name, _REPOSITORY)
    try:
        # The download itself retries for most of a minute, which a waiting turn cannot afford.
        url = hf_hub_url(_REPOSITORY, name, revision=_REVISION)
        get_session().head(url, timeout=_CONNECT_SECONDS, follow_redirects=False)
        return Path(hf_hub_download(_REPOSITORY, name, revision=_REVISION))
    except Exception as error:  # the hub passes on its HTTP client's errors, which share no base
        if isinstance(error, OSError) and error.filename:
            raise _cannot_save(error.filename, error) from error
        raise EncoderError(
            f"The default encoder is not on this machine and could not be downloaded "
            f"({type(error).__name__}). Run once with access to huggingface.co; or copy "
            f"{_TOKENIZER} and {_WEIGHTS} of {_REPOSITORY} to a folder and set {_FOLDER_VARIABLE} "
            "to it; or pass embedder=False for keyword-only recall."
        ) from error


def _cannot_save(place: str, error: OSError) -> EncoderError:
    return EncoderError(
        f"Cannot save the default encoder in {place}: {error.strerror}. "
        "Set HF_HOME to a folder that can be written."
    )
