"""Choosing what a block may say, the weightiest first."""

import heapq
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from random import Random

from vividmemory.context.block import Line, Section
from vividmemory.context.wording import Wording, distinct
from vividmemory.mechanisms import chemistry
from vividmemory.mechanisms.prospective import is_worth_telling
from vividmemory.records import AuditEntry, Hit, Insight, Memory, Reminder
from vividmemory.retrieval.selection import Selection
from vividmemory.services.reinforcing import wander
from vividmemory.services.scope import Scope
from vividmemory.services.search import Search
from vividmemory.storage.view import UserView

_CUES = 3  # the best so many hits may bring an insight to mind
_MOST_REMINDERS = 3
_MOST_AUDITED = 3
_SOON = timedelta(days=3)
_LATELY = timedelta(hours=12)
_PORTRAIT = 12


def briefing(search: Search) -> list[Line]:
    scope = search.scope
    with search.gathering() as found:
        view, now = found.view, found.query.now
        relevant = search.relevant_hits(found) if search.text.strip() else []
        if found.query.asks_about_self:
            relevant = [(hit, None) for hit in _portrait(view, search.selection)]
        wording = Wording(scope.config, now, scope.zone)
        at_hand = [hit.memory for hit, _ in relevant]
        due = list(_reminders(scope, view, wording, is_talking=bool(relevant)))
        extras = list(_on_the_mind(search, view, wording, at_hand)) if relevant else []
        if scope.config.block.inner_life and (relevant or due):
            extras = [*_inner_life(scope, view, wording), *extras]
    questions = {hit.memory.id: question for hit, question in relevant}
    hits = distinct(search.finished([hit for hit, _ in relevant]), scope.config.block)
    recalled = [wording.recalled(hit, questions[hit.memory.id]) for hit in hits]
    return [*due, *recalled[:_CUES], *extras, *recalled[_CUES:]]


def _portrait(view: UserView, selection: Selection) -> list[Hit]:
    """For "What do you know about me?", which no words can match: what matters most."""
    passages = view.passages
    told = (
        memory
        for memory in selection.memories(view)
        if memory.role != "assistant" and not (memory.merged_into or memory.disputes)
        if passages.is_statement(view.rows[memory.id][0])
    )
    weightiest = heapq.nlargest(_PORTRAIT, told, key=lambda m: (m.importance, m.at))
    return [Hit(m, 0.0, {}, passages.texts[view.rows[m.id][0]]) for m in weightiest]


def _reminders(scope: Scope, view: UserView, wording: Wording, is_talking: bool) -> Iterator[Line]:
    """What is due opens a block by itself. What is coming only joins one."""
    rules, now = scope.config.prospective, wording.now
    if not rules.enabled:
        return
    told = [
        reminder
        for reminder in view.items.of(Reminder).values()
        if is_worth_telling(reminder, now, rules) or (is_talking and _is_soon(reminder, now))
    ]
    for reminder in sorted(filter(scope.sees, told), key=lambda r: r.due)[:_MOST_REMINDERS]:
        yield wording.reminder(reminder, view.memories[reminder.sources[0]])


def _is_soon(reminder: Reminder, now: datetime) -> bool:
    return reminder.fired_at is None and now < reminder.due <= now + _SOON


def _on_the_mind(
    search: Search, view: UserView, wording: Wording, at_hand: Sequence[Memory]
) -> Iterator[Line]:
    scope = search.scope
    cued = [i for m in at_hand[:_CUES] for i in view.items.citing(m.id, Insight) if scope.sees(i)]
    if cued:
        yield wording.insight(max(cued, key=lambda insight: (insight.at, insight.id)))
    if scope.config.involuntary.enabled:
        # Chance, yet the same request must give the same bytes.
        rng = Random(f"{wording.now.date()} {search.text}")
        if stray := wander(scope, view, at_hand, search.selection, rng):
            yield wording.unbidden(stray)


def _inner_life(scope: Scope, view: UserView, wording: Wording) -> Iterator[Line]:
    mind = scope.mind(view, wording.now)
    if feeling := wording.feeling(mind.mood, chemistry.standing_out(mind.surplus)):
        yield Line(Section.FEELING, feeling)
        entries, since = scope.items(view, AuditEntry), wording.now - _LATELY
        causes = (entry for entry in entries if entry.kind != "mood" and entry.at >= since)
        latest = heapq.nlargest(_MOST_AUDITED, causes, key=lambda entry: entry.number)
        if latest:
            yield Line(Section.FEELING, wording.audit(latest[::-1]))
