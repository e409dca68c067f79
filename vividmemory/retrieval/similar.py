"""How alike stored memories are to each other: by vectors or, without them, by words."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from vividmemory.config.mechanisms import GraphConfig
from vividmemory.mechanisms.edges import bonds, edge_rank
from vividmemory.records import Branch, Link, Memory
from vividmemory.storage.column import Mask, Rows, Scores
from vividmemory.storage.replica.replica import Replica
from vividmemory.text.terms import overlap, terms

_WORDS_TO_MEANING = 2.0  # texts that share a third of their words are as alike as a cosine of 2/3
_NEAREST_IN_TIME = 2


def most_alike(replica: Replica, memory: Memory, allowed: Mask, limit: int) -> list[Memory]:
    own, words = replica.rows[memory.id], replica.terms_of(memory.id)
    allowed[own.start : own.stop] = False
    if replica.vectors and replica.is_read(np.array(own[:1])).all():
        vectors = replica.vectors.matrix.values
        rows = replica.vectors.nearest(vectors[own.start], 3 * limit, allowed)
        likeness = (vectors[rows] @ vectors[own.start]).tolist()
    else:
        rows = np.unique(replica.keywords.rows_with(words))
        rows = rows[allowed[rows]]
        likeness = [overlap(words, set(replica.passages.terms[row])) for row in rows.tolist()]
    ids = dict.fromkeys(
        replica.passages.ids[row] for row in rows[np.argsort(likeness)[::-1]].tolist()
    )
    return [replica.memories[id] for id in list(ids)[:limit]]


def closest_pairs(
    replica: Replica, these: Sequence[Memory], those: Sequence[Memory], least: float
) -> list[tuple[Memory, Memory, float]]:
    """Each of `those` with the closest of `these`, if that is close enough. The closest first."""
    if not these or not those:
        return []
    first, second = (np.array([replica.rows[m.id][0] for m in side]) for side in (these, those))
    is_read = np.outer(replica.is_read(second), replica.is_read(first)) & bool(replica.vectors)
    table = np.zeros(is_read.shape, np.float32)
    if not is_read.all():
        ours, theirs = ([replica.terms_of(memory.id) for memory in side] for side in (these, those))
        table[:] = np.minimum(1, _WORDS_TO_MEANING * _overlaps(theirs, ours))
    if replica.vectors:
        vectors = replica.vectors.matrix.values
        np.copyto(table, vectors[second] @ vectors[first].T, where=is_read)
    closest = zip(table.argmax(axis=1).tolist(), those, table.max(axis=1).tolist(), strict=True)
    pairs = [
        (these[index], other, likeness) for index, other, likeness in closest if likeness >= least
    ]
    return sorted(pairs, key=lambda pair: -pair[2])


def _overlaps(rows: Sequence[set[str]], columns: Sequence[set[str]]) -> Scores:
    """Jaccard, for every pair at once: one by one, millions would hold up recalls for seconds."""
    having = defaultdict(list)
    for column, words in enumerate(columns):
        for word in words:
            having[word].append(column)
    indices = {word: np.array(found) for word, found in having.items()}
    shared = np.zeros((len(rows), len(columns)))
    for row, words in enumerate(rows):
        for word in words & indices.keys():
            shared[row, indices[word]] += 1
    sizes = np.add.outer(list(map(len, rows)), list(map(len, columns)))
    overlaps: Scores = shared / np.maximum(sizes - shared, 1)
    return overlaps


class Neighbours:
    """Each memory's strongest ties. They are found from it alone, so no graph is built."""

    def __init__(
        self, replica: Replica, rows: Rows, rules: GraphConfig, scopes: frozenset[str]
    ) -> None:
        """`rows` has the first row of each memory that may be seen, oldest first."""
        self._replica, self._rows, self._rules, self._scopes = replica, rows, rules, scopes
        self._places = np.full(len(replica.passages), -1)
        self._places[rows] = np.arange(len(rows))
        self._known: dict[str, list[Branch]] = {}

    def of(self, id: str) -> list[Branch]:
        """Return what is linked to it, and then the others from the strongest."""
        if id not in self._known:
            self._known[id] = self._find(id)
        return self._known[id]

    def around(self, centre: str, limit: int) -> list[str]:
        """Return the ids of so many memories, breadth first."""
        found = [centre]
        for id in found:  # it grows
            if len(found) >= limit:
                break
            found += [one.memory.id for one in self.of(id) if one.memory.id not in found]
        return found[:limit]

    def _find(self, id: str) -> list[Branch]:
        replica, rules = self._replica, self._rules
        memory, words = replica.memories[id], replica.terms_of(id)
        links: dict[str, dict[str, float]] = defaultdict(dict)
        for link in replica.items.citing(id, Link):
            for other in link.sources if link.scope in self._scopes else ():
                links[other][link.kind] = link.weight
        ties: dict[str, dict[str, float]] = {}
        for other in dict.fromkeys([*links, *self._met(memory, words)]):
            if other != id and self._places[replica.rows[other].start] >= 0:
                shared = overlap(words, replica.terms_of(other))
                own = bonds(memory, replica.memories[other], shared, rules) if rules.enabled else {}
                ties[other] = own | links.get(other, {})
        bonded = [other for other in ties if ties[other] and other not in links]
        bonded.sort(key=lambda other: edge_rank(ties[other]), reverse=True)
        return [
            Branch(replica.memories[other], max(ties[other].values()), ties[other])
            for other in (*filter(ties.get, links), *bonded[: rules.max_edges])
        ]

    def _met(self, memory: Memory, words: set[str]) -> list[str]:
        """A handful from each index, however large the store is."""
        replica, row = self._replica, self._replica.rows[memory.id].start
        place = self._places[row]
        around = self._rows[max(0, place - _NEAREST_IN_TIME) : place + _NEAREST_IN_TIME + 1]
        met = [replica.passages.ids[near] for near in around.tolist()]
        for cue in (words, set(terms(" ".join(memory.entities)))):
            met += replica.sharing_rare_terms(cue, row) + replica.sharing_rare_terms(cue)
        return met
