"""The JSON routes: one module for each view of the page."""

from vividmemory_dashboard.routes import (
    browse,
    bulk,
    facts,
    graph,
    memory,
    overview,
    plans,
    profile,
    settings,
    sleep,
    why,
)

ROUTES = [
    route
    for view in (profile, overview, browse, bulk, memory, why, graph, facts, plans, sleep, settings)
    for route in view.ROUTES
]
