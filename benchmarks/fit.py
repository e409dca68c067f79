"""Fit the ranker's and the bar's weights, and report what they do on stores left out.

    python benchmarks/fit.py [--write] [--ablate] [--stores FOLDER]

Unlike the other benchmarks it reaches inside the engine, for the signals before they are weighted.
It reads only data from which shipped weights may learn: see docs/benchmarks.md.
"""

import argparse
import random
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from statistics import fmean

import numpy as np
from corpus import (
    EVERYDAY,
    Conversation,
    Question,
    assistant_set,
    changes,
    load,
    lone_needs,
    needs,
    needs_in_passing,
    off_topic_prompts,
    peoples_prompts,
    progress,
    turn_id,
    weeks,
)
from regression import Choices, fit_logistic, fit_softmax
from train_reader import pairs
from variations import variations

from vividmemory import Config
from vividmemory.context.bar import CLUES, clues
from vividmemory.context.relevant import faults
from vividmemory.read.search import Search
from vividmemory.records import Preset
from vividmemory.records.items import StoredMood
from vividmemory.retrieval.boosts import RankingState
from vividmemory.retrieval.candidates import Candidates
from vividmemory.retrieval.ranking import Ranked, rank
from vividmemory.retrieval.selection import Selection
from vividmemory.retrieval.signals import SIGNALS, measure
from vividmemory.retrieval.weights import FILE
from vividmemory.statements.reading import asks
from vividmemory.storage.column import Scores
from vividmemory.text.terms import terms_of_token, tokens
from vividmemory.text.traits import FIRST_PERSON

MODELS: dict[str, Preset] = {"hybrid": "default", "keyword": "keyword"}
FOLDS = 4
CONFIG = Config()
# What one question counts, so that the large sets do not drown the small ones.
WEIGHTS = defaultdict(
    lambda: 1.0,
    locomo=2.5,
    realtalk=2.5,
    everyday=1.5,
    longmemeval=3.0,
    memora=2.0,
    changes=2.0,
    lone=0.4,
    weeks=1.5,
)
# What it costs to leave out a line of evidence. Without vectors, a guess is a poor one.
MISS = {"hybrid": 13.0, "keyword": 4.0}
# What another line costs, by the kind of question. Only weeks of chat label all that is of use.
JUNK = defaultdict(lambda: 0.025, {"off-topic": 0.33, "turn": 1.0})
GROUPS = {
    "keywords": ("keyword", "word_share", "nearby_words"),
    "topic lists": ("topic", "glossed_topic"),
    "needs": ("need", "lasting", "constraint"),
    "labels": ("slot", "someone_else"),
    "areas": ("area", "same_area", "vital"),
    "sentences": ("sentence", "same_chat"),
    "replies": ("answers", "short_answer"),
    "dates": ("in_period", "near_period", "mentions_date"),
    "kinds of answer": ("tells_when", "tells_name"),
    "substance": ("substance", "fresh_words", "first_telling", "opener", "note"),
    "form": ("question", "only_asks", "tells", "filler"),
}


@dataclass
class Case:
    conversation: Conversation
    question: Question
    """One without evidence needs no memory."""
    found: Candidates

    @property
    def fold(self) -> int:
        """A variation is left out together with the conversation that it was made from."""
        return zlib.crc32("-".join(self.conversation.id.split("-")[-2:]).encode()) % FOLDS

    @property
    def weight(self) -> float:
        return WEIGHTS[self.conversation.data_set]

    @property
    def mix(self) -> Scores:
        return np.array([1 - self.found.query.intent.advice, self.found.query.intent.advice])

    @cached_property
    def choices(self) -> Choices:
        replica, rows = self.found.replica, self.found.rows.tolist()
        memories = list(map(replica.memory_at, rows))
        shares = np.array([turn_id(one) in self.question.evidence for one in memories], float)
        if self.question.kind == "long":  # the answer is in its last passage
            shares *= [row == replica.rows[m.id][-1] for row, m in zip(rows, memories, strict=True)]
        else:
            shares /= [len(replica.rows[memory.id]) for memory in memories]
        table = np.kron(measure(self.found).T, self.mix).astype(np.float32)
        return table, self.weight * shares / len(set(self.question.evidence))

    def ranked(self, weights: Scores, depth: int) -> list[Ranked]:
        state = RankingState(CONFIG, StoredMood(at=self.conversation.now))
        return rank(self.found, weights.reshape(-1, 2) @ self.mix, depth, state)


def gather(conversations: list[Conversation], stores: Path, preset: Preset) -> Iterator[Case]:
    for conversation in progress(conversations, preset):
        clock = [conversation.now]
        with conversation.open(stores, chroma=False, clock=lambda own=clock: own[0]) as memory:
            for question in _questions(conversation):
                earlier, seen = [one["content"] for one in question.history[-2:]], Selection()
                if question.turn:  # it may recall only the sessions before its own
                    clock[0] = question.turn["at"]
                    seen = Selection(until=clock[0].timestamp() - 3600)
                search = Search(memory._access, question.question, seen, 30, preset, earlier)
                with search.gathering() as found:
                    yield Case(conversation, question, found)


