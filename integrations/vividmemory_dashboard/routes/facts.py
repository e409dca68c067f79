"""Facts, each with the values that it had before."""

from vividmemory import VividMemory
from vividmemory.records import Fact
from vividmemory_dashboard.calls import Body, Call, route
from vividmemory_dashboard.effects import changing


class Triple(Body):
    subject: str
    predicate: str
    object: str
    at: str | None = None
    to: str | None = None
    """The level of its scope."""


class Reason(Body):
    reason: str


def is_untold(memory: VividMemory, fact: Fact) -> bool:
    """One source that is hidden, retired or disputed keeps a fact from every model."""
    sources = map(memory.get, fact.sources)
    return any(one.is_hidden or one.has_retired or one.disputes for one in sources)


def facts(call: Call) -> object:
    """List each fact's line of versions as one row, newest first, headed by today's value."""
    memory, now = call.memory, call.opened.clock()
    versions = {fact.id: fact for fact in memory.facts.history()}
    replaced = {fact.replaces for fact in versions.values()}

    def line_of(fact: Fact) -> list[Fact]:
        line = [fact]
        while earlier := versions.get(line[-1].replaces or ""):
            line.append(earlier)
        return line

    lines = [line_of(fact) for fact in reversed(versions.values()) if fact.id not in replaced]
    if words := (call.text("q") or "").strip().casefold():
        lines = [line for line in lines if any(words in str(fact).casefold() for fact in line)]
    limit, offset = call.number("limit", 25, 1, 200), call.number("offset", 0, 0, 10**9)

    def row(line: list[Fact]) -> dict[str, object]:
        head = next((n for n, fact in enumerate(line) if fact.valid_from <= now), len(line) - 1)
        fact = line[head]
        state = "holds" if fact.holds_at(now) else "ended" if fact.valid_from <= now else "not yet"
        return {
            "fact": fact,
            "state": state,
            "is_untold": is_untold(memory, fact),
            "later": line[:head],
            "earlier": line[head + 1 :],
        }

    return {
        "total": len(lines),
        "items": list(map(row, lines[offset : offset + limit])),
        "short": memory.facts.jotted(),
    }


def add(call: Call) -> object:
    told = call.body(Triple)
    return call.writing_to(told.to).facts.add(**told.model_dump(exclude={"to"}))


def close(call: Call) -> object:
    return call.memory.facts.close(call.path("id"), call.body(Reason).reason)


ROUTES = [
    route("GET", "/facts", facts),
    changing("POST", "/facts", add),
    changing("POST", "/facts/{id}/close", close),
    changing("POST", "/facts/{id}/reopen", lambda call: call.memory.facts.reopen(call.path("id"))),
    changing("DELETE", "/facts/{id}", lambda call: call.memory.facts.forget(call.path("id"))),
]
