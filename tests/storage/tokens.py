"""A store's bytes, read and decrypted with nothing of the product's."""

import base64
import hashlib
import re

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from tests.every_kind import bytes_under
from tests.support import in_postgres, sql


def files_of(store, request):
    """A folder's bytes, or those of the files of a store's tables on the server."""
    if not in_postgres(store):
        return bytes_under(store)
    sql(store, "CHECKPOINT")
    paths = sql(
        store,
        "SELECT pg_relation_filepath(unnest(ARRAY[oid, reltoastrelid])) FROM pg_class"
        " WHERE relnamespace = current_schema()::regnamespace",
    )
    data = request.getfixturevalue("postgres").data
    return bytes_under(*(data / path for (path,) in paths if path))


def derived_key(store, passphrase):
    ((salt,),) = sql(store, "SELECT salt FROM vividmemory")
    return hashlib.pbkdf2_hmac("sha256", passphrase.encode(), salt, 600_000)


def tokens_in(data):
    """Whole or cut short. Each begins with Fernet's version and the high bytes of a time."""
    return re.findall(rb"gAAAAA(?:(?!gAAAAA)[\w-]){50,}", data)


def with_tokens_opened(data, key):
    """It checks no signature, so that a scrap of a token is read too."""
    opened = [data]
    for token in tokens_in(data) if key else ():
        raw = base64.urlsafe_b64decode(token[: len(token) // 4 * 4])
        decryptor = Cipher(algorithms.AES(key[16:]), modes.CBC(raw[9:25])).decryptor()
        opened.append(decryptor.update(raw[25:]))
    return b"\n".join(opened)
