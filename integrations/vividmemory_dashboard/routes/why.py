"""The block that a prompt would get, or that each turn of a conversation got, and why."""

from datetime import timedelta
from typing import Any

from pydantic import Field

from vividmemory import Memory
from vividmemory.records import Explanation, ReplayedTurn
from vividmemory_dashboard.calls import Body, Call, preview, route

_FAINTEST = 0.005  # a signal below it would be shown as 0.00


class Question(Body):
    query: str
    budget: int | None = None
    days: int = Field(0, ge=0, le=36_500)
    """How far ahead to look."""


def explain(call: Call) -> object:
    """Explain a prompt's block. It is a POST only because a prompt can be too long for a URL."""
    memory, question = call.memory, call.body(Question)
    at = call.opened.clock() + timedelta(question.days)
    why = _explained(memory.reports.explain(question.query, budget=question.budget, at=at))
    for one in why["candidates"]:
        one["vividness"] = memory.reports.strength(one["memory"]["id"], at=at).vividness
    return why


def conversations(call: Call) -> object:
    found = call.memory.reports.conversations()
    if words := (call.text("q") or "").strip().casefold():
        found = [c for c in found if words in f"{c.session or ''} {c.opening.content}".casefold()]
    items = [
        {"session": one.session, "opening": preview(one.opening), "last_at": one.last_at}
        for one in found[: call.number("limit", 50, 1, 200)]
    ]
    return {"items": items, "total": len(found)}


def replay(call: Call) -> object:
    """Replay the session `name`, as its agent saw the store, or else the turns that have none."""
    name = call.text("name")
    limit, offset = call.number("limit", 25, 1, 200), call.number("offset", 0, 0, 10**9)
    page = call.memory.scoped(session=name).reports.replay(name, limit=limit, offset=offset)
    return {"turns": list(map(_replayed, page.turns)), "total": page.total}


def _replayed(turn: ReplayedTurn) -> dict[str, Any]:
    return {
        "id": turn.id,
        "at": turn.at,
        "said": turn.said and preview(turn.said),
        "replies": list(map(preview, turn.replies)),
        "sent": turn.sent and {"text": turn.sent.text, "gone": turn.sent.gone},
        "why": turn.explanation and _explained(turn.explanation),
    }


def _explained(why: Explanation) -> dict[str, Any]:
    return {
        "text": why.block.text,
        "tokens": why.block.tokens,
        "lines": [
            {
                "text": line.text,
                "reason": line.reason,
                "left_out": line.left_out,
                "sources": [one.id for one in line.sources if isinstance(one, Memory)],
                "revises": list(map(preview, line.revises)),
            }
            for line in why.lines
        ],
        "candidates": [
            {
                "memory": preview(one.hit.memory),
                "excerpt": one.hit.excerpt,
                "score": one.hit.score,
                "signals": {k: v for k, v in one.hit.signals.items() if abs(v) >= _FAINTEST},
                "left_out": one.left_out,
                "shown_as": one.shown_as,
                "not_recalled": one.not_recalled,
                "chance": one.chance,
                "gap": one.gap,
                "grounds": one.grounds,
            }
            for one in why.candidates
        ],
    }


ROUTES = [
    route("POST", "/explain", explain),
    route("GET", "/conversations", conversations),
    route("GET", "/replay", replay),
]
