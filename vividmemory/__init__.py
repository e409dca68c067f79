"""Long-term memory for AI agents: local, with no LLM, key or server."""

from vividmemory.config import Config
from vividmemory.engine import VividMemory
from vividmemory.errors import (
    EncoderError,
    EncoderMismatchError,
    EncryptionKeyError,
    IdentityError,
    InvalidInputError,
    MissingExtraError,
    NotFoundError,
    StoreError,
    StoreVersionError,
    VividMemoryError,
)
from vividmemory.mechanisms.emotions import EMOTIONS
from vividmemory.records import (
    ContextBlock,
    Filters,
    Hit,
    IndexStatus,
    Memory,
    Page,
    Period,
    Revision,
    Stats,
    StrengthReport,
)

__all__ = [
    "EMOTIONS",
    "Config",
    "ContextBlock",
    "EncoderError",
    "EncoderMismatchError",
    "EncryptionKeyError",
    "Filters",
    "Hit",
    "IdentityError",
    "IndexStatus",
    "InvalidInputError",
    "Memory",
    "MissingExtraError",
    "NotFoundError",
    "Page",
    "Period",
    "Revision",
    "Stats",
    "StoreError",
    "StoreVersionError",
    "StrengthReport",
    "VividMemory",
    "VividMemoryError",
]
