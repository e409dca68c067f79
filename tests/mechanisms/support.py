"""Records for the pure functions, made without a store."""

from datetime import UTC, datetime

import pytest

from vividmemory import EMOTIONS, Config, Memory
from vividmemory.records.memory import Strength

NOW = datetime(2026, 6, 17, 9, tzinfo=UTC)
DEFAULTS = Config()
OFF = {"enabled": False}


def about(expected):
    return pytest.approx(expected, abs=1e-3)


def a_memory(content="I keep bees", emotion="neutral", **fields):
    fields = {"at": NOW, "feeling": EMOTIONS[emotion], **fields}
    return Memory(id="m", content=content, emotion=emotion, **fields)


def a_strength(stability=3, **fields):
    return Strength(stability=stability, reinforced_at=NOW, **fields)


def signals(memory, query, note):
    """The named parts of one memory's score."""
    return next(hit.signals for hit in memory.recall(query) if hit.memory.id == note.id)