def _questions(conversation: Conversation) -> Iterator[Question]:
    # Standing instructions reach a block without being ranked.
    yield from (q for q in conversation.questions if q.kind != "instruction-following")
    if conversation.data_set in ("everyday", "small"):  # people also search with bare keywords
        for question in conversation.questions:
            words = [word for word in tokens(question.question) if terms_of_token(word)]
            if 0 < len(words) <= 3 and not question.history:
                yield Question(" ".join(words).replace("我", ""), "keywords", question.evidence)
    if conversation.data_set == "weeks":
        return
    rng, count = random.Random(conversation.id), 4 if len(conversation.turns) < 20 else 25
    for prompts in off_topic_prompts("fitted"), peoples_prompts(), _ordinary_turns():
        yield from (Question(prompt, "off-topic", []) for prompt in rng.sample(prompts, count))
    if conversation.data_set in ("needs", "passing", "lone") and len(conversation.turns) < 60:
        questions = [q for store in _everyday() for q in store.questions if not q.history]
        yield from (Question(q.question, "unanswered", []) for q in rng.sample(questions, 6))


@cache
def _ordinary_turns() -> list[str]:
    """Short prompts that needed no memory. Unlike the others, the reader has never seen them."""
    return [
        one.question
        for person in weeks("fitted")
        for one in person.questions
        if not (one.evidence or one.useful) and FIRST_PERSON.isdisjoint(tokens(one.question))
        if asks(one.question)
    ]


@cache
def _everyday() -> list[Conversation]:
    return load(EVERYDAY)


def fit_signals(cases: list[Case], start: Scores, without: Iterable[str] = (), steps: int = 10):
    used = np.array([name not in without for name in SIGNALS]).repeat(2)
    return fit_softmax([case.choices for case in cases], start, used, steps)


def held_out_recall(cases: list[Case], start: Scores, without: Iterable[str] = ()) -> str:
    """Return recall@10 by data set, each store scored with weights that were fitted without it."""
    recalls = defaultdict(list)
    for fold in range(FOLDS):
        weights = fit_signals([case for case in cases if case.fold != fold], start, without, 2)
        for case in (case for case in cases if case.fold == fold):
            found = (one.hit.memory for one in case.ranked(weights, 10))
            recalls[case.conversation.data_set].append(case.question.recall_of(found))
    return _summary(recalls)


def fit_bar(cases: list[Case], signals: Scores, miss: float) -> Scores:
    """Fit whether a ranked hit is worth a line, so that the best place to cut is at 0.5."""
    parts = []
    for case in cases:
        question = case.question
        if case.conversation.data_set == "beam" or not (ranked := case.ranked(signals, 30)):
            continue
        table, ids = clues(case.found, ranked), [turn_id(one.hit.memory) for one in ranked]
        labels, at = np.isin(ids, question.evidence), [one.candidate for one in ranked]
        junk = JUNK[question.kind] * ~np.isin(ids, question.useful)
        if question.kind == "need":  # other constraints of its area are no junk either
            junk *= 1 - case.found.constraint_in_area[at]
        harm = 1 + case.found.best_of(case.found.statements.is_vital)[at]
        costs = np.where(labels, miss * harm, junk)
        costs *= 1 if question.kind == "off-topic" else case.weight
        # The bar need not keep out what a later stage does.
        kept = np.array([fault is None for fault in faults(case.found, ranked)])
        parts.append((np.kron(table.T, case.mix)[kept], labels[kept], costs[kept]))
    return fit_logistic(*map(np.concatenate, zip(*parts, strict=True)))


def _summary(values: dict[str, list[float]]) -> str:
    return "  ".join(f"{name} {fmean(values[name]):.3f}" for name in sorted(values))


def _table(title: str, names: Iterable[str], weights: Scores) -> str:
    rows = zip(names, weights.reshape(-1, 2), strict=True)
    return f"\n[{title}]\n" + "".join(f"{name} = [{a:.2f}, {b:.2f}]\n" for name, (a, b) in rows)


def training_stores() -> list[Conversation]:
    everyday = _everyday()
    return [
        *load(None),
        *everyday,
        *(variation for source in everyday for variation in variations(source)),
        *needs("fitted"),
        *needs_in_passing(),
        *weeks("fitted"),
        *weeks("fitted", padded=True),
        *lone_needs(pairs("needs", left_out=True)),
        *changes(pairs("updates", left_out=True)),
        *(store for name in ("longmemeval", "memora", "beam") for store in assistant_set(name)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--write", action="store_true", help="replace the package's weights")
    parser.add_argument("--ablate", action="store_true", help="refit without each group in turn")
    parser.add_argument("--quick", action="store_true", help="fit, and report nothing")
    parser.add_argument("--stores", type=Path, help="keep the stores here between runs")
    options = parser.parse_args()
    text = "# Written by benchmarks/fit.py. Each pair is for a question and for a request.\n"
    with tempfile.TemporaryDirectory() as scratch:
        for model, preset in MODELS.items():
            cases = list(gather(training_stores(), options.stores or Path(scratch), preset))
            asked = [c for c in cases if c.question.evidence and c.question.kind != "keywords"]
            weights = fit_signals(asked, np.zeros(2 * len(SIGNALS)))
            if not options.quick:
                print(f"{model}, left out: {held_out_recall(asked, weights)}")
            for name, group in GROUPS.items() if options.ablate and model == "hybrid" else ():
                print(f"  without {name:15} {held_out_recall(asked, weights, group)}")
            text += _table(f"{model}.signals", SIGNALS, weights)
            text += _table(f"{model}.bar", CLUES, fit_bar(cases, weights, MISS[model]))
    if options.write:
        FILE.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
