"""Telling the line breaks of wrapped text from those that its writer meant."""

import re
from collections.abc import Sequence
from itertools import pairwise
from unicodedata import east_asian_width

_STARTS_AN_ITEM = re.compile(r"\s*(?:[-*+•>|#]+\s|\d{1,3}[.)]\s|\d{4}-\d\d-\d\d|[^\s:]{1,20}:\s)")
_ENDS_A_SENTENCE = re.compile(r"[.!?:。！？：…][\"'”’)）」]{0,2}\Z")
_CANNOT_END_ONE = re.compile(
    r"(?i)(?:[,，、]|\b(?:an?|the|my|our|of|to|and|or|but|not|no|never|with|that|is|am|are|was))\Z"
)
_NARROWEST = 30  # columns
_SLACK = 0.9  # a person who breaks lines by hand does not fill each


def unwrapped(lines: Sequence[str]) -> list[str]:
    """Return the lines, with each that only continues the one before joined to it."""
    lines = [line.rstrip() for line in lines]
    if len(lines) < 2:
        return lines
    margin = max(map(_width, lines))
    is_punctuated = bool(_ENDS_A_SENTENCE.search(lines[-1][-3:]))
    is_capitalised = not lines[0].lstrip()[:1].islower()
    full, unfinished = [], []
    for line, after in pairwise(lines):
        may_go_on = bool(line and after) and not _STARTS_AN_ITEM.match(after)
        word = "".join(after.split(maxsplit=1)[:1])
        needed = _width(line) + (2 if _is_wide(word[:1]) else 1 + _width(word))
        full.append(may_go_on and margin >= _NARROWEST and needed > _SLACK * margin)
        is_open = may_go_on and not _ENDS_A_SENTENCE.search(line[-3:])
        is_long = _width(line) >= _NARROWEST
        starts_small = word[:1].islower() and word[1:] == word[1:].lower()
        signs = (
            full[-1] and is_punctuated,
            starts_small
            and is_capitalised
            and (is_long or (is_punctuated and len(line.split()) > 1)),
            (is_long or starts_small) and _CANNOT_END_ONE.search(line[-9:]),
        )
        unfinished.append(is_open and any(signs))
    # In text that is wrapped, a sentence may also happen to end at the margin.
    is_wrapped = any(a and b for a, b in zip(full, unfinished, strict=True))
    joined = [[lines[0]]]
    for line, is_full, goes_on in zip(lines[1:], full, unfinished, strict=True):
        if goes_on or (is_full and is_wrapped):
            has_no_spaces = _is_wide(joined[-1][-1][-1]) and _is_wide(line.lstrip()[0])
            is_korean = "가" <= line.lstrip()[0] <= "힣"
            joined[-1] += ["" if has_no_spaces and not is_korean else " ", line.lstrip()]
        else:
            joined.append([line])
    return list(map("".join, joined))


def _is_wide(character: str) -> bool:
    return bool(character) and east_asian_width(character) in "WF"


def _width(text: str) -> int:
    return len(text) if text.isascii() else len(text) + sum(map(_is_wide, text))
