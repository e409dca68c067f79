"""WhatsApp's "Export chat", as Android and iOS write it in the phone's own language."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from vividmemory.errors import InvalidInputError
from vividmemory.interchange.batch import ImportBatch
from vividmemory.interchange.files import lines_in
from vividmemory.interchange.packing import Part, in_batches, or_problem, with_ids
from vividmemory.interchange.sniff import NOTES, WHATSAPP_CHAT, FileSample
from vividmemory.interchange.source import Member, opened
from vividmemory.interchange.times import DateOrder, TimeReader, days_in
from vividmemory.records.imports import ImportProblem

_STAMP = (
    r"(?P<day>\d{1,4}[./-] ?\d\d?[./-] ?\d{1,4})(?P<before>[^\d\]]{1,9}?)"
    r"(?P<clock>\d\d?[:.]\d\d(?:[:.]\d\d)?)(?P<after>[^\d\]:–-]{0,14}?)"
)
_ANDROID, _IOS = re.compile(rf" ?{_STAMP} [-–—] "), re.compile(rf" ?\[{_STAMP}\] ")
_SAID = re.compile(r"([^:\n]{1,100}): ?(.*)", re.DOTALL)
_QUOTE = re.compile(r'["“”„«»]')
_SPACES_AND_MARKS = {0xA0: " ", 0x202F: " ", **dict.fromkeys((0x200F, *range(0x202A, 0x202F)))}
_MARK = "\u200e"  # iOS puts it before all that the app itself says
_PLACEHOLDER = re.compile(
    r"<[^\W\d][^<>\n]{0,60}>|null|(This message was|You) deleted( this message)?\.?"
    r"|\S{1,200}\.(jpe?g|png|webp|gif|mp[34]|m4a|opus|pdf|vcf|docx?|xlsx?) \([^()\n]{1,30}\)"
)
_SUFFIX = re.compile(
    rf"(?:{_MARK}<[^<>\n]{{1,200}}>|{_MARK}\w+ omitted|<This message was edited>)\Z"
)
_HALVES_OF_THE_DAY = {
    **dict.fromkeys(("am", "vorm", "上午", "凌晨", "清晨", "早上", "午前", "오전", "ص"), 0),
    **dict.fromkeys(("pm", "nachm", "中午", "下午", "傍晚", "晚上", "午後", "오후", "م"), 12),
}
_FILLERS = "", "klo", "kl", "à", "às", "um", "uhr", "h"
_LINES_ABOVE_CHAT = 3
_COPY = re.compile(r" ?\(\d+\)\Z")


class _Entry(NamedTuple):
    line: int
    stamp: re.Match[str] | None
    text: str


def recognises(sample: FileSample) -> bool:
    notes = (name for name in sample.names if NOTES.fullmatch(name))
    if sample.path.is_dir() and not all(map(WHATSAPP_CHAT.fullmatch, notes)):
        return False
    is_text = sample.holds_files or sample.suffix in (".txt", "")
    return is_text and is_chat(sample.text, sample.names)


def is_chat(start: str, names: Iterable[str]) -> bool:
    """Whether a text starts with timed lines that name speakers.

    Without WhatsApp's own file name, half of them must: the others would be dropped as notices.
    """
    entries = list(_entries(start.splitlines(keepends=True)))
    timed = [entry for entry in entries if entry.stamp]
    spoken = [entry for entry in timed if _SAID.match(entry.text)]
    above = "" if not entries or entries[0].stamp else entries[0].text
    is_near_the_top = len([line for line in above.splitlines() if line]) <= _LINES_ABOVE_CHAT
    is_named = any(map(WHATSAPP_CHAT.fullmatch, names))
    return bool(spoken) and is_near_the_top and (is_named or 2 * len(spoken) >= len(timed))


def read(path: Path, date_order: DateOrder | None = None) -> Iterator[ImportBatch]:
    with opened(path) as source:
        chats = source.needed(WHATSAPP_CHAT, "WhatsApp chat")
        readers = [_time_reader(chat, date_order) for chat in chats]
        for chat, times in zip(chats, readers, strict=True):
            name = chat.path.stem
            if name == "_chat":  # iOS names only the zip
                outer = path.resolve() if source.holds_files else path.resolve().parent
                name = chat.path.parent.name or outer.name.removesuffix(".zip")
            yield from in_batches(name, with_ids(_parts(chat, _COPY.sub("", name), times)))
        yield ImportBatch(name=path.name, unplaced=source.unread(chats))


def _entries_of(chat: Member) -> Iterator[_Entry]:
    with chat.open() as file:
        yield from _entries(lines_in(file, chat.path))


def _entries(lines: Iterable[str]) -> Iterator[_Entry]:
    """Yield each timed line with those that continue it, and first any text above them."""
    start, stamp, held = 1, None, list[str]()
    for number, line in enumerate(lines, 1):
        bare = line.translate(_SPACES_AND_MARKS).lstrip(_MARK)
        # Lines that were copied from a chat into a message have the form of iOS, on any phone.
        forms = [stamp.re] if stamp else [_ANDROID, _IOS]
        if found := next(filter(None, (form.match(bare) for form in forms)), None):
            if stamp or "".join(held).strip():
                yield _Entry(start, stamp, "".join(held).strip())
            start, stamp, held = number, found, [bare[found.end() :]]
        else:
            held.append(line)
    if stamp or "".join(held).strip():
        yield _Entry(start, stamp, "".join(held).strip())


def _time_reader(chat: Member, order: DateOrder | None) -> TimeReader:
    """Settle the order in the chat's dates by which are valid, and by the passing of time."""
    times = TimeReader(order)
    spelled = list(dict.fromkeys(entry.stamp["day"] for entry in _entries_of(chat) if entry.stamp))
    if not spelled:
        raise InvalidInputError(f"{chat.path} has no line that starts as a WhatsApp message does.")
    for day in spelled:
        times.learn(day)
    if order or not (readings := [days for days in map(days_in, spelled) if days]):
        return times
    series = {order: [days[order] for days in readings] for order in times.orders}
    # Few phones put a short year first. It shows in a last number that changes more than the first.
    if len(series) > 1 and "ymd" in series and not _changes_by_the_day(series["ymd"]):
        del series["ymd"]
    rising = {order for order, days in series.items() if all(a <= b for a, b in pairwise(days))}
    times.orders = rising or set(series)
    if len({tuple(series[order]) for order in times.orders}) > 1:
        raise InvalidInputError(
            f"{chat.path} is a WhatsApp chat whose dates, such as {spelled[-1]}, can be read in "
            f"several ways. Give its date_order: {' or '.join(sorted(times.orders))}."
        )
    return times


