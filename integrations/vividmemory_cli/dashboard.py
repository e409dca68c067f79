"""`vividmemory dashboard`: starts the dashboard with the command's store and settings."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin
from zoneinfo import available_timezones

from typer import Option

from vividmemory_cli import output
from vividmemory_cli.configuration import masked, values_of
from vividmemory_cli.opening import open_memory
from vividmemory_cli.settings import DEFAULTS, DESCRIPTIONS, SECRETS, Settings, default_file, load

if TYPE_CHECKING:
    from vividmemory_dashboard.workbench import Opened

_ALWAYS_MASKED = *SECRETS, "chroma.headers"  # the engine masks the last itself
_EMBEDDERS = "default", "multilingual", "none"


def dashboard(
    settings: Settings,
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="On 127.0.0.1. 0 takes any free port.")
    ] = 8766,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the URL.")] = False,
) -> None:
    """See, explain and correct what is remembered, in a browser."""
    from vividmemory_dashboard.server import serve

    file = settings.file or default_file()
    output.tell("Loading the store. Ctrl+C stops the dashboard.")
    serve(
        partial(reopen, settings),
        file,
        port=port,
        browser=not no_browser,
        announce=partial(print, flush=True),
    )


def reopen(first: Settings, file: Path) -> "Opened":
    """With the same options and environment, over this file."""
    from vividmemory.config import check_llm_url
    from vividmemory_dashboard.workbench import Opened, Setting

    options = {name: getattr(first, name) for name, by in first.sources.items() if by == "option"}
    settings = load(**options, config=str(file)) if os.path.exists(file) else first  # noqa: PTH110 (it never raises)
    defaults = values_of(settings._replace(sections={})) | DEFAULTS
    rows = [
        Setting(
            name,
            shown := masked(name, value),
            defaults.get(name),
            settings.sources.get(name, "default"),
            is_masked=shown != value or name in _ALWAYS_MASKED,
            **_guidance(name),
        )
        for name, value in values_of(settings).items()
    ]
    # The page edits one setting at a time, so half an LLM is an error only once it is needed.
    if settings.llm_url:
        check_llm_url(settings.llm_url)
    has_llm = bool(settings.llm_url and settings.llm_model)
    return Opened(open_memory(settings, with_llm=has_llm), rows)


def _guidance(name: str) -> dict[str, Any]:
    """Return what the page needs to explain a setting, and to offer its values."""
    from vividmemory.config import Config, Profile

    if name in DEFAULTS:
        places = (
            (zone for zone in available_timezones() if "/" in zone or zone == "UTC")
            if name == "timezone"
            else ()
        )
        return {
            "description": DESCRIPTIONS[name],
            "choices": get_args(Profile) if name == "profile" else (),
            "suggestions": _EMBEDDERS if name == "embedder" else sorted(places),
            "is_text": True,
        }
    section, _, key = name.partition(".")
    model: Any = Config.model_fields[section].annotation
    field = model.model_fields[key]
    choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    return {
        "description": field.description,
        "choices": (True, False) if isinstance(field.default, bool) else choices,
        "is_text": field.annotation in (str, str | None),
    }
