"""The one tokeniser behind search, overlap and novelty."""

import re
from collections.abc import Iterable, Sequence, Set
from functools import lru_cache
from itertools import chain, pairwise

from vividmemory.text.languages import content_words, language_of
from vividmemory.text.scripts import (
    has_other_letters,
    main_word,
    normalised,
    script_of,
    split_words,
    stem,
    unaccented,
)
from vividmemory.text.words import CHINESE_STOP_CHARACTERS, IRREGULAR_FORMS, STOP_WORDS

# Also "don't", "c++", "c#", and a short flag, as in "push -f". The fast case of `split_words`.
_ASCII_TOKEN = re.compile(r"[a-z0-9]+(?:'[a-z]+|(?:\+\+|\#)(?![a-z0-9]))?|(?<!\S)-[a-z](?![a-z])")
_NAME_LIKE_A_STOP_WORD = re.compile(
    r"(?<=[a-z,] )(?:Will|IT|US|WHO)\b|^Will(?= (?:is|has|was)\b|'s|$)|^(?:IT|US)$"
)
# Particles, and the commonest endings of verbs.
_KOREAN_ENDING = re.compile(
    "(?<=.)(?:들?(?:에서|에게|한테|으로|부터|까지|처럼|보다|이랑|[이가을를의에와과로랑])?[은는도만]?"
    "|[이하했었았였]?(?:습니다|어요|아요|에요|는다|는데|지만|[다고어아요야지])|[입합]니다|해요|예요)$"
)


def tokens(text: str) -> list[str]:
    """Lower-case words and runs of Han characters, stop words included."""
    if "Will" in text or "IT" in text or "US" in text or "WHO" in text:
        text = _NAME_LIKE_A_STOP_WORD.sub(_as_name, text)
    if text.isascii():
        return _ASCII_TOKEN.findall(text.lower())
    text = normalised(text)
    return split_words(text) if has_other_letters(text) else _ASCII_TOKEN.findall(text)


def _as_name(match: re.Match[str]) -> str:
    """Marked so that it is no stop word."""
    return f"{match[0]}0"


def terms(text: str, language: str | None = None) -> list[str]:
    """Index terms: stems of all but function words, and pairs and characters of Han and Hangul.

    Without a `language`, the text's own is taken, if it shows one.
    """
    words = tokens(text)
    return terms_of_tokens(words, language or language_of(text, words))


def terms_of_tokens(tokens: Sequence[str], language: str | None = None) -> list[str]:
    """Without a `language`, only English and Chinese lose their function words."""
    words = content_words(tokens, language)
    if language != "vi":
        return list(chain.from_iterable(map(terms_of_token, words)))
    # Vietnamese puts a space after each syllable, and most of its words have two.
    kept = set(words)
    pairs = (unaccented(f"{a}_{b}") for a, b in pairwise(tokens) if a in kept and b in kept)
    return [*map(stem, map(main_word, words)), *pairs]


@lru_cache(maxsize=50_000)
def terms_of_token(token: str) -> tuple[str, ...]:
    script = None if token.isascii() else script_of(token[0])
    if script == "Han":
        return _han_terms(token)
    if script == "Hangul":
        return _hangul_terms(token)
    word = main_word(token)
    if word in STOP_WORDS or token.endswith("n't"):
        return ()
    return (stem(IRREGULAR_FORMS.get(word, word)),)


def first_terms(words: str) -> frozenset[str]:
    """The term by which each word of a list is known: for Chinese, its first two characters."""
    return frozenset(term for word in words.split() for term in terms_of_token(word)[:1])


def whole_words(terms: Iterable[str]) -> set[str]:
    """Without the pairs, such as "我住" and "住在", that are only a word beside a stop word."""
    return set(filter(CHINESE_STOP_CHARACTERS.isdisjoint, terms))


def _han_terms(run: str) -> tuple[str, ...]:
    # With no spaces to go by, every pair may be a word, and so may a character alone.
    return tuple(
        term for term in (*_pairs(run), *run) if not CHINESE_STOP_CHARACTERS.issuperset(term)
    )


def _hangul_terms(word: str) -> tuple[str, ...]:
    """Pairs of syllables find the parts of a compound. What looks like an ending may be none."""
    base = _KOREAN_ENDING.sub("", word)
    return _pairs(base) if len(base) > 1 else (*_pairs(word[:2]), base)


def _pairs(run: str) -> tuple[str, ...]:
    return tuple(run[i : i + 2] for i in range(len(run) - 1))


def overlap(first: Set[str], second: Set[str]) -> float:
    """The Jaccard overlap of two sets of terms."""
    shared = len(first & second)
    return shared and shared / (len(first) + len(second) - shared)
