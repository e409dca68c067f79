"""The subcommands that give a store a key. Each is safe to run again after a crash."""

import os
import sys

import typer

from vividmemory_cli import options, output
from vividmemory_cli.opening import open_without_encoder
from vividmemory_cli.settings import Settings, variable

_NEW_KEY = variable("new_encryption_key")


def encrypt(settings: Settings, as_json: options.AsJson = False) -> None:
    """Encrypt a store that has no key, for all its users.

    The key is VIVIDMEMORY_ENCRYPTION_KEY or, without that, is asked for.
    """
    from vividmemory import EncryptionKeyError

    key = settings.encryption_key or _ask_for_key(variable("encryption_key"))
    try:
        _change_key(settings._replace(encryption_key=None), key, as_json)
    except EncryptionKeyError as error:
        raise EncryptionKeyError(
            "This store already has another key. Change it with `vividmemory rotate-key`."
        ) from error


def rotate_key(settings: Settings, as_json: options.AsJson = False) -> None:
    """Encrypt a store again under a new key, for all its users.

    The old key is VIVIDMEMORY_ENCRYPTION_KEY. The new one is VIVIDMEMORY_NEW_ENCRYPTION_KEY or,
    without that, is asked for.
    """
    _change_key(settings, os.environ.get(_NEW_KEY) or _ask_for_key(_NEW_KEY), as_json)


def _change_key(settings: Settings, key: str, as_json: bool) -> None:
    is_needed = not _opens(settings._replace(encryption_key=key))
    if is_needed:
        with open_without_encoder(settings) as memory, output.working_on("Encrypting"):
            memory.admin.change_key(key)
    if as_json:
        output.show_json({"changed": is_needed})
    elif is_needed:
        output.show("The store has its new key. Restart all that uses it, with that key.")
        output.tell("Earlier backups are as they were. A lost key cannot be recovered.")
    else:
        output.show("The store already has that key.")


def _opens(settings: Settings) -> bool:
    """Opening also finishes the tidying that a crash interrupted."""
    from vividmemory import EncryptionKeyError

    try:
        open_without_encoder(settings).close()
    except EncryptionKeyError:
        return False
    return True


def _ask_for_key(name: str) -> str:
    from vividmemory import InvalidInputError

    if not sys.stdin.isatty():
        raise InvalidInputError(f"No key was given. Set {name}, or run this in a terminal.")
    return str(typer.prompt("New key", hide_input=True, confirmation_prompt=True, err=True))
