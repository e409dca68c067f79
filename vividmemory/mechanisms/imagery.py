"""A picture fades in steps (Kosslyn 1980), and its words remain (Paivio 1986)."""

from vividmemory.config.mechanisms import ImageryConfig
from vividmemory.records.images import Clarity


def clarity(vividness: float, rules: ImageryConfig) -> Clarity:
    if not rules.enabled or vividness >= rules.vivid_above:
        return "vivid"
    return "faded" if vividness >= rules.faded_above else "description"
