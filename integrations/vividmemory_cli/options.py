"""The options that several subcommands share."""

import json
import os
from typing import Annotated, Any

import platformdirs
from typer import BadParameter, Option

DEFAULT_STORE = platformdirs.user_data_dir("vividmemory", appauthor=False)
DEFAULT_USER = "default"
DEFAULT_EMBEDDER = "default"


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


def _whereabouts(variable: str, default: str, metavar: str, help: str) -> Any:
    """Typer takes an empty variable as unset, so a script's slip would write to the default."""

    def refuse_empty_variable(value: str) -> str:
        if value == default and os.environ.get(variable) == "":
            raise BadParameter(f"{variable} is set but empty. Give it a value, or unset it.")
        return value

    return Option(envvar=variable, metavar=metavar, help=help, callback=refuse_empty_variable)


Store = Annotated[
    str, _whereabouts("VIVIDMEMORY_STORE", DEFAULT_STORE, "FOLDER", "The store's folder.")
]
User = Annotated[str, _whereabouts("VIVIDMEMORY_USER", DEFAULT_USER, "ID", "Whose memory to use.")]
Embedder = Annotated[
    str,
    Option(
        envvar="VIVIDMEMORY_EMBEDDER",
        metavar="NAME",
        help="default, none (keywords only) or a sentence-transformers model.",
    ),
]
Timezone = Annotated[
    str | None,
    Option(
        envvar="VIVIDMEMORY_TIMEZONE",
        metavar="ZONE",
        help="The user's time zone, such as Europe/Lisbon. Without it, a bare time is UTC.",
    ),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]

Since = Annotated[str | None, Option(metavar="DATE", help="Only from this day or time on.")]
Until = Annotated[str | None, Option(metavar="DATE", help="Only up to this day or time.")]
Kinds = Annotated[list[str] | None, Option(metavar="turn|note", help="Only this kind.")]
Roles = Annotated[list[str] | None, Option(metavar="user|assistant", help="Only this role.")]
Sessions = Annotated[
    list[str] | None, Option(metavar="ID", help="Only this session. Repeat it for several.")
]
Matching = Annotated[Any, metadata_option("Only memories whose metadata holds these values.")]
