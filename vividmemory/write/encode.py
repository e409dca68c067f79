"""The encode stage: what happens to a memory on its way into the journal."""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby, islice

from vividmemory.access.access import Access
from vividmemory.mechanisms import at_encoding
from vividmemory.mechanisms.vividness import first_strength
from vividmemory.records import Memory, Modifiers, Pad
from vividmemory.records.memory import NEUTRAL
from vividmemory.storage.write import Write
from vividmemory.text.terms import overlap, terms
from vividmemory.write.analyse import AnalysedMemory
from vividmemory.write.hiding import tie_on_arrival
from vividmemory.write.mood import MoodUpdate
from vividmemory.write.reminders import follow_plans
from vividmemory.write.retellings import Retellings

_COMPARED_LENGTH = 2_000
_COMPARED_PASSAGES = 6


class Encoding:
    """Adds memories to one write, each in the state of mind that the last one left."""

    def __init__(self, access: Access, write: Write, before: int | None = None) -> None:
        """With `before`, it knows only the memories ahead of that passage row."""
        self._before = before
        self._access, self._config, self._write, self._now = (
            access,
            access.config,
            write,
            access.now(),
        )
        self._feelings: MoodUpdate | None = None
        self.retellings = Retellings(access, write.replica, write)
        replica, window = write.replica, access.config.novelty.window
        earlier: Iterable[Memory] = reversed(replica.memories.values())
        if before is not None:
            rows = (row for row in reversed(range(before)) if replica.passages.alive.values[row])
            earlier = (
                replica.memories[id] for id, _ in groupby(rows, replica.passages.ids.__getitem__)
            )
        latest = filter(access.sees, islice(earlier, window))
        self._recent = deque(
            [(m.id, replica.terms_of(m.id, _COMPARED_PASSAGES)) for m in latest][::-1], window
        )

    def add(self, analysed: AnalysedMemory, *, sets_reminders: bool = True) -> Memory:
        draft, config = analysed.memory, self._config
        words = set(terms(draft.content[:_COMPARED_LENGTH]))
        mood, modifiers = self._feel(draft)
        memory = self._weighed(replace(draft, mood=mood), words)
        if at_encoding.is_flashbulb(memory, modifiers.forced_flashbulb, config.flashbulb):
            memory = replace(memory, flashbulb=True)
        boost = modifiers.encoding_boost * modifiers.yerkes_dodson
        boost *= modifiers.social_boost if memory.entities else 1
        strength = first_strength(memory.at, memory.feeling.arousal, boost, config.vividness)
        self._write.put(memory, analysed.vectors)
        self._write.set_strength(memory.id, strength)
        self._recent.append((memory.id, words))
        memory = tie_on_arrival(self._write, self.retellings, memory)
        if sets_reminders:
            follow_plans(self._access, self._write, [memory])
        return memory

    def revised(self, old: Memory, new: Memory) -> Memory:
        """Return a memory that has been read again with its vectors, weighed as `add` would."""
        config = self._config
        if new.feeling != old.feeling:
            if config.arc.enabled:
                new = replace(
                    new, arc=at_encoding.narrative_arc(new.own_text, new.role, new.feeling)
                )
            if not any(old.feeling):  # or it has moved the mood already
                self._feel(new, is_new=False)
            strength = self._write.strength(new.id)
            if not strength.recalls:
                was, now = (
                    first_strength(one.at, one.feeling.arousal, 1, config.vividness).stability
                    for one in (old, new)
                )
                stability = round(strength.stability * now / was, 4)
                self._write.set_strength(new.id, replace(strength, stability=stability))
        estimates = set(map(at_encoding.estimate_importance, (old, new)))
        if config.estimates.importance and not new.is_importance_given and len(estimates) > 1:
            new = self._weighed(new, set(terms(new.content[:_COMPARED_LENGTH])))
        if (new.importance, new.feeling) == (old.importance, old.feeling):
            return new
        is_forced = old.flashbulb and new.importance >= old.importance
        return replace(new, flashbulb=at_encoding.is_flashbulb(new, is_forced, config.flashbulb))

    def _feel(self, memory: Memory, is_new: bool = True) -> tuple[Pad, Modifiers]:
        """Let it move the mood. Returns the mood that it leaves, and the chemistry that it met."""
        at = min(memory.at, self._now)
        feelings = self._feelings = self._feelings or MoodUpdate(self._access, self._write, at)
        if not feelings.advance(at):
            return NEUTRAL, Modifiers()
        modifiers = feelings.modifiers
        if any(memory.feeling) and not memory.is_generated:  # whose warmth is only its manners
            feelings.move(memory.feeling, self._config.mood.blend, memory)
            feelings.stir_by(memory.feeling, memory)
        if memory.role == "user" and is_new:
            feelings.tick()
        return Pad(*(round(part, 2) for part in feelings.mind.mood)), modifiers

    def _weighed(self, memory: Memory, words: set[str]) -> Memory:
        config = self._config
        if config.estimates.importance and not memory.is_importance_given:
            memory = replace(memory, importance=at_encoding.estimate_importance(memory))
        adjusted = self._separated(self._by_novelty(memory, words), words)
        importance = at_encoding.capped(adjusted, memory.importance, config.flashbulb)
        return replace(adjusted, importance=importance)

    def _by_novelty(self, memory: Memory, words: set[str]) -> Memory:
        if not (rules := self._config.novelty).enabled:
            return memory
        recent = [their_words for _, their_words in self._recent]
        importance, score = memory.importance, at_encoding.novelty(words, recent)
        if not memory.is_importance_given:
            similarity = max((overlap(words, other) for other in recent), default=0)
            importance = at_encoding.by_novelty(importance, score, similarity, rules)
        return replace(memory, importance=importance, novelty=score)

    def _separated(self, memory: Memory, words: set[str]) -> Memory:
        if not (rules := self._config.separation).enabled:
            return memory
        replica = self._write.replica
        near = {
            id: replica.terms_of(id, _COMPARED_PASSAGES)
            for id in replica.sharing_rare_terms(words, self._before)
        } | dict(self._recent)
        for id, other_words in near.items():
            if at_encoding.are_look_alikes(words, other_words, rules):
                other = self._write.memory(id)
                if (other.scope, other.role) == (memory.scope, memory.role) and not other.document:
                    return self._moved_apart(memory, other)
        return memory

    def _moved_apart(self, memory: Memory, other: Memory) -> Memory:
        if other.at <= memory.at:
            theirs, ours = at_encoding.separated(other, memory)
        else:
            ours, theirs = at_encoding.separated(memory, other)
        if theirs != other.importance:
            self._write.amend(replace(other, importance=theirs))
        return replace(memory, importance=ours)
