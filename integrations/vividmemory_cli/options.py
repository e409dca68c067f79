"""The options that several subcommands share, other than the settings."""

import json
from datetime import date, datetime, time
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple
from zoneinfo import ZoneInfo

from typer import BadParameter, Option

if TYPE_CHECKING:
    from vividmemory import Filters


def _json_object(text: str) -> dict[str, Any]:
    advice = """Give a JSON object, such as '{"topic": "food"}'."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        raise BadParameter(advice) from None
    if not isinstance(value, dict):
        raise BadParameter(advice)
    return value


def metadata_option(help: str) -> Any:
    return Option(parser=_json_object, metavar="JSON", help=help)


AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask for confirmation.")]
DryRun = Annotated[bool, Option("--dry-run", help="Report what would happen; change nothing.")]
InSession = Annotated[
    str | None, Option(metavar="ID", help="The session, for a memory that only it can see.")
]
Now = Annotated[str | None, Option(metavar="DATE", help="Read as of this day or time.")]


class Consent(NamedTuple):
    """The options of every subcommand that removes memories."""

    yes: Yes = False
    dry_run: DryRun = False
    as_json: AsJson = False


def filters(
    since: Annotated[str | None, Option(metavar="DATE", help="Only from this time on.")] = None,
    until: Annotated[str | None, Option(metavar="DATE", help="Only up to this time.")] = None,
    kind: Annotated[
        list[str] | None, Option(metavar="KIND", help="Only this kind, such as turn or note.")
    ] = None,
    role: Annotated[
        list[str] | None, Option(metavar="user|assistant", help="Only this role.")
    ] = None,
    session: Annotated[
        list[str] | None, Option(metavar="ID", help="Only this session. Repeat it for several.")
    ] = None,
    metadata: Annotated[Any, metadata_option("Only those with these metadata values.")] = None,
) -> "Filters":
    unchecked: Any = {"kind": kind, "role": role}  # the engine names the valid ones
    return {
        "since": since,
        "until": until,
        "kind": unchecked["kind"],
        "role": unchecked["role"],
        "session": session,
        "metadata": metadata,
    }


def sole_session(filters: "Filters") -> str | None:
    """Return the session if the filters name just one, so that its own records are seen."""
    named = list(filters.get("session") or ())
    return named[0] if len(named) == 1 else None


def time_zone(name: str | None) -> ZoneInfo | None:
    from vividmemory.config import named_zone

    return None if name is None else named_zone(name)


def moment(now: str | None, timezone: str | None) -> datetime | None:
    """Parse `--now`. A bare day means its end, so that what was said on that day counts."""
    from vividmemory import InvalidInputError

    if now is None:
        return None
    try:
        is_day = len(now) <= len("2026-03-09")
        at = (
            datetime.combine(date.fromisoformat(now), time.max)
            if is_day
            else datetime.fromisoformat(now)
        )
    except ValueError:
        at = None
    if at is None or not 1900 <= at.year < 3000:
        raise InvalidInputError(
            f"--now is not a date that can be read: {now!r:.60}. Give one such as 2026-03-09 or "
            "2026-03-09T14:30:00+01:00."
        )
    if at.tzinfo:
        return at
    return at.replace(tzinfo=time_zone(timezone)) if timezone else at.astimezone()


def as_of(now: datetime | None, filters: "Filters") -> "Filters":
    """Return the filters, narrowed to what had been said by then."""
    return {**filters, "where": lambda memory: memory.at <= now} if now else filters
