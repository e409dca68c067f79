"""What mem0's `get_all` returns, saved as JSON: the whole result, its list, or JSON Lines."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, get_args

from vividmemory.errors import InvalidInputError
from vividmemory.interchange.batch import ImportBatch, Note
from vividmemory.interchange.json_file import records_of
from vividmemory.interchange.packing import OTHERS, Piece, owners_wanted, pack
from vividmemory.interchange.row import Row, key_of
from vividmemory.interchange.sniff import FileSample
from vividmemory.records import Role
from vividmemory.records.imports import ImportProblem

# The metadata is the application's own: a fraction there, or 1.0, may be on any scale.
_ON_OUR_SCALE = re.compile(r"1|([2-9]|10)(\.0)?")
_COUNT = re.compile(r"(\d{1,12})(\.0)?")
_DEFAULT_LIMITS = 20, 100  # of `get_all`, in mem0 2 and in mem0 1


def recognises(sample: FileSample) -> bool:
    is_chat = not sample.keys.isdisjoint({"content", "messages"})
    is_dump = not sample.keys.isdisjoint({"results", "memory"})
    return is_dump and not (is_chat or sample.holds_files)


def read(path: Path, from_user: str | None = None) -> Iterator[ImportBatch]:
    records: list[Any] = []
    beside: Counter[str] = Counter()
    pages: list[Row] = []
    problems: list[ImportProblem] = []
    for _, value in records_of(path):
        if isinstance(value, ImportProblem):
            problems.append(value)
        elif isinstance(value, dict) and "results" in value:
            others = {name: held for name, held in value.items() if name != "results"}
            beside.update(
                {name: len(held) for name, held in others.items() if isinstance(held, list)}
            )
            pages.append(Row(value))
            records += pages[-1].values("results")
        else:
            records += value if isinstance(value, list) else [value]
    memories = [record for record in records if isinstance(record, dict) and "memory" in record]
    if problems and not memories:
        raise InvalidInputError(f"{path}, {problems[0].reason}")
    if not memories:
        raise InvalidInputError(
            f'{path} holds no record with a "memory". Save the result of mem0\'s get_all as JSON.'
        )
    wanted = owners_wanted(path, {_owner(Row(record)) for record in memories}, from_user)
    yield from pack(path.name, records, partial(_memory, wanted))
    if missing := _missing(pages, records):
        problems.append(ImportProblem(path.name, missing))
    yield ImportBatch(name=path.name, unplaced=beside, problems=problems)


def _missing(pages: list[Row], records: list[Any]) -> str | None:
    """Say what shows that the dump is only a part of the store."""
    ids = [record.get("id") if isinstance(record, dict) else None for record in records]
    held = len({str(id) for id in ids if id}) + sum(not id for id in ids)
    counts = (_COUNT.fullmatch(str(page.get("count"))) for page in pages)
    total = max((int(count[1]) for count in counts if count), default=None)
    fetch = "Save the other pages of get_all too, and import them."
    if total and held < total:
        return f"It holds {held:,} of {total:,} memories. {fetch}"
    if pages and all(page.get("next") for page in pages):
        return f"Its last page says that more follow. {fetch}"
    if total is None and len(pages) <= 1 and held in _DEFAULT_LIMITS:
        return (
            f"It holds exactly {held} memories, where get_all stops by default, so more may be "
            "missing. Save it again with a top_k (in mem0 1, a limit) above their number."
        )
    return None


def _owner(row: Row) -> str:
    return str(row.pick("user_id").get("user_id", ""))


def _memory(wanted: set[str], row: Row) -> Iterator[Piece]:
    content = row.needed_text("memory")
    if _owner(row) not in wanted:
        yield OTHERS
        return
    at, edited = row.time("created_at"), row.time("updated_at")
    metadata = row.pick("agent_id", "app_id", "categories") | row.mapping("metadata")
    told_by = row.text("attributed_to")
    if (role := row.text("role") or told_by) and role not in get_args(Role):
        metadata, role = {"role": role} | metadata, None
    importance = _ON_OUR_SCALE.fullmatch(str(metadata.get("importance")))
    row.ignore("hash")
    yield Note(
        key=row.text("id") or key_of(content, at, _owner(row)),
        content=content,
        details={
            "at": at or edited,
            "importance": float(importance[0]) if importance else None,
            "emotion": metadata.get("emotion"),
            "expires": row.deadline("expiration_date"),
            "metadata": metadata,
        },
        fields={
            "role": role,
            "speaker": row.text("actor_id"),
            "session": row.text("run_id"),
            "restated_at": edited if at and edited != at else None,
        },
    )
