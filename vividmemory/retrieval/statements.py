"""How a user's statements match a query: in meaning, and by their area of life."""

from functools import cached_property

import numpy as np

from vividmemory.embedding.encoder import Vectors
from vividmemory.statements.intent import Intent
from vividmemory.storage.column import Mask, Rows, Scores, best
from vividmemory.storage.replica.replica import Replica
from vividmemory.storage.replica.statements import Statements

_SEEDS = 40
_MOST_SCANNED = 3_000


class StatementMatches:
    """Arrays have one value for each of the statements that `numbers` names."""

    def __init__(self, statements: Statements, numbers: Rows, cosines: Scores, intent: Intent):
        self._statements, self._intent, self.numbers = statements, intent, numbers
        self.meaning: Scores = cosines[:, 0]
        self.need: Scores = cosines[:, 1]
        """How like it is to what people have said that such a query needs."""

    @cached_property
    def tells(self) -> Mask:
        """Whether it says something, as opposed to asking for something."""
        return self._statements.tells(self.numbers)

    @cached_property
    def lasting(self) -> Scores:
        lasting: Scores = self._statements.lasting.values[self.numbers]
        return lasting

    @cached_property
    def binding(self) -> Scores:
        binding: Scores = self._statements.binding.values[self.numbers]
        return binding

    @cached_property
    def is_vital(self) -> Mask:
        return self._statements.has(self.numbers, "vital") & self.tells

    @cached_property
    def in_area(self) -> Scores:
        """The chance that the query touches one of its areas of life."""
        statements, found = self._statements, np.zeros(len(self.numbers))
        areas, main = (
            statements.areas.values[self.numbers],
            statements.main_area.values[self.numbers],
        )
        for area, chance in self._intent.areas.items():
            np.maximum(
                found, ((areas >> area & 1) * 0.7 + (main >> area & 1) * 0.3) * chance, out=found
            )
        return found

    @cached_property
    def in_slot(self) -> Scores:
        """The chance that the query asks for what it sets."""
        slots = self._statements.slots
        chances = np.array([self._intent.slots.get(name or "", 0.0) for name in slots])
        found: Scores = chances[self._statements.slot.values[self.numbers]]
        return found


def notable_rows(
    replica: Replica, intent: Intent, need: Vectors | None, allowed: Mask, best_rows: Rows
) -> Rows:
    """Return the rows of the lasting statements that match best, however long their turns are.

    Those that were said in the same sitting as one of `best_rows` count as matching.
    """
    statements, sittings = replica.statements, replica.passages.sitting
    numbers, vectors = statements.notable.values, statements.notable_vectors
    is_near = np.zeros(len(sittings.codes))
    is_near[sittings.column.values[best_rows]] = 1
    is_near = is_near[sittings.column.values[statements.row.values[numbers]]]
    scanned: Rows | slice = slice(None)
    if len(numbers) > _MOST_SCANNED:
        every = StatementMatches(statements, numbers, np.zeros((0, 2)), intent)
        claim = every.in_area * (every.binding + every.is_vital) + every.in_slot + is_near
        scanned = (claim > 0).nonzero()[0]
        scanned = scanned[best(claim[scanned], _MOST_SCANNED // 3)]
        numbers = numbers[scanned]
    cosines = np.zeros(len(numbers))
    if need is not None and vectors is not None:
        cosines += vectors.values[scanned] @ need
    found = StatementMatches(statements, numbers, np.zeros((0, 2)), intent)
    rows = statements.row.values[numbers]
    claim = found.in_area * (found.binding + found.is_vital) + found.in_slot + is_near[scanned] / 3
    scores = (cosines + 0.4 * claim) * (allowed[rows] & statements.alive.values[numbers])
    top = best(scores, _SEEDS)
    chosen: Rows = rows[top[scores[top] > 0]]
    return chosen
