"""Counting a model's tokens without its tokeniser."""

import re

_ONE_TOKEN = re.compile(r"[A-Z]?[a-z]{1,6}|[A-Z]{1,2}|[0-9]{1,2}|[ \t]{2,8}|[^ \x80-\U0010ffff]")


def estimate_tokens(text: str) -> int:
    """An estimate that errs high, for English, Chinese and code alike."""
    other_bytes = len(text.encode(errors="replace")) - len(text.encode("ascii", errors="ignore"))
    # A Chinese character is three bytes, and up to two tokens on average.
    return len(_ONE_TOKEN.findall(text)) + (2 * other_bytes + 2) // 3
