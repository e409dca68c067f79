"""What checking a store returns."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Check:
    """One part of a store, and how it was found."""

    name: Literal["file", "records", "strengths", "encoder", "index", "chroma"]
    status: Literal["ok", "repaired", "failed", "skipped"]
    detail: str
    """What was examined or, for a failure, its cause and remedy."""
