"""Messages that say nothing: greetings, thanks and acknowledgements."""

import re
from collections.abc import Sequence
from itertools import filterfalse

from vividmemory.text.terms import terms_of_token, tokens
from vividmemory.text.words import CHINESE_FILLER, FILLER_WORDS

_LONGEST_FILLER = 80
_CHINESE_FILLER = re.compile("|".join(sorted(CHINESE_FILLER, key=len, reverse=True)))


def is_filler(text: str, its_tokens: Sequence[str] | None = None) -> bool:
    if len(text) > _LONGEST_FILLER:
        return False
    if its_tokens is None or not text.isascii():
        its_tokens = tokens(_CHINESE_FILLER.sub(" ", text))
    return not any(map(terms_of_token, filterfalse(FILLER_WORDS.__contains__, its_tokens)))
