"""Muninn, who tidies in sleep: merges, strengthens and cools (Diekelmann & Born 2010)."""

import re
from dataclasses import replace
from datetime import datetime

from vividmemory.config import Config
from vividmemory.config.mechanisms import MuninnConfig
from vividmemory.mechanisms.edges import names
from vividmemory.mechanisms.vividness import is_protected, vividness
from vividmemory.records import Memory
from vividmemory.records.memory import Strength
from vividmemory.text.scripts import CJK
from vividmemory.text.terms import overlap, terms
from vividmemory.text.themes import tells_an_event
from vividmemory.text.words import CHINESE_NEGATIONS, NEGATIONS, word_set

_MIN_TERMS = 2
# Unlike the index, this keeps stop words and signs: "to" is not "from", nor "-5" "5".
_WORD_OR_SIGN = re.compile(rf"[{CJK}]|[^\W{CJK}]+(?:['.,:][^\W{CJK}]+)*|\S")
_FILLER = word_set(". , ! ; … 。 ， ！ ； 、 really very truly absolutely 很 啊 呀 哦 啦")
_PAUSES = word_set(". , ! ; … 。 ， ！ ； ( （ —")
# Not "of", "to" or "for", nor a bare "and": "dead to me", "fish and chips".
_CONTINUATION = re.compile(
    r"(?:in|on|at|with|near|during|because|and (?:i|we|it|s?he|they)(?:'\w+)?) "
)
_NUMBER = re.compile(r"\d+|[两二三四五六七八九十百千万半]+")
# Added to a sentence, these change what it claims.
_QUALIFIERS = word_set("""
    actually anymore became broke changed currently ditched instead joined left longer moved new now
    nowadays promoted quit raised relocated replaced rescheduled sold started stopped swapped
    switched transferred updated upgraded
    two three four five six seven eight nine ten twelve twenty hundred twice
    was were had will would should could might if unless but except before after until only maybe
    one eleven thirty forty fifty thousand million dozen half once first second third ? ？
    吗 吧 但 除 果 才 前
""")  # fmt: skip


def merge(first: Memory, second: Memory, rules: MuninnConfig) -> tuple[Memory, Memory] | None:
    """Return the shorter and the fuller memory, if the fuller only goes on from the shorter.

    Any other added word can change who or what is meant: "my dog", "my dog walker".
    """
    if first.kind not in ("turn", "note") or _merge_key(first) != _merge_key(second):
        return None
    if any(one.has_retired or one.is_given or one.ties or one.rest_of for one in (first, second)):
        return None  # the same words, but not the same standing
    # Of two equals the earlier leads, so that every later repeat can join it.
    richer, poorer = sorted((first, second), key=lambda m: (-len(_significant_words(m)), m.at))
    if is_protected(poorer) or poorer.unfinished or poorer.image or poorer.marks or richer.marks:
        return None
    are_both_given = richer.is_importance_given and poorer.is_importance_given
    if (are_both_given and poorer.importance > richer.importance) or _happened_twice(
        poorer, richer
    ):
        return None
    lesser, fuller = _significant_words(poorer), _significant_words(richer)
    added = fuller[len(lesser) :]
    if lesser + added != fuller or any(w in _QUALIFIERS or _NUMBER.search(w) for w in added):
        return None
    if added and not (_pauses_after(richer, len(lesser)) or _CONTINUATION.match(" ".join(added))):
        return None
    words = set(terms(poorer.content))
    if len(words) < _MIN_TERMS or overlap(words, set(terms(richer.content))) < rules.min_overlap:
        return None
    return None if any(map(_negates, added)) else (poorer, richer)


def joined(lead: Strength, poorer: Strength) -> Strength:
    """Return the lead's strength after a merge: it fades from the later of the two times."""
    if poorer.reinforced_at <= lead.reinforced_at:
        return lead
    return replace(lead, reinforced_at=poorer.reinforced_at, is_cold=False)


def has_gone_cold(memory: Memory, strength: Strength, now: datetime, config: Config) -> bool:
    if strength.is_cold or is_protected(memory):
        return False
    return vividness(memory, strength, now, config) < config.vividness.cold_below


def _happened_twice(poorer: Memory, richer: Memory) -> bool:
    is_same_day = poorer.at.date() == richer.at.astimezone(poorer.at.tzinfo).date()
    return not is_same_day and tells_an_event(poorer.content)


def _merge_key(memory: Memory) -> object:
    """Return what must match for a merge: speaker, scope, limits, dates, names and metadata."""
    voice = memory.kind, memory.role, memory.speaker, memory.source
    limits = memory.scope, memory.privacy, memory.expires_at, memory.trust, memory.abandoned
    return voice, limits, memory.dates, names(memory), memory.metadata


def _significant_words(memory: Memory) -> list[str]:
    return [word for word in _words_and_signs(memory) if word not in _FILLER]


def _words_and_signs(memory: Memory) -> list[str]:
    return _WORD_OR_SIGN.findall(memory.content.casefold().replace("’", "'"))


def _pauses_after(memory: Memory, count: int) -> bool:
    """Whether punctuation follows so many words of its wording."""
    for word in _words_and_signs(memory):
        if count == 0 and word in _PAUSES:
            return True
        count -= word not in _FILLER
    return False


def _negates(word: str) -> bool:
    return word in NEGATIONS or word in CHINESE_NEGATIONS or word.endswith("n't")
