"""From the `embedder=` argument to an encoder."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from vividmemory.config.engine import EncoderConfig
from vividmemory.embedding.encoder import Embed, Encoder
from vividmemory.embedding.limits import Limits, is_read_whole
from vividmemory.embedding.loading import sentence_transformers_model
from vividmemory.embedding.minilm import MiniLM
from vividmemory.embedding.multilingual import Multilingual
from vividmemory.embedding.prefixes import Prefixes, by_name, from_prompts
from vividmemory.errors import InvalidInputError
from vividmemory.text.token_count import estimate_tokens

_SPECIAL_TOKENS = 2
_PROBE = ["Is a query embedded as a passage is?"]


def choose_encoder(embedder: Any, config: EncoderConfig | None = None) -> Encoder | None:
    """Frameworks are known by their methods, so that the engine imports none of them."""
    if embedder is None:
        return MiniLM()
    if embedder is False:
        return None
    config = config or EncoderConfig()
    if isinstance(embedder, str):
        if embedder.lower() == "multilingual":
            return Multilingual()
        if not embedder.strip():
            raise InvalidInputError("embedder is empty. Name a model, or leave it out.")
        return _sentence_transformer(
            embedder,
            lambda: sentence_transformers_model("SentenceTransformer", embedder),
            True,
            config,
        )
    name = getattr(embedder, "__name__", type(embedder).__name__)
    if hasattr(embedder, "embed_documents"):  # LangChain
        texts, queries = embedder.embed_documents, _each(embedder.embed_query)
    elif hasattr(embedder, "get_text_embedding_batch"):  # LlamaIndex
        texts, queries = embedder.get_text_embedding_batch, _each(embedder.get_query_embedding)
    elif hasattr(embedder, "encode_document"):
        return _sentence_transformer(name, lambda: embedder, False, config)
    elif callable(embedder):
        texts = queries = embedder
    else:
        raise InvalidInputError(
            f"embedder cannot be {name}. Pass a sentence-transformers model or its name, a "
            "LangChain or LlamaIndex embedding, a function from texts to vectors, or False for "
            "keywords only."
        )
    return _callers_own(name, texts, queries, _model_name(embedder), config)


def _each(embed_one: Callable[[str], Any]) -> Embed:
    return lambda texts: [embed_one(text) for text in texts]


def _model_name(embedder: Any) -> str:
    names = (getattr(embedder, field, None) for field in ("model_name", "model", "model_id"))
    return next((name for name in names if isinstance(name, str)), "")


def _callers_own(
    name: str, texts: Embed, queries: Embed, model_name: str, config: EncoderConfig
) -> Encoder:
    """Return the encoder of a function or a framework's object, behind which may be a server."""
    usual = by_name(model_name)

    @cache
    def prefixes() -> Prefixes:
        # One that tells queries from passages adds the prefixes itself.
        is_bare = any(usual) and np.allclose(texts(_PROBE), queries(_PROBE), atol=1e-3)
        return (usual if is_bare else Prefixes()).overruled(config)

    def fits(text: str) -> bool:
        longest = max(usual.overruled(config), key=len)
        return estimate_tokens(longest + text) + _SPECIAL_TOKENS <= (config.max_tokens or 0)

    limits = Limits(config.batch_size, fits if config.max_tokens else None, may_refuse=True)
    if not any(usual.overruled(config)):
        return Encoder(name, texts, queries, limits=limits)
    return Encoder(
        name,
        lambda batch: texts([prefixes().passage + text for text in batch]),
        lambda batch: queries([prefixes().query + text for text in batch]),
        limits=limits,
        unprefixed=texts,
    )


def _sentence_transformer(
    name: str, model: Callable[[], Any], is_model_id: bool, config: EncoderConfig
) -> Encoder:
    @cache
    def prefixes() -> Prefixes:
        if any(own := from_prompts(model().prompts)) or model().default_prompt_name:
            return own.overruled(config)
        source = name if is_model_id else getattr(model().tokenizer, "name_or_path", "")
        return by_name(source).overruled(config)

    def fits(text: str) -> bool:
        limit = min(model().max_seq_length or np.inf, config.max_tokens or np.inf)
        return is_read_whole(model(), max(prefixes(), key=len) + text, limit)

    def passages(texts: list[str]) -> Any:
        prompt = prefixes().passage or config.passage_prefix
        return model().encode_document(texts, prompt=prompt, show_progress_bar=False)

    def queries(texts: list[str]) -> Any:
        prompt = prefixes().query or config.query_prefix
        return model().encode_query(texts, prompt=prompt, show_progress_bar=False)

    return Encoder(
        name,
        passages,
        queries,
        is_model_id=is_model_id,
        limits=Limits(config.batch_size, fits),
        unprefixed=lambda texts: model().encode_document(texts, show_progress_bar=False),
    )
