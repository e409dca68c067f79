"""nDCG@10 of `documents.search` on XQuAD's 240 paragraphs, in each language.

    python benchmarks/xquad.py [LANGUAGE ...] [--embedder multilingual] [--stores FOLDER]

Nothing is fitted on this set.
"""

import argparse
import json
import math
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any

from corpus import outside_data, progress

from vividmemory import VividMemory


def ndcg(data: dict[str, Any], folder: Path, embedder: str | None) -> float:
    """Each question has one right paragraph, so the ideal gain is 1."""
    gains = []
    with VividMemory(folder, embedder=embedder, chroma=False) as memory:
        if not memory.stats().memories:
            memory.documents.add({"key": t["id"], "content": t["text"]} for t in data["turns"])
        for asked in progress(data["questions"], data["id"]):
            hits = memory.documents.search(asked["question"], 10)
            is_right = (hit.memory.document.key in asked["evidence"] for hit in hits)
            gains.append(sum(right / math.log2(rank) for rank, right in enumerate(is_right, 2)))
    return fmean(gains)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("languages", nargs="*", default=["*"])
    parser.add_argument("--embedder")
    parser.add_argument("--stores", type=Path, help="keep the stores here between runs")
    options = parser.parse_args()
    folder = outside_data("assistant/xquad")
    with tempfile.TemporaryDirectory() as scratch:
        for language in options.languages:
            for path in sorted(folder.glob(f"xquad-{language}.json")):
                store = Path(options.stores or scratch, f"{path.stem}-{options.embedder}")
                data = json.loads(path.read_text(encoding="utf-8"))
                print(f"{path.stem}  {ndcg(data, store, options.embedder):.3f}", flush=True)


if __name__ == "__main__":
    main()
