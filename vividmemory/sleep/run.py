"""The sleep stage. It works from a snapshot and writes in small batches, so turns go on."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from itertools import count
from typing import Any, TypeVar

from vividmemory.access.access import Access
from vividmemory.errors import LlmError
from vividmemory.mechanisms import chemistry
from vividmemory.mechanisms.sleep import muninn
from vividmemory.mechanisms.vividness import reinforced, steadied
from vividmemory.records import Chemistry, Insight, Link, Memory, SleepReport
from vividmemory.records.items import Night
from vividmemory.records.memory import Strength
from vividmemory.records.organisation import Goal, GoalLink
from vividmemory.sleep.consolidate import consolidate, count_unread
from vividmemory.sleep.infer import due_for_inference, infer_overnight
from vividmemory.sleep.insights import dream
from vividmemory.sleep.purge import purge_if_due
from vividmemory.sleep.summarise import stale_categories, summarise
from vividmemory.storage.changes import new_id
from vividmemory.storage.replica.replica import Replica
from vividmemory.text.terms import overlap
from vividmemory.write.erase import erase_expired
from vividmemory.write.mood import MoodUpdate

_T = TypeVar("_T")
_LOGGED_NIGHTS = 50
_MAX_LLM_BATCHES = 50  # in one sleep; the rest of a large import waits for the next

logger = logging.getLogger("vividmemory")


@dataclass(slots=True)
class _Done:
    """The records that a sleep has touched, in all of the user's scopes."""

    merged: list[tuple[Memory, str]] = field(default_factory=list)
    strengthened: list[Memory] = field(default_factory=list)
    cooled: list[Memory] = field(default_factory=list)
    insights: list[Insight] = field(default_factory=list)
    replayed: list[Memory] = field(default_factory=list)
    summarised: list[str] = field(default_factory=list)
    """The scope of each summary."""
    compared: list[Memory] = field(default_factory=list)
    inferred: list[Link] = field(default_factory=list)
    consolidated: int = 0
    problems: list[str] = field(default_factory=list)

    def report(self, is_told: Callable[[str], bool], expired: int, now: datetime) -> SleepReport:
        """Report on some scopes. A dry run still has the memories that have expired."""

        def counts(memory: Memory) -> bool:
            return is_told(memory.scope) and not (memory.ends_at and memory.ends_at <= now)

        return SleepReport(
            merged=tuple((poorer.id, lead) for poorer, lead in self.merged if counts(poorer)),
            strengthened=sum(map(counts, self.strengthened)),
            cooled=sum(map(counts, self.cooled)),
            insights=tuple(one for one in self.insights if is_told(one.scope)),
            expired=expired,
            replayed=sum(map(counts, self.replayed)),
            summarised=sum(map(is_told, self.summarised)),
            consolidated=self.consolidated,
            inferred=sum(is_told(link.scope) for link in self.inferred),
            problems=tuple(self.problems),
            compared=sum(map(counts, self.compared)),
        )


def sleep(access: Access, dry_run: bool, every_scope: bool = False) -> SleepReport:
    """Run sleep on each of the user's scopes, and report on those that the view sees, or all."""

    def night() -> SleepReport:
        expired, replayed = erase_expired(access, dry_run), _replay_goals(access, dry_run)
        sleep_pass = _SleepPass(access, dry_run)
        done = replace(sleep_pass.run(), replayed=replayed)
        (_plan_llm_steps if dry_run else _run_llm_steps)(access, sleep_pass.new, done)
        now, count = access.now(), len(expired.memories)
        whole = done.report(lambda _: True, count + expired.elsewhere, now)
        if not dry_run:
            _log(access, whole)
        return whole if every_scope else done.report(access.visible.__contains__, count, now)

    return access.store.jobs.run(night)


def _log(access: Access, report: SleepReport) -> None:
    """Store the counts of a sleep, unless nothing happened in it."""
    if report == SleepReport():
        return
    parts = {part.name: getattr(report, part.name) for part in fields(report)}
    counts: dict[str, Any] = {
        name: len(part) if isinstance(part, tuple) else part for name, part in parts.items()
    }
    with access.writing() as write:
        if write.replica.memories:  # or the user may have been erased meanwhile
            for id in list(write.replica.items.of(Night))[: 1 - _LOGGED_NIGHTS]:
                write.delete(id)
            write.save(Night(id=new_id(), scope=access.place("global"), at=access.now(), **counts))


def sleep_in_background(access: Access) -> None:
    access.store.jobs.start(access.owner, lambda: sleep(access, dry_run=False))


