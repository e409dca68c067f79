"""Past sleeps, what they found, and sleeping now."""

from vividmemory import InvalidInputError
from vividmemory_dashboard.calls import Body, Call, route


class Wish(Body):
    dry_run: bool = False


def nights(call: Call) -> object:
    memory = call.memory
    return {"nights": memory.reports.nights(), "insights": memory.insights.list()}


def sleep(call: Call) -> object:
    llm = [one.value for one in call.opened.settings if one.name in ("llm_url", "llm_model")]
    if any(llm) and not all(llm):
        raise InvalidInputError("An LLM needs both llm_url and llm_model. Set both, or neither.")
    return call.memory.sleep(dry_run=call.body(Wish).dry_run if call.content else False)


ROUTES = [route("GET", "/sleep", nights), route("POST", "/sleep", sleep)]
