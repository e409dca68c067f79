"""Which language a text is in, and its function words, by the lists of stopwordsiso.

A language is its ISO 639-1 code. Statistical identifiers take a second to load and guess wildly at
three words, whereas counting function words knows when it does not know.
"""

import re
import string
import tomllib
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeGuard

from vividmemory.text.scripts import INFLECTION, main_word, normalised, script_of, unaccented
from vividmemory.text.words import FILLER_WORDS, STOP_WORDS

ENGLISH, CHINESE, OTHER_LATIN, OTHER = "en", "zh", "und-Latn", "und"

# Of two that fit a text equally well, the earlier is taken.
_LANGUAGES = {
    "Latin": "es fr de pt it nl tr pl vi id ro sv da no fi cs hu ca sk hr sl lt lv et tl sw",
    "Cyrillic": "ru uk bg",
    "Arabic": "ar fa ur",
    "Devanagari": "hi mr",
    "Han": CHINESE,
    "Hiragana": "ja",
    "Katakana": "ja",
    "Hangul": "ko",
    "Greek": "el",
    "Hebrew": "he",
    "Bengali": "bn",
    "Gujarati": "gu",
    "Armenian": "hy",
    "Thai": "th",
}

_OPENING, _OPENING_WORDS = 500, 80
_SURE, _HABIT = 2, 1.5  # in words: the lead that decides, and the head start of the usual language
_LONGEST_UNCHECKED = 4  # letters: in an uncorrected list, a longer word may be a noun
_FOREIGN_MARK = re.compile(r"[¿¡]|['’][aeiouhy]").search  # as in "l'eau"
_WORD = re.compile(r"(?<![\w/.@=-])[^\W\d_]+(?:['’][^\W\d_]+)?(?![\w/(@=]|\.\w)")
_IS_JAPANESE_GRAMMAR = re.compile(f"{INFLECTION}|[ぁ-ゖ]$").match  # an ending, or one hiragana
_VIETNAMESE = re.compile("[ơư\u1ea0-\u1ef9]").search
_NAME = re.compile(r"(?<=[\w,] )[A-ZÀ-Þ][^\W\d_]*|\b[A-Z]{2,4}\b")


def language_of(text: str, tokens: Sequence[str], usual: str | None = None) -> str | None:
    """Return the text's language, or None if it is in Latin letters and too little shows which.

    The writer's `usual` language settles a close call, and is assumed in place of None.
    """
    opening = tokens[:_OPENING_WORDS]
    is_ascii = text.isascii() or "".join(opening).isascii()
    if not is_ascii and (script := _main_script(text[:_OPENING])) != "Latin":
        languages = _LANGUAGES.get(script, OTHER).split()
        if len(languages) == 1:
            return languages[0]
        votes = Counter({one: len(_listed(one).intersection(tokens)) for one in languages})
        return _elected(languages, votes, usual)
    words, (only_english, never_english) = set(opening), _telling_words()
    english, foreign = len(words & only_english), len(words & never_english)
    if english - foreign >= max(_SURE, len(words) / 8):
        return ENGLISH
    # A store is loaded a passage at a time, so what cannot be foreign is spared the closer look.
    if (
        is_ascii
        and foreign - english < _SURE
        and usual is None
        and not _FOREIGN_MARK(text[:_OPENING])
    ):
        return ENGLISH if english - foreign >= _SURE else None
    return _latin_language(text[:_OPENING], usual) or (usual if is_latin(usual) else None)


def is_latin(language: str | None) -> bool:
    return language in (ENGLISH, OTHER_LATIN, *_LANGUAGES["Latin"].split())


def is_foreign(language: str | None) -> TypeGuard[str]:
    """Whether it is neither of the two languages that the default encoder and our patterns know."""
    return language not in (ENGLISH, CHINESE, None)


def says_i(tokens: Sequence[str], language: str | None) -> bool:
    """Whether a text in a foreign language is in the first person."""
    return is_foreign(language) and not _first_person(language).isdisjoint(
        part for token in tokens for part in (token, token.partition("'")[0])
    )


