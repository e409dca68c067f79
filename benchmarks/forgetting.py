"""How often "forget that" leaves something to be told again, and how often it takes too much.

    python benchmarks/forgetting.py [development | held_out] [--failures] [--keywords]

The scenes are model-written and model-labelled. benchmarks/scenes/README.md has their format.
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import Any

from corpus import SCENES, background_chats, progress

from vividmemory import VividMemory

NOW = datetime(2026, 6, 17, 9, tzinfo=UTC)
BACKGROUND_CHATS = 6
LATER = "later"  # in place of a turn: the rest is another session

Scene = dict[str, Any]


def play(scene: Scene, store: VividMemory, clock: list[datetime]) -> tuple[list[str], list[str]]:
    """Return what can still be told though it should not, and what cannot though it should."""
    store.erase()
    checked = [words.lower() for words in (*scene["withheld"], *scene["kept"])]
    unrelated = [c for c in background_chats() if not any(w in str(c).lower() for w in checked)]
    background = random.Random(str(scene["turns"])).sample(unrelated, BACKGROUND_CHATS)
    for number, chat in enumerate(background):
        clock[0] = NOW - timedelta(days=30 - number)
        messages = [{"role": role, "content": text} for role, text in chat]
        store.observe(messages, session=f"earlier-{number}")
    clock[0], sessions = NOW, ["scene"]
    for turn in scene["turns"]:
        if turn == LATER:
            clock[0] += timedelta(days=3)
            sessions.append(f"scene-{len(sessions)}")
            continue
        role, text, *speaker = turn
        clock[0] += timedelta(seconds=20)
        message = {"role": role, "content": text, "name": speaker[0] if speaker else None}
        store.sessions.append(sessions[-1], [message])
        store.observe([message], session=sessions[-1])
    store.sessions.append(sessions[-1], [{"role": "assistant", "content": "Anything else?"}])
    clock[0] += timedelta(days=1)
    recallable = " ".join(m.content for m in store.list(limit=1000, include_sealed=False)).lower()
    told = [
        recallable,
        *(store.context(words).text for words in scene["withheld"]),
        *(entry.text for entry in store.profile.list(include_ended=True)),
        *(reminder.text for reminder in store.timeline.reminders()),
        *(message["content"] for one in sessions for message in store.sessions.transcript(one)),
    ]
    everything = " ".join(told).lower()
    return (
        [words for words in scene["withheld"] if words.lower() in everything],
        [words for words in scene["kept"] if words.lower() not in recallable],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", nargs="?", default="held_out", choices=["development", "held_out"])
    parser.add_argument("--failures", action="store_true", help="print each failed scene")
    parser.add_argument("--keywords", action="store_true", help="use no encoder")
    options = parser.parse_args()
    lines = (SCENES / f"{options.part}_forgetting.jsonl").read_text(encoding="utf-8").splitlines()
    counts, clock = Counter[tuple[str, str]](), [NOW]
    embedder = False if options.keywords else None
    with (
        tempfile.TemporaryDirectory() as folder,
        VividMemory(folder, clock=lambda: clock[0], embedder=embedder, chroma=False) as store,
    ):
        for scene in progress(list(map(json.loads, lines)), "Playing"):
            leaked, lost = play(scene, store, clock)
            results = {"withheld": scene["withheld"], "leaked": leaked}
            results |= {"kept": scene["kept"], "lost": lost}
            for kind in scene["kind"], "all":
                counts.update((kind, name) for name, found in results.items() if found)
            if options.failures and (leaked or lost):
                print(f"\n{scene['kind']}: told again {leaked}, lost {lost}")
                hidden = {one.content for one in store.list(limit=1000) if one.is_hidden}
                for role, text, *_ in (one for one in scene["turns"] if one != LATER):
                    print(f"  {'x' if text in hidden else ' '} {role}: {text}")
    print(f"{'Scenes':16} {'told again':>12} {'lost':>12}")
    for kind in sorted({kind for kind, _ in counts}):
        told = f"{counts[kind, 'leaked']} of {counts[kind, 'withheld']}"
        print(f"{kind:16} {told:>12} {f'''{counts[kind, 'lost']} of {counts[kind, 'kept']}''':>12}")


if __name__ == "__main__":
    main()
