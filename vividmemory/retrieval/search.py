"""Hybrid search: keywords, meaning and dates."""

from dataclasses import dataclass
from datetime import datetime, time

import numpy as np

from vividmemory.config import RecallConfig
from vividmemory.embedding.encoder import Vectors
from vividmemory.mechanisms.vividness import DAY, vividness
from vividmemory.records import Hit
from vividmemory.storage.column import Mask, best
from vividmemory.storage.view import UserView
from vividmemory.text.dates import find_dates
from vividmemory.text.filler import is_filler
from vividmemory.text.terms import terms

_CANDIDATES = 50
_DATE_WEIGHT = 0.4
_RELEVANT_COSINE = 0.22
_RELEVANT_SHARE_OF_TERMS = 0.3


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    vector: Vectors | None
    now: datetime


def search(
    view: UserView, query: Query, allowed: Mask, limit: int, config: RecallConfig, *, gated: bool
) -> list[Hit]:
    passages, count = view.passages, max(limit, _CANDIDATES)
    words = set(terms(query.text))
    keyword = view.keywords.scores(dict.fromkeys(words, 1.0)) * allowed
    dated = np.zeros(len(passages), np.bool_)
    for mention in find_dates(query.text, query.now.date(), looking_back=True):
        start, end = (
            datetime.combine(day, time.min, query.now.tzinfo).timestamp()
            for day in (mention.period.start, mention.period.end)
        )
        dated |= (passages.at.values >= start) & (passages.at.values < end + DAY)
        dated[passages.mentioning(mention.period)] = True
    lexical = (keyword / (keyword.max(initial=0) or 1) + dated) * allowed
    rows = best(lexical, count)
    rows = rows[lexical[rows] > 0]
    meaning = np.zeros(len(rows))
    if view.vectors and query.vector is not None:
        rows = np.union1d(rows, view.vectors.nearest(query.vector, count, allowed))
        meaning = view.vectors.matrix.values[rows] @ query.vector
    age = query.now.timestamp() - passages.reinforced_at.values[rows]
    vivid = vividness(passages.importance.values[rows], age, passages.stability.values[rows])
    signals = {
        "keyword": keyword[rows] / (keyword.max(initial=0) or 1),
        "meaning": meaning,
        "date": _DATE_WEIGHT * dated[rows],
        "vividness": config.vividness_weight * vivid,
    }
    scores = np.sum(list(signals.values()), axis=0)
    hits: dict[str, Hit] = {}
    for index in np.lexsort((-rows, -scores)):
        memory, text = view.memory_at(rows[index]), passages.texts[rows[index]]
        if len(hits) == limit:
            break
        if gated:
            shares_terms = len(words & set(terms(text))) > _RELEVANT_SHARE_OF_TERMS * len(words)
            means_it = meaning[index] > _RELEVANT_COSINE and query.text.isascii()
            if is_filler(text) or not (shares_terms or means_it or dated[rows[index]]):
                continue
        parts = {name: float(values[index]) for name, values in signals.items()}
        hits.setdefault(memory.id, Hit(memory, float(scores[index]), parts, text))
    return list(hits.values())
