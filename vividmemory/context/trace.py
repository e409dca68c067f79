"""Notes taken while a block is made, for `reports.explain`. They never steer it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from vividmemory.context.pack import Line
from vividmemory.records import ContextBlock, Hit
from vividmemory.records.reports import (
    Candidate,
    ExplainedLine,
    Explanation,
    Inclusion,
    Measure,
    Omission,
)


class Trace:
    """Each stage tells it what that stage has decided, so no reason is worked out afterwards."""

    def __init__(self) -> None:
        self.relevance: float | None = None
        self._candidates: dict[str, Candidate] = {}
        self._came_as: dict[str, Inclusion] = {}
        self._dropped: dict[str, Omission] = {}
        self._lines: list[tuple[Line, str, Omission | None]] = []

    def judged(self, hit: Hit, chance: Measure, gap: float, grounds: Sequence[Measure]) -> None:
        self._candidates[hit.memory.id] = Candidate(
            hit, None, chance=chance, gap=gap, grounds=tuple(grounds)
        )

    def came_as(self, hits: Iterable[Hit], reason: Inclusion) -> None:
        """Note what, more exactly than a match, made them hits."""
        for hit in hits:
            self._came_as[hit.memory.id] = reason
            self._dropped.pop(hit.memory.id, None)
            self._candidates.setdefault(hit.memory.id, Candidate(hit, None))

    def chosen_by_importance(self, hits: Iterable[Hit]) -> None:
        """Note a portrait of the user. The bar has then decided nothing."""
        self._dropped = dict.fromkeys(self._candidates, "portrait")
        self.came_as(hits, "portrait")

    def rescored(self, hits: Iterable[Hit]) -> None:
        """Note the signals that a second reading has added."""
        for hit in hits:
            known = self._candidates[hit.memory.id]
            if added := {k: v for k, v in hit.signals.items() if k not in known.hit.signals}:
                own = replace(hit, signals={**known.hit.signals, **added})
                self._candidates[hit.memory.id] = replace(known, hit=own)

    def drop(self, id: str, reason: Omission) -> None:
        """The first reason stands: that stage took it out."""
        self._dropped.setdefault(id, reason)

    def narrow(self, before: Iterable[Hit], after: Iterable[Hit], reason: Omission) -> None:
        kept = {hit.memory.id for hit in after}
        for id in (hit.memory.id for hit in before if hit.memory.id not in kept):
            self.drop(id, reason)

    def placed(self, line: Line, text: str, left_out: Omission | None) -> None:
        self._lines.append((line, text, left_out))

    def leave_out(self, lines: Iterable[Line], reason: Omission) -> None:
        self._lines += [(line, line.text, reason) for line in lines]

    def explanation(self, block: ContextBlock) -> Explanation:
        places = {row.text.removeprefix("- "): place for place, row in enumerate(block.lines)}
        # Two sections may offer one line, and then only its best fate is worth telling.
        lines: dict[object, ExplainedLine] = {}
        for line, text, left_out in sorted(self._lines, key=lambda one: one[2] is not None):
            key = line.section, line.text, *(source.id for source in line.sources)
            lines.setdefault(key, self._explained(line, text, left_out))
        ordered = sorted(
            lines.values(), key=lambda one: len(places) if one.left_out else places[one.text]
        )
        shown = self._shown()
        candidates = (self._settled(one, shown) for one in self._candidates.values())
        best_first = sorted(candidates, key=lambda one: -one.hit.score)
        return Explanation(block, tuple(best_first), self.relevance, tuple(ordered))

    def _reason(self, line: Line) -> Inclusion:
        if line.reason == "match" and line.memory:
            return self._came_as.get(line.memory.id, "match")
        return line.reason

    def _explained(self, line: Line, text: str, left_out: Omission | None) -> ExplainedLine:
        revised = {
            old.memory.id: old.memory
            for old, *_ in self._lines
            if old.memory and line.memory and line.memory.id in old.needs
        }
        return ExplainedLine(
            text=text,
            reason=self._reason(line),
            left_out=left_out,
            sources=(*line.sources, *line.derived_from),
            revises=tuple(revised.values()),
        )

    def _shown(self) -> Mapping[str, Inclusion]:
        """What put each memory in the block. A line of its own counts before one that cites it."""
        chosen = [line for line, _, left_out in self._lines if left_out is None]
        cited: dict[str, Inclusion] = {
            memory.id: "cited" for line in chosen for memory in line.memories
        }
        own = [line for line in reversed(chosen) if line.memory]
        own.sort(key=lambda line: line.reason == "match")
        return cited | {line.memory.id: self._reason(line) for line in own if line.memory}

    def _settled(self, candidate: Candidate, shown: Mapping[str, Inclusion]) -> Candidate:
        id = candidate.hit.memory.id
        fates = (
            left_out
            for line, _, left_out in self._lines
            if line.memory and line.memory.id == id and line.reason == "match"
        )
        not_recalled = next(fates, self._dropped.get(id))
        left_out = None if id in shown else not_recalled
        return replace(
            candidate, left_out=left_out, shown_as=shown.get(id), not_recalled=not_recalled
        )
