"""Cutting text into words, and a word down to its stem, by the rules of its script alone."""

import re
import threading
import unicodedata
from functools import cache, lru_cache
from typing import Any

import Stemmer

HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
CJK = f"{HAN}\u3040-\u30fa\u30fc-\u30ff\uac00-\ud7af"
INFLECTION = "~"
"""Marks a token as the ending of the Japanese word before it."""

_STEMMERS = {
    "Cyrillic": "russian",
    "Greek": "greek",
    "Devanagari": "hindi",
    "Tamil": "tamil",
    "Armenian": "armenian",
}
_KANA = r"\p{Hiragana}\p{Katakana}ー"
_UNSPACED = r"\p{Line_Break=Complex_Context}"  # Thai, Lao, Khmer, Burmese and their like
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{HAN}{_KANA}{_UNSPACED}\p{{Hangul}}]]"
_WORD = rf"{_LETTER}[{_LETTER}\p{{M}}]*"
_TOKEN = (
    rf"{_WORD}(?:'{_WORD}|(?:\+\+|\#)(?!{_LETTER}))?|(?<!\S)-[a-z](?![a-z])|[{HAN}]+|\p{{Hangul}}+"
    rf"|(?<=[{HAN}])(?P<ending>(?![はがをにでともの])[\p{{Hiragana}}--を]+)"
    rf"|(?P<unspaced>[{_KANA}]{{1,500}}|{_UNSPACED}{{1,500}})"
)
# Most writers leave these out: joiners, vowel points, stress marks, and the Devanagari nukta.
_OPTIONAL = (
    r"[\p{Default_Ignorable_Code_Point}--\u200b]|\u0640|\u093c|(?<=i)\u0307"
    r"|(?<=[\p{Arabic}\p{Hebrew}\p{Cyrillic}\p{Greek}])\p{Mn}+|(?<=\p{Cyrillic})'(?=\p{Cyrillic})"
)
_SAME_LETTERS = dict(zip("ʼёşţάέήίόύώϊϋأإآٱىیکँ", "'еșțαεηιουωιυااااييكं", strict=True)) | {
    "\u0e4d\u0e32": "\u0e33",  # NFKC takes these two vowels apart, which no dictionary does
    "\u0ecd\u0eb2": "\u0eb3",
}
_VARIANT = re.compile("|".join(_SAME_LETTERS) + r"|(?![0-9])\d")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_WORDLIKE = frozenset({"Lu", "Ll", "Lt", "Lm", "Lo", "Mn", "Mc", "Nd", "Nl", "No", "Cf"})
_IN_EMOJI = "\u200d\ufe0f"
_ACCENT = re.compile("[\u0300-\u036f]")
_UNSTROKED = str.maketrans({"ı": "i", "ł": "l", "đ": "d", "ø": "o", "œ": "oe", "æ": "ae"})
# Normalising sorts each run of combining marks, in quadratic time. This matches every such mark.
_RUN_OF_MARKS = re.compile(r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f]){30}")
_SHORT = 200  # characters, which are sorted in no time
_ELIDED = re.compile(r"(?:[cdjlmnost]|un|\w*qu|\w*ll|quest|cos|dov|com)'(?!(?:s|d|ll|re|ve)$)(.+)")
# After Larkey's light stemmer. Snowball's gives a noun one stem with its article, another without.
_ARABIC_AFFIXES = re.compile(
    r"^(?:و?(?:[بكف]?ال|لل)(?=..))?(?:و(?=...))?(.{2,}?)(?:ي?(?:ة|ه|ات|ون|ين|ان)|ت?(?:ها|ي)|هم)?$"
)

_stemmer_lock = threading.Lock()


@cache
def _compiled(pattern: str) -> Any:
    import regex  # it knows Unicode's properties, and English has no need of it

    return regex.compile(pattern, regex.VERSION1)


def normalised(text: str) -> str:
    """Return it in lower case, with one spelling for what can be typed in several ways."""
    if len(text) > _SHORT:  # a joiner ends each run, as in UAX #15's stream-safe form
        text = _RUN_OF_MARKS.sub("\\g<0>\u034f", text)
    text = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    if not has_other_letters(text):
        return text
    text = _VARIANT.sub(lambda found: _SAME_LETTERS.get(found[0]) or str(int(found[0])), text)
    return str(_compiled(_OPTIONAL).sub("", text))


def has_other_letters(text: str) -> bool:
    """Whether it has letters, digits or marks beyond ASCII's, as opposed to dashes and emoji."""
    others = set(_NOT_ASCII.findall(text))
    return any(unicodedata.category(one) in _WORDLIKE and one not in _IN_EMOJI for one in others)


def split_words(text: str) -> list[str]:
    """Return the words of a normalised text. A run of Han characters counts as one."""
    words: list[str] = []
    for match in _compiled(_TOKEN).finditer(text):
        if match.lastgroup == "unspaced":
            from icu4py.breakers import WordBreaker  # it has their dictionaries

            words += WordBreaker(match[0], "und")
        else:
            words.append(INFLECTION + match[0] if match.lastgroup else match[0])
    return words


@lru_cache(maxsize=10_000)
def script_of(character: str) -> str | None:
    """Return a letter's script, with which its Unicode name begins, or None for no letter."""
    if not character.isalpha():
        return None
    name = re.split("[ -]", unicodedata.name(unicodedata.normalize("NFKC", character)[0], "CJK"))[0]
    return "Han" if name in ("CJK", "IDEOGRAPHIC") else name.title()


def main_word(token: str) -> str:
    """Return the part of "Ana's", "Ankara'da" or "l'eau" that carries the meaning."""
    if "'" not in token:
        return token
    return elided[1] if (elided := _ELIDED.match(token)) else token.partition("'")[0]


def unaccented(word: str) -> str:
    return _ACCENT.sub("", unicodedata.normalize("NFD", word)).translate(_UNSTROKED)


def stem(word: str) -> str:
    """Return a word's stem. All Latin words get the English one, so a name has one everywhere."""
    script = "Latin" if word.isascii() else script_of(word[0]) or "Latin"
    if script == "Latin":
        return snowball("english", word if word.isascii() else unaccented(word))
    if script == "Arabic":
        return _ARABIC_AFFIXES.sub(r"\1", word)
    return (snowball(_STEMMERS[script], word) or word) if script in _STEMMERS else word


def snowball(language: str, word: str) -> str:
    """Return the word's stem in a language, or the word if Snowball lacks that language."""
    with _stemmer_lock:
        stemmer = _stemmer(language)
        return str(stemmer.stemWord(word)) if stemmer else word


@cache
def _stemmer(language: str) -> "Stemmer.Stemmer | None":
    try:
        return Stemmer.Stemmer(language, 0)
    except KeyError:
        return None
