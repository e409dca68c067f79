"""The scenes of other languages than English, each among background talk in its language.

    python benchmarks/scenes_by_language.py [LANGUAGE ...] [--embedder multilingual] [--failures]

The scenes are model-written and model-labelled. benchmarks/scenes/README.md has their format.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from pathlib import Path

from corpus import SCENES, progress
from scenes import play

LANGUAGES = ("es", "de", "fr", "ru", "zh", "ja")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("languages", nargs="*", default=LANGUAGES)
    parser.add_argument("--embedder")
    parser.add_argument("--failures", action="store_true", help="print each failed scene's block")
    options = parser.parse_args()
    right: dict[str, list[bool]] = defaultdict(list)
    for language in options.languages:
        lines = (SCENES / language / "scenes.jsonl").read_text(encoding="utf-8").splitlines()
        for scene in progress(list(map(json.loads, lines)), language):
            with tempfile.TemporaryDirectory() as scratch:
                failures, block = play(scene, Path(scratch), language, options.embedder)
            for group in language, scene["kind"]:
                right[group].append(not failures)
            if failures and options.failures:
                print(f"\n{language} {scene['kind']} {failures}\n{scene['ask']}\n{block}")
    for group in sorted(right, key=lambda group: group in options.languages):
        print(f"{group:12} {sum(right[group]):3} of {len(right[group]):3}")


if __name__ == "__main__":
    main()
