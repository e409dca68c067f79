"""Binding a folder to a workspace."""

import os
from pathlib import Path

from vividmemory.access import validate
from vividmemory.errors import InvalidInputError

MARKER = ".vividmemory-workspace"


def find_workspace(folder: str | os.PathLike[str] = ".", *, default: str | None = None) -> str:
    """The name in the nearest marker file, in this folder or above it, or else `default`."""
    start = Path(folder).expanduser().resolve()
    if not start.is_dir():
        raise InvalidInputError(f"{start} is no folder. Pass one that is in the workspace.")
    for marker in (parent / MARKER for parent in (start, *start.parents)):
        if os.path.lexists(marker):
            try:
                name = marker.read_text(encoding="utf-8-sig").strip()
            except (OSError, ValueError) as error:
                raise InvalidInputError(
                    f"Cannot read {marker}: {error}. Save it as UTF-8."
                ) from error
            if len(name.splitlines()) != 1:
                raise InvalidInputError(f"{marker} must hold one line: the workspace's name.")
            return validate.name(name, "workspace")
    if default is not None:
        return validate.name(default, "workspace")
    raise InvalidInputError(
        f"There is no {MARKER} in {start} or above it. Create one that holds the workspace's "
        "name, or pass that name as workspace=."
    )
