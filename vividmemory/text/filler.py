"""Messages that say nothing: greetings, thanks and acknowledgements."""

import re
from collections.abc import Sequence

from vividmemory.text.languages import content_words, language_of, pleasantries
from vividmemory.text.terms import terms_of_token, tokens
from vividmemory.text.words import CHINESE_FILLER, FILLER_WORDS

_LONGEST_FILLER = 80
_CHINESE_FILLER = re.compile("|".join(sorted(CHINESE_FILLER, key=len, reverse=True)))


def is_filler(text: str, its_tokens: Sequence[str] | None = None) -> bool:
    if len(text) > _LONGEST_FILLER:
        return False
    if its_tokens is None or not text.isascii():
        its_tokens = tokens(_CHINESE_FILLER.sub(" ", text))
    rest = [word for word in its_tokens if word not in FILLER_WORDS and terms_of_token(word)]
    if pleasantries().isdisjoint(rest):
        return not rest
    return pleasantries().issuperset(content_words(rest, language_of(text, its_tokens)))
