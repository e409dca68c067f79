"""Dates in English and Chinese text, resolved against the day on which it was written."""

from vividmemory.text.dates.cues import asks_when, speaks_of_time
from vividmemory.text.dates.finder import DateMention, find_dates

__all__ = ["DateMention", "asks_when", "find_dates", "speaks_of_time"]
