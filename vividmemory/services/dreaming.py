"""The part of sleep that writes insights: Huginn's and Völva's, a few a night."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from vividmemory.mechanisms import huginn, volva
from vividmemory.mechanisms.findings import Finding, Life
from vividmemory.records import Insight, Memory
from vividmemory.services.scope import Scope


class _New(NamedTuple):
    insight: Insight
    outdates: str | None
    """A theme takes the place of the bridge that first noticed its subject."""


def dream(
    scope: Scope, memories: Sequence[Memory], changed_scopes: Set[str], dry_run: bool
) -> list[Insight]:
    """Insights are no memories, so none is built on another or takes a place in recall."""
    lives: dict[str, list[Memory]] = defaultdict(list)
    for memory in scope.store.chores.paced(memories):
        is_lived = memory.kind in ("turn", "note", "impression") and memory.role != "assistant"
        if is_lived and memory.is_derivable and not memory.merged_into:
            lives[memory.scope].append(memory)
    made = [
        new
        for name, told in lives.items()
        for new in islice(
            _new_insights(scope, name, told, name in changed_scopes),
            scope.config.sleep.new_insights,
        )
    ]
    if dry_run or not made:
        return [new.insight for new in made]
    return _store(scope, made, {memory.id: memory for memory in memories})


def _new_insights(scope: Scope, name: str, told: list[Memory], is_changed: bool) -> Iterator[_New]:
    config, now = scope.config, scope.now()
    life = Life(
        sorted(told, key=lambda memory: memory.at), now, scope.zone, scope.store.chores.paced
    )
    finders: list[Iterator[Finding]] = []
    if config.huginn.enabled:
        finders.append(huginn.unfollowed_intentions(life, config.huginn))
        if is_changed:
            finders += [
                huginn.moved_feelings(life, config.huginn),
                huginn.themes(life, config.huginn),
            ]
    if config.volva.enabled and is_changed:
        finders += [
            volva.changed_feelings(life, config.volva, scope.rng),
            volva.bridges(life, config.volva, scope.rng),
            volva.crowded_days(life, config.volva),
        ]

    def id_of(kind: str, key: str) -> str:
        return scope.id_of("insight", name, kind, key)

    def unmade(findings: Iterator[Finding]) -> Iterator[_New]:
        for kind, key, text, sources in findings:
            id = id_of(kind, key)
            equals = [id, id_of("theme", key)] if kind == "bridge" else [id]
            with scope.reading() as view:
                was_made = any(view.has_row(one) or one in ids for one in equals)
            if not was_made:
                ids.add(id)
                insight = Insight(id=id, scope=name, sources=sources, kind=kind, text=text, at=now)
                yield _New(insight, id_of("bridge", key) if kind == "theme" else None)

    ids: set[str] = set()
    # The best of each kind first, so that no kind floods the others.
    return filter(None, chain.from_iterable(zip_longest(*map(unmade, finders))))


def _store(scope: Scope, new: list[_New], read: dict[str, Memory]) -> list[Insight]:
    with scope.writing() as write:
        view = write.view

        def is_still_true(id: str) -> bool:
            return view.still_has(read[id])

        made = [
            one
            for one, _ in new
            if not view.has_row(one.id) and all(map(is_still_true, one.sources))
        ]
        made = made[: scope.config.sleep.kept_insights]
        kept = dict(view.items.of(Insight))
        outdated = [kept.pop(id) for one, id in new if id and id in kept and one in made]
        oldest_first = sorted(kept.values(), key=lambda insight: insight.at)
        surplus = len(oldest_first) + len(made) - scope.config.sleep.kept_insights
        for insight in outdated + oldest_first[: max(0, surplus)]:
            write.remove(insight.id)
        for insight in made:
            write.save(insight)
    return made
