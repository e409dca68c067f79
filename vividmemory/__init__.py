"""Long-term memory for AI agents: local, with no LLM, key or server."""

from vividmemory.config import Config
from vividmemory.engine import VividMemory
from vividmemory.errors import (
    EncoderError,
    EncoderMismatchError,
    EncryptionKeyError,
    IdentityError,
    InvalidInputError,
    LlmError,
    LlmRequiredError,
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
from vividmemory.records.documents import Document
from vividmemory.records.imports import ImportProblem, ImportReport
from vividmemory.records.items import Night
from vividmemory.records.knowledge import Consolidation, Fact, ShortFact
from vividmemory.records.memory import DocumentInfo
from vividmemory.records.organisation import Category, Goal, Move, Pin, Summary
from vividmemory.records.reports import (
    Bias,
    Candidate,
    DayReport,
    Distributions,
    Dossier,
    Drifted,
    DriftReport,
    Explanation,
    GraphReport,
    StrengthReport,
)
from vividmemory.records.upkeep import Check
from vividmemory.records.work import (
    Action,
    Artifact,
    Attempt,
    Lesson,
    ProjectOverview,
    Solution,
    Task,
)
from vividmemory.services.details import Details
from vividmemory.services.editing import Edit
from vividmemory.services.handover import Refusal, SessionEnd, SessionStart
from vividmemory.services.images import Image
from vividmemory.services.insights import Contradiction, Findings
from vividmemory.services.mood import MoodState
from vividmemory.services.reinforcing import Relived
from vividmemory.services.reports import Overview
from vividmemory.services.working import AtHand
from vividmemory.services.workspaces import find_workspace
from vividmemory.services.yggdrasil import Branch
from vividmemory.storage.places import store_exists

__all__ = [
    "EMOTIONS",
    "Action",
    "Artifact",
    "AtHand",
    "Attempt",
    "AuditEntry",
    "Bias",
    "Branch",
    "Candidate",
    "Category",
    "Check",
    "Chemistry",
    "Config",
    "Consolidation",
    "ContextBlock",
    "Contradiction",
    "DayReport",
    "Details",
    "Distributions",
    "Document",
    "DocumentInfo",
    "Dossier",
    "DriftReport",
    "Drifted",
    "Edit",
    "EncoderError",
    "EncoderMismatchError",
    "EncryptionKeyError",
    "Explanation",
    "Fact",
    "Filters",
    "Findings",
    "Goal",
    "GraphReport",
    "Hit",
    "IdentityError",
    "Image",
    "ImportProblem",
    "ImportReport",
    "IndexStatus",
    "Insight",
    "InvalidInputError",
    "Lesson",
    "Link",
    "LlmError",
    "LlmRequiredError",
    "Mark",
    "Memory",
    "MissingExtraError",
    "Modifiers",
    "MoodState",
    "Move",
    "Night",
    "NotFoundError",
    "Overview",
    "Pad",
    "Page",
    "Period",
    "Pin",
    "ProjectOverview",
    "Refusal",
    "Relived",
    "Reminder",
    "Revision",
    "SessionEnd",
    "SessionStart",
    "ShortFact",
    "SleepReport",
    "Solution",
    "Stats",
    "StoreError",
    "StoreVersionError",
    "StrengthReport",
    "Summary",
    "Task",
    "VividMemory",
    "VividMemoryError",
    "find_workspace",
    "store_exists",
]
