from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True, slots=True)
class Period:
    """A run of calendar days in the user's time zone, both ends included."""

    start: date
    end: date
