from datetime import datetime

import pytest

from vividmemory import InvalidInputError
from vividmemory.interchange.times import read_time


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("2026-03-19", "2026-03-19T00:00"),
        (20260319, "2026-03-19T00:00"),
        (" 2026-03-19 14:30:00Z ", "2026-03-19T14:30Z"),
        ("2026-03-19T14:30:00+08:00", "2026-03-19T06:30Z"),
        (1773930600, "2026-03-19T14:30Z"),
        ("1773930600.5", "2026-03-19T14:30:00.5Z"),
        (1773930600_000, "2026-03-19T14:30Z"),
        (1773930600_000_000_000, "2026-03-19T14:30Z"),
        ("2026/03/04", "2026-03-04T00:00"),
        ("19/03/2026", "2026-03-19T00:00"),
        ("3/19/2026 2:30 PM", "2026-03-19T14:30"),
        ("3/19/26 14:30", "2026-03-19T14:30"),
        ("19. 3. 2026 14:30", "2026-03-19T14:30"),
        ("14:30 19.03.2026", "2026-03-19T14:30"),
        ("4 March 2026", "2026-03-04T00:00"),
        ("Thu, 19 Mar 2026 14:30:00 GMT", "2026-03-19T14:30Z"),
        ("Thu Mar 19 2026 15:30:00 GMT+0100 (Central European Time)", "2026-03-19T14:30Z"),
        ("2026年3月4日 14:30", "2026-03-04T14:30"),
        ("2026年3月4日 下午2:30", "2026-03-04T14:30"),
        ("2026/3/4 上午9:05:00", "2026-03-04T09:05"),
        ("2026年3月4日 14时30分", "2026-03-04T14:30"),
        ("2026年3月4日下午2点30分5秒", "2026-03-04T14:30:05"),
    ],
)
def test_spellings(value, expected):
    assert read_time(value) == datetime.fromisoformat(expected)


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        ("03/04/2026", "could be 2026-03-04 or 2026-04-03"),
        ("19/03/26", "could be 2019-03-26 or 2026-03-19"),
        ("19-Mar-26", "four-digit year"),
        ("31/31/2026", "not a date"),
        ("March 2026", "lacks its day"),
        ("14:30", "lacks its day"),
        ("2026-03-19 14:30 CST", "names the zone CST"),
        ("2026-02-30", "not a date"),
        ("yesterday", "not a date"),
        (0, "not a Unix time"),
        (46100.6, "not a Unix time"),
        (True, "not a Unix time"),
        ({"seconds": 1}, "not a Unix time"),
    ],
)
def test_a_doubtful_time_is_refused(value, reason):
    with pytest.raises(InvalidInputError, match=f"{reason}.*Write it as"):
        read_time(value)
