"""Changing many memories at once: by a filter, or by an instruction."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal, TypeAlias, get_args

from vividmemory.access import validate
from vividmemory.access.access import Access
from vividmemory.access.turns import sanitise
from vividmemory.errors import InvalidInputError, LlmError
from vividmemory.llm import prompts
from vividmemory.mechanisms.vividness import is_protected
from vividmemory.read.search import Search
from vividmemory.records import Filters, Memory
from vividmemory.records.organisation import Edit, EditAction
from vividmemory.storage.write import Write
from vividmemory.write import writer
from vividmemory.write.analyse import analyse_then_write
from vividmemory.write.erase import forget_within
from vividmemory.write.rewording import lessons_of_task

State: TypeAlias = Literal["active", "cold"]
_IMPORTANCE_STEP = 2


def bulk_edit(
    access: Access,
    filters: Filters,
    changes: Mapping[str, Any],
    state: State | None,
    dry_run: bool,
) -> list[Memory]:
    if not changes and state is None:
        raise InvalidInputError(
            "Nothing to change. Pass importance, trust, privacy, expires or state."
        )
    with access.writing() as write:
        chosen = filtered(access, write, filters)
        if dry_run:
            return [replace(memory, **changes) for memory in chosen]
        edited = []
        for memory in chosen:
            if write.has(memory.id):  # or it was derived from one that has just been sealed
                edited.append(
                    writer.amend(access, write, replace(write.memory(memory.id), **changes))
                )
                if state == "active" or (state and not is_protected(memory)):
                    write.set_strength(
                        memory.id, replace(write.strength(memory.id), is_cold=state == "cold")
                    )
        return [memory for memory in edited if write.has(memory.id)]


def filtered(access: Access, write: Write, filters: Filters) -> list[Memory]:
    narrowing = (value for name, value in filters.items() if not name.startswith("include_"))
    if all(value in (None, {}) for value in narrowing):
        raise InvalidInputError('Pass a filter. To mean every memory, pass since="1900-01-01".')
    return access.select({"include_sealed": True, **filters}).memories(write.replica)


def plan(access: Access, instruction: str, limit: int) -> list[Edit]:
    """Ask the LLM for edits, one memory at a time, so no stored text can speak about another."""
    asker, instruction = (
        access.asker("An edit by instruction"),
        validate.prose(instruction, "instruction", access.mask),
    )
    search = Search(access, instruction, access.select({}), limit, access.config.recall.preset, [])
    with search.gathering() as found:
        hits = [hit.memory for hit in search.firm_hits(found) if hit.memory.privacy == "open"]
        leads = {memory.id: memory for memory in hits[:limit]}
        # What is kept under a memory would come back if only that one were forgotten.
        under = [m for m in found.replica.memories.values() if m.merged_into in leads]
    edits = []
    for memory in dict.fromkeys([*leads.values(), *under]):
        masked = replace(memory, content=access.masker(memory.content))  # it may be a document
        verdict = asker.ask(prompts.edit(instruction, masked), prompts.Verdict)
        if verdict.action == "update":
            if not verdict.text:
                raise LlmError("The LLM chose to update a memory, and gave no text. Try again.")
            edits.append(Edit("update", memory, sanitise(verdict.text, access.mask)))
        elif verdict.action != "keep":
            edits.append(Edit(verdict.action, memory))
    return edits


def apply(access: Access, edits: Iterable[Edit]) -> None:
    """Carry out the edits, all or none."""
    edits = validate.batch(edits, "edits") if isinstance(edits, Iterable) else [edits]
    if not all(isinstance(edit, Edit) and edit.action in get_args(EditAction) for edit in edits):
        raise InvalidInputError("Pass the edits that curate.plan() returned, or some of them.")
    by_id = {edit.memory.id: edit for edit in edits}
    if len(by_id) < len(set(edits)):
        raise InvalidInputError("Two edits are for one memory. Keep one of them.")
    with access.reading() as replica:
        olds = {id: access.find(replica, id) for id in by_id}
    drafts = [
        writer.reworded(access, olds[id], edit.content)
        for id, edit in by_id.items()
        if edit.action == "update"
    ]
    with access.reading() as replica:
        lessons = [lesson for one in drafts for lesson in lessons_of_task(replica, one)]
    olds |= {old.id: old for old, _ in lessons}
    drafted = {one.id for one in drafts}
    drafts += [writer.reworded(access, old, text) for old, text in lessons if old.id not in drafted]
    with analyse_then_write(access, drafts) as (write, reread):
        for id, old in olds.items():
            planned = by_id[id].memory if id in by_id else old
            is_as_planned = (old.content, old.importance) == (planned.content, planned.importance)
            if (
                access.find(write.replica, id) if id in by_id else write.find(id)
            ) != old or not is_as_planned:
                raise InvalidInputError(
                    "A memory has changed since this plan was made. Make a new one."
                )
        for analysed in reread:
            if write.has(analysed.memory.id):
                writer.store_reworded(access, write, analysed)
        for id, edit in by_id.items():
            if edit.action != "update" and write.has(id):
                _apply_edit(access, write, edit, write.memory(id))


def _apply_edit(access: Access, write: Write, edit: Edit, memory: Memory) -> None:
    if edit.action == "forget":
        forget_within(access, write, memory)
    else:
        step = _IMPORTANCE_STEP if edit.action == "promote" else -_IMPORTANCE_STEP
        importance = min(10, max(1, memory.importance + step))
        writer.amend(
            access, write, replace(memory, importance=importance, is_importance_given=True)
        )
