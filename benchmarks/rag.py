"""Document search beside BM25 and plain Chroma, and what a relevance threshold keeps out.

    python benchmarks/rag.py [CORPUS ...] [--baselines] [--chats] [--stores FOLDER]

docs/benchmarks.md gives the protocol.
"""

import argparse
import json
import math
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np
from corpus import (
    Question,
    assistant_set,
    off_topic_prompts,
    outside_data,
    peoples_prompts,
    progress,
    turn_id,
)
from recall import show

from vividmemory import Hit, VividMemory
from vividmemory.embedding.minilm import MiniLM
from vividmemory.text.terms import terms

CORPORA = ("scifact-en", "xquad-en")
CHATS = ("longmemeval", "beam", "prefeval")
THRESHOLD = 0.5

Row = dict[str, float]
Finder = Callable[[str], list[str]]


@dataclass(frozen=True)
class Corpus:
    id: str
    texts: dict[str, str]
    questions: list[Question]

    @classmethod
    def named(cls, name: str) -> "Corpus":
        path = outside_data(f"assistant/{name.partition('-')[0]}") / f"{name}.json"
        data = json.loads(path.read_text(encoding="utf-8"))
        questions = [Question(q["question"], q["kind"], q["evidence"]) for q in data["questions"]]
        return cls(name, {turn["id"]: turn["text"] for turn in data["turns"]}, questions)

    def open(self, folder: Path, **options: Any) -> VividMemory:
        """Return its store under `folder`. The file `seconds` says how long filling it took."""
        memory, seconds = VividMemory(folder / self.id, **options), folder / self.id / "seconds"
        start = time.process_time()
        memory.documents.add({"key": key, "content": text} for key, text in self.missing(memory))
        if not seconds.exists():
            seconds.write_text(str(time.process_time() - start))
        return memory

    def missing(self, memory: VividMemory) -> list[tuple[str, str]]:
        stored = {(one.document.key, one.content) for one in memory.documents.list()}
        return [page for page in self.texts.items() if page not in stored]


def unfitted_prompts() -> list[str]:
    """Return the half of the people's prompts that `fit_relevance.py` does not read."""
    return peoples_prompts()[1::2]


def key_of(hit: Hit) -> str:
    return hit.memory.document.key if hit.memory.document else turn_id(hit.memory)


def ndcg(keys: list[str], evidence: list[str]) -> float:
    gains = [1 / math.log2(place + 2) for place in range(10)]
    found = sum(gain for gain, key in zip(gains, keys, strict=False) if key in evidence)
    return found / sum(gains[: len(evidence)])


def quality(find: Finder, corpus: Corpus, indexing: float) -> Row:
    scores, times = [], []
    for asked in progress(corpus.questions, corpus.id):
        start = time.process_time()
        scores.append(ndcg(find(asked.question), asked.evidence))
        times.append(time.process_time() - start)
    return {"nDCG@10": fmean(scores), "index, s": indexing, "query, ms": 1000 * median(times)}


def verdicts(
    search: Callable[[str], list[Hit]], questions: Iterable[Question], prompts: Iterable[str]
) -> Iterable[tuple[str, bool]]:
    """A question loses its evidence if some was among its ten hits, and none passes."""
    for prompt in prompts:
        yield "off topic: 0", all(hit.relevance < THRESHOLD for hit in search(prompt))
    for prompt in [text for text in off_topic_prompts("unseen") if text.isascii()][::2]:
        yield "trivia: 0", all(hit.relevance < THRESHOLD for hit in search(prompt))
    for asked in questions:
        own = [hit.relevance for hit in search(asked.question) if key_of(hit) in asked.evidence]
        yield "never found", not own
        yield "lost", bool(own) and max(own) < THRESHOLD


def shares(found: Iterable[tuple[str, bool]]) -> Row:
    columns = defaultdict(list)
    for name, verdict in found:
        columns[name].append(verdict)
    return {name: fmean(column) for name, column in columns.items()}


