"""The one tokeniser behind search, overlap and novelty."""

import re
import threading
import unicodedata
from collections.abc import Iterable, Set
from functools import lru_cache
from itertools import chain

import Stemmer

from vividmemory.text.words import CHINESE_STOP_CHARACTERS, IRREGULAR_FORMS, STOP_WORDS

HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
CJK = f"{HAN}\u3040-\u30fa\u30fc-\u30ff\uac00-\ud7af"


def _token_pattern(letter: str, more: str = "") -> str:
    word = rf"{letter}+(?:'[a-z]+|(?:\+\+|\#)(?!{letter}))?"  # also "don't", "c++", "c#"
    return rf"{word}{more}|(?<!\S)-[a-z](?![a-z])"  # or a short flag, as in "push -f"


_ASCII_TOKEN = re.compile(_token_pattern("[a-z0-9]"))  # twice as fast
_TOKEN = re.compile(_token_pattern(rf"[^\W_{CJK}]", f"|[{CJK}]+"))
_IS_CJK = re.compile(f"[{CJK}]").match
_IS_HAN = re.compile(f"[{HAN}]").match
_NAME_LIKE_A_STOP_WORD = re.compile(
    r"(?<=[a-z,] )(?:Will|IT|US|WHO)\b|^Will(?= (?:is|has|was)\b|'s|$)|^(?:IT|US)$"
)
_ACCENT = re.compile("[\u0300-\u036f]")
# Normalising sorts each run of combining marks, in quadratic time. This matches every such mark.
_RUN_OF_MARKS = re.compile(r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f]){30}")
_SHORT = 200  # characters, which are sorted in no time

_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()


def tokens(text: str) -> list[str]:
    """Lower-case words and runs of CJK characters, stop words included."""
    if "Will" in text or "IT" in text or "US" in text or "WHO" in text:
        text = _NAME_LIKE_A_STOP_WORD.sub(_as_name, text)
    if text.isascii():
        return _ASCII_TOKEN.findall(text.lower())
    if len(text) > _SHORT:
        text = _RUN_OF_MARKS.sub(
            "\\g<0>\u034f", text
        )  # ends a run, as in UAX #15's stream-safe form
    return _TOKEN.findall(unicodedata.normalize("NFKC", text).casefold().replace("’", "'"))


def _as_name(match: re.Match[str]) -> str:
    """Marked so that it is no stop word."""
    return f"{match[0]}0"


def terms(text: str) -> list[str]:
    """Index terms: stemmed words without stop words, and CJK bigrams and characters."""
    return terms_of_tokens(tokens(text))


def terms_of_tokens(tokens: Iterable[str]) -> list[str]:
    return list(chain.from_iterable(map(terms_of_token, tokens)))


@lru_cache(maxsize=50_000)
def terms_of_token(token: str) -> tuple[str, ...]:
    if not token.isascii() and _IS_CJK(token):
        return _cjk_terms(token)
    word = token.partition("'")[0]
    if word in STOP_WORDS or token.endswith("n't"):
        return ()
    word = _ACCENT.sub("", unicodedata.normalize("NFD", IRREGULAR_FORMS.get(word, word)))
    with _stemmer_lock:
        return (_stemmer.stemWord(word),)


def first_terms(words: str) -> frozenset[str]:
    """The term by which each word of a list is known: for Chinese, its first two characters."""
    return frozenset(term for word in words.split() for term in terms_of_token(word)[:1])


def whole_words(terms: Iterable[str]) -> set[str]:
    """Without the pairs, such as "我住" and "住在", that are only a word beside a stop word."""
    return set(filter(CHINESE_STOP_CHARACTERS.isdisjoint, terms))


def _cjk_terms(run: str) -> tuple[str, ...]:
    # With no spaces to go by, every pair may be a word, and so may a Han character alone.
    pairs = (run[i : i + 2] for i in range(len(run) - 1))
    singles = (character for character in run if len(run) == 1 or _IS_HAN(character))
    return tuple(
        term for term in (*pairs, *singles) if not CHINESE_STOP_CHARACTERS.issuperset(term)
    )


def overlap(first: Set[str], second: Set[str]) -> float:
    """The Jaccard overlap of two sets of terms."""
    shared = len(first & second)
    return shared and shared / (len(first) + len(second) - shared)
