"""`vividmemory config`: the settings in force, and where each came from."""

import json
from typing import Annotated, Any

from typer import Option

from vividmemory_cli import options, output
from vividmemory_cli.opening import engine_llm
from vividmemory_cli.settings import (
    DEFAULTS,
    MASK,
    SECRETS,
    Settings,
    default_file,
    without_secrets,
)


def show_config(
    settings: Settings,
    everything: Annotated[bool, Option("--all", help="Include the engine's defaults.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Check and show the settings, with secrets masked."""
    options.time_zone(settings.timezone)
    engine_llm(settings)
    values = {
        name: masked(name, value)
        for name, value in values_of(settings).items()
        if everything or "." not in name or name in settings.sources
    }
    sources = {name: settings.sources.get(name, "default") for name in values}
    if as_json:
        output.show_json({"file": settings.file, "settings": values, "sources": sources})
        return
    rows = [(name, sources[name], _as_text(value)) for name, value in values.items()]
    output.show_columns(("setting", "from", "value"), rows)
    output.tell(f"Read {settings.file}." if settings.file else f"There is no {default_file()}.")


def values_of(settings: Settings) -> dict[str, Any]:
    """The command's own settings and then all of the engine's, secrets unmasked."""
    from vividmemory.config import with_profile

    engine = with_profile(settings.profile, settings.sections)
    values = {name: getattr(settings, name) for name in DEFAULTS}
    for section, table in engine.model_dump(mode="json", exclude={"count_tokens"}).items():
        values |= {f"{section}.{key}": value for key, value in table.items()}
    return values


def masked(name: str, value: Any) -> Any:
    if value and name in SECRETS:
        return MASK
    return without_secrets(value) if value and name in ("store", "chroma", "llm_url") else value


def _as_text(value: object) -> str:
    if value is None:
        return "-"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
