"""Chinese, word for word in English, for an encoder that knows only English.

Stored vectors depend on `glossary.txt`, so it is part of the storage format.
"""

import re
from functools import cache
from pathlib import Path

from vividmemory.text.scripts import HAN

_LONGEST_WORD = 5
_HAN_RUN = re.compile(f"[{HAN}]+")


def glossed(text: str) -> str:
    return text if text.isascii() else _HAN_RUN.sub(lambda run: _gloss_run(run[0]), text)


def _gloss_run(run: str) -> str:
    """Longest match from the right, which cuts Chinese better than from the left."""
    glossary, glosses, end = _glossary(), [], len(run)
    while end:
        starts = range(max(0, end - _LONGEST_WORD), end)
        start = next((start for start in starts if run[start:end] in glossary), end - 1)
        glosses.append(glossary.get(run[start:end], ""))
        end = start
    return f" {' '.join(filter(None, reversed(glosses)))} "


@cache
def _glossary() -> dict[str, str]:
    lines = Path(__file__).with_name("glossary.txt").read_text(encoding="utf-8").splitlines()
    entries = (entry for line in lines if not line.startswith("#") for entry in line.split("|"))
    return {word: gloss for word, _, gloss in (entry.partition("=") for entry in entries)}
