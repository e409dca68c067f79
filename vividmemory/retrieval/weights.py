"""The fitted weights. `benchmarks/fit.py` writes the file."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from vividmemory.retrieval.gate import CLUES
from vividmemory.retrieval.signals import SIGNALS
from vividmemory.storage.column import Scores

FILE = Path(__file__).with_suffix(".toml")


@dataclass(frozen=True, slots=True)
class Weights:
    """In log-odds, and in the order of `SIGNALS` and of `CLUES`."""

    signals: Scores
    gate: Scores


@cache
def fitted(with_vectors: bool) -> Weights:
    tables = tomllib.loads(FILE.read_text(encoding="utf-8"))[
        "hybrid" if with_vectors else "keyword"
    ]
    return Weights(
        np.array([tables["signals"][name] for name in SIGNALS]),
        np.array([tables["gate"][name] for name in CLUES]),
    )
