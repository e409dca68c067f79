"""Each kind of stored record, declared once. Names and `id_from` are part of the storage format."""

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

from vividmemory.records import (
    Item,
    conversations,
    forgetting,
    items,
    knowledge,
    memory,
    organisation,
    work,
)
from vividmemory.records.knowledge import normal
from vividmemory.storage.changes import Picture, Record


class Parent(NamedTuple):
    """The item that another belongs to: its type, and the child's field that holds its id."""

    record: type[Item]
    field: str


@dataclass(frozen=True)
class ItemKind:
    """What export, import, move and forget need to know about one kind of item."""

    name: str
    """The name under which it is stored and exported."""
    record: type[Item]
    _: KW_ONLY
    heading: str | None = None
    """Its section in a Markdown export. Without one, it has no section."""
    exported: bool = True
    merges: bool = True
    """Whether it is imported into a used store. State that describes a whole history is not."""
    marks_store_used: bool = True
    """False for what is written in passing, and so leaves a store fresh for an import."""
    moves: bool = False
    """Whether `curate.move` takes its id. Other items follow their sources or their parent."""
    parent: Parent | None = None
    """It is moved and forgotten with its parent, and never imported without it."""
    id_from: Callable[[Any], Iterable[str]] | None = None
    """Returns the values that its id is derived from. Without this, an import keeps the id."""


TYPES: dict[str, type[Record]] = {
    "memory": memory.Memory,
    "line": memory.TranscriptLine,
    "picture": Picture,
}
KINDS = {record: name for name, record in TYPES.items()}
ITEM_KINDS: dict[type[Item], ItemKind] = {}


def register(*kinds: ItemKind) -> None:
    """Declare kinds of item. A Markdown export has its sections in this order."""
    for kind in kinds:
        if kind.name in TYPES or kind.record in KINDS:
            raise ValueError(f"{kind.name!r} or its record is registered already. Use another.")
        if kind.parent:
            # An import may derive an id anew, which would leave the children pointing at nothing.
            owner = ITEM_KINDS.get(kind.parent.record)
            if owner is None or owner.id_from or owner.parent:
                raise ValueError(
                    f"The parent of {kind.name!r} must be registered before it, "
                    "with no id_from and no parent of its own."
                )
        TYPES[kind.name], KINDS[kind.record], ITEM_KINDS[kind.record] = kind.record, kind.name, kind


def parent_id(record: Record) -> str | None:
    """Return the id of the item that a record belongs to, if its kind has a parent."""
    parent = ITEM_KINDS[type(record)].parent if isinstance(record, Item) else None
    return getattr(record, parent.field) if parent else None


register(
    ItemKind(
        "short fact",
        knowledge.ShortFact,
        heading="Short-term facts",
        id_from=lambda fact: (fact.scope, normal(fact.entity), normal(fact.attribute)),
    ),
    ItemKind("pin", organisation.Pin, heading="Pins", moves=True),
    ItemKind("goal", organisation.Goal, heading="Goals", moves=True),
    ItemKind("reminder", items.Reminder, heading="Reminders"),
    ItemKind("task", work.Task, heading="Tasks"),
    ItemKind("action", work.Action, heading="Actions"),
    ItemKind("solution", work.Solution, heading="Solutions"),
    ItemKind("artifact", work.Artifact, heading="Artifacts"),
    ItemKind("lesson", work.Lesson, heading="Lessons"),
    ItemKind("insight", items.Insight, heading="Insights"),
    ItemKind("summary", organisation.Summary, heading="Summaries", merges=False),
    ItemKind("claim", knowledge.Claim),  # Markdown shows the facts that claims add up to
    ItemKind("dismissal", items.Dismissal),
    ItemKind(
        "link", items.Link, id_from=lambda link: (link.scope, link.kind, *sorted(link.sources))
    ),
    ItemKind(
        "pursuit",
        organisation.GoalLink,
        parent=Parent(organisation.Goal, "goal_id"),
        id_from=lambda link: (link.goal_id, *link.sources),
    ),
    ItemKind(
        "filing",
        organisation.CategoryLink,
        id_from=lambda link: (link.scope, link.path, *link.sources),
    ),
    ItemKind("desk", work.CurrentProject, id_from=lambda project: (project.scope,)),
    ItemKind("audit", items.AuditEntry, merges=False),
    ItemKind("cursor", knowledge.Cursor, merges=False),
    ItemKind("slot", organisation.WorkingEntry, merges=False),
    ItemKind("move", organisation.Move, merges=False),
    ItemKind("mind", items.StoredMood, merges=False, marks_store_used=False),
    ItemKind("night", items.Night, merges=False, marks_store_used=False),
    ItemKind("tally", organisation.SessionCounter, merges=False, marks_store_used=False),
    ItemKind("id key", items.IdKey, exported=False),
    ItemKind("conversation", conversations.Conversation, exported=False),
    ItemKind("withholding", forgetting.Withholding),
    ItemKind("gap", forgetting.Gap, exported=False),
)
