"""An encoder gets its prefixes, and no more texts or tokens in a call than it takes."""

import json

import numpy as np
import pytest
from langchain_core.embeddings import Embeddings

from tests.support import MirrorEncoder, contents, fill, finds_by_meaning, unchanged, word
from vividmemory import EncoderError
from vividmemory.embedding.choose import choose_encoder

E5 = "intfloat/e5-small-v2"
DENSE = json.dumps([[n % 10] for n in range(140)], separators=(",", ":"))  # a token a character


class Server(Embeddings):
    """Notes what it is sent, and refuses what is too much."""

    def __init__(self, model="", most_texts=10_000, longest=10_000):
        self.model, self.most_texts, self.longest = model, most_texts, longest
        self.taken, self.refused = [], []

    def embed_documents(self, texts):
        if len(texts) > self.most_texts or max(map(len, texts)) > self.longest:
            self.refused.append(texts)
            raise RuntimeError("413 Payload Too Large")
        self.taken.append(texts)
        return MirrorEncoder()(texts)

    def embed_query(self, text):
        return self.embed_documents([text])[0]

    @property
    def texts(self):
        return [text for batch in self.taken for text in batch]


def pages(count, start=0):
    return [{"key": str(n), "content": word(n)} for n in range(start, start + count)]


@pytest.mark.parametrize("most", [1, 10, 32, 96])
def test_a_servers_batch_limit_is_found(open_memory, most):
    memory = open_memory(embedder=Server(most_texts=most))
    memory.documents.add(pages(150))
    assert all(finds_by_meaning(memory, number) for number in (0, 9, 31, 32, 97, 149))


def test_a_batch_limit_is_found_only_once(open_memory):
    memory = open_memory(embedder=(server := Server(most_texts=32)))
    memory.documents.add(pages(300))
    assert list(map(len, server.refused)) == [256, 128, 64]
    memory.documents.add(pages(300, start=300))
    assert (len(server.refused), len(server.taken[-2])) == (3, 32)


def test_a_batch_limit_that_is_set_is_never_passed(open_memory):
    server = Server(most_texts=5)
    memory = open_memory(embedder=server, config={"encoder": {"batch_size": 5}})
    fill(memory, 40)
    assert finds_by_meaning(memory, 39)
    assert server.refused == []


def test_a_server_that_is_down_is_asked_twice_and_keeps_its_batch_size(open_memory, store):
    memory = open_memory(embedder=(server := Server()))
    memory.documents.add(pages(1))
    server.most_texts = 0
    with unchanged(store), pytest.raises(EncoderError, match="413"):
        memory.documents.add(pages(200, start=1))
    assert len(server.refused) == 2
    server.most_texts = 256
    memory.documents.add(pages(200, start=1))
    assert len(server.taken[-1]) == 200


@pytest.mark.parametrize("config", [{}, {"encoder": {"max_tokens": 32}}])
def test_a_text_that_is_too_long_for_a_server_is_read_in_pieces(open_memory, config):
    memory = open_memory(embedder=(server := Server(longest=300)), config=config)
    long = " ".join([word(500)] * 30 + [word(501)] * 30)
    memory.documents.add([*pages(40), {"key": "long", "content": long}])
    for number in (500, 501):
        assert contents(memory.recall(word(number)[::-1], 1)) == [long]
    assert bool(server.refused) == (not config)
    memory.documents.add(pages(100, start=100))
    assert len(server.taken[-1]) == 100


def test_the_default_encoder_reads_past_its_token_limit():
    bees, tax = choose_encoder(None).embed([DENSE[:400] + " honey bees" * 9, DENSE[:400] + " tax"])
    query = choose_encoder(None).embed_query("beekeeping")
    assert bees @ query > tax @ query + 0.02


@pytest.mark.parametrize(
    ("model", "config", "query", "passage"),
    [
        ("intfloat/multilingual-e5-large", {}, "query: ", "passage: "),
        ("nomic-embed-text:latest", {}, "search_query: ", "search_document: "),
        ("text-embedding-3-small", {}, "", ""),
        ("phase5-base", {}, "", ""),
        ("ours", {"query_prefix": "Q: ", "passage_prefix": "P: "}, "Q: ", "P: "),
        (E5, {"passage_prefix": ""}, "query: ", ""),
    ],
)
def test_prefixes_come_from_the_models_name_or_the_settings(
    open_memory, model, config, query, passage
):
    memory = open_memory(embedder=(server := Server(model)), config={"encoder": config})
    memory.remember("I keep bees")
    assert f"{passage}I keep bees" in server.texts
    memory.recall("honey")
    assert server.texts[-1] == f"{query}honey"


def test_an_embedding_that_adds_its_own_prefixes_gets_no_second(open_memory):
    class Careful(Server):
        def embed_query(self, text):
            return super().embed_query(f"query: {text}")

    memory = open_memory(embedder=(server := Careful(E5)))
    memory.remember("I keep bees")
    memory.recall("honey")
    assert server.texts[-1] == "query: honey"


def test_a_store_that_was_filled_without_prefixes_opens_and_reindexes(open_memory):
    fill(open_memory(embedder=Server()), 5)
    config = {"encoder": {"passage_prefix": "a long prefix, which moves each vector: "}}
    memory = open_memory(embedder=Server(), config=config)
    assert finds_by_meaning(memory, 3)
    memory.admin.reindex(server := Server())
    assert config["encoder"]["passage_prefix"] + word(3) in server.texts


@pytest.mark.slow
def test_a_sentence_transformers_model_gets_its_prefixes_and_all_of_a_text():
    model = pytest.importorskip("sentence_transformers").SentenceTransformer(E5)
    query, passage = model.encode(["query: bees", "passage: bees"], normalize_embeddings=True)
    for encoder in map(choose_encoder, (E5, model)):
        assert np.allclose(encoder.embed_query("bees"), query, atol=1e-4)
        assert np.allclose(encoder.embed(["bees"])[0], passage, atol=1e-4)
        bees, tax = encoder.embed([f"{DENSE} honey bees", f"{DENSE} income tax"])
        assert bees @ query > tax @ query + 0.01
    model.prompts |= {"query": "passage: ", "passage": "query: "}  # its own come first
    assert np.allclose(choose_encoder(model).embed(["bees"])[0], query, atol=1e-4)
