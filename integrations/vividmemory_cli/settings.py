"""What a command runs with. An option beats the environment, which beats the TOML file."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import platformdirs
from typer import Option

DEFAULT_EMBEDDER, KEYWORDS_ONLY = "default", "none"
SECRETS = "encryption_key", "llm_key"  # never options: other users can read a command line
MASK = "********"
# What comes before a URL's last @, and its query. If the two overlap, either may be a password.
_URL_SECRETS = re.compile(r"(?<=://)(?=.*\?.*@).*|(?<=://).*(?=@)|(?<=\?).+", re.DOTALL)
_PREFIX, _NESTING = "VIVIDMEMORY_", "__"
_DEFAULT_STORE = platformdirs.user_data_dir("vividmemory", appauthor=False)
DEFAULTS: dict[str, Any] = {
    "store": _DEFAULT_STORE,
    "chroma": None,
    "user": "default",
    "workspace": None,
    "embedder": DEFAULT_EMBEDDER,
    "profile": "assistant",
    "timezone": None,
    "encryption_key": None,
    "llm_url": None,
    "llm_model": None,
    "llm_key": None,
}
DESCRIPTIONS = {
    "store": "The store's folder, or the URL of a PostgreSQL database.",
    "chroma": "The URL of the store's Chroma server, so that deleting and the doctor reach it.",
    "user": "Whose memory to use.",
    "workspace": "The workspace that is read and written, as well as the global scope.",
    "embedder": "What finds by meaning: `default`, `multilingual`, `none` or a model's name.",
    "profile": "A set of defaults. `companion` lets mood and vividness count for more.",
    "timezone": "The IANA zone in which days begin. Without it, they are this machine's.",
    "encryption_key": "The key of an encrypted store.",
    "llm_url": "The base URL of an OpenAI-compatible server. Sleep sends it memories.",
    "llm_model": "The model to ask at `llm_url`.",
    "llm_key": "The API key for `llm_url`, if it needs one.",
}
# A script's slip must not write to the default place, nor make a store that is not encrypted.
_NEVER_EMPTY = "store", "user", "workspace", "encryption_key"


class Settings(NamedTuple):
    """The settings in force for one command, and where each came from."""

    store: str
    chroma: str | None
    user: str
    workspace: str | None
    embedder: str
    profile: Any
    timezone: str | None
    encryption_key: str | None
    llm_url: str | None
    llm_model: str | None
    llm_key: str | None
    sections: dict[str, dict[str, Any]]
    """The engine's `config=`."""
    file: Path | None
    sources: dict[str, str]
    """Where each setting that was given came from. A section's are named `section.key`."""


def variable(name: str) -> str:
    """Return the name of a setting's environment variable."""
    return _PREFIX + name.replace(".", _NESTING).upper()


def without_secrets(place: str) -> str:
    """A folder or URL as it may be shown."""
    return _URL_SECRETS.sub(MASK, place) if "://" in place else place


def default_file() -> Path:
    return platformdirs.user_config_path("vividmemory", appauthor=False) / "config.toml"


def _option(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help)


def load(
    store: Annotated[
        str | None, _option("FOLDER|URL", f"The store, if not {_DEFAULT_STORE}.")
    ] = None,
    user: Annotated[str | None, _option("ID", "Whose memory to use.")] = None,
    workspace: Annotated[str | None, _option("NAME", "Work in this workspace.")] = None,
    embedder: Annotated[
        str | None,
        _option("NAME", "default, multilingual, none (keywords only) or a model's name."),
    ] = None,
    timezone: Annotated[
        str | None, _option("ZONE", "Such as Europe/Lisbon. The default is this machine's.")
    ] = None,
    config: Annotated[str | None, _option("FILE", "A TOML file of settings.")] = None,
) -> Settings:
    """Merge the file, the environment and these options, which every subcommand takes."""
    from vividmemory import InvalidInputError
    from vividmemory.config.environment import check_environment

    check_environment()
    options = {
        "store": store,
        "user": user,
        "workspace": workspace,
        "embedder": embedder,
        "timezone": timezone,
    }
    file = _find_file(config)
    layers = {
        "file": _read_file(file) if file else {},
        "environment": dict(_read_environment()),
        "option": {name: value for name, value in options.items() if value is not None},
    }
    values = DEFAULTS | {name: v for layer in layers.values() for name, v in layer.items()}
    sources = {name: source for source, layer in layers.items() for name in layer}
    for name in _NEVER_EMPTY:
        if values[name] == "" and sources[name] == "environment":
            raise InvalidInputError(
                f"{variable(name)} is set but empty. Give it a value, or unset it."
            )
    sections: dict[str, dict[str, Any]] = {}
    for name in sorted(values.keys() - DEFAULTS.keys()):
        section, _, key = name.partition(".")
        sections.setdefault(section, {})[key] = values.pop(name)
    return Settings(**values, sections=sections, file=file, sources=sources)


def _find_file(option: str | None) -> Path | None:
    """Return the settings file. One in the working folder could be a stranger's, and is ignored."""
    if named := os.environ.get(variable("config")) if option is None else option:
        return Path(os.path.expanduser(named)).absolute()  # noqa: PTH111 (it never raises)
    usual = default_file()
    return usual if os.path.exists(usual) else None  # noqa: PTH110 (it never raises)


def _read_file(file: Path) -> dict[str, Any]:
    import tomllib

    from vividmemory import InvalidInputError

    try:
        table = tomllib.loads(file.read_text("utf-8-sig"))
    except OSError as error:
        raise InvalidInputError(f"Cannot read {file}: {error.strerror}. Check --config.") from None
    except UnicodeDecodeError:
        raise InvalidInputError(f"{file} is not in UTF-8. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InvalidInputError(f"{file} is not valid TOML: {error}.") from None
    values: dict[str, Any] = {}
    if isinstance(table.get("chroma"), dict):  # TOML lets no name be both a value and a table
        section = table.pop("chroma")
        table |= {"chroma": section.pop("url")} if "url" in section else {}
        values |= {f"chroma.{key}": held for key, held in section.items()}
    for name, value in table.items():
        if name in DEFAULTS:
            if not isinstance(value, str):
                raise InvalidInputError(f"{file}: {name} must be text, in quotes.")
            values[name] = value
        elif isinstance(value, dict):
            values |= {f"{name}.{key}": held for key, held in value.items()}
        else:
            raise InvalidInputError(
                f"{file}: there is no setting {name!r}. Use {', '.join(DEFAULTS)}, or a [section]."
            )
    store = values.get("store", "")
    if store.strip() and not store.startswith("~") and "://" not in store:
        values["store"] = str(file.parent / store)  # the same store from any working folder
    return values


def _read_environment() -> Iterator[tuple[str, Any]]:
    for full_name, text in os.environ.items():
        if full_name.startswith(_PREFIX):
            name = full_name.removeprefix(_PREFIX).lower().replace(_NESTING, ".", 1)
            if name in DEFAULTS and (text or name in _NEVER_EMPTY):
                yield name, text
            elif "." in name and text:
                yield name, _list_or_text(full_name, text)


def _list_or_text(name: str, text: str) -> Any:
    """Parse a JSON list or object. The engine reads numbers and switches from text by itself."""
    import json

    from vividmemory import InvalidInputError

    try:
        return json.loads(text) if text.startswith(("[", "{")) else text
    except ValueError as error:
        raise InvalidInputError(f"{name} is not valid JSON: {error}.") from None
