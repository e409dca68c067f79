"""Messages that say nothing: greetings, thanks and acknowledgements."""

import re

from vividmemory.text.terms import terms_of_token, tokens
from vividmemory.text.words import CHINESE_FILLER, FILLER_WORDS

_LONGEST_FILLER = 80
_CHINESE_FILLER = re.compile("|".join(sorted(CHINESE_FILLER, key=len, reverse=True)))


def is_filler(text: str) -> bool:
    return len(text) <= _LONGEST_FILLER and all(
        token in FILLER_WORDS or not terms_of_token(token)
        for token in tokens(_CHINESE_FILLER.sub(" ", text))
    )
