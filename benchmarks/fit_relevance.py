"""Fit a hit's relevance, for documents and for memories.

    python benchmarks/fit_relevance.py [--write] [--stores FOLDER]

It learns to tell a question's evidence from the best match of a prompt that the store cannot
answer. It reads neither SciFact nor XQuAD, nor the prompts on which `rag.py` reports.
"""

import argparse
import random
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from corpus import (
    EVERYDAY,
    Question,
    assistant_set,
    load,
    off_topic_prompts,
    peoples_prompts,
    progress,
    turn_id,
)
from rag import Corpus
from regression import fit_logistic
from variations import variations

from vividmemory import VividMemory
from vividmemory.read.search import Search
from vividmemory.records import Preset
from vividmemory.retrieval.relevance import CLUES, FILE, clues
from vividmemory.retrieval.selection import Selection
from vividmemory.storage.column import Scores

MODELS: dict[str, Preset] = {"hybrid": "default", "keyword": "keyword"}
INVENTED = Path(__file__).with_name("documents.toml")
OFF_TOPIC = {"documents": 100, "memories": 30}  # prompts for each store, of ours and of people's
# For documents. At 1, over a tenth of the prompts pass in the larger stores. With keywords alone,
# a higher cost would lose too many answers.
OFF_TOPIC_COST = {"hybrid": 2.0, "keyword": 1.0}
CASES = 4_000  # what all of them count together, against a prior of 1 on each weight


class Case(NamedTuple):
    group: str
    is_answer: bool
    table: Scores
    """The clues of the evidence's passages, or of every candidate if there is no evidence."""


def corpora() -> Iterator[tuple[str, Corpus]]:
    """Yield the invented collections, alone and among an assistant's replies, with their group."""
    collections = []
    for name, rows in tomllib.loads(INVENTED.read_text(encoding="utf-8")).items():
        texts = {f"{name}-{number}": row[0] for number, row in enumerate(rows)}
        asked = [
            Question(query, name, [key])
            for key, row in zip(texts, rows, strict=True)
            for query in row[1:]
        ]
        collections.append(Corpus(f"invented-{name}", texts, asked))
    questions = [asked for one in collections for asked in one.questions]
    for one in collections:
        others = [Question(q.question, q.kind, []) for q in questions if q not in one.questions]
        yield "small", Corpus(one.id, one.texts, one.questions + others[::3])
        few = dict(list(one.texts.items())[:2])
        own = [asked for asked in one.questions if asked.evidence[0] in few]
        yield "tiny", Corpus(f"{one.id}-few", few, own + others[1::6])
    texts = {key: text for one in collections for key, text in one.texts.items()}
    yield "middle", Corpus("invented", texts, questions)
    replies, requests = {}, []
    for chat in assistant_set("longmemeval"):
        for before, turn in pairwise(chat.turns):
            if turn["role"] == "assistant":
                replies[key := f"{chat.id}-{turn['id']}"] = turn["text"]
                requests.append(Question(before["text"], "request", [key]))
    yield "large", Corpus("invented-among-replies", texts | replies, questions + requests[::8])


def cases(
    group: str, memory: VividMemory, questions: list[Question], preset: Preset, among: Selection
) -> Iterator[Case]:
    rng = random.Random(f"{group} {len(questions)}")
    count = min(3 * len(questions), OFF_TOPIC["documents" if among.kinds else "memories"])
    sources = off_topic_prompts("fitted"), peoples_prompts()[::2]
    prompts = [Question(text, "", []) for own in sources for text in rng.sample(own, count)]
    # People also search with one word.
    prompts += [Question(max(one.question.split(), key=len), "", []) for one in prompts[:count:4]]
    for asked in questions + prompts:
        earlier = [message["content"] for message in asked.history]
        search = Search(memory._access, asked.question, among, 10, preset, earlier)
        with search.gathering() as found:
            owners = map(found.replica.memory_at, found.rows.tolist())
            keys = [one.document.key if one.document else turn_id(one) for one in owners]
            chosen = [
                i for i, key in enumerate(keys) if key in asked.evidence or not asked.evidence
            ]
            if chosen and (found.vector is not None or preset == "keyword"):
                yield Case(group, bool(asked.evidence), clues(found, np.array(chosen)))


def document_cases(folder: Path, preset: Preset) -> Iterator[Case]:
    for group, corpus in progress(list(corpora()), "documents"):
        with corpus.open(folder, chroma=False) as memory:
            yield from cases(group, memory, corpus.questions, preset, Selection(kinds={"document"}))


def memory_cases(folder: Path, preset: Preset) -> Iterator[Case]:
    own = load(EVERYDAY)
    new_users = [chat for one in own for chat in variations(one) if chat.data_set == "small"]
    chats = [*own, *new_users, *load(None), *assistant_set("longmemeval")]
    for chat in progress(chats + assistant_set("memora"), "memories"):
        with chat.open(folder, chroma=False) as memory:
            yield from cases(chat.data_set, memory, chat.questions[:60], preset, Selection())


def fit(found: Iterable[Case], tied: bool = False, off_topic_cost: float = 1.0) -> Scores:
    """Return the weights. Each group of stores counts the same, whatever its number of cases.

    If `tied`, words count as much as meaning. Meaning alone tells best whether a query is on topic,
    but documents are also ordered by these weights, and that needs both.
    """
    found = list(found)
    sizes = Counter((case.group, case.is_answer) for case in found)
    counts = np.array([CASES / len(sizes) / sizes[case.group, case.is_answer] for case in found])
    labels, weights = np.array([case.is_answer for case in found]), np.ones(len(CLUES))
    counts[~labels] *= off_topic_cost
    is_match = np.array([name not in ("bias", "store_size", "query_length") for name in CLUES])
    spread = np.eye(len(CLUES))  # from what is fitted to the weights
    if tied:
        spread[CLUES.index("words")] = spread[CLUES.index("meaning")]
        spread[CLUES.index("topic")] = spread[CLUES.index("meaning")] / 2
    for _ in range(6):  # which passage is a case's best depends on the weights
        table = np.array([case.table[:, (weights @ case.table).argmax()] for case in found])
        weights = spread @ fit_logistic(table @ spread, labels, counts)
        spread[is_match & (weights < 0)] = 0  # no kind of match may count against a passage
    for group in dict.fromkeys(case.group for case in found):
        own, passes = np.array([case.group == group for case in found]), table @ weights >= 0
        kept, silent = passes[own & labels].mean(), 1 - passes[own & ~labels].mean()
        print(f"  {group:12} evidence kept {kept:.2f}, off topic gets nothing {silent:.2f}")
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--write", action="store_true", help="replace the package's weights")
    parser.add_argument("--stores", type=Path, help="keep the stores here between runs")
    options = parser.parse_args()
    text = "# Written by benchmarks/fit_relevance.py. Each pair is for a document and a memory.\n"
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.stores or Path(scratch)
        for model, preset in MODELS.items():
            print(model)
            documents = fit(
                document_cases(folder, preset), model == "hybrid", OFF_TOPIC_COST[model]
            )
            memories = fit(memory_cases(folder, preset))
            text += f"\n[{model}]\n" + "".join(
                f"{name} = [{document:.2f}, {memory:.2f}]\n"
                for name, document, memory in zip(CLUES, documents, memories, strict=True)
            )
    print(text)
    if options.write:
        FILE.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