def after_turn(access: Access) -> None:
    """Start a background sleep if enough is new. It looks only every few turns."""
    if (rules := access.config.sleep).automatic and not access.tracker:
        purge_if_due(access)
        with access.reading() as replica:
            is_time_to_look = next(replica.derived(_turn_numbers)) % rules.check_every == 0
            is_enough = is_time_to_look and len(replica.unslept) >= rules.after_memories
            if is_enough or _is_early_consolidation_due(access, replica):
                sleep_in_background(access)


def _is_early_consolidation_due(access: Access, replica: Replica) -> bool:
    """A new user's memories are consolidated each time that they double, until sleep takes over."""
    rules, new = access.config.consolidation, len(replica.unslept)
    slept = len(replica.memories) - new
    is_new_user = slept < access.config.sleep.after_memories
    return (
        bool(access.llm) and rules.enabled and is_new_user and new >= max(rules.first_after, slept)
    )


def after_session(access: Access, session: str) -> None:
    if access.config.sleep.automatic and not access.tracker:
        with access.reading() as replica:
            if any(replica.memories[id].session == session for id in replica.unslept):
                sleep_in_background(access)


def _turn_numbers(_replica: Replica) -> Iterator[int]:
    return count()  # from 0, or a program that runs for one turn would never look


class _SleepPass:
    def __init__(self, access: Access, dry_run: bool) -> None:
        self._access, self._config, self._dry_run = access, access.config, dry_run
        self._now, self._paced = access.now(), access.store.jobs.paced
        with access.reading() as replica:
            self._memories, self._strengths = dict(replica.memories), dict(replica.strengths)
            surplus = access.mind(replica, self._now).surplus
        bonus = chemistry.modifiers(surplus, access.config.chemistry).consolidation_bonus
        self._gain = access.config.muninn.same_day_gain * bonus
        self.new = [m for id, m in self._memories.items() if not self._strengths[id].has_slept]
        self._days = Counter(
            map(self._day, self._paced(self._memories.values() if self.new else ()))
        )

    def run(self) -> _Done:
        """Merge, find insights and update strengths.

        Memories are marked as slept last, so an interrupted run is simply done again.
        """
        merged = self._merge() if self._config.muninn.enabled else []
        memories = list(self._memories.values())
        insights = dream(self._access, memories, {m.scope for m in self.new}, self._dry_run)
        changed = [
            (memory, before, after)
            for memory in self._paced(memories)
            if (after := self._strength_after_sleep(memory, before := self._strengths[memory.id]))
            is not before
        ]
        for batch in self._batches(changed):
            with self._access.writing() as write:
                for memory, before, after in batch:
                    if latest := write.replica.memories.get(memory.id):
                        current = write.strength(memory.id)
                        if latest is not memory or current is not before:
                            after = self._strength_after_sleep(latest, current)
                        write.set_strength(memory.id, after)
        self._reset_chemistry()
        return _Done(
            merged=[(self._memories[poorer], lead) for poorer, lead in merged],
            strengthened=[m for m, before, after in changed if after.stability > before.stability],
            cooled=[m for m, before, after in changed if after.is_cold > before.is_cold],
            insights=insights,
        )

    def _merge(self) -> list[tuple[str, str]]:
        """Merge repeats. The snapshot follows each merge, so a dry run matches a real one."""
        read, pairs = dict(self._memories), []
        leads = {memory.merged_into for memory in read.values()}
        for new, alike in self._merge_candidates():
            earlier = self._memories[self._memories[alike].merged_into or alike]
            if self._memories[new].merged_into or earlier.id == new:
                continue
            pair = muninn.merge(earlier, self._memories[new], self._config.muninn)
            if pair and pair[0].id not in leads:  # no chains: what leads stays a lead
                poorer, lead = (memory.id for memory in pair)
                self._memories[poorer], self._memories[lead] = _merged_pair(*pair)
                self._strengths[lead] = muninn.joined(
                    self._strengths[lead], self._strengths[poorer]
                )
                leads.add(lead)
                pairs.append((poorer, lead))
        overtaken = set()
        for batch in self._batches(pairs):
            with self._access.writing() as write:
                for poorer, lead in batch:
                    if any(write.replica.memories.get(id) != read[id] for id in (poorer, lead)):
                        overtaken.add(poorer)
                        continue
                    for memory in _merged_pair(write.memory(poorer), write.memory(lead)):
                        write.amend(memory)
                    write.set_strength(lead, muninn.joined(*map(write.strength, (lead, poorer))))
            read |= {entry.id: write.memory(entry.id) for entry in write.changes.entries}
        return [pair for pair in pairs if pair[0] not in overtaken]

    def _merge_candidates(self) -> Iterator[tuple[str, str]]:
        """Yield pairs of ids: a new memory, and an earlier one that shares enough of its words."""
        least = self._config.muninn.min_overlap
        with self._access.reading() as replica:
            passages = replica.passages
        for memory in self._paced(self.new):
            with replica.lock:
                if replica.passages is not passages or len(replica.rows.get(memory.id, ())) != 1:
                    continue
                words = replica.terms_of(memory.id)
                alike = [
                    id
                    for id in replica.sharing_rare_terms(words, replica.rows[memory.id][0])
                    if id in self._memories and overlap(words, replica.terms_of(id)) >= least
                ]
            yield from ((memory.id, id) for id in alike)

    def _strength_after_sleep(self, memory: Memory, strength: Strength) -> Strength:
        tidies = self._config.muninn.enabled
        if not strength.has_slept:
            has_company = tidies and self._days[self._day(memory)] > 1
            gain = self._gain if has_company else 1
            strength = steadied(strength, gain, self._config.vividness, has_slept=True)
        if tidies and muninn.has_gone_cold(memory, strength, self._now, self._config):
            strength = replace(strength, is_cold=True)
        return strength

    def _reset_chemistry(self) -> None:
        if not self._dry_run:
            with self._access.writing() as write:
                feelings = MoodUpdate(self._access, write, self._now)
                if any(feelings.mind.surplus):
                    feelings.become(replace(feelings.mind, surplus=Chemistry()))

    def _day(self, memory: Memory) -> object:
        return memory.scope, self._access.local(memory.at).date()

    def _batches(self, items: Sequence[_T]) -> Iterator[Sequence[_T]]:
        """Yield what to write in each transaction, or nothing in a dry run."""
        return self._access.store.jobs.in_batches(() if self._dry_run else items)


