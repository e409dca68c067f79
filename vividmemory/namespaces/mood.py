"""`memory.mood`: one user's mood and neurochemistry."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal, get_args

from vividmemory.access import validate
from vividmemory.access.access import Access
from vividmemory.mechanisms import chemistry, mood
from vividmemory.mechanisms.chemistry import Event
from vividmemory.mechanisms.emotions import EMOTIONS, known_emotion, name_of
from vividmemory.records import AuditEntry, MoodState
from vividmemory.write.mood import MoodUpdate


class Mood:
    """Reads and changes the user's mood. Each change returns the new state."""

    def __init__(self, access: Access) -> None:
        self._access = access

    def get(self) -> MoodState:
        """Return the present mood and neurochemistry."""
        with self._access.reading() as replica:
            stored, rules = (
                self._access.mind(replica, self._access.now()),
                self._access.config.chemistry,
            )
        return MoodState(
            emotion=name_of(stored.mood),
            feeling=stored.mood,
            chemistry=chemistry.levels(stored.surplus, rules),
            modifiers=chemistry.modifiers(stored.surplus, rules),
            dampened_turns=stored.dampened_turns,
        )

    def feel(self, emotion: str) -> MoodState:
        """Move the mood as a turn with this emotion would."""
        feeling = EMOTIONS[known_emotion(emotion)]
        with self._changing() as feelings:
            feelings.move(feeling, self._access.config.mood.blend)
            feelings.stir_by(feeling)
        return self.get()

    def event(self, event: Event | Literal["humor"], intensity: float = 0.7) -> MoodState:
        """Move the neurochemistry as this event would, at an intensity from 0 to 1.

        The events are "positive surprise", "negative surprise", "conflict", "warmth", "novelty",
        "resolution", "achievement", "loss", "humour" and "stress".
        """
        known: Event = validate.one_of(
            "humour" if event == "humor" else event, "event", get_args(Event)
        )
        intensity = validate.number(intensity, "intensity", 0, 1)
        with self._changing() as feelings:
            feelings.stir(known, intensity)
        return self.get()

    def dampen(self, turns: int = 5, strength: float = 0.5) -> MoodState:
        """Weaken feelings and events by the share `strength`, for the user's next `turns` turns."""
        turns = validate.whole_number(turns, "turns", 1)
        strength = validate.number(strength, "strength", 0, 1)
        with self._changing() as feelings:
            feelings.become(replace(feelings.mind, dampening=strength, dampened_turns=turns))
            feelings.audit("dampening", f"dampening began, {strength:.2f} for {turns} turns")
        return self.get()

    def tick(self) -> MoodState:
        """Count one turn of dampening, as storing a user's turn does."""
        with self._changing() as feelings:
            feelings.tick()
        return self.get()

    def end_dampening(self) -> MoodState:
        """Stop dampening now."""
        with self._changing() as feelings:
            feelings.mind = replace(
                feelings.mind, dampened_turns=min(1, feelings.mind.dampened_turns)
            )
            feelings.tick()
        return self.get()

    def override(self, emotion: str, strength: float = 0.7, reason: str | None = None) -> MoodState:
        """Move the mood toward `emotion` by `strength`, and calm the chemistry as much."""
        emotion, strength = known_emotion(emotion), validate.number(strength, "strength", 0, 1)
        detail = ", ".join(
            filter(
                None,
                [f"chose to be {emotion}", validate.remark(reason, "reason", self._access.mask)],
            )
        )
        with self._changing() as feelings:
            feelings.become(mood.overridden(feelings.mind, EMOTIONS[emotion], strength))
            feelings.audit("override", detail)
        return self.get()

    def audit(self, limit: int = 50) -> list[AuditEntry]:
        """Return the latest entries of the mood log, newest first."""
        limit = validate.whole_number(limit, "limit", 1)
        with self._access.reading() as replica:
            entries = self._access.items(replica, AuditEntry)
        return sorted(entries, key=lambda entry: -entry.number)[:limit]

    @contextmanager
    def _changing(self) -> Iterator[MoodUpdate]:
        with self._access.writing() as write:
            yield MoodUpdate(self._access, write, self._access.now())
