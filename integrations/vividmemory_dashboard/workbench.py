"""The open store, and the settings file that it was opened with."""

import os
import stat
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from vividmemory import InvalidInputError, VividMemory, VividMemoryError

_CREDENTIALS = {"llm_url": "llm_key", "chroma": "chroma.headers"}  # by where each is sent


def _system_clock() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True, slots=True)
class Setting:
    name: str
    """Its key in the file, or `section.key`."""
    value: Any
    """Masked already, if it holds a secret."""
    default: Any
    source: str
    """One of "default", "file", "environment" and "option". The last two win over the file."""
    is_masked: bool = False
    description: str = ""
    choices: Sequence[Any] = ()
    """All the values that it can have, if they are few."""
    suggestions: Sequence[str] = ()
    is_text: bool = False
    """Whether its value is typed as it is, and not as JSON."""


@dataclass(frozen=True, slots=True)
class Opened:
    memory: VividMemory
    settings: Sequence[Setting]
    clock: Callable[[], datetime] = _system_clock
    """The one that `memory` was given."""

    def setting(self, name: str) -> Setting | None:
        return next((one for one in self.settings if one.name == name), None)


Opener = Callable[[Path], Opened]
"""Opens the store with the settings in a TOML file, which may not exist. It refuses bad ones."""


class Workbench:
    def __init__(self, opener: Opener, file: Path) -> None:
        self.file, self._opener = file, opener
        self._opened = opener(file)
        self._requests: Counter[int] = Counter()
        self._quiet, self._editing = threading.Condition(), threading.Lock()

    @contextmanager
    def using(self) -> Iterator[Opened]:
        """Yield the open store, which stays open even if the settings change meanwhile."""
        with self._quiet:
            opened = self._opened
            self._requests[id(opened)] += 1
        try:
            yield opened
        finally:
            with self._quiet:
                self._requests[id(opened)] -= 1
                self._quiet.notify_all()

    def change(self, name: str, value: Any) -> None:
        """Set one setting or, with None, reset it. The file changes only if the store opens so."""
        with self._editing:
            self._check_is_ours(name)
            if value is not None:
                self._check_takes_no_credential_along(name)
            try:
                opened = self._install(_edited(self._read(), name, value), name)
            except OSError as error:
                raise VividMemoryError(
                    f"Cannot save {self.file}: {error.strerror}. Name another with --config."
                ) from error
            with self._quiet:
                old, self._opened = self._opened, opened
        threading.Thread(target=self._retire, args=(old,), daemon=True).start()

    def close(self) -> None:
        self._opened.memory.close()

    def _retire(self, old: Opened) -> None:
        with self._quiet:
            self._quiet.wait_for(lambda: not self._requests[id(old)])
        old.memory.close()

    def _check_is_ours(self, name: str) -> None:
        if (setting := self._opened.setting(name)) is None:
            raise InvalidInputError(f"There is no setting {name!r:.60}. Reload the page.")
        if setting.source in ("environment", "option"):
            raise InvalidInputError(
                f"{name} is set by an option or the environment, which wins over the file. "
                "Start the dashboard without it."
            )

    def _check_takes_no_credential_along(self, name: str) -> None:
        """Refuse a change that would send a masked secret to a server of the page's choice."""
        credential = self._opened.setting(_CREDENTIALS.get(name, ""))
        if credential and credential.value:
            raise InvalidInputError(
                f"{credential.name} would be sent to this new address. Remove it, set {name}, "
                "and then give it again."
            )

    def _read(self) -> tomlkit.TOMLDocument:
        try:
            return tomlkit.parse(self.file.read_bytes().decode("utf-8-sig"))
        except FileNotFoundError:
            return tomlkit.document()
        except (TOMLKitError, UnicodeDecodeError) as error:
            raise InvalidInputError(f"{self.file} is not valid TOML: {error}. Fix it.") from None

    def _install(self, text: str, name: str) -> Opened:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        target = self.file.resolve()  # a link into someone's dotfiles stays a link
        # Tried beside the file, as a relative path in it starts there.
        with _draft(self.file.parent, text) as trial:
            try:
                opened = self._opener(trial)
            except VividMemoryError as error:
                raise InvalidInputError(str(error).replace(str(trial), str(self.file))) from error
        try:
            with _draft(target.parent, text) as draft:
                if target.exists():
                    draft.chmod(_mode_after(target, opened.setting(name)))
                draft.replace(target)
        except OSError:
            opened.memory.close()
            raise
        return opened


def _mode_after(file: Path, edited: Setting | None) -> int:
    """Return the file's new mode: as it was, but a secret is not left for all to read."""
    mode = stat.S_IMODE(file.stat().st_mode)
    return mode & ~stat.S_IRWXO if edited and edited.is_masked and edited.value else mode


@contextmanager
def _draft(folder: Path, text: str) -> Iterator[Path]:
    """Write a draft of the file that only its owner can read, as it may hold a key."""
    handle, name = tempfile.mkstemp(".toml", ".vividmemory-", folder)
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(handle)
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)


def _edited(document: tomlkit.TOMLDocument, name: str, value: Any) -> str:
    section, _, key = name.rpartition(".")
    # `chroma` is both a setting and a section. In TOML, the section then has it as its `url`.
    if isinstance(document.get(name), dict):
        section, key = name, "url"
    elif isinstance(url := document.get(section), str) and value is not None:
        del document[section]
        document[section] = {"url": url}
    if section and value is not None and section not in document:
        document[section] = tomlkit.table()
    table: Any = document.get(section, {}) if section else document
    if not isinstance(table, dict):
        raise InvalidInputError(f"{section} must be a [section] of the settings file. Fix it.")
    if value is None:
        if key in table:
            del table[key]
        return document.as_string()
    try:
        table[key] = value
    except TOMLKitError:
        raise InvalidInputError(f"TOML has no null. Leave it out of {name}.") from None
    return document.as_string()
