"""Past sleeps, what they found, and sleeping now."""

from vividmemory_dashboard.calls import Body, Call, route


class Wish(Body):
    dry_run: bool = False


def nights(call: Call) -> object:
    memory = call.memory
    return {"nights": memory.reports.nights(), "insights": memory.insights.list()}


def sleep(call: Call) -> object:
    return call.memory.sleep(dry_run=call.body(Wish).dry_run if call.content else False)


ROUTES = [route("GET", "/sleep", nights), route("POST", "/sleep", sleep)]
