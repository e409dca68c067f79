from collections.abc import Iterator
from random import Random

from vividmemory.config.mechanisms import VolvaConfig
from vividmemory.mechanisms.findings import Finding, Life


def changed_feelings(life: Life, rules: VolvaConfig, rng: Random) -> Iterator[Finding]:
    yield from ()


def bridges(life: Life, rules: VolvaConfig, rng: Random) -> Iterator[Finding]:
    yield from ()


def crowded_days(life: Life, rules: VolvaConfig) -> Iterator[Finding]:
    yield from ()
