"""Old episodes come back as their gist (Tulving 1972). The full text stays in the store."""

import re
from datetime import datetime
from itertools import islice

from vividmemory.config.mechanisms import GistConfig
from vividmemory.mechanisms.vividness import days_between, is_protected
from vividmemory.records import Memory
from vividmemory.text.scripts import CJK

_WORD = re.compile(rf"[{CJK}]{{1,2}}|[^\s{CJK}]+")  # a Chinese word has about two characters


def has_faded_to_gist(memory: Memory, now: datetime, rules: GistConfig) -> bool:
    is_old = days_between(memory.last_said, now) > rules.after
    return rules.enabled and is_old and not is_protected(memory)


def gist(text: str, emotion: str, rules: GistConfig) -> str:
    words = list(islice(_WORD.finditer(text), rules.words + 1))
    opening = f"{text[: words[-2].end()]} …" if len(words) > rules.words else text
    return opening if emotion == "neutral" else f"{opening} ({emotion})"
