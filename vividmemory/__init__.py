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
from vividmemory.mechanisms.chemistry import Modifiers
from vividmemory.mechanisms.emotions import EMOTIONS
from vividmemory.records import (
    AuditEntry,
    Chemistry,
    ContextBlock,
    Filters,
    Hit,
    IndexStatus,
    Insight,
    Link,
    Mark,
    Memory,
    Pad,
    Page,
    Period,
    Reminder,
    Revision,
    SleepReport,
    Stats,
)
from vividmemory.records.reports import (
    Bias,
    DayReport,
    Distributions,
    Dossier,
    Drifted,
    DriftReport,
    GraphReport,
    StrengthReport,
)
from vividmemory.services.details import Details
from vividmemory.services.images import Image
from vividmemory.services.insights import Contradiction, Findings
from vividmemory.services.mood import MoodState
from vividmemory.services.reinforcing import Relived
from vividmemory.services.reports import Overview
from vividmemory.services.yggdrasil import Branch

__all__ = [
    "EMOTIONS",
    "AuditEntry",
    "Bias",
    "Branch",
    "Chemistry",
    "Config",
    "ContextBlock",
    "Contradiction",
    "DayReport",
    "Details",
    "Distributions",
    "Dossier",
    "DriftReport",
    "Drifted",
    "EncoderError",
    "EncoderMismatchError",
    "EncryptionKeyError",
    "Filters",
    "Findings",
    "GraphReport",
    "Hit",
    "IdentityError",
    "Image",
    "IndexStatus",
    "Insight",
    "InvalidInputError",
    "Link",
    "Mark",
    "Memory",
    "MissingExtraError",
    "Modifiers",
    "MoodState",
    "NotFoundError",
    "Overview",
    "Pad",
    "Page",
    "Period",
    "Relived",
    "Reminder",
    "Revision",
    "SleepReport",
    "Stats",
    "StoreError",
    "StoreVersionError",
    "StrengthReport",
    "VividMemory",
    "VividMemoryError",
]
