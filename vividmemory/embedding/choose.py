"""From the `embedder=` argument to an encoder."""

from collections.abc import Callable
from typing import Any

from vividmemory.embedding.encoder import Encoder
from vividmemory.embedding.loading import sentence_transformers_model
from vividmemory.embedding.minilm import MiniLM
from vividmemory.embedding.multilingual import Multilingual
from vividmemory.errors import InvalidInputError


def choose_encoder(embedder: Any) -> Encoder | None:
    """Frameworks are known by their methods, so that the engine imports none of them."""
    if embedder is None:
        return MiniLM()
    if embedder is False:
        return None
    if isinstance(embedder, str):
        if embedder.lower() == "multilingual":
            return Multilingual()
        if not embedder.strip():
            raise InvalidInputError("embedder is empty. Name a model, or leave it out.")
        return _sentence_transformer(
            embedder, lambda: sentence_transformers_model("SentenceTransformer", embedder), True
        )
    name = getattr(embedder, "__name__", type(embedder).__name__)
    if hasattr(embedder, "embed_documents"):  # LangChain
        return Encoder(name, embedder.embed_documents, _each(embedder.embed_query))
    if hasattr(embedder, "get_text_embedding_batch"):  # LlamaIndex
        return Encoder(name, embedder.get_text_embedding_batch, _each(embedder.get_query_embedding))
    if hasattr(embedder, "encode_document"):
        return _sentence_transformer(name, lambda: embedder, False)
    if callable(embedder):
        return Encoder(name, embedder)
    raise InvalidInputError(
        f"embedder cannot be {name}. Pass a sentence-transformers model or its name, a LangChain "
        "or LlamaIndex embedding, a function from texts to vectors, or False for keywords only."
    )


def _each(embed_one: Callable[[str], Any]) -> Callable[[list[str]], list[Any]]:
    return lambda texts: [embed_one(text) for text in texts]


def _sentence_transformer(name: str, model: Callable[[], Any], is_model_id: bool) -> Encoder:
    return Encoder(
        name,
        lambda texts: model().encode_document(texts, show_progress_bar=False),
        lambda texts: model().encode_query(texts, show_progress_bar=False),
        is_model_id=is_model_id,
    )
