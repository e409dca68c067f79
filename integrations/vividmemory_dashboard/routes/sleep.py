"""Past sleeps, what they found, and sleeping now."""

from vividmemory import InvalidInputError
from vividmemory_dashboard.calls import Body, Call, as_plain, route


class Wish(Body):
    dry_run: bool = False


def nights(call: Call) -> object:
    memory = call.memory
    return {"nights": memory.reports.nights(), "insights": memory.insights.list()}


def sleep(call: Call) -> object:
    """Sleep works on all of a user's scopes, whichever the page shows, and so is reported whole."""
    shown = {one.name: one.value for one in call.opened.settings}
    llm = {"url": shown.get("llm_url"), "model": shown.get("llm_model")}
    if any(llm.values()) and not all(llm.values()):
        raise InvalidInputError("An LLM needs both llm_url and llm_model. Set both, or neither.")
    dry_run = call.flag("dry_run") or (call.body(Wish).dry_run if call.content else False)
    memory = call.memory
    scopes = memory.admin.scopes()
    report = memory.sleep(dry_run=dry_run, every_scope=True)
    return as_plain(report) | {"scopes": scopes, "llm": llm if llm["url"] else None}


ROUTES = [route("GET", "/sleep", nights), route("POST", "/sleep", sleep)]
