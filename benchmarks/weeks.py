"""How much of what a block recalls is of use, turn by turn through weeks of messy chat.

    python benchmarks/weeks.py [fitted | unseen] [--padded] [--show]

The chats are model-written and model-labelled. benchmarks/weeks/README.md has their format.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator

from corpus import Conversation, Question, message_of, progress, turn_id, weeks

from vividmemory import ContextBlock, VividMemory


def play(person: Conversation) -> Iterator[tuple[Question, ContextBlock]]:
    """Store each turn and then ask for its block, as an adapter does."""
    asked, clock = {one.turn["id"]: one for one in person.questions}, [person.now]
    with (
        tempfile.TemporaryDirectory() as folder,
        VividMemory(folder, clock=lambda: clock[0], timezone="UTC", chroma=False) as memory,
    ):
        for turn in person.turns:
            clock[0] = turn["at"]
            memory.observe([message_of(turn)])
            if question := asked.get(turn["id"]):
                history = [*question.history, {"role": "user", "content": turn["text"]}]
                yield question, memory.context(turn["text"], history=history)


def counts(question: Question, block: ContextBlock) -> Counter[str]:
    """Standing instructions and reminders are not recalled, and so are never junk."""
    recalled = {turn_id(one) for one in block.memories if one.id in block.scores}
    junk = recalled - {*question.evidence, *question.useful}
    missing = set(question.evidence) - set(map(turn_id, block.memories))
    return Counter(
        turns=1,
        needed=len(question.evidence),
        missing=len(missing),
        lines=len(recalled),
        junk=len(junk),
        clean=not (junk or missing),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", nargs="?", default="unseen", choices=["fitted", "unseen"])
    parser.add_argument("--padded", action="store_true", help="begin with 60 unrelated chats")
    parser.add_argument("--show", action="store_true", help="print each block")
    options = parser.parse_args()
    total: Counter[str] = Counter()
    for person in progress(weeks(options.part, options.padded), "Playing"):
        for question, block in play(person):
            total += (own := counts(question, block))
            if options.show:
                print(f"\n{question.question}  {dict(+own)}\n{block.text}")
    turns = total["turns"]
    print(f"{turns} turns. Needed turns in the block: {1 - total['missing'] / total['needed']:.3f}")
    print(f"Lines a turn: {total['lines'] / turns:.2f}. Junk lines: {total['junk'] / turns:.2f}")
    print(f"Turns with nothing missing and no junk: {total['clean'] / turns:.3f}")


if __name__ == "__main__":
    main()
