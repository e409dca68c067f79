"""The files in what is imported: a folder, a zip or one file. Nothing is unpacked to disk."""

import io
import os
import re
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from vividmemory.errors import InvalidInputError
from vividmemory.interchange import json_file
from vividmemory.records.imports import ImportProblem

# OpenAI's privacy portal puts such a zip inside its own, and Claude's manifest links to several.
_INNER_ZIP = re.compile(r"(?i)conversations.*\.zip")
# Real exports shrink about tenfold. zipfile reads no more than a member declares.
_GREATEST_RATIO = 100
_HARMLESS_SIZE = 10_000_000
_BOUNDED_METHODS = ZIP_STORED, ZIP_DEFLATED  # with bzip2 or LZMA, it unpacks first and cuts after
_WORTH_NAMING = "memories", "projects"
MAX_DIRECTORY = 64_000_000  # bytes: some 400,000 files, each of which zipfile makes an object of


@dataclass(frozen=True, slots=True)
class Member:
    """One file of a source."""

    path: PurePosixPath
    """Within the source. A zip inside it counts as a folder."""
    opener: Callable[[], IO[bytes]]
    size: int = 0
    packed_size: float = 0
    """Both sizes are 0 unless it is in a zip."""
    method: int = ZIP_STORED

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open it for reading. Any damage that is met raises `InvalidInputError`."""
        with _reading_a_zip(), self.opener() as file:
            yield file

    def records(self) -> Iterator[tuple[str, Any]]:
        """Yield its JSON records with their places. What cannot be read comes as a problem."""
        try:
            with self.open() as file:
                yield from json_file.records(file, str(self.path))
        except InvalidInputError as error:
            reason = str(error).removeprefix(f"{self.path}, ")
            yield str(self.path), ImportProblem(str(self.path), reason)


@dataclass(frozen=True, slots=True)
class Source:
    """The visible files of a folder or a zip, sorted by path, or one file."""

    path: Path
    members: list[Member]
    holds_files: bool

    def named(self, pattern: re.Pattern[str]) -> list[Member]:
        """Return the members whose names match. A lone file is taken whatever its name."""
        try:
            return _safe([m for m in self.members if not self.holds_files or _matches(pattern, m)])
        except InvalidInputError as error:
            raise InvalidInputError(f"{self.path}: {error}") from None

    def needed(self, pattern: re.Pattern[str], what: str) -> list[Member]:
        """Return what `named` does, and raise if that is nothing."""
        if not (members := self.named(pattern)):
            raise InvalidInputError(f"{self.path} holds no {what}. Check the path and the format.")
        return members

    def beside(self, pattern: re.Pattern[str]) -> list[Member]:
        """Return what `named` does, but never a lone file."""
        return self.named(pattern) if self.holds_files else []

    def unread(self, read: Collection[Member]) -> Counter[str]:
        """Count the other members by their kind, for a report."""
        paths = {member.path for member in self.members} - {member.path for member in read}
        return Counter(
            f"file {path.name if path.stem in _WORTH_NAMING else '*' + path.suffix.lower():.40}"
            for path in paths
        )


@contextmanager
def opened(path: Path) -> Iterator[Source]:
    """Open a path, and the zips of conversations inside it."""
    with ExitStack() as stack:
        try:
            members = [Member(PurePosixPath(path.name), partial(_open, path))]
            if holds_files := path.is_dir() or _is_zip(path):
                members = list(_on_disk(path)) if path.is_dir() else _unzipped(members[0], stack)
                for inner in _safe([m for m in members if _matches(_INNER_ZIP, m)]):
                    members.remove(inner)
                    members += _unzipped(inner, stack, inner.path)
        except InvalidInputError as error:
            raise InvalidInputError(f"{path}: {error}") from None
        yield Source(path, sorted(members, key=lambda member: member.path), holds_files)


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in (b"PK\3\4", b"PK\5\6")


def _matches(pattern: re.Pattern[str], member: Member) -> bool:
    return bool(pattern.fullmatch(member.path.name))


def _is_visible(path: PurePosixPath) -> bool:
    return not any(part.startswith(".") and part != ".." for part in path.parts)


def _on_disk(folder: Path) -> Iterator[Member]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for file in (Path(parent, name) for name in names if not name.startswith(".")):
            if file.is_file():
                path = PurePosixPath(file.relative_to(folder).as_posix())
                yield Member(path, partial(_open, file))


class _ListedWithinLimit(io.BufferedReader):
    """zipfile takes the list of members in one read, and so is stopped before it parses any."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > MAX_DIRECTORY:
            raise InvalidInputError(
                f"The zip holds too many files: their list is over {MAX_DIRECTORY:,} bytes. "
                "Unpack conversations.json and import that."
            )
        return super().read(size)


def _unzipped(zip: Member, stack: ExitStack, prefix: PurePosixPath | None = None) -> list[Member]:
    with _reading_a_zip():
        raw: Any = stack.enter_context(zip.opener())
        file = stack.enter_context(_ListedWithinLimit(raw))
        archive = stack.enter_context(ZipFile(file))
        real_size = zip.packed_size or file.seek(0, os.SEEK_END)
    # Members may overlap, or lie in a zip that is itself packed.
    share = min(1, real_size / (sum(info.compress_size for info in archive.infolist()) or 1))
    return [
        Member(
            prefix / path if prefix else path,
            partial(archive.open, info),
            info.file_size,
            info.compress_size * share,
            info.compress_type,
        )
        for info in archive.infolist()
        if not info.is_dir()
        and _is_visible(path := PurePosixPath(info.filename.replace("\\", "/")))
    ]


@contextmanager
def _reading_a_zip() -> Iterator[None]:
    try:
        yield
    except (BadZipFile, zlib.error, EOFError, RuntimeError) as error:  # the last: a password
        raise InvalidInputError(
            f"The zip cannot be read ({error!s:.80}). Download it again, or unpack it yourself."
        ) from None


def _safe(members: list[Member]) -> list[Member]:
    if any(member.method not in _BOUNDED_METHODS for member in members):
        raise InvalidInputError(
            "The zip is not packed with deflate, as exports are, so its size cannot be checked. "
            "If you trust it, unpack it and import the folder."
        )
    size, packed = sum(m.size for m in members), round(sum(m.packed_size for m in members))
    if size > max(_HARMLESS_SIZE, packed * _GREATEST_RATIO):
        raise InvalidInputError(
            f"The zip would grow from {packed:,} to {size:,} bytes, as a zip bomb does. "
            "If you trust it, unpack it and import the folder."
        )
    return members