def bm25(corpus: Corpus) -> Row:
    """Textbook BM25 (k1 1.2, b 0.75) over whole documents, with our terms."""
    start, keys = time.process_time(), list(corpus.texts)
    counts = [Counter(terms(text)) for text in corpus.texts.values()]
    lengths = np.array([count.total() for count in counts])
    damping, postings = 1.2 * (0.25 + 0.75 * lengths / lengths.mean()), defaultdict(list)
    for number, count in enumerate(counts):
        for term, times in count.items():
            postings[term].append((number, times))
    index = {term: np.array(own).T for term, own in postings.items()}

    def find(query: str) -> list[str]:
        scores = np.zeros(len(keys))
        for numbers, times in (index[term] for term in set(terms(query)) if term in index):
            rarity = math.log1p((len(keys) - len(numbers) + 0.5) / (len(numbers) + 0.5))
            scores[numbers] += rarity * times * 2.2 / (times + damping[numbers])
        return [keys[number] for number in np.argsort(-scores)[:10]]

    return quality(find, corpus, time.process_time() - start)


def plain_chroma(corpus: Corpus) -> Row:
    """One vector for each document, from the default encoder, in a collection's default index."""
    import chromadb

    encoder, keys = MiniLM(), list(corpus.texts)
    client = chromadb.EphemeralClient(chromadb.Settings(anonymized_telemetry=False))
    collection = client.create_collection(corpus.id, embedding_function=None)
    start = time.process_time()
    for batch in (keys[at : at + 1000] for at in range(0, len(keys), 1000)):
        texts = [corpus.texts[key] for key in batch]
        collection.add(batch, encoder.embed(texts), documents=texts)

    def find(query: str) -> list[str]:
        return collection.query([encoder.embed_query(query)], n_results=10)["ids"][0]

    return quality(find, corpus, time.process_time() - start)


def ours(corpus: Corpus, folder: Path, **options: Any) -> Row:
    with corpus.open(folder, **options) as memory:
        search, start = memory.documents.search, time.process_time()
        while options.get("chroma") is None and _is_filling(memory):
            time.sleep(2)
        indexing = float((folder / corpus.id / "seconds").read_text()) + time.process_time() - start
        row = quality(lambda query: list(map(key_of, search(query))), corpus, indexing)
        return row | shares(verdicts(search, corpus.questions, unfitted_prompts()))


def _is_filling(memory: VividMemory) -> bool:
    """Whether vectors are still on their way to ChromaDB, which would be timed with the queries."""
    memory.documents.search("wake the index")
    index = memory.stats().index
    return index.scanned >= memory.config.cache.chroma_from and not index.degraded


def chats(name: str, folder: Path) -> Row:
    found, stores = [], assistant_set(name)
    for number, store in enumerate(progress(stores, name)):
        with store.open(folder) as memory:
            prompts = unfitted_prompts()[number % 2 :: 2]
            found += verdicts(memory.recall, store.questions, prompts)
    return shares(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", nargs="*", default=CORPORA, help="such as xquad-de")
    parser.add_argument("--baselines", action="store_true", help="also run BM25 and plain Chroma")
    parser.add_argument("--chats", action="store_true", help="also try the threshold on memories")
    parser.add_argument("--stores", type=Path, help="keep the stores here between runs")
    parser.add_argument("--embedder", help="in place of the default, for our own rows")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, rows = options.stores or Path(scratch), {}
        own = folder / options.embedder.replace("/", "-") if options.embedder else folder
        for corpus in map(Corpus.named, options.corpora):
            rows[corpus.id] = ours(corpus, own, embedder=options.embedder)
            keywords = ours(corpus, own, embedder=False, chroma=False)
            del keywords["index, s"]
            rows[f"{corpus.id} keywords"] = keywords
            if options.baselines:
                rows[f"{corpus.id} BM25"] = bm25(corpus)
                rows[f"{corpus.id} Chroma"] = plain_chroma(corpus)
        show(rows | {name: chats(name, folder) for name in CHATS if options.chats})


if __name__ == "__main__":
    main()
