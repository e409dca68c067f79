"""Storing a record together with the memory by which recall finds it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from vividmemory.records import Kind, Memory
from vividmemory.services.encoding import Encoding
from vividmemory.services.perceiving import writing_perceived
from vividmemory.services.scope import Scope
from vividmemory.services.writer import draft
from vividmemory.storage.write import Write


@contextmanager
def recording(
    scope: Scope, kind: Kind, text: str, fields: Mapping[str, Any] | None = None
) -> Iterator[tuple[Write, Memory]]:
    drafts = [draft(scope, text, fields or {}, kind)]
    with writing_perceived(scope, drafts) as (write, (perceived,)):
        yield write, Encoding(scope, write).add(perceived)
