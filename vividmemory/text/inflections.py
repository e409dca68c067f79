"""Finding other forms of a term in a vocabulary, for languages that inflect more than English.

Terms are indexed alike in all languages of a script, since a short text does not show its language.
What its own stemmer would join is joined here instead, for the query, whose language is known.
"""

import re
from collections.abc import Iterator

from vividmemory.text.languages import OTHER
from vividmemory.text.scripts import script_of, snowball

_WITHOUT_FORMS = frozenset({"Han", "Hangul", "Hiragana", "Katakana", "Thai", "Lao", None})
_SHORTEST_WORD, _LONGEST_WORD = 3, 40
_SHORTEST_ROOT, _SHORTEST_PART = 4, 5
_SHORTER_ENDING, _LONGER_ENDING = 2, 4  # the most letters that two forms have after their root
_TELLING_ROOT = 6  # where endings pile up, so many letters make a word whatever follows
_AGGLUTINATING = frozenset({"tr", "fi", "hu", "et", "id", "mr", OTHER})
_COMPOUNDING = frozenset({"de", "nl", "sv", "da", "no", "fi", "hu", "et"})
# Prepositions and articles that are written as part of the next word.
_PROCLITICS = {"he": "ו?[שכ]?[בהלמ]?", "ar": "[بلفك]?"}


def other_forms(term: str, language: str, vocabulary: str) -> set[str]:
    """Return the words that are probably forms of `term`. Each has a line of `vocabulary`."""
    is_a_word = _SHORTEST_WORD <= len(term) <= _LONGEST_WORD
    if not is_a_word or language == "vi" or script_of(term[0]) in _WITHOUT_FORMS:
        return set()
    stems = _stems(term, language)
    forms = {
        word
        for word in re.findall(f"\n({re.escape(term[:_SHORTEST_WORD])}.*)", vocabulary)
        if _share_a_root(term, word, language) or stems & _stems(word, language)
    }
    if language in _PROCLITICS:
        forms.update(_with_other_proclitics(term, _PROCLITICS[language], vocabulary))
    if language in _COMPOUNDING and len(term) >= _SHORTEST_PART and not _has_digit(term):
        forms.update(_compounds(term, vocabulary))
    return forms - {term}


def _has_digit(word: str) -> bool:
    """Another number is another thing, so such a word is no form of one that is spelled like it."""
    return any(map(str.isdigit, word))


def _share_a_root(first: str, second: str, language: str) -> bool:
    if _has_digit(first + second):
        return False
    shorter, longer = sorted([first, second], key=len)
    root = len(shorter) - _SHORTER_ENDING
    if language in _AGGLUTINATING:
        root = min(root, _TELLING_ROOT)
    else:
        root = max(root, len(longer) - _LONGER_ENDING)
    root = max(root, _SHORTEST_ROOT)
    return shorter[:root] == longer[:root]


def _stems(term: str, language: str) -> set[str]:
    """The English stemmer may have taken a last "s" for a plural's, as in "vivimos"."""
    return {snowball(language, term), snowball(language, f"{term}s")} if term.isascii() else set()


def _with_other_proclitics(term: str, proclitics: str, vocabulary: str) -> list[str]:
    bare = (term[at:] for at in range(len(term) - 2) if re.fullmatch(proclitics, term[:at]))
    return re.findall(f"\n({proclitics}(?:{'|'.join(map(re.escape, bare))}))(?=\n)", vocabulary)


def _compounds(term: str, vocabulary: str) -> Iterator[str]:
    """Yield the words that end in it, and those that it ends in: "Nussallergie", "Allergie"."""
    for match in re.finditer(f"{re.escape(term)}.?\n", vocabulary):
        yield vocabulary[vocabulary.rindex("\n", 0, match.start()) + 1 : match.end() - 1]
    ends = (term[at:] for at in range(3, len(term) - _SHORTEST_PART + 1))
    yield from (end for end in ends if f"\n{end}\n" in vocabulary)
