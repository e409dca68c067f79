"""Muninn, who tidies in sleep: merges, strengthens and cools (Diekelmann & Born 2010)."""

import re
from datetime import datetime

from vividmemory.config import Config
from vividmemory.config.mechanisms import MuninnConfig
from vividmemory.mechanisms.edges import names
from vividmemory.mechanisms.vividness import is_protected, vividness
from vividmemory.records import Memory, Strength
from vividmemory.text.sameness import Gist
from vividmemory.text.terms import terms
from vividmemory.text.traits import CHANGE_WORDS, NUMBER_WORDS
from vividmemory.text.words import word_set

_FEWEST_TERMS = 2
_NUMBER = re.compile(r"\d+|[两二三四五六七八九十百千万]+")
# Stop words, and so unseen by the overlap, that change what is claimed.
_QUALIFIERS = word_set("""
    was were had will would should could might if before after until only most few all some off out
    above below over under against my our your i we you
""")


def merge(first: Memory, second: Memory, rules: MuninnConfig) -> tuple[Memory, Memory] | None:
    """The poorer and the richer, if the poorer says nothing that the other does not."""
    if _setting(first) != _setting(second):
        return None
    poorer, richer = sorted((first, second), key=lambda m: (len(terms(m.content)), m.at))
    if is_protected(poorer) or poorer.unfinished or poorer.image or poorer.marks or richer.marks:
        return None
    lesser, fuller = Gist.of(poorer.content, None), Gist.of(richer.content, None)
    if len(lesser.words) < _FEWEST_TERMS or not lesser.repeats(fuller, rules.min_overlap):
        return None
    return (poorer, richer) if _particulars(lesser) == _particulars(fuller) else None


def has_gone_cold(memory: Memory, strength: Strength, now: datetime, config: Config) -> bool:
    if strength.is_cold or is_protected(memory):
        return False
    return vividness(memory, strength, now, config) < config.vividness.cold_below


def _setting(memory: Memory) -> object:
    """Who said it, where, and of whom and when."""
    return memory.kind, memory.role, memory.speaker, memory.scope, memory.dates, names(memory)


def _particulars(gist: Gist) -> object:
    words = set(gist.tokens)
    qualifiers = words & (_QUALIFIERS | NUMBER_WORDS | CHANGE_WORDS)
    return _NUMBER.findall(gist.text), qualifiers, "?" in gist.text or "？" in gist.text
