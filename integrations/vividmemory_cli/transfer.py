"""The subcommands that move memories in and out."""

import os
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Exit, Option

from vividmemory_cli import options, output
from vividmemory_cli.opening import has_store, open_memory, open_without_encoder
from vividmemory_cli.settings import KEYWORDS_ONLY, Settings, variable

if TYPE_CHECKING:
    from vividmemory.records import ImportReport


def import_path(
    settings: Settings,
    path: Annotated[str, Argument(help="An export, chat, table, note or folder.")],
    format: Annotated[
        str | None, Option(metavar="NAME", help="The format, if it is not recognised.")
    ] = None,
    from_user: Annotated[
        str | None, Option(metavar="ID", help="Whose records to take, if it has several users'.")
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None,
        Option(
            metavar="dmy|mdy|ymd",
            help="How to read 03/04/26, if the file's own dates leave that open.",
        ),
    ] = None,
    dry_run: options.DryRun = False,
    as_json: options.AsJson = False,
) -> None:
    """Add what a file or folder holds.

    Importing it again adds only what is new, so an interrupted import resumes.
    """
    from tempfile import TemporaryDirectory

    from vividmemory import InvalidInputError

    if not os.path.exists(os.path.expanduser(path)):  # noqa: PTH110, PTH111 (they never raise)
        raise InvalidInputError(f"Cannot read {path}: there is no such file. Check the path.")
    with ExitStack() as stack:
        if dry_run and not has_store(settings):
            scratch = stack.enter_context(TemporaryDirectory())
            settings = settings._replace(store=scratch, embedder=KEYWORDS_ONLY)
        memory = stack.enter_context(open_memory(settings, create=True))
        say = stack.enter_context(output.working_on("Importing"))
        report = memory.admin.import_file(
            path,
            format=format,
            from_user=from_user,
            date_order=date_order,
            dry_run=dry_run,
            progress=lambda so_far: say(_tally(so_far)),
        )
    if as_json:
        output.show_json(report)
    else:
        _show_report(report)
    if report.problems:
        raise Exit(output.PARTLY_DONE)


def export(
    settings: Settings,
    file: Annotated[str, Argument(help="The file to write.")],
    format: Annotated[
        str | None,
        Option(metavar="jsonl|markdown", help="Without it, markdown for a .md file, else jsonl."),
    ] = None,
    yes: options.Yes = False,
    as_json: options.AsJson = False,
) -> None:
    """Write all that a user has stored to a file, unencrypted."""
    chosen: Any = format or ("markdown" if file.lower().endswith(".md") else "jsonl")
    with open_without_encoder(settings) as memory:
        if os.path.isfile(os.path.expanduser(file)):  # noqa: PTH111, PTH113 (they never raise)
            output.confirm(f"Replace {file}?", yes=yes)
        with output.working_on("Exporting"), warnings.catch_warnings(record=True) as raised:
            warnings.simplefilter("always", UserWarning)  # whatever PYTHONWARNINGS says
            memory.admin.export(file, format=chosen)
    for warning in raised:
        output.tell(f"Warning: {warning.message}")
    if as_json:
        output.show_json({"file": file, "format": chosen, "user": settings.user})
    else:
        output.show(f"Exported the user {settings.user} to {file}, unencrypted.")


def backup(
    settings: Settings,
    folder: Annotated[str, Argument(help="A new or empty folder.")],
    as_json: options.AsJson = False,
) -> None:
    """Copy the whole store, even while it is in use.

    The copy holds every user, and opens as a store with the same key.
    """
    with open_without_encoder(settings) as memory, output.working_on("Backing up"):
        memory.admin.backup(folder)
    if as_json:
        output.show_json({"folder": folder, "encrypted": settings.encryption_key is not None})
    else:
        output.show(f"Backed up to {folder}. Open it with --store.")


def restore(
    settings: Settings,
    folder: Annotated[str, Argument(help="A folder that `vividmemory backup` made.")],
    yes: options.Yes = False,
    as_json: options.AsJson = False,
) -> None:
    """Put the whole store back to a backup of it, or fill a new store from any backup.

    If the backup has another key than the store, give that in VIVIDMEMORY_BACKUP_KEY.
    """
    from vividmemory import VividMemoryError

    is_new, backup_key = not has_store(settings), os.environ.get(variable("backup_key")) or None
    with open_memory(settings._replace(embedder=KEYWORDS_ONLY), create=True) as memory:
        if not is_new:  # even without users: it may hold shared spaces
            output.confirm("Discard all that has been stored since the backup?", yes=yes)
        try:
            with output.working_on("Restoring"):
                memory.admin.restore(folder, encryption_key=backup_key)
        except VividMemoryError:
            if is_new and not memory.admin.users():
                memory.close()
                _give_up_new_store(settings.store)
            raise
        users = len(memory.admin.users())
    if as_json:
        output.show_json({"folder": folder, "users": users})
    else:
        output.show(f"Restored {output.counted(users, 'user', 'users')} from {folder}.")


def _give_up_new_store(store: str) -> None:
    """An empty store under a mistyped key, or under none, would refuse the next try."""
    if "://" in store:
        output.tell(
            "The database now holds an empty store. To try again with another key, first drop "
            "the tables whose names begin with vividmemory."
        )
    else:
        for name in ("journal.sqlite3-created", "journal.sqlite3"):
            Path(store, name).expanduser().unlink()


def _tally(report: "ImportReport") -> str:
    memories = output.counted(report.memories, "memory", "memories")
    items = output.counted(report.items, "other record", "other records")
    return (
        f"{memories} and {items} {'would be ' if report.dry_run else ''}stored, "
        f"{report.already_there:,} already there, {report.skipped:,} skipped"
    )


def _show_report(report: "ImportReport") -> None:
    output.show(f"Read as {report.format}: {_tally(report)}.")
    if report.unplaced:
        output.show("")
        rows = [(f"{count:,}", name) for name, count in sorted(report.unplaced.items())]
        output.show_columns(("count", "had no home here"), rows)
    if report.problems:
        output.show("\nLeft out:")
        for problem in report.problems:
            output.show(f"  {output.one_line(f'{problem.name}: {problem.reason}')}")
