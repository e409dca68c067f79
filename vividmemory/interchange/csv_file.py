"""CSV: a row is a chat message if the table says who sent it, and otherwise a note."""

import csv
import json
import re
import threading
from collections import Counter, deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from vividmemory.errors import InvalidInputError
from vividmemory.interchange import columns
from vividmemory.interchange.batch import ImportBatch, Note
from vividmemory.interchange.columns import KEYS, TIME_KEYS, Conventions, Fields, folded
from vividmemory.interchange.files import lines_of
from vividmemory.interchange.packing import Part, in_batches, with_ids
from vividmemory.interchange.sniff import FileSample
from vividmemory.interchange.times import DateOrder
from vividmemory.records.imports import ImportProblem

_COLUMNS = {
    **{field: keys for field, keys in KEYS.items() if field != "at"},
    "content": ("content", "text", "memory", "message", "note", "notes", "内容", "body"),
    **{field: (field,) for field in ("importance", "emotion")},
}
_DETAILS = "at", "importance", "emotion", "privacy", "expires", "metadata"
_LINES_ABOVE_HEADER = 20
_LINES_TRIED_AGAIN = 100
_LONGEST_CELL = 4_000_000
_NUMBER = re.compile(r"\d{1,3}([.,]\d{1,9})?([eE][+-]?\d{1,2})?")
_TOTAL = re.compile(r"(?i)((grand |sub-?)?totals?|sum|合计|总计)[:：]?")
_RULE = re.compile(r"[-:=`]*")  # under a pasted table's header, or its closing fence
_field_limit_lock = threading.Lock()


def recognises(sample: FileSample) -> bool:
    return not sample.holds_files and sample.suffix in (".csv", ".tsv")


def read(path: Path, date_order: DateOrder | None = None) -> Iterator[ImportBatch]:
    yield from in_batches(path.name, with_ids(_Table(path, date_order).parts()))


class _Table:
    """Reads a file through before any row is used, so a bad byte is found in time, too."""

    def __init__(self, path: Path, date_order: DateOrder | None) -> None:
        self._path = path
        self._above, self._delimiter, self._header = _find_header(path)
        self._names = list(map(folded, self._header))
        self._keys = {
            field: key
            for field, keys in _COLUMNS.items()
            if (key := next((key for key in keys if key in self._names), None))
        }
        widths, senders = Counter[int](), Counter[str | None]()
        for _, cells in self._rows():
            if isinstance(cells, list):
                widths[len(cells)] += 1
                senders[columns.sender_key(self._by_name(cells))] += 1
        # A program may end every row, but not the header, with a separator.
        self._width = max(len(self._header), max(widths, key=lambda n: (widths[n], -n), default=0))
        sender = max(filter(None, senders), key=senders.__getitem__, default=None)
        # Notes too have a "type", and some may be "tool" or "user".
        least = senders.total() * (0.9 if sender == "type" else 0.3)
        if "role" not in self._keys and sender and senders[sender] >= least:
            self._keys = {f: key for f, key in self._keys.items() if key != sender}
            self._keys["sender"] = sender
        self._conventions = Conventions(date_order, is_spreadsheet=True)
        for _, cells in self._rows():
            if isinstance(cells, list):
                self._conventions.learn(self._fields(cells))

    def parts(self) -> Iterator[Part]:
        """Yield each row as a message, a note or a problem."""
        for number, cells in self._rows():
            origin = f"{self._path.name}, line {number}"
            try:
                row = self._conventions.settled(self._fields(self._checked(cells)))
            except InvalidInputError as error:
                yield ImportProblem(origin, str(error))
                continue
            if row.get("at") is None:
                yield from columns.unused_dates(row["metadata"])
            is_chat = not self._keys.keys().isdisjoint({"role", "sender"})
            yield {**row, "origin": origin} if is_chat else _note(row, f"line {number}")

    def _checked(self, cells: list[str] | csv.Error) -> list[str]:
        if isinstance(cells, csv.Error):
            raise InvalidInputError(
                f"This is not valid CSV ({cells}). Close its quotes, and double those in a cell."
            )
        if len(cells) > self._width or any(cells[len(self._header) :]):
            raise InvalidInputError("It has more cells than the header. Put the text in quotes.")
        words = [cell for cell in cells if any(map(str.isalpha, cell))]
        if len(words) == 1 and _TOTAL.fullmatch(words[0]):
            raise InvalidInputError("It is a row of totals, and no memory. Delete it.")
        return cells

    def _by_name(self, cells: list[str]) -> dict[str, str]:
        return dict(reversed(list(zip(self._names, cells, strict=False))))

    def _fields(self, cells: list[str]) -> Fields:
        given = self._by_name(cells)
        row: Fields = {field: given.get(key) or None for field, key in self._keys.items()}
        time, time_keys = columns.spelled_time(given)
        used = {self._names.index(key) for key in (*self._keys.values(), *time_keys)}
        others = {
            name or f"column {index + 1}": cell
            for index, (name, cell) in enumerate(zip(self._header, cells, strict=False))
            if cell and index not in used
        }
        for field in "importance", "emotion", "privacy":
            if columns.is_absent(row.get(field)):
                row[field] = None
        if _NUMBER.fullmatch(row["importance"] or ""):
            row["importance"] = float(row["importance"].replace(",", "."))
        return row | time | {"metadata": others | _metadata(row.get("metadata"))}

    def _rows(self) -> Iterator[tuple[int, list[str] | csv.Error]]:
        lines = islice(enumerate(lines_of(self._path), 1), self._above + 1, None)
        for number, cells in _parsed(lines, self._delimiter, len(self._header)):
            is_row = isinstance(cells, csv.Error) or not all(map(_RULE.fullmatch, cells))
            if is_row and cells != self._header:
                yield number, cells


