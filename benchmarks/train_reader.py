"""Fit the classifier that labels a user's sentences, and report it on examples left out.

    python benchmarks/train_reader.py [--write] [--models words english multilingual]

The examples in benchmarks/reader/ are model-written and model-labelled. Its README has the labels.
Public chats add ordinary talk, of which only some labels are known.
"""

import argparse
import codecs
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from corpus import EVERYDAY, assistant_set, background_chats, needs_in_passing, peoples_prompts
from corpus import load as load_conversations
from scipy import sparse

from vividmemory.embedding.minilm import MiniLM
from vividmemory.embedding.multilingual import Multilingual
from vividmemory.statements import classifier
from vividmemory.statements.classifier import ACTS, AREAS, COLUMNS, FACT_SLOTS, FLAGS, RULE_SLOTS
from vividmemory.text.sentences import split_message

EXAMPLES = Path(__file__).with_name("reader")
FEWEST_USES = 4  # of a feature; 2 for a plain word
# For each group of labels. An area follows from the meaning, and any one word says little of it.
WORD_RIDGES, VECTOR_RIDGE = (0.02, 0.04, 0.04, 0.15, 0.025), 0.05
ENCODERS = {"words": None, "english": MiniLM, "multilingual": Multilingual}
PARTLY_KNOWN = 0.4  # what a sentence of ordinary talk counts
STATEMENTS = ("preference", "fact", "event")
# The acts for which each flag was labelled. For the others it is unknown.
LABELLED = {
    "change": ("preference", "fact", "other", "request"),
    "other": (*STATEMENTS, "request"),
    "when": ("instruction",),
    "outdates": ("preference", "fact", "cancel", "lift", "request", "filler", "other"),
    "past": ("request",),
    "personal": ("request", "handover", "filler", "preference"),
}


def rows_of(*paths: Path) -> list[list[str]]:
    lines = (line for path in sorted(paths) for line in path.open(encoding="utf-8"))
    return [line.rstrip("\n").split("\t") for line in lines]


def pairs(name: str, left_out: bool = False) -> list[list[str]]:
    """Return the rows of a file of pairs. Some are left out, for the later stages."""
    rows = rows_of(EXAMPLES / "pairs" / f"{name}.tsv")
    step = {"needs": 10, "next": 2}.get(name, 4)
    return [row for number, row in enumerate(rows) if (number % step == 1) == left_out]


def is_sampled(text: str) -> bool:
    """Whether the multilingual encoder, which is slow, gets to see this English text."""
    return zlib.crc32(text.encode()) % 5 < 2


def paired_sentences() -> Iterator[list[str]]:
    """Sentences of which the place in a pair tells some labels. `?` marks the unknown."""
    told, changed = "|".join(STATEMENTS), "|".join([*STATEMENTS, "cancel", "other"])
    for act, areas, statement, _, request, _ in pairs("needs"):
        yield [act, areas, "?", "?", statement]
        yield ["request", "?", "?", "personal,no recall,no overview,?", request]
    for old, update, look_alike, _ in pairs("updates"):
        yield [told, "?", "?", "no outdates,?", old]
        yield [changed, "?", "?", "outdates,?", update]
        yield [f"{told}|other|request", "?", "?", "no outdates,?", look_alike]
    for _, correction, other_change, look_alike in pairs("next"):
        yield ["correction|cancel", "?", "?", "outdates,?", correction]
        yield [f"{changed}|correction", "?", "?", "outdates,?", other_change]
        yield [f"{told}|other|request|filler", "?", "?", "no outdates,?", look_alike]
    for rule, *_ in pairs("conditions"):
        yield ["instruction", "?", "?", "when,?", rule]
    for rule, lift, replacement, compatible, remark in pairs("rules"):
        yield from (["instruction", "?", "?", "no outdates,?", one] for one in (rule, compatible))
        yield ["lift", "?", "?", "outdates,?", lift]
        yield ["instruction", "?", "?", "outdates,?", replacement]
        yield [f"{told}|other|request|filler", "?", "?", "?", remark]


