"""Another memory package on the protocol of recall.py, with no LLM and the same MiniLM encoder.

    PEER_ENVIRONMENT/bin/python benchmarks/peers.py PEER FILE... [--json FILE]

Each peer needs an environment of its own, which docs/benchmarks.md lists. So this file imports
nothing of ours, and a peer only when it is asked for.
"""

import argparse
import json
import os
import sqlite3
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import fmean, median

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
LIMIT = 10
Store = tuple[Callable[[str], str], Callable[[str], list[str]]]
"""A function that stores a text and gives its key, and one that gives the keys for a question."""


def langgraph(folder: Path) -> Store:
    from langgraph.store.sqlite import SqliteStore
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(ENCODER, device="cpu")
    store = SqliteStore(
        sqlite3.connect(folder / "store.db", isolation_level=None, check_same_thread=False),
        index={"dims": 384, "fields": ["text"], "embed": lambda t: model.encode(t).tolist()},
    )
    store.setup()

    def add(text: str) -> str:
        key = os.urandom(8).hex()
        store.put(("user",), key, {"text": text})
        return key

    return add, lambda query: [hit.key for hit in store.search(("user",), query=query, limit=LIMIT)]


def mem0(folder: Path) -> Store:
    import en_core_web_sm  # noqa: F401  (without its lemmas, mem0's keyword search is weaker)
    from fastembed import SparseTextEmbedding
    from mem0 import Memory

    qdrant = {"path": str(folder / "vectors"), "embedding_model_dims": 384}
    memory = Memory.from_config(
        {
            "vector_store": {"provider": "qdrant", "config": qdrant},
            "embedder": {"provider": "huggingface", "config": {"model": ENCODER}},
            "llm": {"provider": "openai", "config": {"api_key": "none"}},  # built, never called
            "history_db_path": str(folder / "history.db"),
        }
    )
    # BM25 needs no download but a list of stop words, and mem0 removes those itself.
    bm25 = SparseTextEmbedding("Qdrant/bm25", specific_model_path=str(folder))
    memory.vector_store._bm25_encoder = bm25

    def search(query: str) -> list[str]:
        found = memory.search(query, filters={"user_id": "user"}, top_k=LIMIT)
        return [hit["id"] for hit in found["results"]]

    return lambda text: memory.add(text, user_id="user", infer=False)["results"][0]["id"], search


def mnemosyne(folder: Path) -> Store:
    os.environ.update(MNEMOSYNE_EMBEDDING_MODEL=ENCODER, MNEMOSYNE_LLM_ENABLED="false")
    from fastembed import TextEmbedding
    from huggingface_hub import hf_hub_download
    from mnemosyne.core import embeddings
    from mnemosyne.core.memory import Mnemosyne

    # It would carry on without its vector index if sqlite3 could not load extensions.
    sqlite3.connect(":memory:").enable_load_extension(True)
    files = "onnx/model.onnx config.json tokenizer.json tokenizer_config.json"
    for file in (*files.split(), "special_tokens_map.json"):
        (folder / Path(file).name).symlink_to(hf_hub_download("Xenova/all-MiniLM-L6-v2", file))
    embeddings._embedding_model = TextEmbedding(ENCODER, threads=1, specific_model_path=str(folder))
    memory = Mnemosyne(session_id="user", db_path=folder / "store.db")
    return memory.remember, lambda query: [hit["id"] for hit in memory.recall(query, top_k=LIMIT)]


PEERS = {peer.__name__: peer for peer in (langgraph, mem0, mnemosyne)}


def scores(store: Store, file: Path) -> Iterator[tuple[str, float]]:
    add, search = store
    conversation = json.loads(file.read_text(encoding="utf-8"))
    # A peer may give repeated texts one key. A hit on it then counts for all of them.
    keys = {
        turn["id"]: add(f"{turn.get('speaker') or turn['role']}: {turn['text']}")
        for turn in conversation["turns"]
    }
    for question in filter(lambda one: one["evidence"], conversation["questions"]):
        start = time.process_time()
        found = search(question["question"])
        yield "median ms", 1000 * (time.process_time() - start)
        for depth in (5, LIMIT):
            evidence = set(question["evidence"])
            yield f"recall@{depth}", fmean(keys.get(id) in found[:depth] for id in evidence)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--json", type=Path, help="also write the figures to this file")
    options = parser.parse_args()
    values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
        os.environ.update(MEM0_TELEMETRY="False", LANGSMITH_TRACING="false")
        os.environ.update(MEM0_DIR=scratch, MNEMOSYNE_DATA_DIR=scratch)
        for file in options.files:
            print(file.name, file=sys.stderr)
            store = PEERS[options.peer](Path(tempfile.mkdtemp(dir=scratch)))
            for figure, value in scores(store, file):
                for group in (file.stem, file.stem.partition("-")[0], "public"):
                    values[group][figure].append(value)
    figures = {
        group: {name: round((median if "ms" in name else fmean)(row[name]), 4) for name in row}
        for group, row in sorted(values.items())
    }
    for group, row in figures.items():
        print(f"{group:14}", *(f"{name} {value:.3f} |" for name, value in row.items()))
    if options.json:
        options.json.write_text(json.dumps(figures, indent=2) + "\n")


if __name__ == "__main__":
    main()
