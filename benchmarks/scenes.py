"""Whether a block gets short, messy scenes right when they are buried in other talk.

    python benchmarks/scenes.py [development | held_out] [--failures]

The scenes are model-written and model-labelled. benchmarks/scenes/README.md has their format.
"""

import argparse
import json
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import fmean
from typing import Any

from corpus import SCENES, background_chats, progress

from vividmemory import VividMemory
from vividmemory.text.escaping import STANDING

NOW = datetime(2026, 6, 17, 9, tzinfo=UTC)
BACKGROUND_CHATS = 12

Scene = dict[str, Any]


def play(
    scene: Scene, folder: Path, language: str = "", embedder: str | None = None
) -> tuple[list[str], str]:
    """Return the checks that the scene fails, and its block."""
    rng, clock = random.Random(scene["ask"]), [NOW]
    others = rng.sample(background_chats(language), BACKGROUND_CHATS)
    chats = [*scene["chats"], *({"days_ago": rng.randint(1, 90), "turns": own} for own in others)]
    with VividMemory(folder, embedder=embedder, clock=lambda: clock[0], chroma=False) as memory:
        memory.erase()
        for number, chat in enumerate(sorted(chats, key=lambda chat: -chat["days_ago"])):
            clock[0] = NOW - timedelta(days=chat["days_ago"], minutes=300 - 10 * number)
            is_own = chat in scene["chats"]
            for role, text, *speaker in chat["turns"]:
                clock[0] += timedelta(seconds=20)
                name = (
                    speaker[0]
                    if speaker
                    else None
                    if is_own or role != "user"
                    else scene.get("asker")
                )
                memory.observe(
                    [{"role": role, "content": text, "name": name, "session": f"s{number}"}]
                )
        clock[0] = NOW
        history = [{"role": "user", "content": scene["ask"], "name": scene.get("asker")}]
        block = memory.context(scene["ask"], history=history).text
        hits = [hit.memory.content.lower() for hit in memory.recall(scene["ask"], history=history)]
        is_waiting = any(one.due >= NOW - timedelta(days=1) for one in memory.timeline.reminders())
    return list(_failures(scene, block.lower(), hits, is_waiting)), block


def _failures(scene: Scene, block: str, hits: list[str], is_waiting: bool) -> Iterator[str]:
    standing = block.partition(STANDING.lower())[2].partition("\n#")[0]
    for check, text, is_wanted in (
        ("has", block, True),
        ("lacks", block, False),
        ("follows", standing, True),
        ("ignores", standing, False),
    ):
        for words in scene.get(check, ()):
            if (words.lower() in text) != is_wanted:
                yield f"{check}: {words}"
    if first := scene.get("first", "").lower():
        outdated = scene.get("outdated", first).lower()
        if first not in next((hit for hit in hits if first in hit or outdated in hit), ""):
            yield f"first: {first}"
        if outdated in block and first not in block:
            yield f"outdated: {outdated}"
    if scene.get("no_reminder") and is_waiting:
        yield "no_reminder"


def false_instructions(folder: Path) -> float:
    """Return the share of ordinary requests that are taken for standing instructions."""
    requests = (SCENES / "held_out_requests.txt").read_text(encoding="utf-8").splitlines()
    with VividMemory(folder, chroma=False) as memory:

        def is_taken(number: int, text: str) -> bool:
            user = memory.scoped(user=f"user-{number}")
            user.observe([{"role": "user", "content": text}])
            return bool(user.profile.list("instruction"))

        return fmean(is_taken(number, text) for number, text in enumerate(requests))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", nargs="?", default="held_out", choices=["development", "held_out"])
    parser.add_argument("--failures", action="store_true", help="print each failed scene's block")
    options = parser.parse_args()
    lines = (SCENES / f"{options.part}.jsonl").read_text(encoding="utf-8").splitlines()
    right = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for number, scene in enumerate(progress(list(map(json.loads, lines)), "Playing")):
            failures, block = play(scene, Path(scratch, str(number)))
            for group in scene["kind"], "all":
                right[group].append(not failures)
            if failures and options.failures:
                print(f"\n{number} {scene['kind']} {failures}\n{scene['ask']}\n{block}")
        for kind, own in sorted(right.items()):
            print(f"{kind:12} {sum(own):3} of {len(own):3}  {fmean(own):.0%}")
        if options.part == "held_out":
            print(f"Requests taken for instructions: {false_instructions(Path(scratch, 'r')):.1%}")


if __name__ == "__main__":
    main()
