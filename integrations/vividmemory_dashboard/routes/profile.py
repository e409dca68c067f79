"""What a user has asked for, likes and is, and what they asked to have forgotten."""

from collections.abc import Iterator
from typing import Any

from vividmemory import InvalidInputError, NotFoundError, VividMemory
from vividmemory.records import Fact, Insight, ProfileEntry, ProfileKind, Reminder, Summary
from vividmemory_dashboard.calls import Body, Call, preview, route
from vividmemory_dashboard.routes.facts import is_untold

_MOST_SOURCES = 3  # the latest; a sentence may have been said a hundred times
_MOST_WITHHELD = 20  # of one request, which may cover a whole life


class NewEntry(Body):
    text: str
    kind: ProfileKind
    conditional: bool = False
    speaker: str | None = None


class Correction(Body):
    text: str


class Erasure(Body):
    dry_run: bool = False


def profile(call: Call) -> object:
    memory = call.memory
    words = (call.text("q") or "").strip().casefold()
    lines = [
        line
        for line in reversed(_lines(memory.profile.list(include_ended=True)))
        if any(words in entry.text.casefold() for entry in line)
    ]
    limit, groups = call.number("limit", 50, 1, 10**6), dict[str, list[list[ProfileEntry]]]()
    holding = {(line[0].text, line[0].speaker) for line in lines if not line[0].ended}
    for line in lines:
        if not (latest := line[0]).ended:
            groups.setdefault(latest.kind, []).append(line)
        elif (latest.text, latest.speaker) not in holding:  # or it was said anew
            groups.setdefault("ended", []).append(line)
    return {
        "workspace": memory.workspace,
        "speakers": sorted({line[0].speaker or "" for line in lines} - {""}),
        "groups": {
            name: {"total": len(own), "items": list(map(_shown, own[:limit]))}
            for name, own in groups.items()
        },
        "pins": [pin for pin in memory.pins.list() if words in pin.text.casefold()],
        "facts": [one for one in _facts(call) if words in str(one["fact"]).casefold()],
        "withheld": [
            {
                **{name: getattr(one, name) for name in ("id", "at", "speaker", "reach")},
                "total": len(one.memories),
                "memories": list(map(preview, one.memories[:_MOST_WITHHELD])),
            }
            for one in reversed(memory.withheld.list())
            if not words or any(words in said.content.casefold() for said in one.memories)
        ],
    }


def _lines(entries: list[ProfileEntry]) -> list[list[ProfileEntry]]:
    """Return each entry that nothing has replaced, followed by its earlier values, latest first."""
    by_id = {entry.id: entry for entry in entries}
    lines: dict[str, list[ProfileEntry]] = {}
    for entry in reversed(entries):
        chain = [entry.id]
        while (later := by_id[chain[-1]].replaced_by) in by_id and later not in chain:
            chain.append(str(later))
        line = lines.setdefault(chain[-1], [by_id[chain[-1]]])
        line += [entry] * (entry is not line[0])
    return sorted(lines.values(), key=lambda line: line[0].at)


def _shown(line: list[ProfileEntry]) -> dict[str, Any]:
    latest, *earlier = map(_entry, line)
    return {**latest, "earlier": earlier}


def _entry(entry: ProfileEntry) -> dict[str, Any]:
    fields = "id", "text", "kind", "areas", "at", "speaker", "conditional", "ended"
    return {
        **{name: getattr(entry, name) for name in fields},
        "times": len(entry.sources),
        "sources": list(map(preview, entry.sources[-_MOST_SOURCES:])),
        "ended_by": entry.ended_by and preview(entry.ended_by),
    }


def _facts(call: Call) -> Iterator[dict[str, Any]]:
    """Yield the triples about the user that hold or were ended, each with its earlier values."""
    memory, now = call.memory, call.opened.clock()
    versions = {fact.id: fact for fact in memory.facts.history("user")}
    for fact in reversed(versions.values()):
        holds = fact.holds_at(now)
        if holds or (fact.valid_from <= now and not fact.replaced_by):
            line = [fact]
            while old := versions.get(line[-1].replaces or ""):
                line.append(old)
            sources = [memory.get(id) for id in fact.sources]
            yield {
                "fact": fact,
                "holds": holds,
                "earlier": [old for old in line[1:] if not old.holds_at(now)],
                "sources": list(map(preview, sources[-_MOST_SOURCES:])),
                "is_untold": is_untold(memory, fact),
            }


def change_preview(call: Call) -> object:
    """What goes with an entry if it is retired or corrected, or comes back if it is restored."""
    memory = call.memory
    change = memory.profile.preview(call.path("id"))
    return {
        "restores": change.restores,
        "entries": [entry.text for entry in change.entries],
        "replies": [preview(reply)["content"] for reply in change.replies],
        "reminders": [item.text for item in change.items if isinstance(item, Reminder)],
        "derived": [
            item.text if isinstance(item, Insight | Summary) else str(memory.facts.get(item.id))
            for item in change.items
            if not isinstance(item, Reminder)
        ],
    }


def add(call: Call) -> object:
    return _entry(call.memory.profile.add(**call.body(NewEntry).model_dump()))


def act(call: Call) -> object:
    """Answer with the entry as it now is, so that the page tells what really happened."""
    id, memory = call.path("id"), call.memory
    match call.path("action"):
        case "correct":
            return _entry(memory.profile.correct(id, call.body(Correction).text))
        case "retire":
            return _entry(memory.profile.retire(id))
        case "restore":
            return _entry(_restored(memory, id))
    raise NotFoundError("Use correct, retire or restore.")


def _restored(memory: VividMemory, id: str) -> ProfileEntry:
    """An earlier value comes back in the place of the latest, which is retired."""
    lines = _lines(memory.profile.list(include_ended=True))
    for latest, *earlier in lines:
        if latest.ended != "retired" and any(entry.id == id for entry in earlier):
            memory.profile.retire(latest.id)
    return memory.profile.restore(id)


def correct_fact(call: Call) -> Fact:
    """End a triple, and add it with another value."""
    facts = call.memory.facts
    old, value = facts.get(call.path("id")), call.body(Correction).text
    if value.strip().casefold() == old.object.casefold():
        raise InvalidInputError("That is the value it has. Give another, or cancel.")
    new = facts.add(old.subject, old.predicate, value)
    if facts.get(old.id).valid_to is None:
        facts.close(old.id, f"corrected to {new.object}")
    return new


def restore_withheld(call: Call) -> object:
    return {"restored": len(call.memory.withheld.restore(call.path("id")))}


def erase_withheld(call: Call) -> object:
    dry_run = call.body(Erasure).dry_run
    gone = call.memory.withheld.erase(call.path("id"), dry_run=dry_run)
    return {
        "texts": [preview(one)["content"] for one in gone.erased[:_MOST_WITHHELD] if dry_run],
        "memories": len(gone.erased) + gone.elsewhere,
        "items": gone.items,
        "messages": gone.messages,
    }


ROUTES = [
    route("GET", "/profile", profile),
    route("POST", "/profile", add),
    route("POST", "/profile/facts/{id}/correct", correct_fact),
    route("POST", "/profile/{id}/preview", change_preview),
    route("POST", "/profile/{id}/{action}", act),
    route("POST", "/withheld/{id}/restore", restore_withheld),
    route("POST", "/withheld/{id}/erase", erase_withheld),
]
