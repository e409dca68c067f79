"""From the general words of a question to the particular words of its answer."""

import tomllib
from functools import cache
from pathlib import Path

from vividmemory.text.terms import first_terms


def related_terms(term: str) -> frozenset[str]:
    return _related().get(term, frozenset())


@cache
def _related() -> dict[str, frozenset[str]]:
    related: dict[str, frozenset[str]] = {}
    topics = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    for topic in topics.values():
        asks, tells = first_terms(topic["asks"]), first_terms(topic["tells"])
        for term in asks:
            related[term] = related.get(term, frozenset()) | asks | tells
    return related