def _merged_pair(poorer: Memory, lead: Memory) -> tuple[Memory, Memory]:
    if poorer.last_said > lead.last_said:
        lead = replace(lead, restated_at=poorer.last_said)
    if not lead.is_importance_given:
        lead = replace(lead, importance=max(lead.importance, poorer.importance))
    return replace(poorer, merged_into=lead.id), lead


def _replay_goals(access: Access, dry_run: bool) -> list[Memory]:
    """Reinforce the memories of active goals, and return them (Wilhelm et al. 2011)."""
    if not access.config.goals.replay:
        return []
    with access.writing() as write:
        goals, replayed = write.replica.items.of(Goal), []
        active_links = (
            p for p in write.replica.items.of(GoalLink).values() if not goals[p.goal_id].paused
        )
        for id in {goal_link.sources[0] for goal_link in active_links}:
            after = reinforced(before := write.strength(id), access.now(), access.config.vividness)
            if after != before:
                replayed.append(write.memory(id))
                if not dry_run:
                    write.set_strength(id, after)
    return replayed


def _run_llm_steps(access: Access, new: Sequence[Memory], done: _Done) -> None:
    """Consolidate, infer and summarise. An LLM failure ends only its own step, and is reported."""
    config = access.config
    with _collecting_llm_errors(done.problems):
        for _ in range(_MAX_LLM_BATCHES if access.llm and config.consolidation.enabled else 0):
            if not (read := consolidate(access, None).turns):
                break
            done.consolidated += read
    with _collecting_llm_errors(done.problems):
        if access.llm and config.inference.enabled:
            compared = due_for_inference(access, new)
            done.inferred, done.compared = infer_overnight(access, new), compared
    with _collecting_llm_errors(done.problems):
        for path, home in stale_categories(access):
            if summarise(access, path, home):
                done.summarised.append(home)


def _plan_llm_steps(access: Access, new: Sequence[Memory], done: _Done) -> None:
    """Note what `_run_llm_steps` would take up, without asking the LLM."""
    if access.llm and access.config.consolidation.enabled:
        most = _MAX_LLM_BATCHES * access.config.consolidation.turns
        done.consolidated = min(count_unread(access), most)
    if access.llm and access.config.inference.enabled:
        done.compared = due_for_inference(access, new)
    done.summarised = [home for _, home in stale_categories(access)]


@contextmanager
def _collecting_llm_errors(problems: list[str]) -> Iterator[None]:
    try:
        yield
    except LlmError as error:
        problems.append(str(error))
        logger.warning("Part of sleep was left for another night. %s", error)
