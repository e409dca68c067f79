"""Keeping a sent block's rows so that they go when their sources go.

Each row is encrypted with a key that is derived from the words of its sources. Once a source is
forgotten or reworded, here or in a shared space, the key no longer exists, so no writer has to know
where its words were sent.
"""

import base64
import hashlib
import secrets
from collections.abc import Iterable, Mapping, Sequence

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from vividmemory.access.access import Access
from vividmemory.records import BlockLine, Item, Memory
from vividmemory.records.conversations import SentBlock, SentRow

_NONCE_SIZE = 12


def encrypt_row(line: BlockLine) -> SentRow:
    nonce = secrets.token_bytes(_NONCE_SIZE)
    data = nonce + _cipher(line.sources).encrypt(nonce, line.text.encode(), None)
    return SentRow(tuple(source.id for source in line.sources), base64.b64encode(data).decode())


def readable_rows(access: Access, blocks: Mapping[str, SentBlock]) -> dict[str, list[BlockLine]]:
    """Return each block's rows that a model may still be told. Blocks with none are left out."""
    ids = {id for block in blocks.values() for row in block.rows for id in row.sources}
    records: dict[str, Memory | Item] = {}
    for owner in (access, *access.spaces()) if ids else ():
        with owner.reading() as replica:
            found = filter(None, (replica.memories.get(id) or replica.items.get(id) for id in ids))
            records |= {one.id: one for one in found if owner.may_tell(replica, one)}
    opened = {key: _decrypted(block.rows, records) for key, block in blocks.items()}
    return {key: lines for key, lines in opened.items() if lines}


def _decrypted(rows: Sequence[SentRow], records: Mapping[str, Memory | Item]) -> list[BlockLine]:
    lines = [line for row in rows if (line := _decrypted_row(row, records))]
    if len(lines) == len(rows):
        return lines
    texts_after = [*(line.text for line in lines[1:]), "# "]
    lines = [
        line
        for line, after in zip(lines, texts_after, strict=False)
        if not (line.text.startswith("# ") and after.startswith(("# ", "- (")))
    ]
    return lines if any(line.sources for line in lines) else []


def _decrypted_row(row: SentRow, records: Mapping[str, Memory | Item]) -> BlockLine | None:
    try:
        sources, data = tuple(records[id] for id in row.sources), base64.b64decode(row.encrypted)
        text = _cipher(sources).decrypt(data[:_NONCE_SIZE], data[_NONCE_SIZE:], None)
    except (KeyError, InvalidTag):  # a source is gone or hidden, or has other words now
        return None
    return BlockLine(text.decode(), sources)


def _cipher(sources: Iterable[Memory | Item]) -> AESGCM:
    words = "\0".join([word for source in sources for word in _words_of(source)]).encode()
    return AESGCM(hashlib.blake2b(words, digest_size=32).digest())


def _words_of(record: Memory | Item) -> list[str]:
    if isinstance(record, Memory):
        return [record.id, str(record.at.timestamp()), record.content]
    values = (getattr(record, name) for name in record.__dataclass_fields__ if name != "scope")
    return [value for value in values if isinstance(value, str)]