def _note(row: Fields, label: str) -> Note:
    content = row.get("content") or ""
    return Note(
        key=json.dumps([content, *map(row.get, ("id", "at", "name", "session"))], default=str),
        label=label,
        content=content,
        details={field: row.get(field) for field in _DETAILS},
        fields={"speaker": row.get("name"), "session": row.get("session")},
    )


def _metadata(cell: str | None) -> dict[str, Any]:
    try:
        value = json.loads(cell or "{}")
    except (ValueError, RecursionError):
        value = cell
    return value if isinstance(value, dict) else {"metadata": value}


def _parsed(
    lines: Iterator[tuple[int, str]], delimiter: str, width: int
) -> Iterator[tuple[int, list[str] | csv.Error]]:
    """Yield each row, or why it is none, with the number of its first line.

    An open quote swallows the lines after it, so those are read again. One of them that is
    narrower than `width` is more likely the rest of the broken cell than a row.
    """
    taken: list[tuple[int, str]] = []
    again: deque[tuple[int, str]] = deque()
    swallowed_up_to = 0

    def take() -> str | None:
        if len(taken) >= _LINES_TRIED_AGAIN and taken[0][0] <= swallowed_up_to:
            return None  # or a file of open quotes would take quadratic time
        if line := again.popleft() if again else next(lines, None):
            taken.append(line)
        return line[1] if line else None

    while True:
        taken.clear()
        try:
            if (cells := _first_row(iter(take, None), delimiter)) is None:
                return
        except csv.Error as error:
            yield taken[0][0], error
            again.extendleft(reversed(taken[1:]))
            swallowed_up_to = max(swallowed_up_to, taken[-1][0])
        else:
            is_rest = taken[0][0] <= swallowed_up_to and any(cells) and len(cells) < width
            yield taken[0][0], csv.Error("it follows an open quote") if is_rest else cells


def _first_row(lines: Iterator[str], delimiter: str, strict: bool = True) -> list[str] | None:
    """Read a row that may have long cells. The limit is the whole process's, so it is put back."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    with _field_limit_lock:
        before = csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
        try:
            cells = next(reader, None)
        finally:
            csv.field_size_limit(before)
    return None if cells is None else [cell.strip() for cell in cells]


def _find_header(path: Path) -> tuple[int, str, list[str]]:
    """Return the count of lines above the header, its delimiter and its cells.

    A title may be "Notes", so the line with the most known columns wins.
    """
    known = {*TIME_KEYS, *(key for keys in _COLUMNS.values() for key in keys)}
    found = []
    for above, line in enumerate(islice(lines_of(path), _LINES_ABOVE_HEADER)):
        for delimiter in ",;\t|":
            cells = _first_row(iter([line[:_LONGEST_CELL]]), delimiter, strict=False) or []
            if not (names := set(map(folded, cells))).isdisjoint(_COLUMNS["content"]):
                is_no_title = names - {""} != {"notes"}
                found.append(((len(names & known), is_no_title), above, delimiter, cells))
    if not found:
        raise InvalidInputError(
            f'{path} has no column named "content" or "text". Name the columns in its first row.'
        )
    return max(found, key=lambda candidate: candidate[0])[1:]
