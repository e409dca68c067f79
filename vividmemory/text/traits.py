"""What kind of thing a passage says, judged by its form alone."""

import re
from collections.abc import Sequence
from enum import IntFlag, auto

from vividmemory.text.filler import is_filler
from vividmemory.text.languages import says_i
from vividmemory.text.words import word_set


class Trait(IntFlag):
    ENDS_IN_QUESTION = auto()
    ONLY_ASKS = auto()
    HAS_QUESTION = auto()
    FIRST_PERSON = auto()
    NAMES_SOMETHING = auto()
    TELLS_TIME = auto()
    FILLER = auto()


NOT_A_STATEMENT = Trait.ONLY_ASKS | Trait.FILLER

FIRST_PERSON = word_set("i i'm i've i'd i'll im my me mine myself we we're we've our us")
_TIME = word_set("""
    ago earlier last lately month months morning next night recently since today tomorrow tonight
    week weekend weeks year years yesterday
""")
# The words, and the pattern for what words cannot show: Chinese has no spaces.
_CUES = (
    (Trait.FIRST_PERSON, FIRST_PERSON, "我"),
    (Trait.TELLS_TIME, _TIME, "最近|刚|[天周月年]前|以来"),
)
_TRAIT_OF_WORD = {word: trait.value for trait, words, _ in _CUES for word in words}
_CUE_WORDS = frozenset(_TRAIT_OF_WORD)
_CHINESE_CUES = [(trait.value, re.compile(pattern).search) for trait, _, pattern in _CUES]

# It starts at the space, which is far quicker to look for than any letter.
_NAME = re.compile(r" (?<=[a-z] )(?<!Hey )(?<!Hi )(?<!hanks )(?<!Wow )[A-Z][a-z]").search
_TITLE = re.compile(r"[\"“《][A-Z\u3400-\u9fff]").search
_ENDS_IN_QUESTION = re.compile(r"[?？؟]\s{0,3}(?:\[[^\[]*\])?$").search
_STATEMENT_BEFORE = re.compile(r"[.!,;:]\s|[。！，；：\n]").search
_SUBJECTS = word_set("i we you he she they it my our a an")
_LONGEST_BARE_QUESTION = 14
_QUESTION_WORDS = word_set("what what's whats which where where's when who who's why how remind")


def _lacks_only_its_mark(text: str, tokens: Sequence[str]) -> bool:
    """Unlike "When we moved, I sold the car" or "What a day"."""
    is_short = len(tokens) <= _LONGEST_BARE_QUESTION
    return is_short and text[-1] not in ".!" and _SUBJECTS.isdisjoint(tokens[1:2])


def traits_of(text: str, tokens: Sequence[str], language: str | None = None) -> int:
    """`Trait` flags as a plain number: this runs for every passage when a replica is loaded."""
    found, is_ascii = 0, text.isascii()
    for word in _CUE_WORDS.intersection(tokens):
        found |= _TRAIT_OF_WORD[word]
    if not is_ascii:
        found |= sum(trait for trait, search in _CHINESE_CUES if search(text))
    if says_i(tokens, language):
        found |= Trait.FIRST_PERSON.value
    if _NAME(text) or (('"' in text or not is_ascii) and _TITLE(text)):
        found |= Trait.NAMES_SOMETHING.value
    if is_filler(text, tokens):
        found |= Trait.FILLER.value
    asks = bool(tokens) and tokens[0] in _QUESTION_WORDS and _lacks_only_its_mark(text, tokens)
    if "?" in text or "？" in text or "؟" in text:
        found |= Trait.HAS_QUESTION.value
        if asks := bool(_ENDS_IN_QUESTION(text)):
            found |= Trait.ENDS_IN_QUESTION.value
    if asks and not _STATEMENT_BEFORE(text):
        found |= Trait.ONLY_ASKS.value
    return found