def ordinary_talk() -> Iterator[list[str]]:
    """Sentences that give no instruction. Their act is one of several."""
    passing = "request|handover|filler|other|event"
    for store in [*assistant_set("longmemeval"), *assistant_set("memora")]:
        yield from (
            ["request", "?", "?", "recall,?", one.question]
            for one in store.questions
            if one.kind != "recommending"
        )
        for turn in store.turns:
            if turn["role"] == "user":
                is_small_talk = store.data_set == "memora" and "memory" not in turn
                if not is_small_talk:
                    yield from _sentences(turn["text"], f"{passing}|preference|fact|cancel", "?")
                else:
                    yield from _sentences(turn["text"], f"{passing}|fact", "-")
    for store in load_conversations(EVERYDAY):
        yield from (["request", "?", "?", "recall,?", one.question] for one in store.questions)
    for store in needs_in_passing()[::2]:  # half, so that the ranker is also fitted on unseen ones
        yield from (["request", "?", "?", "no recall,?", one.question] for one in store.questions)
    for prompt in peoples_prompts():
        yield from _sentences(prompt, "request|handover|other|fact|event", "?")
    for chat in background_chats():
        yield from (
            one for role, text in chat if role == "user" for one in _sentences(text, passing, "-")
        )


def _sentences(text: str, acts: str, flags: str) -> Iterator[list[str]]:
    for span in split_message(text):
        if not span.is_quoted:
            own = acts if span.end - span.start < 40 else acts.replace("|filler", "")
            yield [own, "?", "?" if flags == "?" else "-", flags, text[span.start : span.end]]


def targets(examples: list[list[str]]) -> tuple[np.ndarray, np.ndarray]:
    """Each example's labels, and how much each counts. Several acts mean one of those."""
    labels, known = [], []
    for act, areas, slot, flags, _ in examples:
        given = set(flags.split(","))
        if "?" not in given and (areas not in ("-", "?") or "recall" in given):
            given.add("personal")
        if "change" in given or act in ("cancel", "lift"):
            given.add("outdates")
        is_rule = act in ("instruction", "lift")
        has_areas = {*act.split("|")} <= {*STATEMENTS, "request", "filler", "handover"}
        labels.append(
            [name in act.split("|") for name in ACTS]
            + [name == slot for name in (*RULE_SLOTS, *FACT_SLOTS)]
            + [name in areas.split(",") for name in AREAS]
            + [name in given for name in FLAGS]
        )
        known.append(
            [True] * len(ACTS)
            + [is_rule and slot in RULE_SLOTS] * len(RULE_SLOTS)
            + [not is_rule and slot in FACT_SLOTS] * len(FACT_SLOTS)
            + [areas != "?" and has_areas] * len(AREAS)
            + [_is_known(name, act, given) for name in FLAGS]
        )
    return np.array(labels, np.float32), np.array(known, np.float32)


def _is_known(flag: str, act: str, given: set[str]) -> bool:
    if "?" in given:
        return flag in given or f"no {flag}" in given
    if "|" in act:
        return flag in ("change", "outdates", "vital", "overview")
    # Someone else's change outdates what was said about them, which may be nothing.
    is_unclear = flag == "outdates" and given >= {"change", "other"}
    return not is_unclear and act in LABELLED.get(flag, ACTS)


def vocabulary(texts: list[str]) -> list[str]:
    uses = Counter(feature for text in texts for feature in classifier.features(text))
    return sorted(name for name, n in uses.items() if n >= FEWEST_USES - 2 * name.isalpha())


def word_table(texts: list[str], names: list[str]) -> sparse.csr_matrix:
    column = {name: number for number, name in enumerate(names)}
    rows = [
        [column[name] for name in classifier.features(text) if name in column] for text in texts
    ]
    values = [len(row) ** -0.5 for row in rows for _ in row]
    starts = np.cumsum([0, *map(len, rows)])
    shape = len(texts), len(names)
    return sparse.csr_matrix((values, np.concatenate(rows), starts), shape, np.float32)


