"""Fit what a request needs to know, and the chance that one statement ends another.

    python benchmarks/train_relations.py [--models words english multilingual]

Run it after train_reader.py, whose labels it weighs. The pairs in benchmarks/reader/pairs/ are
model-written. Public chats add pairs of sentences of which nearly none ends the other.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from corpus import assistant_set
from regression import fit_logistic
from train_reader import ENCODERS, is_sampled, pairs

from vividmemory.embedding.encoder import Encoder, Vectors
from vividmemory.embedding.minilm import MiniLM
from vividmemory.embedding.multilingual import Multilingual
from vividmemory.statements.classifier import MODELS, Model
from vividmemory.statements.reading import label, own_sentences
from vividmemory.statements.relations import Relations, Said, unit
from vividmemory.text.sentences import Span

RIDGE = 3.0  # in mean variances of one dimension
Pair = tuple[Said, Said, Vectors | None, bool]
"""Two statements, a query that the first answers, and whether the second ends it."""


def linear_map(encoder: Encoder, texts: Sequence[tuple[str, str]]) -> Vectors:
    """Predict the second text's vector from the first's, without what most of them share."""
    if isinstance(encoder, Multilingual):
        texts = [pair for pair in texts if is_sampled(pair[1])]
    first, second = (encoder.embed(side) for side in zip(*texts, strict=True))
    mean = first.mean(axis=0)
    first, second, width = first - mean, second - second.mean(axis=0), len(mean)

    def spread(a: Vectors, b: Vectors) -> Vectors:
        return a.T @ b * width / len(a) + RIDGE * np.eye(width) * (a is b)

    weights = np.linalg.solve(spread(first, first), spread(first, second))
    weights = weights @ np.linalg.inv(spread(second, second))
    return np.vstack([weights, -mean @ weights]).astype(np.float32)


def maps(encoder: Encoder) -> tuple[Vectors, Vectors]:
    needs = [(ask, row[2]) for row in pairs("needs") for ask in row[3:]]
    needs += [(row[3], row[0]) for row in pairs("updates")]
    needs += [(ask, row[0]) for row in pairs("conditions") for ask in row[1:3]]
    successors = [(row[0], row[1]) for row in pairs("updates")]
    successors += [(row[0], later) for row in pairs("rules") for later in row[1:3]]
    return linear_map(encoder, needs), linear_map(encoder, successors)


def read(texts: Sequence[str], encoder: Encoder, model: Model) -> list[Said]:
    return [
        Said(label(text, [Span(0, len(text))], vector[None], model)[0], text, vector)
        for text, vector in zip(texts, encoder.embed(texts), strict=True)
    ]


def written_pairs(
    name: str, ends: Sequence[bool], encoder: Encoder, model: Model
) -> Iterator[Pair]:
    """Pair each row's first sentence with its later ones, and with a few of other rows'."""
    columns = list(zip(*pairs(name, left_out=True), strict=True))
    olds, *later = (read(column, encoder, model) for column in columns[: 1 + len(ends)])
    asks = encoder.embed(columns[-1]) if name == "updates" else [None] * len(olds)
    for at, (old, ask) in enumerate(zip(olds, asks, strict=True)):
        yield from ((old, own[at], ask, ended) for own, ended in zip(later, ends, strict=True))
        if name == "next":  # a bare correction of another row would fit this one too
            continue
        yield from ((old, later[step % 2][at - 7 * step], ask, False) for step in range(1, 4))
        if name == "updates":  # in a store, a fact meets the most alike of many unrelated changes
            others = (later[0][at - step] for step in range(1, 100))
            apart = [
                one for one in others if not {*one.statement.areas} & {*old.statement.areas[:1]}
            ]
            for near in old.vector, ask:
                yield old, max(apart, key=lambda one, near=near: near @ one.vector), ask, False


def ordinary_pairs(encoder: Encoder, model: Model) -> Iterator[Pair]:
    """Pair sentences of one chat with the later one that would be looked at first."""
    for store in assistant_set("longmemeval"):
        turns = [turn["text"] for turn in store.turns if turn["role"] == "user"]
        texts = [text[span.start : span.end] for text in turns for span in own_sentences(text)]
        told = [one for one in read(texts, encoder, model) if one.statement.act != "request"]
        vectors = np.array([one.vector for one in told])
        vectors = unit(vectors - vectors.mean(axis=0))
        told = [one._replace(vector=vector) for one, vector in zip(told, vectors, strict=True)]
        claims = np.triu(vectors @ vectors.T + [0.35 * one.statement.outdates for one in told], 3)
        for at, old in enumerate(told[:-3]):  # a neighbour stands in for the query
            yield old, told[claims[at].argmax()], told[at - 1].vector, False


def weigh(relations: Relations, examples: list[Pair], name: str, prior: float = 1) -> Vectors:
    """Return the weights of the clues, without vectors and with them.

    A pair that ends counts `prior` times, if such pairs are commoner in life than here.
    """
    labels, both = np.array([is_ended for *_, is_ended in examples]), []
    for has_vectors in False, True:
        table = np.array(
            [
                relations.clues(
                    old if has_vectors else old._replace(vector=None),
                    [new],
                    None if ask is None else relations.needed_by(ask),
                )[0]
                for old, new, ask, _ in examples
            ]
        )
        both.append(fit_logistic(table, labels, 2 * np.where(labels, prior, 1)))
        said = table @ both[-1] > 0
        precision, recall = labels[said].mean(), said[labels].mean()
        print(f"{name}, vectors {has_vectors}: precision {precision:.2f}, recall {recall:.2f}")
    return np.array(both)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--models", nargs="+", choices=ENCODERS, default=ENCODERS)
    for model in parser.parse_args().models:
        # For an unknown encoder, the default one's plain vectors stand in.
        encoder, empty = (ENCODERS[model] or MiniLM)(), np.zeros(0, np.float32)
        relations = Relations(*(maps(encoder) if ENCODERS[model] else (empty, empty)), empty)
        facts = [*written_pairs("updates", (True, False), encoder, model)]
        facts += ordinary_pairs(encoder, model)
        rules = written_pairs("rules", (True, True, False, False), encoder, model)
        next_turns = written_pairs("next", (True, False, False), encoder, model)
        weights = [
            weigh(relations, facts, f"{model}, facts"),
            weigh(
                relations, [one for one in rules if one[0].statement.is_a_rule], f"{model}, rules"
            ),
            # Only what may outdate something is ever asked about.
            weigh(
                relations,
                [one for one in next_turns if one[1].statement.outdates >= 0.3],
                f"{model}, next turns",
                prior=2.5,
            ),
        ]
        relations = replace(relations, weights=np.array(weights))
        arrays = {name: getattr(relations, name).astype(np.float16) for name in Relations.__slots__}
        np.savez_compressed(MODELS / f"{model}_relations", **arrays)


if __name__ == "__main__":
    main()
