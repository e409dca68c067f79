"""Samples a file, a folder or a zip, so that its format can be told."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice, takewhile
from pathlib import Path
from posixpath import commonpath
from typing import Any

from vividmemory.errors import InvalidInputError
from vividmemory.interchange.files import decoder_for
from vividmemory.interchange.source import Member, Source, opened
from vividmemory.records.imports import ImportProblem

JSON_SUFFIXES = ".json", ".jsonl", ".ndjson"

# The files by which an export is known in a folder or a zip. The first kind that is there counts.
CONVERSATIONS = re.compile(r"(?i)conversations(?:-(\d+))?\.json")
CLAUDE_MANIFEST = re.compile(r"(?i)manifest.*\.json")
SLACK_DAY = re.compile(r"(?i)\d{4}-\d\d-\d\d\.json")
TELEGRAM_RESULT = re.compile(r"(?i)result\.json")
AGENT_SESSION = re.compile(r"(?i).*\.jsonl")
WHATSAPP_CHAT = re.compile(r"(?i)(_chat|.*whatsapp.*)\.txt")
_LEADS = CONVERSATIONS, SLACK_DAY, TELEGRAM_RESULT, AGENT_SESSION, WHATSAPP_CHAT, CLAUDE_MANIFEST

NOTES = re.compile(r"(?i).*\.(txt|md|markdown)")
_RECORDS_SAMPLED = 20
_FILES_SAMPLED = 5
_HEAD = 8_192  # bytes


@dataclass(frozen=True, slots=True)
class FileSample:
    """What the readers are shown of a file, or of the leading files of a folder or a zip."""

    path: Path
    """A file or a folder that exists."""
    names: frozenset[str] = frozenset()
    """Those of the files in a folder or a zip."""
    holds_files: bool = False
    head: bytes = b""
    """A file's first bytes."""
    text: str = ""
    """Those bytes as text, if they are any."""
    first: Mapping[str, Any] = field(default_factory=dict)
    """The first JSON object that has any keys."""
    shapes: frozenset[frozenset[str]] = frozenset()
    """The keys of each of the first JSON objects."""

    @property
    def suffix(self) -> str:
        """The path's suffix, in lower case."""
        return self.path.suffix.lower()

    @property
    def keys(self) -> frozenset[str]:
        """Those of the first JSON object."""
        return frozenset(self.first)

    def has_shape(self, *keys: str) -> bool:
        """Whether one of the first JSON objects has all these keys."""
        return any(shape.issuperset(keys) for shape in self.shapes)


def sample_of(path: Path) -> FileSample:
    with opened(path) as source:
        leads, head, text = _leads(source), b"", ""
        first: dict[str, Any] = {}
        shapes = set()
        for lead in leads[:_FILES_SAMPLED]:
            head, text = (head, text) if head else _start_of(lead)
            for value in _first_values(lead, text):
                if isinstance(value, dict):
                    first = first or value
                    shapes.add(frozenset(value))
                elif (
                    isinstance(value, ImportProblem) and not first and source.beside(CONVERSATIONS)
                ):
                    raise InvalidInputError(f"{path}: {value.reason}")
        names = frozenset(member.path.name for member in source.members)
        return FileSample(path, names, source.holds_files, head, text, first, frozenset(shapes))


def _first_values(member: Member, text: str) -> Iterator[Any]:
    values = (value for _, value in islice(member.records(), _RECORDS_SAMPLED))
    if member.path.suffix.lower() in JSON_SUFFIXES:
        yield from values
    elif text.lstrip().startswith(("{", "[")):  # prose may quote JSON further down
        yield from takewhile(lambda value: not isinstance(value, ImportProblem), values)


def _leads(source: Source) -> list[Member]:
    """Return the files of the export that the source is. A folder of notes may only hold one."""
    for pattern in _LEADS:
        if (leads := source.named(pattern)) and not (
            source.path.is_dir() and _has_notes_away_from(leads, source)
        ):
            return leads
    return []


def _has_notes_away_from(leads: list[Member], source: Source) -> bool:
    home = commonpath([lead.path.parent for lead in leads])
    notes = (member.path for member in source.members if NOTES.fullmatch(member.path.name))
    return not all(note.is_relative_to(home) for note in notes)


def _start_of(member: Member) -> tuple[bytes, str]:
    with member.open() as file:
        decoder = decoder_for(file)
        head = file.read(_HEAD)
    try:
        return head, decoder.decode(head)
    except UnicodeError:  # a database, or a file whose reader will say what is wrong
        return head, ""
