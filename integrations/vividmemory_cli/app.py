"""The table of subcommands, and how their errors reach the user."""

import atexit
import gc
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer

from vividmemory_cli import bulk, everyday, mcp
from vividmemory_cli.opening import KEY_VARIABLE
from vividmemory_cli.output import tell

_COMMANDS: dict[str, Callable[..., None]] = {
    "remember": everyday.remember,
    "recall": everyday.recall,
    "context": everyday.context,
    "stats": everyday.stats,
    "import": bulk.import_messages,
    "reindex": bulk.reindex,
    "mcp": mcp.serve,
}
_FAILED, _BAD_INPUT = 1, 2


@contextmanager
def _errors_as_messages() -> Iterator[None]:
    from vividmemory import EncoderError, EncryptionKeyError, InvalidInputError, VividMemoryError

    try:
        yield
    except VividMemoryError as error:
        tell(f"Error: {error}")
        # The engine gives its remedies in Python's terms.
        if isinstance(error, EncryptionKeyError):
            tell(f"This command takes the key from {KEY_VARIABLE}.")
        elif isinstance(error, EncoderError):
            tell("This command takes --embedder: default, none (keywords only) or a model's name.")
        raise typer.Exit(_BAD_INPUT if isinstance(error, InvalidInputError) else _FAILED) from None


app = typer.Typer(
    help="Long-term memory for AI agents. Options go after the command's name.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for name, command in _COMMANDS.items():
    app.command(name)(_errors_as_messages()(command))


def main() -> None:
    gc.set_threshold(100_000)  # start-up makes many objects, and hardly any garbage
    atexit.register(gc.freeze)  # nor is any worth looking for at the end
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal can show Chinese
    app(prog_name="vividmemory")
