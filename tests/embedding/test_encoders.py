import sys

import numpy as np
import pytest
from langchain_core.embeddings import Embeddings
from llama_index.core.embeddings import BaseEmbedding

from tests.support import MirrorEncoder, contents, fill, finds_by_meaning, unchanged, user, word
from vividmemory import EncoderError, MissingExtraError
from vividmemory.embedding.choose import choose_encoder
from vividmemory.records import IndexStatus

FACTS = ["My dog is a beagle", "The invoice is overdue", "I play the cello"]
BY_MEANING_ALONE = "arrears"  # shares neither a word nor a topic with any of them
MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def as_query(text):
    """Like many real models, these embed a query otherwise than a document."""
    return MirrorEncoder()([text.replace("question", word(7))])[0].tolist()


class LangChainEmbedding(Embeddings):
    def embed_documents(self, texts):
        return [vector.tolist() for vector in MirrorEncoder()(texts)]

    def embed_query(self, text):
        return as_query(text)


class LlamaIndexEmbedding(BaseEmbedding):
    def _get_text_embedding(self, text):
        return MirrorEncoder()([text])[0].tolist()

    def _get_query_embedding(self, query):
        return as_query(query)

    async def _aget_query_embedding(self, query):
        return as_query(query)


def test_the_default_encoder_finds_by_meaning(memory):
    memory.observe(map(user, FACTS))
    assert contents(memory.recall(BY_MEANING_ALONE, 1)) == ["The invoice is overdue"]
    assert "MiniLM" in memory.stats().encoder


def test_a_texts_vector_does_not_depend_on_its_company():
    together = choose_encoder(None).embed([*FACTS, "word " * 2000, ""])
    assert together.shape == (5, 384)
    assert np.array_equal(together[0], choose_encoder(None).embed(FACTS[:1])[0])


@pytest.mark.slow
def test_a_sentence_transformers_model_by_name_or_as_an_object(open_memory):
    library = pytest.importorskip("sentence_transformers")
    open_memory(embedder=MODEL).observe(map(user, FACTS))
    # The default encoder is the same model, in int8.
    for embedder in (MODEL, library.SentenceTransformer(MODEL), None):
        memory = open_memory(embedder=embedder)
        assert contents(memory.recall(BY_MEANING_ALONE, 1)) == ["The invoice is overdue"]


@pytest.mark.slow
def test_a_folder_that_holds_no_model(open_memory, tmp_path):
    pytest.importorskip("sentence_transformers")
    with pytest.raises(EncoderError, match="Cannot load the model"):
        open_memory(embedder=str(tmp_path)).remember("I keep bees")


def test_a_model_name_without_the_extra_says_what_to_install(open_memory, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(MissingExtraError, match=r'install "vividmemory\[sentence-transformers]"'):
        open_memory(embedder="some/model").remember("I keep bees")


@pytest.mark.parametrize("embedding", [LangChainEmbedding, LlamaIndexEmbedding])
def test_a_frameworks_embedding(open_memory, embedding):
    memory = open_memory(embedder=embedding())
    fill(memory, 20)
    assert finds_by_meaning(memory, 3)
    assert contents(memory.recall("question", 1)) == [word(7)]
    assert memory.stats().encoder == embedding.__name__


def test_a_callable_need_not_give_unit_vectors(open_memory):
    def lopsided(texts):
        return [MirrorEncoder()([text])[0] * (1e6 if text == word(0) else 1) for text in texts]

    memory = open_memory(embedder=lopsided)
    fill(memory, 20)
    assert all(finds_by_meaning(memory, number) for number in range(20))


def test_keywords_only(open_memory):
    memory = open_memory(embedder=False)
    memory.observe(map(user, FACTS))
    assert contents(memory.recall("beagles", 1)) == ["My dog is a beagle"]
    assert memory.recall(BY_MEANING_ALONE) == []
    assert (memory.stats().encoder, memory.stats().index) == (None, IndexStatus(0, 0, None))


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        (lambda texts: 1 / 0, "failed: ZeroDivisionError"),
        (lambda texts: None, "gave shape"),
        (lambda texts: [1.0, 2.0], r"gave shape \(2,\)"),
        (lambda texts: [[1.0], [2.0]], r"gave shape \(2, 1\) for 1 text"),
        (lambda texts: [["a"]], "failed: ValueError"),
        (lambda texts: [[float("nan")]], "NaN"),
        (MirrorEncoder(width=65), "65 numbers.*64"),
    ],
)
def test_an_encoder_that_breaks_stores_nothing(open_memory, store, broken, message):
    encoders = [MirrorEncoder()]
    memory = open_memory(embedder=lambda texts: encoders[-1](texts))
    fill(memory, 1)
    encoders.append(broken)
    with unchanged(store), pytest.raises(EncoderError, match=message):
        memory.remember("I keep bees")
    encoders.pop()
    assert finds_by_meaning(memory, 0)
