"""The subcommands that remove memories, or decide about those that are withheld."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from vividmemory_cli import options, output
from vividmemory_cli.opening import open_to_forget, open_without_encoder
from vividmemory_cli.settings import Settings

if TYPE_CHECKING:
    from vividmemory import VividMemory
    from vividmemory.records import Forgotten

_PARTS = {"memories": "memory", "copies": "copy", "replies": "reply", "derived": "derived"}
_MOST_LISTED = 20
_DRY_RUN = "This was a dry run: nothing was changed."

_Removal = Callable[[bool], Sequence["Forgotten"]]
"""Takes whether it is a dry run."""


def forget(
    settings: Settings,
    consent: options.Consent,
    ids: Annotated[list[str] | None, Argument(help="The memories' ids.")] = None,
    everything: Annotated[bool, Option("--all", help="Erase all that the user has.")] = False,
    session: options.InSession = None,
) -> None:
    """Remove memories for good, with their copies and the replies that repeat them."""
    from vividmemory import InvalidInputError, NotFoundError

    if bool(ids) == everything:
        raise InvalidInputError("Give either the ids of memories, or --all.")
    if everything and session is not None:
        raise InvalidInputError("--all erases every session. Drop --session, or give ids.")
    with open_to_forget(settings) as memory:
        if everything:
            _erase(memory, consent)
            return
        scoped = memory.scoped(session=session)
        doomed = [scoped.get(id) for id in dict.fromkeys(ids or ())]  # a wrong id stops them all

        def remove(is_dry: bool) -> list["Forgotten"]:
            reports = []
            for target in doomed:
                with suppress(NotFoundError):  # it went with an earlier one
                    reports.append(scoped.forget(target.id, dry_run=is_dry))
            return reports

        _run(remove, consent)


def forget_session(
    settings: Settings,
    consent: options.Consent,
    session: Annotated[str, Argument(help="The session's name.")],
) -> None:
    """Remove a session's memories and transcript for good."""
    with open_to_forget(settings) as memory:
        remove = memory.retention.forget_session
        _run(lambda is_dry: [remove(session, dry_run=is_dry)], consent)


def forget_before(
    settings: Settings,
    consent: options.Consent,
    date: Annotated[str, Argument(help="A day, which itself stays, or a time.")],
) -> None:
    """Remove for good what the user said before a date."""
    with open_to_forget(settings) as memory:
        remove = memory.retention.forget_before
        _run(lambda is_dry: [remove(date, dry_run=is_dry)], consent)


def withheld(
    settings: Settings,
    consent: options.Consent,
    restore: Annotated[str | None, Option(metavar="ID", help="Undo this request.")] = None,
    erase: Annotated[str | None, Option(metavar="ID", help="Remove it for good.")] = None,
    session: options.InSession = None,
) -> None:
    """List, restore or erase what the user has asked to forget."""
    from vividmemory import InvalidInputError

    if restore is not None and (erase is not None or consent.dry_run):
        raise InvalidInputError("--restore takes neither --erase nor --dry-run.")
    with open_without_encoder(settings) as memory:
        requests = memory.scoped(session=session).withheld
        if erase is not None:
            _run(lambda is_dry: [requests.erase(erase, dry_run=is_dry)], consent)
        elif restore is not None:
            restored = [one.id for one in requests.restore(restore)]
            if consent.as_json:
                output.show_json({"restored": restored})
            else:
                output.show(f"Restored {output.counted(len(restored), 'memory', 'memories')}.")
        elif consent.as_json:
            output.show_json(requests.list())
        else:
            rows = [
                (one.id, held.role or held.kind, output.opening_words(held.content))
                for one in requests.list()
                for held in one.memories
            ]
            if rows:
                output.show_columns(("request", "kind", "text"), rows)
            output.tell(f"{len(rows):,} withheld for the user {settings.user}.")


def purge(
    settings: Settings, dry_run: options.DryRun = False, as_json: options.AsJson = False
) -> None:
    """Erase what has expired, for every user, whatever --user says."""
    with open_without_encoder(settings) as memory, output.working_on("Purging"):
        purged = memory.admin.purge(dry_run=dry_run)
    names = [one.user or "(a shared space)" for one in purged]
    if as_json:
        output.show_json(purged)
    elif purged:
        rows = [
            (name, f"{one.memories:,}", f"{one.messages:,}")
            for name, one in zip(names, purged, strict=True)
        ]
        output.show_columns(("user", "memories", "messages"), rows)
    else:
        output.tell("Nothing has expired.")
    if dry_run:
        output.tell(_DRY_RUN)
    for name, one in zip(names, purged, strict=True):
        if one.problem:
            output.tell(f"Not purged for {name}: {output.one_line(one.problem)}")
    if any(one.problem for one in purged):
        raise Exit(output.PARTLY_DONE)


def _erase(memory: "VividMemory", consent: options.Consent) -> None:
    yes, dry_run, as_json = consent
    if memory.user not in memory.admin.users():  # a mistyped name must not pass for done
        output.tell(f"Nothing is stored for the user {memory.user}. Check --user.")
    what = f"all that the user {memory.user} has stored, in every workspace"
    if not dry_run:
        output.confirm(f"Forget {what}? This cannot be undone.", yes=yes)
        memory.erase()
    if as_json:
        output.show_json({"forgotten": [], "all": True})
    else:
        output.show(f"{'Would forget' if dry_run else 'Forgot'} {what}.")


def _run(remove: _Removal, consent: options.Consent) -> None:
    """Show what would go, ask, remove it and say what went."""
    yes, dry_run, as_json = consent
    if dry_run or not yes:
        reports = remove(True)
        rows = {
            one.id: f"{one.id}  {label:7}  {output.opening_words(one.content)}"
            for part, label in reversed(_PARTS.items())
            for report in reports
            for one in getattr(report, part)
        }
        for row in list(reversed(rows.values()))[:_MOST_LISTED]:
            output.tell(row)
        if len(rows) > _MOST_LISTED:
            output.tell(f"… and {len(rows) - _MOST_LISTED:,} more")
    if not dry_run:
        if not yes and (rows or any(one.messages or one.elsewhere for one in reports)):
            output.confirm(f"Forget {_summary(reports)}? This cannot be undone.", yes=yes)
        reports = remove(False)
    if as_json:
        others = {part: _ids(reports, part) for part in (*_PARTS, "still_said_in")}
        counts = {n: sum(getattr(one, n) for one in reports) for n in ("messages", "elsewhere")}
        output.show_json({"forgotten": others.pop("memories"), "all": False, **others, **counts})
    else:
        output.show(f"{'Would forget' if dry_run else 'Forgot'} {_summary(reports)}.")
    for id in _ids(reports, "still_said_in"):
        output.tell(f"The memory {id} says the same among other words, and stays.")
    if dry_run:
        output.tell(_DRY_RUN)


def _ids(reports: Sequence["Forgotten"], part: str) -> list[str]:
    return list(dict.fromkeys(one.id for report in reports for one in getattr(report, part)))


def _summary(reports: Sequence["Forgotten"]) -> str:
    asked = output.counted(len(_ids(reports, "memories")), "memory", "memories")
    others = (
        (len(_ids(reports, "copies")), "copy", "copies"),
        (len(_ids(reports, "replies")), "reply", "replies"),
        (len(_ids(reports, "derived")), "derived memory", "derived memories"),
        (sum(report.elsewhere for report in reports), "in another scope", "in other scopes"),
        (sum(report.messages for report in reports), "transcript message", "transcript messages"),
    )
    return ", ".join([asked, *(output.counted(*counted) for counted in others if counted[0])])
