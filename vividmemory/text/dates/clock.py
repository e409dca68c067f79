"""Times of day and short waits, in English and Chinese: "at 3pm", "in two hours", "下午三点半"."""

from datetime import UTC, date, datetime, time, timedelta

from vividmemory.text.dates.patterns import any_of, compiled, fold

_UNITS = "one two three four five six seven eight nine ten eleven twelve"
_NUMBERS: dict[str, float] = {word: n for n, word in enumerate(_UNITS.split(), 1)} | {
    "a": 1, "an": 1, "half a": 0.5, "half an": 0.5, "a couple of": 2, "a few": 3, "fifteen": 15,
    "twenty": 20, "thirty": 30, "forty": 40, "forty-five": 45, "fifty": 50, "ninety": 90,
    "a quarter of an": 0.25, "半": 0.5, "两": 2, "几": 3,
}  # fmt: skip
_DIGITS = "零一二三四五六七八九"
_COUNT = rf"\d{{1,3}}(?:\.\d)?|{'|'.join(sorted(_NUMBERS, key=len, reverse=True))}"
_CHINESE_COUNT = r"\d{1,3}|[一二三四五六七八九]?十[一二三四五六七八九]?|零?[一二两三四五六七八九]"
_WAITS = (
    rf"\b(?:in|after) (?:about )?(?P<count>{_COUNT})\s?(?P<half>and a half )?"
    rf"(?:(?P<hours>h(?:ou)?rs?|h)|min(?:ute)?s?)\b"
    rf"(?: (?:and )?(?:(?P<half_after>a half)|(?P<minutes>{_COUNT}) min))?",
    rf"(?P<lead>过)?(?P<count>{_CHINESE_COUNT}|[半几])个?(?P<half>半)?(?:(?P<hours>小时|钟头)|分钟)"
    rf"(?P<half_after>半)?(?:(?P<minutes>{_CHINESE_COUNT})分钟?)?(?(lead)|[以之]?后)",
)
_HOUR = rf"(?P<hour>\d\d?|{any_of(_UNITS)})(?:[:.](?P<minute>[0-5]\d))?"
# "My 3pm meeting" and "it starts at 3pm" time the event, when a reminder would be too late.
_OF_THE_EVENT = rf"\b(?:my|our|the|(?:is|starts|leaves|opens|closes) at) {_HOUR}"
_CLOCKS = (
    rf"(?<![:.])\b{_HOUR}\s?(?P<half>[ap])\.?m\b",
    rf"\bat {_HOUR}(?P<half>)"
    r"(?= (?:o'clock|to|that|about|on|in|this|next|tomorrow|today|tonight|please)\b|\s?[,.!?]|$)",
    rf"(?<![\d:.])(?!(?<=[早晚快慢多少好有])一点)(?P<hour>{_CHINESE_COUNT})(?:点(?![点儿东心])钟?|[:：](?=\d\d))"
    rf"(?P<minute>半|[一三]刻|{_CHINESE_COUNT})?(?P<half>)",
)
_FRACTIONS = {"半": 30, "一刻": 15, "三刻": 45}
# The hour that a part of the day stands for, if no other is given.
_PARTS = (
    (20, r"\btonight\b|(?<!last\s)\bnight\b|晚上|[今明]晚|夜里"),
    (18, r"(?<!good\s)\bevening\b|傍晚"),
    (14, r"(?<!good\s)\bafternoon\b|下午"),
    (12, r"\b(?:noon|midday|lunchtime)\b|中午"),
    (8, r"(?<!good\s)\bmorning\b|早上|早晨|上午|[今明]早|凌晨"),
    (24, r"\bmidnight\b|半夜|午夜"),
)
_EARLIEST_MEANT = 7  # a bare "at 3" is in the afternoon
_A_WHILE = timedelta(hours=1)


def find_time(text: str, now: datetime, day: date | None) -> datetime | None:
    """The moment that a text written `now` names: on `day`, or else the next such."""
    folded = fold(text)
    if wait := _wait(folded):
        return (now.astimezone(UTC) + wait).astimezone(now.tzinfo)
    part = next((hour for hour, words in _PARTS if compiled(words).search(folded)), None)
    readings = _clock(folded, part)
    if not readings and part is None:
        return None
    midnight = datetime.combine(day or now.date(), time.min, now.tzinfo)
    moments = [midnight + timedelta(hours=hours) for hours in readings or [part or 0]]
    if day and day != now.date():
        return moments[0]
    if ahead := [moment for moment in moments if moment > now]:
        return min(ahead)
    if day is None:
        return moments[0] + timedelta(days=1)
    return None if readings else now + _A_WHILE  # "tonight", said late in the evening


def _wait(folded: str) -> timedelta | None:
    for pattern in _WAITS:
        if match := compiled(pattern).search(folded):
            count = _number(match["count"]) + 0.5 * bool(match["half"] or match["half_after"])
            minutes = count * (60 if match["hours"] else 1) + _number(match["minutes"] or "0")
            return timedelta(minutes=minutes)
    return None


def _clock(folded: str, part: int | None) -> list[float]:
    """The hours since midnight that it may mean, the likeliest first."""
    folded = compiled(_OF_THE_EVENT).sub("", folded)
    match = next(filter(None, (compiled(pattern).search(folded) for pattern in _CLOCKS)), None)
    if not match:
        return []
    hour = _number(match["hour"])
    minute = _FRACTIONS.get(match["minute"]) or _number(match["minute"] or "0")
    if hour > 24 or minute > 59:
        return []
    if hour > 12 or (match["hour"][0] == "0" and not match["half"]):
        hours = [hour]
    elif match["half"]:
        hours = [hour % 12 + 12 * (match["half"] == "p")]
    elif part is None:
        hours = [hour + 12] if hour < _EARLIEST_MEANT else [hour, hour + 12]
    elif part >= 20 and hour % 12 < 5:  # the small hours of that night
        hours = [24 + hour % 12]
    else:
        hours = [hour % 12 + 12 * (part > 12 or (part == 12 and hour % 12 < _EARLIEST_MEANT))]
    return [hour + minute / 60 for hour in hours]


def _number(written: str) -> float:
    if (words := " ".join(written.split())) in _NUMBERS:
        return _NUMBERS[words]
    if written.isascii():
        return float(written)
    tens, ten, ones = written.rpartition("十")
    units = _DIGITS.index(ones[-1:].replace("两", "二") or "零")
    return units + (10 * _DIGITS.index(tens or "一") if ten else 0)
