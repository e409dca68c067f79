"""One user's records other than memories, by type and by the memories that they come from."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from vividmemory.records import Item

_I = TypeVar("_I", bound=Item)


class Items:
    def __init__(self) -> None:
        self._all: dict[str, Item] = {}
        self._by_type: dict[type[Item], dict[str, Any]] = defaultdict(dict)
        self._by_source: dict[str, dict[str, Item]] = {}
        self._positions: dict[str, int] = {}
        self._editions: Counter[type[Item]] = Counter()

    def __contains__(self, id: str) -> bool:
        return id in self._all

    def __iter__(self) -> Iterator[Item]:
        return iter(self._all.values())

    def get(self, id: str) -> Item | None:
        return self._all.get(id)

    def of(self, kind: type[_I]) -> Mapping[str, _I]:
        return self._by_type[kind]

    def citing(self, memory_id: str, kind: type[_I]) -> list[_I]:
        cited = self._by_source.get(memory_id)
        return [item for item in cited.values() if isinstance(item, kind)] if cited else []

    def withheld_by(self, id: str) -> list[Item]:
        return [item for item in self._all.values() if item.withheld_by == id]

    def position(self, id: str) -> int | None:
        """The change that first wrote it. Items are listed in this order."""
        return self._positions.get(id)

    def edition(self, kind: type[Item]) -> int:
        """It rises whenever an item of this type changes."""
        return self._editions[kind]

    def put(self, item: Item, position: int) -> None:
        if old := self._all.get(item.id):
            self._uncite(old)
        self._all[item.id] = self._by_type[type(item)][item.id] = item
        self._positions[item.id] = position
        self._editions[type(item)] += 1
        for source in item.sources:
            self._by_source.setdefault(source, {})[item.id] = item

    def discard(self, id: str) -> None:
        if item := self._all.pop(id, None):
            del self._by_type[type(item)][id], self._positions[id]
            self._editions[type(item)] += 1
            self._uncite(item)

    def _uncite(self, item: Item) -> None:
        for source in set(item.sources):
            del self._by_source[source][item.id]
            if not self._by_source[source]:
                del self._by_source[source]
