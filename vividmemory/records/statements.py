"""The sentences of a user's message, and what each of them does."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Act: TypeAlias = Literal[
    "instruction", "lift", "preference", "fact", "event", "correction", "cancel", "forget",
    "request", "handover", "filler", "other",
]  # fmt: skip
Area: TypeAlias = Literal[
    "health", "food", "fitness", "travel", "transport", "home", "pets", "family", "work", "coding",
    "study", "money", "style", "gadgets", "music", "screen", "books", "games", "hobbies",
    "schedule",
]  # fmt: skip
Flag: TypeAlias = Literal["change", "when", "vital", "may_lift"]
EVERY_SLOT = "all"  # of a statement that lifts every instruction
CORRECTING_ACTS: tuple[Act, ...] = ("correction", "cancel")


@dataclass(frozen=True, slots=True)
class Statement:
    """One sentence that a memory's writer said themselves. Pasted text has no statements."""

    start: int
    end: int
    """Its place in the memory's `content`."""
    act: Act = "other"
    lasting: float = 0.0
    """The chance that it tells something lasting about the user."""
    binding: float = 0.0
    """The chance that it is a constraint or a taste, which should change what is advised."""
    outdates: float = 0.0
    """The chance that it makes something that its writer said before untrue."""
    of_another: float = 0.0
    """The chance that it is about someone else than its writer."""
    areas: tuple[Area, ...] = ()
    """The areas of life in which it matters, the main one first."""
    slot: str | None = None
    """What it sets, of which there is one at a time: an employer, or the language to answer in."""
    flags: tuple[Flag, ...] = ()
    """Whether it tells of a change, has a condition, is vital, or may end an instruction."""
    retired: bool = False
    """The application has said that it no longer holds."""
    replaced_by: str | None = None
    """For a retired one, the id of the profile entry that took its place."""
    is_given: bool = False
    """The application has said what it is, so it is never read as something else."""

    @property
    def is_a_rule(self) -> bool:
        """Whether it gives a standing instruction, or lifts one."""
        return self.act in ("instruction", "lift")

    @property
    def tells(self) -> bool:
        """Whether it says something of its writer's life. A request may do so on the side."""
        return self.act not in ("request", "handover", "filler", "other") or self.lasting >= 0.15

    @property
    def revises(self) -> bool:
        """Whether it says that something earlier no longer holds."""
        return self.act in CORRECTING_ACTS or "change" in self.flags
