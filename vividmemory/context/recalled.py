"""The lines of recalled memories, each behind the lines that correct or update it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from vividmemory.context.excerpts import Excerpt, Excerpts
from vividmemory.context.pack import Line
from vividmemory.context.trace import Trace
from vividmemory.records import Hit
from vividmemory.records.reports import Inclusion
from vividmemory.retrieval.candidates import Candidates
from vividmemory.retrieval.revisions import Revision, revisions

_GUESSED = 3  # statements
_MOMENT = 1e-6  # seconds
_BEST = 3  # so many get more room


def recalled_lines(
    found: Candidates,
    hits: Sequence[Hit],
    unwanted: Collection[int],
    line_of: Callable[[Hit, Excerpt, str], Line],
    trace: Trace | None,
) -> dict[str, list[Line]]:
    """Return the lines that each hit brings, by its id. A hit with nothing to show brings none.

    `line_of` gets a hit, its excerpt and its mark. `unwanted` statements are in no line.
    """
    excerpts, by_id = Excerpts(found, unwanted), {hit.memory.id: hit for hit in hits}
    best = {hit.memory.id for hit in hits[: _BEST * (found.query.intent.overview < 0.5)]}
    shown = {id: excerpts.statements(hit, id in best) for id, hit in by_id.items()}
    olds = [(id, number) for id, numbers in shown.items() for number in numbers or ()]
    later: dict[str, dict[str, Revision]] = {}
    marks: dict[str, Inclusion] = {}
    withheld, matched = set(), set(by_id)
    for (id, _), possible in zip(
        olds, revisions(found, [number for _, number in olds], _GUESSED), strict=True
    ):
        own = [one for one in possible if one.is_worth_a_line]
        # What is private comes only on a cue, and the old value must not come without it.
        if any(one.memory.privacy != "open" and one.memory.id not in by_id for one in own):
            withheld.add(id)
            if trace:
                trace.drop(id, "private_revision")
            continue
        for one in own:
            new = one.memory
            later.setdefault(id, {})[new.id] = one
            by_id.setdefault(new.id, Hit(new, by_id[id].score, {}, new.content))
            shown[new.id] = sorted({*(shown.get(new.id) or ()), *excerpts.around(new, one.number)})
            if one.is_sure:
                marks[new.id] = "correction" if one.corrects else marks.get(new.id, "update")

    lines, revising = {}, {new for own in later.values() for new in own}
    for id, numbers in shown.items():
        hit = by_id[id]
        if id in withheld:
            continue
        if numbers is None or _is_a_whole_note(found, hit, numbers):
            excerpt = excerpts.of_passage(hit, id in best)
        elif numbers:
            excerpt = excerpts.of_statements(hit.memory, numbers, id not in best | revising)
        else:
            continue
        line = line_of(hit, excerpt, marks.get(id, ""))
        # Turns that have one time, as an import's may, are told in the order of storing.
        line = replace(line, place=line.place + found.replica.rows[id].start * _MOMENT)
        if id not in matched:
            line = replace(line, reason=marks.get(id, "likely_update"))
        elif trace and id in marks:
            trace.came_as([hit], marks[id])
        lines[id] = replace(line, needs=frozenset(later[id])) if id in later else line

    def with_revisions(id: str) -> list[Line]:
        ids = [id]
        for one in ids:  # it grows
            ids += [new for new in later.get(one, ()) if new not in ids]
        rows = found.replica.rows
        ids.sort(key=lambda one: (by_id[one].memory.last_said, rows[one].start), reverse=True)
        return [lines[one] for one in ids if one in lines]

    return {hit.memory.id: with_revisions(hit.memory.id) for hit in hits}


def _is_a_whole_note(found: Candidates, hit: Hit, numbers: Sequence[int]) -> bool:
    own = found.replica.statements.of_memory[hit.memory.id]
    return hit.memory.kind != "turn" and len(numbers) == len(own)
