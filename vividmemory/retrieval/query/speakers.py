"""Which speakers a query names."""

import difflib
import re
from collections.abc import Callable, Iterator, Sequence

from vividmemory.text.scripts import CJK
from vividmemory.text.terms import terms
from vividmemory.text.words import STOP_WORDS

Edit = tuple[int, int, str]
"""A span of the query, and the words that stand in for it."""

_WORD = re.compile(rf"([^\W\d_{CJK}]+)(['’]s\b)?")
_NOUN_FOLLOWS = re.compile(r"(?i)\b(?:my|our|your|the|an?|this) (?:\w+ )?$")


def named_speakers(
    text: str, speakers: Sequence[str], is_known: Callable[[str], bool]
) -> Iterator[tuple[str, Edit | None]]:
    """Each with the edit that puts the query in their own words.

    What may be a nickname is left in: "Chris" can also be someone whom Christine spoke of.
    """
    if not speakers:
        return
    by_part = {part: name for name in speakers for part in name.casefold().split()}
    for match in _WORD.finditer(text):
        word, is_capital, start = match[1].casefold(), match[1][0].isupper(), match.start()
        if word in STOP_WORDS and not (is_capital and start):  # "Will"
            continue
        edit = (*match.span(), "my" if match[2] else "I")
        if word in by_part:
            if is_capital or not _NOUN_FOLLOWS.search(
                text, max(0, start - 30), start
            ):  # "the bill"
                yield by_part[word], edit
        elif is_capital:
            is_used = any(map(is_known, terms(word)))
            if (start or not is_used) and (part := _meant(word, by_part, is_used)):
                yield by_part[part], None if is_used else edit
    for name in speakers:
        if re.fullmatch(f"[{CJK}]{{2,}}", name) and (start := text.find(name)) >= 0:
            yield name, (start, start + len(name), "我")


def _meant(word: str, names: dict[str, str], is_used: bool) -> str | None:
    """The name that a word shortens or mistypes. A word that the user has used is no typo."""
    alike = [name for name in names if name[:1] == word[0] and len(word) > 2]
    if longer := [name for name in alike if name.startswith(word)]:
        return longer[0]
    if not alike or is_used:
        return None
    return next(iter(difflib.get_close_matches(word, alike, 1, 0.74)), None)
