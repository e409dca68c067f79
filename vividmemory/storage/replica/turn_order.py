"""The order of each conversation: which passage came before, and after, which."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from vividmemory.storage.column import Column

_LONGEST_PAUSE = 12 * 3600


class TurnOrder:
    """A long pause breaks a thread. A row with nothing before or after it points at itself."""

    def __init__(self) -> None:
        self.before, self.after = Column(np.intp), Column(np.intp)
        self._order: dict[Hashable, list[tuple[float, int]]] = defaultdict(list)

    def add(self, threads: Sequence[Hashable], times: Sequence[float]) -> None:
        first = len(self.before.values)
        for column in (self.before, self.after):
            column.extend(np.arange(first, first + len(times)))
        for row, (thread, at) in enumerate(zip(threads, times, strict=True), first):
            order = self._order[thread]
            index = bisect_left(order, (at, row))
            order.insert(index, (at, row))
            self._link(order, index)
            self._link(order, index + 1)

    def remove(self, thread: Hashable, at: float, row: int) -> None:
        order = self._order[thread]
        index = bisect_left(order, (at, row))
        del order[index]
        earlier, later = self.before.values[row], self.after.values[row]
        self.after.values[earlier], self.before.values[later] = earlier, later
        self._link(order, index)

    def latest(self, thread: Hashable, count: int) -> list[int]:
        return [row for _, row in self._order.get(thread, [])[-count:]]

    def last_until(self, thread: Hashable, at: float) -> int | None:
        order = self._order.get(thread, [])
        index = bisect_left(order, (at, len(self.before.values)))
        return order[index - 1][1] if index else None

    def _link(self, order: list[tuple[float, int]], index: int) -> None:
        """Join the row at `index` to the one before it."""
        if 0 < index < len(order):
            (then, earlier), (now, later) = order[index - 1], order[index]
            if now - then <= _LONGEST_PAUSE:
                self.after.values[earlier], self.before.values[later] = later, earlier