def content_words(tokens: Sequence[str], language: str | None) -> Sequence[str]:
    """Return the tokens without the language's function words. `terms` knows two by itself."""
    if not is_foreign(language):
        return tokens
    empty = _function_words(language)
    return [
        token
        for token in tokens
        if main_word(token) not in empty and not _IS_JAPANESE_GRAMMAR(token)
    ]


@cache
def pleasantries() -> frozenset[str]:
    """Return the words of thanks, greeting and assent of languages other than English."""
    return frozenset(normalised(_corrections()["pleasantries"]).split())


def _main_script(text: str) -> str:
    """A fifth of the letters will do: names and terms in Latin letters are found in any script."""
    counts: Counter[str | None] = Counter()
    for character, count in Counter(text).items():
        counts[script_of(character)] += count
    latin, _ = counts.pop("Latin", 0), counts.pop(None, 0)
    if 4 * counts.total() <= latin or not counts:
        return "Latin"
    if 8 * (counts["Hiragana"] + counts["Katakana"]) > counts["Han"]:
        counts["Hiragana"] += counts.pop("Han", 0)
    return str(counts.most_common(1)[0][0])


def _elected(languages: Sequence[str], votes: Counter[str], usual: str | None) -> str:
    return max(languages, key=lambda one: votes[one] + _HABIT * (one == usual))


def _latin_language(text: str, usual: str | None) -> str | None:
    words = set(normalised(" ".join(_WORD.findall(_NAME.sub("", text)))).split())
    elided = {main_word(word) for word in words if not word.startswith(main_word(word))}
    mains = {main for main in map(main_word, words) if len(main) > 1 or not main.isascii()}
    english = (mains - elided) & _english_words()
    rest, languages = mains - english, _LANGUAGES["Latin"].split()
    votes = Counter({one: len(_listed(one) & rest) for one in languages})
    votes["vi"] += sum(bool(_VIETNAMESE(word)) for word in rest - _listed("vi"))
    best = _elected(languages, votes, None)
    unusual = len(elided) + sum(not word.isascii() for word in rest)  # "l'eau", "año"
    lead = votes[best] + min(unusual, 1 + unusual // 3) + ("¿" in text or "¡" in text)
    lead -= len(english - _listed(best) if votes[best] else english)
    if lead >= max(_SURE, len(words) / 10):
        return _elected(languages, votes, usual) if votes[best] or "¿" in text else OTHER_LATIN
    return ENGLISH if lead <= -_SURE else None


@cache
def _english_words() -> frozenset[str]:
    # The library's list has country codes, such as "de" and "la".
    return STOP_WORDS | FILLER_WORDS | {word for word in _listed(ENGLISH) if len(word) > 3}


@cache
def _telling_words() -> tuple[frozenset[str], frozenset[str]]:
    """Return the function words that only English has, and those that only others have."""
    listed = frozenset[str]().union(*map(_listed, _LANGUAGES["Latin"].split()))
    others = listed - set(string.ascii_lowercase)  # a lone letter is as often a variable
    return _english_words() - others, others - _english_words()


@cache
def _listed(language: str) -> frozenset[str]:
    from stopwordsiso import stopwords

    own = _corrections().get(language, {})
    listed = " ".join(word for word in stopwords(language) if " " not in word and word[0].isalpha())
    return _spellings(f"{listed} {own.get('add', '')}", language)


@cache
def _function_words(language: str) -> frozenset[str]:
    if (own := _corrections().get(language)) is None:
        return frozenset(word for word in _listed(language) if len(word) <= _LONGEST_UNCHECKED)
    return _listed(language) - _spellings(own.get("keep", ""), language)


@cache
def _first_person(language: str) -> frozenset[str]:
    return _spellings(_corrections()["first_person"].get(language, ""), language)


def _spellings(words: str, language: str) -> frozenset[str]:
    """People leave accents out. In Vietnamese that gives another word: "chó" is a dog."""
    if not is_latin(language):
        return frozenset(normalised(words).split())
    # What `normalised` would do to these, in a tenth of the time. English text needs them too.
    words = words.casefold().replace("ş", "ș").replace("ţ", "ț")
    return frozenset(words.split() + (unaccented(words).split() if language != "vi" else []))


@cache
def _corrections() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