def fit(words, vectors, labels, known, steps: int = 100) -> tuple[np.ndarray, ...]:
    """Return the weights of the words and of the vector, and the bias."""
    sizes, outputs = (words.shape[1], vectors.shape[1]), labels.shape[1]
    ridge = np.repeat(WORD_RIDGES, [own.stop - own.start for own in COLUMNS]).astype(np.float32)
    acts, transposed = COLUMNS[0], words.T.tocsr()
    flat = torch.zeros(sum(sizes) + 1, outputs)
    of_words, of_vector, bias = np.split(flat.numpy(), np.cumsum(sizes))  # views

    def loss() -> float:
        logits = np.clip(words @ of_words + vectors @ of_vector + bias / 8, -60, 60)
        chances = np.concatenate(classifier.chances(logits), axis=1)
        allowed = (chances[:, acts] * labels[:, acts]).sum(axis=1, keepdims=True) + 1e-20
        likely = labels.copy()
        likely[:, acts] *= chances[:, acts] / allowed
        wrong = np.where(np.arange(outputs) < COLUMNS[2].stop, np.float32(1), 1 - chances)
        right = np.where(labels > 0, chances, wrong)[:, acts.stop :]
        value = -(known[:, acts.stop :] * np.log(right + 1e-9)).sum(dtype=np.float64)
        value -= (known[:, :1] * np.log(allowed)).sum(dtype=np.float64)
        value += ((of_words**2).sum(0) @ ridge + VECTOR_RIDGE * (of_vector**2).sum()) / 2
        error = known * (chances - likely)
        parts = transposed @ error + ridge * of_words, vectors.T @ error + VECTOR_RIDGE * of_vector
        flat.grad = torch.from_numpy(np.concatenate([*parts, error.sum(0, keepdims=True) / 8]))
        return float(value)

    torch.optim.LBFGS([flat], max_iter=steps, history_size=5, line_search_fn="strong_wolfe").step(
        loss
    )
    return of_words, of_vector, bias[0] / 8


def report(name: str, logits: np.ndarray, labels: np.ndarray, known: np.ndarray) -> None:
    acts, rules, facts, areas, flags = classifier.chances(logits)
    picks = [part == part.max(1, keepdims=True) for part in (acts, rules, facts)]
    said = np.concatenate([*picks, areas > 0.5, flags > 0.5], axis=1) * known
    found = (said * labels).sum(0)
    f1 = 2 * found / np.maximum(said.sum(0) + (labels * known).sum(0), 1)
    scores = {
        **dict(zip(ACTS, f1[COLUMNS[0]], strict=True)),
        **{
            group: f1[COLUMNS[at]].mean() for at, group in enumerate(("rules", "facts", "areas"), 1)
        },
        **{f"flag {flag}": value for flag, value in zip(FLAGS, f1[COLUMNS[4]], strict=True)},
    }
    print(f"F1, {name}:", ", ".join(f"{label} {value:.2f}" for label, value in scores.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--write", action="store_true", help="fit on all, and save the weights")
    parser.add_argument("--models", nargs="+", choices=ENCODERS, default=ENCODERS)
    options = parser.parse_args()
    languages = sorted((EXAMPLES / "languages").glob("*.tsv"))
    english, foreign = rows_of(*EXAMPLES.glob("*.tsv")), rows_of(*languages)
    written = [*english, *foreign, *paired_sentences()]
    examples = [*written, *{example[-1]: example for example in ordinary_talk()}.values()]
    texts, numbers = [example[-1] for example in examples], np.arange(len(examples))
    names, (labels, known) = vocabulary(texts), targets(examples)
    known[[n >= len(written) and "|" in one[0] for n, one in enumerate(examples)]] *= PARTLY_KNOWN
    is_left_out = (numbers % 5 == 0) & (numbers < len(english)) & (not options.write)
    is_foreign = (numbers >= len(english)) & (numbers < len(english) + len(foreign))
    for model in options.models:
        used = numbers[~is_foreign] if model == "english" else numbers
        vectors, wordings = np.zeros((len(used), 0), np.float32), [texts[n] for n in used]
        if model == "multilingual":
            used = numbers[is_foreign | list(map(is_sampled, texts))]
            # A third is garbled, so that the vector learns to do without known words.
            wordings = [texts[n] if n % 3 else codecs.encode(texts[n], "rot13") for n in used]
        if encoder := ENCODERS[model]:
            vectors = encoder().embed([texts[n] for n in used])
        words, out = word_table(wordings, names), is_left_out[used]
        fitted = words[~out], vectors[~out], labels[used[~out]], known[used[~out]]
        of_words, of_vector, bias = fit(*fitted)
        if not options.write:
            logits = words[out] @ of_words + vectors[out] @ of_vector + bias
            report(model, logits, labels[used[out]], known[used[out]])
            continue
        scale = np.abs(of_words).max(axis=0) / 127
        arrays = {"words": np.round(of_words / scale).astype(np.int8), "scale": scale}
        np.savez_compressed(classifier.MODELS / model, **arrays, bias=bias, vector=of_vector)
    if options.write:
        np.savez_compressed(
            classifier.MODELS / "vocabulary",
            features=np.frombuffer("\n".join(names).encode(), np.uint8),
            languages=np.array([path.stem for path in languages], str),
        )
    print(f"{len(examples):,} examples, {len(names):,} features")


if __name__ == "__main__":
    main()
