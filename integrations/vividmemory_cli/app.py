"""The table of subcommands, their shared options, and how their errors reach the user."""

import atexit
import gc
import inspect
import io
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from vividmemory_cli import (
    browsing,
    configuration,
    dashboard,
    everyday,
    forgetting,
    hook,
    keys,
    mcp,
    observing,
    options,
    output,
    settings,
    transfer,
    upkeep,
)

_COMMANDS: dict[str, Callable[..., None]] = {
    "remember": everyday.remember,
    "observe": observing.observe,
    "recall": everyday.recall,
    "context": everyday.context,
    "list": browsing.list_memories,
    "show": browsing.show,
    "profile": browsing.profile,
    "users": browsing.users,
    "forget": forgetting.forget,
    "forget-session": forgetting.forget_session,
    "forget-before": forgetting.forget_before,
    "withheld": forgetting.withheld,
    "purge": forgetting.purge,
    "stats": everyday.stats,
    "sleep": upkeep.sleep,
    "import": transfer.import_path,
    "export": transfer.export,
    "backup": transfer.backup,
    "restore": transfer.restore,
    "encrypt": keys.encrypt,
    "rotate-key": keys.rotate_key,
    "reindex": upkeep.reindex,
    "doctor": upkeep.doctor,
    "config": configuration.show_config,
    "mcp": mcp.serve,
    "hook": hook.hook,
    "dashboard": dashboard.dashboard,
}
# A subcommand's parameter of this name stands for the options of the function that makes it.
_GROUPS: dict[str, Callable[..., object]] = {
    "consent": options.Consent,
    "filters": options.filters,
    "settings": settings.load,
}


@contextmanager
def _errors_as_messages() -> Iterator[None]:
    from vividmemory import (
        EncoderError,
        EncryptionKeyError,
        InvalidInputError,
        NotFoundError,
        VividMemoryError,
    )

    try:
        yield
    except VividMemoryError as error:
        output.tell(f"Error: {error}")
        # The engine gives its remedies in Python's terms.
        if isinstance(error, EncryptionKeyError) and "VIVIDMEMORY_" not in str(error):
            output.tell(f"This command takes the key from {settings.variable('encryption_key')}.")
        elif isinstance(error, EncoderError):
            output.tell(
                "This command takes --embedder: default, multilingual, none or a model's name."
            )
        is_mistake = isinstance(error, InvalidInputError | NotFoundError)
        raise typer.Exit(output.BAD_INPUT if is_mistake else output.FAILED) from None


def _for_typer(command: Callable[..., None]) -> Callable[..., None]:
    own = inspect.signature(command).parameters
    groups = {n: inspect.signature(make).parameters for n, make in _GROUPS.items() if n in own}

    def run(**given: Any) -> None:
        with _errors_as_messages():
            for name, group in groups.items():
                given[name] = _GROUPS[name](**{option: given.pop(option) for option in group})
            command(**given)

    parameters = [parameter for name, parameter in own.items() if name not in groups]
    parameters += [parameter for group in groups.values() for parameter in group.values()]
    run.__doc__ = command.__doc__
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    vars(run)["__signature__"] = inspect.Signature(parameters)
    return run


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        output.show(f"vividmemory {version('vividmemory')}")
        raise typer.Exit


def _own_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Those of the program itself."""


def _app_of(names: Iterable[str]) -> typer.Typer:
    app = typer.Typer(
        help="Long-term memory for AI agents. Options go after the command's name.",
        callback=_own_options,  # or Typer would take a lone subcommand for the whole program
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in names:
        app.command(name)(_for_typer(_COMMANDS[name]))
    return app


app = _app_of(_COMMANDS)


def main() -> None:
    gc.set_threshold(100_000)  # start-up makes many objects, and hardly any garbage
    atexit.register(gc.freeze)  # nor is any worth looking for at the end
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal can show Chinese
    named = _COMMANDS.keys() & sys.argv[1:2]  # Typer would build every subcommand's options
    try:
        (_app_of(named) if named else app)(prog_name="vividmemory")
    except SystemExit as ending:
        if ending.code == output.BAD_INPUT and "hook" in sys.argv[1:] and named <= {"hook"}:
            sys.exit(output.FAILED)  # Claude Code takes a 2 as an order to block
        raise
