"""Text and Markdown, a file or a folder of them. A paragraph or a list item is a note."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from vividmemory.errors import InvalidInputError
from vividmemory.interchange import whatsapp
from vividmemory.interchange.batch import ImportBatch, Note, failed
from vividmemory.interchange.columns import folded, spelled_time, unused_dates
from vividmemory.interchange.files import lines_of
from vividmemory.interchange.markdown import FIRST_LINE
from vividmemory.interchange.packing import Part, in_batches
from vividmemory.interchange.sniff import CONVERSATIONS, NOTES, FileSample
from vividmemory.interchange.source import opened
from vividmemory.interchange.times import DateOrder, TimeReader
from vividmemory.interchange.wrapping import unwrapped
from vividmemory.records.imports import ImportProblem

_MARKDOWN = ".md", ".markdown"
_LONGEST_HEADING = 500  # characters; it is repeated in each note under it
_FRONT_MATTER = re.compile(
    r"\A\s*(---|\+\+\+)[^\S\n]*\n\s*(\w[\w -]*[:=].*?)\n(?:\1|\.\.\.)[^\S\n]*(?:\n|\Z)", re.DOTALL
)
_PROPERTY = re.compile(r"^(\w[\w -]*)[:=](.*(?:\n[ -].*)*)", re.MULTILINE)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = re.compile(
    r"(?i)(?:\[\[)?(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d{4}年\d\d?月\d\d?日|\d\d?[-/.]\d\d?[-/.]\d{4}"
    rf"|\d\d?(?:st|nd|rd|th)? {_MONTH},? \d{{4}}|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}})"
    r"(?!\d)(?:\]\])?:?"
)
_HAS_A_DAY = re.compile(r"\d{4}|\d[-/.]\d\d?[-/.]\d")
_TEMPLATE = re.compile(r"\{\{|<%")
_BULLET = re.compile(r"\A\s*(?:[-*+]|\d+[.)])\s*")
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
_HEAD = 8_192  # characters


class _Block(NamedTuple):
    headings: list[str]
    words: str
    as_written: str


def recognises(sample: FileSample) -> bool:
    is_zip = sample.holds_files and not sample.path.is_dir()
    return not is_zip and any(map(NOTES.fullmatch, sample.names))


def read(path: Path, date_order: DateOrder | None = None) -> Iterator[ImportBatch]:
    if not path.is_dir():
        yield from in_batches(path.name, _parts(path, path.name, date_order))
        return
    with opened(path) as source:
        members, exports = source.named(NOTES), source.named(CONVERSATIONS)
        unread = source.unread([*members, *exports])
    for name in (str(member.path) for member in members):
        try:
            yield from in_batches(name, _parts(path / name, name, date_order, is_one_of_many=True))
        except (InvalidInputError, OSError) as error:
            yield failed(name, error)
    for export in exports:
        yield failed(str(export.path), "It is a chat export, and no note. Import it by itself.")
    yield ImportBatch(name=path.name, unplaced=unread)


def _parts(
    path: Path, name: str, date_order: DateOrder | None, is_one_of_many: bool = False
) -> Iterator[Part]:
    text = "".join(lines_of(path))
    if text.startswith(FIRST_LINE):  # as notes, what was sealed would come back open
        raise InvalidInputError(f"{path} is an export for reading. Import a jsonl export instead.")
    if "\0" in text:
        raise InvalidInputError(f"{path} is not text. Save it as UTF-8.")
    if not (text.strip() or is_one_of_many):
        yield ImportProblem(name, "It is empty. Check that it was saved or downloaded whole.")
    is_markdown, properties = path.suffix.lower() in _MARKDOWN, {}
    if is_one_of_many and not is_markdown and whatsapp.is_chat(text[:_HEAD], [path.name]):
        raise InvalidInputError("It is a WhatsApp chat, and no note. Import it by itself.")
    if front := _FRONT_MATTER.match(text):
        properties = {
            k.strip().lower(): v.strip().strip("\"'") for k, v in _PROPERTY.findall(front[2])
        }
        text = text[front.end() :]
    unplaced: list[str] = []
    written = _date_in(properties, unplaced) or _day_in(path.stem)
    blocks = list(_blocks(text, unplaced) if is_markdown else _paragraphs(text))
    days = [next(filter(None, map(_day_in, block.headings[::-1])), written) for block in blocks]
    times = TimeReader(date_order)
    for day in {written, *days}:
        times.learn(day)
    yield from unplaced
    for (headings, words, as_written), day in zip(blocks, days, strict=True):
        topic = next((f"{title}: " for title in headings[::-1] if not _DAY.fullmatch(title)), "")
        try:
            at = times.read(day) if day else None
        except InvalidInputError as error:
            yield ImportProblem(f"{name}, {topic + words:.60}", str(error))
            continue
        details = {"at": at, "source": name[-200:], "metadata": properties}
        key = f"{at} {' '.join((topic + as_written).split())}"
        yield Note(key=key, label=topic + words, content=topic + words, details=details)


def _date_in(properties: dict[str, str], unplaced: list[str]) -> str | None:
    """Take the date of writing out of a page's properties."""
    time, keys = spelled_time({folded(key): value for key, value in properties.items()})
    if _TEMPLATE.search(time.get("at", "")):
        unplaced.append("date that its template did not fill in")
        return None
    # "time: 20 minutes" and "sent: false" are ordinary properties.
    if keys != ["date"] and not _HAS_A_DAY.search(time.get("at", "")):
        unplaced += unused_dates(properties)
        return None
    for key in [key for key in properties if folded(key) in keys]:
        del properties[key]
    return str(time["at"]).replace("[[", "").replace("]]", "")


