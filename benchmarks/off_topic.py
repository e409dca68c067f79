"""What the same off-topic prompts and the same questions are sent, in each language.

    python benchmarks/off_topic.py [--embedder multilingual] [--asked-in LANGUAGE] [--background]

The texts are model-written and model-labelled, and no weight is fitted on them.
"""

import argparse
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import fmean

from corpus import LANGUAGES, background_chats
from recall import show

from vividmemory import VividMemory

COLUMNS = ("en", "es", "de", "fr", "it", "ru", "ja")
NOW = datetime(2026, 6, 17, 9, tzinfo=UTC)


def texts(language: str) -> list[tuple[str, str]]:
    """Return each line's kind, and its text in the language."""
    lines = (LANGUAGES / "off_topic.txt").read_text(encoding="utf-8").splitlines()
    rows = (line.split("|") for line in lines if not line.startswith("#"))
    return [(kind, own[COLUMNS.index(language)]) for kind, *own in rows]


def measure(language: str, folder: Path, options: argparse.Namespace) -> dict[str, float]:
    said = [text for kind, text in texts(language) if kind == "memory"]
    unneeded, found = [], []
    with VividMemory(folder, embedder=options.embedder, clock=lambda: NOW, chroma=False) as memory:
        memory.observe(
            {"role": "user", "content": text, "session": str(n), "at": NOW - timedelta(90 - 3 * n)}
            for n, text in enumerate(said)
        )
        if options.background and language != "it":
            for n, chat in enumerate(background_chats("" if language == "en" else language)[:12]):
                when = {"session": f"chat {n}", "at": NOW - timedelta(80 - 5 * n)}
                memory.observe({"role": role, "content": text, **when} for role, text in chat)
        for kind, text in texts(options.asked_in or language)[len(said) :]:
            block = memory.context(text)
            shown = [one.content for one in block.memories]
            if kind == "none":
                unneeded.append(block)
            else:
                found.append(said[int(kind) - 1] in shown)
            if options.failures and (shown if kind == "none" else not found[-1]):
                print(kind, text, shown)
    return {
        "in block": fmean(found),
        "left empty": fmean(not block.text for block in unneeded),
        "lines": fmean(len(block.memories) for block in unneeded),
        "tokens": fmean(block.tokens for block in unneeded),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--embedder")
    parser.add_argument("--asked-in", choices=COLUMNS, help="ask every store in this language")
    parser.add_argument("--background", action="store_true", help="add twelve unrelated chats")
    parser.add_argument("--failures", action="store_true", help="print each wrong block's lines")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        show({one: measure(one, Path(scratch, one), options) for one in COLUMNS})


if __name__ == "__main__":
    main()
