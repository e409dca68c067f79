"""What the block holds in chats between a user and an assistant, through the public API.

    python benchmarks/assistant.py [SET ...] [--stores FOLDER] [--kinds] [--embedder NAME]

docs/benchmarks.md gives the protocol.
"""

import argparse
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean

from corpus import Conversation, Question, assistant_set, peoples_prompts, progress, turn_id
from recall import show

from vividmemory import Memory, VividMemory

SETS = ("prefeval", "longmemeval", "beam", "memora", "memdaily")
_WORD = re.compile(r"[a-z]{4,}|\d+|[\u3400-\u9fff]")


def scores(
    memory: VividMemory, store: Conversation, asked: Question
) -> Iterator[tuple[str, float]]:
    turns = {turn["id"]: turn for turn in store.turns}

    def share(memories: Iterable[Memory]) -> float:
        if not asked.evidence_sessions:
            return asked.recall_of(memories)
        found = {turns[id]["session"] for id in map(turn_id, memories) if id in asked.evidence}
        return len(found) / len(asked.evidence_sessions)

    block = memory.context(asked.question)
    yield "in block", share(block.memories)
    yield "recall@10", share(hit.memory for hit in memory.recall(asked.question, limit=10))
    yield "tokens", block.tokens
    stated = _words(" ".join(turns[id]["text"] for id in asked.evidence))
    if answer := (_words(asked.answer) & stated) - _words(asked.question):
        yield "answer words", len(answer & _words(block.text)) / len(answer)
    if asked.stale:
        shown = set(map(turn_id, block.memories))
        is_current_shown = not shown.isdisjoint([*asked.evidence, *asked.withdrawn_by])
        yield "only stale", not (is_current_shown or shown.isdisjoint(asked.stale))


def _words(text: object) -> set[str]:
    return set(_WORD.findall(str(text).lower()))


def measure(
    name: str, folder: Path, by_kind: bool, embedder: str | None
) -> dict[str, dict[str, float]]:
    values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    stores = assistant_set(name)
    for number, store in enumerate(progress(stores, name)):
        with store.open(folder, embedder=embedder) as memory:
            for asked in store.questions:
                for figure, value in scores(memory, store, asked):
                    for group in [name, *[f"  {asked.kind}"[:23]] * by_kind]:
                        values[group][figure].append(value)
            for prompt in peoples_prompts()[number :: len(stores)]:
                values[name]["off-topic"].append(memory.context(prompt).tokens)
    return {
        group: {"n": len(row["in block"])} | {figure: fmean(own) for figure, own in row.items()}
        for group, row in values.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--stores", type=Path, help="keep the stores here between runs")
    parser.add_argument("--kinds", action="store_true", help="also show each kind of question")
    parser.add_argument("--embedder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.sets:
            show(measure(name, options.stores or Path(scratch), options.kinds, options.embedder))


if __name__ == "__main__":
    main()
