"""Checks for the settings that stand outside `Config`: a time zone, and a server's address."""

from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from vividmemory.errors import InvalidInputError, shown

# Files of a zone database that name no place. Other machines and browsers do not know them.
_NO_ZONES = ("localtime", "posixrules", "factory", "posix/", "right/")


def named_zone(name: str) -> ZoneInfo:
    """Return the time zone with this IANA name."""
    try:
        if name.lower().startswith(_NO_ZONES):
            raise ZoneInfoNotFoundError(name)
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InvalidInputError(
            f"Unknown time zone {shown(name, 60)}. Use an IANA name such as Europe/Lisbon, "
            "or leave it out for this machine's zone."
        ) from None


def check_llm_url(url: str) -> None:
    """Refuse what cannot be the base URL of an LLM. The error never quotes it."""
    try:
        parts = urlsplit(url)
        is_usable = url.startswith(("http://", "https://")) and parts.hostname and parts.port != 0
    except ValueError:
        is_usable = False
    if not is_usable or any(map(str.isspace, url)):
        raise InvalidInputError(
            "The LLM's base URL must start with http:// or https:// and name a host, "
            "as in http://localhost:11434/v1."
        )
    if "@" in parts.netloc:
        raise InvalidInputError("The LLM's URL holds a password. Give that as its key instead.")
