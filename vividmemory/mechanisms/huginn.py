from collections.abc import Iterator

from vividmemory.config.mechanisms import HuginnConfig
from vividmemory.mechanisms.findings import Finding, Life


def moved_feelings(life: Life, rules: HuginnConfig) -> Iterator[Finding]:
    yield from ()


def themes(life: Life, rules: HuginnConfig) -> Iterator[Finding]:
    yield from ()


def unfollowed_intentions(life: Life, rules: HuginnConfig) -> Iterator[Finding]:
    yield from ()
