"""One user's passages as columns, so that filters and signals work on whole arrays."""

from collections.abc import Collection, Sequence

import numpy as np

from vividmemory.records import Memory, Period, Strength
from vividmemory.storage.column import Column, Mask, Rows


class Labels:
    """A column of names, kept as small numbers."""

    def __init__(self) -> None:
        self.codes: dict[str | None, int] = {None: 0}
        self.column = Column(np.int32)

    def extend(self, names: Sequence[str | None]) -> None:
        self.column.extend([self.codes.setdefault(name, len(self.codes)) for name in names])

    def among(self, names: Collection[str | None]) -> Mask:
        wanted = np.zeros(len(self.codes), np.bool_)
        wanted[[self.codes[name] for name in names if name in self.codes]] = True
        mask: Mask = wanted[self.column.values]
        return mask


class Passages:
    """A short memory is one row and a long one several. Rows are in the order of writing."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self.texts: list[str] = []
        self.alive = Column(np.bool_)
        self.at = Column(np.float64)
        self.kind, self.role, self.session, self.workspace = Labels(), Labels(), Labels(), Labels()
        self.importance = Column(np.float64)
        self.stability = Column(np.float64)
        self.reinforced_at = Column(np.float64)
        self._dates = Column(np.int32, 3)  # row, first day, last day

    def __len__(self) -> int:
        return len(self.ids)

    def add(self, memories: Sequence[Memory], texts: Sequence[str]) -> None:
        """Add one row for each text, whose memory stands at the same index."""
        self._dates.extend(
            [
                (row, period.start.toordinal(), period.end.toordinal())
                for row, memory in enumerate(memories, len(self))
                for period in memory.dates
            ]
        )
        self.ids += [memory.id for memory in memories]
        self.texts += texts
        self.alive.extend([True] * len(texts))
        self.at.extend([memory.at.timestamp() for memory in memories])
        self.kind.extend([memory.kind for memory in memories])
        self.role.extend([memory.role for memory in memories])
        self.session.extend([memory.session for memory in memories])
        self.workspace.extend([memory.workspace for memory in memories])
        self.importance.extend([memory.importance for memory in memories])
        self.stability.extend([1.0] * len(texts))
        self.reinforced_at.extend([0.0] * len(texts))

    def remove(self, row: int) -> None:
        self.alive.values[row] = False
        self.texts[row] = ""

    def set_strength(self, row: int, strength: Strength) -> None:
        self.stability.values[row] = strength.stability
        self.reinforced_at.values[row] = strength.reinforced_at.timestamp()

    def mentioning(self, period: Period) -> Rows:
        """The rows that speak of a day in `period`."""
        rows, first, last = self._dates.values.T
        found: Rows = rows[(first <= period.end.toordinal()) & (last >= period.start.toordinal())]
        return found
