"""The words that a model was trained to find before a query, and before a passage."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from vividmemory.config.engine import EncoderConfig


class Prefixes(NamedTuple):
    query: str = ""
    passage: str = ""

    def overruled(self, config: EncoderConfig) -> "Prefixes":
        """Return these, except where the settings name another."""
        return Prefixes(
            self.query if config.query_prefix is None else config.query_prefix,
            self.passage if config.passage_prefix is None else config.passage_prefix,
        )


_REPRESENT = Prefixes("Represent this sentence for searching relevant passages: ")
_INSTRUCT = "Instruct: Given a web search query, retrieve relevant passages that answer the query\n"
# From the model cards. Many of these models do not carry their prefixes in their files.
_FAMILIES = {
    r"e5-.*instruct": Prefixes(f"{_INSTRUCT}Query: "),
    r"e5-(small|base|large)": Prefixes("query: ", "passage: "),
    r"bge-(small|base|large)-zh": Prefixes("为这个句子生成表示以用于检索相关文章："),
    r"bge-(small|base|large)": _REPRESENT,
    r"mxbai-embed-large": _REPRESENT,
    r"arctic-embed(2|-.*v2)": Prefixes("query: "),
    r"arctic-embed": _REPRESENT,
    r"nomic-embed-text|modernbert-embed": Prefixes("search_query: ", "search_document: "),
    r"embeddinggemma": Prefixes("task: search result | query: ", "title: none | text: "),
    r"qwen3-embedding": Prefixes(f"{_INSTRUCT}Query:"),
}


def by_name(name: str) -> Prefixes:
    """Return the prefixes of the family that a model's name or folder belongs to, if any."""
    for pattern, prefixes in _FAMILIES.items():
        if re.search(rf"(?<![a-z0-9])(?:{pattern})", name.lower()):
            return prefixes
    return Prefixes()


def from_prompts(prompts: Mapping[str, str]) -> Prefixes:
    """Return those among a sentence-transformers model's own prompts, which go by several names."""

    def first(*names: str) -> str:
        return next(filter(None, map(prompts.get, names)), "")

    return Prefixes(
        first("query", "search_query", "retrieval.query"),
        first("document", "passage", "corpus", "search_document", "retrieval.passage"),
    )
