"""What a writer asserts, as opposed to what they ask, quote or suppose."""

import re
from functools import cache

_OPENING = 2000  # characters: the cost of a turn must not grow with its length

_CODE = r"(?s)```.*?(?:```|\Z)|`[^`\n]+`|https?://[!-~]+"
_QUOTED = r'(?m)"[^"\n]*"|“[^“”\n]*”|「[^「」\n]*」|《[^《》\n]*》|^>.*'
_SENTENCE = r"(?:[^.!?\n。！？]+|\.(?:(?=\w)|(?<=[DM]r\.)|(?<=Ms\.)|(?<=Mrs\.)))+[.!?。！？]*"
_CLAUSE_BREAK = r"(, |; | [-–] |[，；—])"
_OPENS_QUESTION = (
    r"(?i)\W*(?:(?:so|and|but|hey|ok) )?(?:(?:what|when|where|why|how|who|which)(?:'s| (?:if|do"
    r"|does|did|is|are|was|were|can|should|would|will|am))|(?:do|does|did|am|is|are|was|were|can"
    r"|could|should|would|will|have) (?:i|you|we|my)\b)"
)
_ASKS_IN_CHINESE = r"[吗嗎][\W]*$|是不是|有没有|要不要|该不该|会不会|为什么|什么时候|怎么办|如何"
_SUPPOSES = (
    r"(?i)\b(?:if|unless|whenever|in case|suppose|imagine|pretend|wish|whether|dreamt|dreamed)\b"
    r"|如果|假如|要是|万一|假设|每当|梦[到见]"
)


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compiles on first use, so that importing a module of patterns costs nothing."""
    return re.compile(pattern)


def prose_of(text: str) -> str:
    """The opening of a text, without code and links."""
    opening = text[:_OPENING].replace("’", "'")
    return compiled(_CODE).sub("\n", opening) if "`" in opening or "://" in opening else opening


def split_sentences(prose: str) -> list[str]:
    return compiled(_SENTENCE).findall(prose)


def statements(text: str) -> list[str]:
    """The sentences of a text's opening, each cut short where it starts to ask or suppose."""
    prose = prose_of(text)
    if '"' in prose or ">" in prose or not prose.isascii():
        prose = compiled(_QUOTED).sub("…", prose)
    return list(filter(None, map(_asserted, split_sentences(prose))))


def _asserted(sentence: str) -> str:
    parts = compiled(_CLAUSE_BREAK).split(sentence)
    clauses = parts[::2]
    if "?" in sentence or "？" in sentence:
        clauses.pop()
    count = next((i for i, clause in enumerate(clauses) if _asks(clause)), len(clauses))
    said = "".join(parts[: 2 * count - 1]) if count else ""
    if supposition := compiled(_SUPPOSES).search(said):
        said = said[: supposition.start()]
    return said.strip(" \t\r.!。！,，")


def _asks(clause: str) -> bool:
    return bool(
        compiled(_OPENS_QUESTION).match(clause)
        or (not clause.isascii() and compiled(_ASKS_IN_CHINESE).search(clause))
    )