def _day_in(title: str) -> str | None:
    """Return the date that starts the text. "Plans for 2031-05-02" was not written then."""
    return day[1] if (day := _DAY.match(title)) else None


def _paragraphs(text: str) -> Iterator[_Block]:
    """Split text at its blank lines or, if it has none, at every line that was not wrapped."""
    headings: list[str] = []
    paragraphs = _BLANK_LINE.split(text.strip())
    if len(paragraphs) == 1:
        paragraphs = unwrapped(text.strip().split("\n"))
    for paragraph in map(str.strip, paragraphs):
        first, _, rest = paragraph.partition("\n")
        if _DAY.fullmatch(first.strip()):  # as in a diary
            headings, paragraph = [first.strip()], rest.strip()
        if paragraph:
            yield _Block(headings, _unwrapped(paragraph), paragraph)


def _unwrapped(words: str) -> str:
    has_code = "```" in words or "~~~" in words
    return words if has_code else "\n".join(unwrapped(words.split("\n")))


def _blocks(text: str, unplaced: list[str]) -> Iterator[_Block]:
    """Split Markdown into blocks, each with the headings that it stands under."""
    from markdown_it import MarkdownIt

    text = text.replace("\xa0", " ")  # pasted from a page, it would hide a bullet or a heading
    lines, tokens = text.split("\n"), MarkdownIt().disable("inline").parse(text)
    headings: dict[str, str] = {}
    unused = False
    for index, token in enumerate(tokens):
        is_item = token.type == "list_item_open" and token.level == 1
        if not token.map or (token.level and not is_item) or token.tag in ("ul", "ol", "hr"):
            continue
        words = "\n".join(map(str.rstrip, lines[slice(*token.map)])).strip()
        if token.type == "heading_open" and len(tokens[index + 1].content) <= _LONGEST_HEADING:
            unplaced += ["heading with nothing under it"] * (unused and token.tag <= max(headings))
            headings = {tag: title for tag, title in headings.items() if tag < token.tag}
            headings[token.tag], unused = tokens[index + 1].content, True
        elif words.startswith("<!--") and words.endswith("-->"):
            unplaced.append("comment")
        elif words := _BULLET.sub("", words) if is_item else words:
            is_prose, unused = is_item or token.type == "paragraph_open", False
            yield _Block(list(headings.values()), _unwrapped(words) if is_prose else words, words)
    unplaced += ["heading with nothing under it"] * unused