def _changes_by_the_day(days: list[date]) -> bool:
    return len({day.day for day in days}) > len({day.year for day in days})


def _parts(chat: Member, session: str, times: TimeReader) -> Iterator[Part]:
    for entry in _entries_of(chat):
        origin = f"{chat.path}, line {entry.line}"
        if entry.stamp:
            yield from or_problem(origin, _message(entry.stamp, entry.text, session, times))
        else:
            yield ImportProblem(origin, "This text is above the first message, and has no time.")


def _message(stamp: re.Match[str], text: str, session: str, times: TimeReader) -> Iterator[Part]:
    # A colon within a group's quoted name makes its notice look like a message.
    if not (said := _SAID.fullmatch(text)) or len(_QUOTE.findall(said[1])) % 2:
        if "\n" in text:
            raise InvalidInputError("The text below this notice has no time or speaker of its own.")
        yield "notice"
        return
    name, words = said[1].strip(f"~ {_MARK}"), _SUFFIX.sub("", said[2]).strip()
    first, _, caption = words.partition("\n")
    if not first or first.startswith(_MARK) or _PLACEHOLDER.fullmatch(first.strip()):
        yield "attachment or notice"
        words = caption.strip()
    if words:
        day = times.read(stamp["day"].replace(" ", "")).date()
        at = datetime.combine(day, _clock(stamp))
        yield {"role": "user", "name": name, "content": words, "at": at, "session": session}


def _clock(stamp: re.Match[str]) -> time:
    hour, minute, second, *_ = *map(int, re.split("[:.]", stamp["clock"])), 0
    for side in stamp["before"], stamp["after"]:
        word = "".join(filter(str.isalpha, side)).lower()
        if word in _HALVES_OF_THE_DAY:
            hour = hour % 12 + _HALVES_OF_THE_DAY[word]
        elif word not in _FILLERS:
            raise InvalidInputError(
                f"Its time has the unknown word {side.strip()!r}. Set the phone to a 24-hour "
                "clock, and export the chat again."
            )
    try:
        return time(hour, minute, second)
    except ValueError:
        raise InvalidInputError(f"{stamp['clock']} is not a time of day. Correct it.") from None
