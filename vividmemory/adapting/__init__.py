"""Memory around a model call: for a loop of your own, and under every adapter."""

from vividmemory.access.history import Translated
from vividmemory.access.validate import batch as read_batch
from vividmemory.adapting.bridge import Bridge, BridgeOptions, Failure, Placement
from vividmemory.adapting.identity import (
    UserClaims,
    UserId,
    agreed_workspace,
    from_context,
    require_memory,
)
from vividmemory.adapting.options import checks_options
from vividmemory.adapting.request import Request
from vividmemory.adapting.retrievers import around_the_match, hit_metadata, retriever_filters
from vividmemory.adapting.runs import RUN_OPTIONS, Run, Runs
from vividmemory.interchange.message_forms import as_message
from vividmemory.namespaces.documents import Documents
from vividmemory.records import Level
from vividmemory.text.escaping import as_data
from vividmemory.text.messages import message_text, trim_history

__all__ = [
    "RUN_OPTIONS",
    "Bridge",
    "BridgeOptions",
    "Documents",
    "Failure",
    "Level",
    "Placement",
    "Request",
    "Run",
    "Runs",
    "Translated",
    "UserClaims",
    "UserId",
    "agreed_workspace",
    "around_the_match",
    "as_data",
    "as_message",
    "checks_options",
    "from_context",
    "hit_metadata",
    "message_text",
    "read_batch",
    "require_memory",
    "retriever_filters",
    "trim_history",
]
