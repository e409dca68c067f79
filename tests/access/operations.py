"""One use of every public operation. `x` holds the ids of records from any one scope."""

import io
import json

from PIL import Image

from tests.support import user

QUERY = "How do I deploy the router with Ines tomorrow?"
TEXT = "Ines and I deploy the router tomorrow"
ALL = {"since": "1900-01-01"}


def picture(colour):
    Image.new("RGB", (4, 4), colour).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


class Model:
    """Gives a reply that suits every prompt, and keeps the prompts."""

    def __init__(self):
        self.prompts = []

    def __call__(self, prompt):
        self.prompts.append(prompt)
        reply = {"memories": [1] if '"reflection"' in prompt else [], "facts": []}
        reply |= {"queries": ["deploy", "router"], "action": "promote", "summary": "Deploying"}
        return json.dumps(reply | {"reflection": "Busy", "related": [{"n": 1, "why": "near"}]})


def _each(namespace, names, *arguments, **keywords):
    """Methods that are called alike. An argument that is a function is given the ids."""

    def call(name):
        def operation(memory, x):
            given = [one(x) if callable(one) else one for one in arguments]
            return getattr(getattr(memory, namespace) if namespace else memory, name)(
                *given, **keywords
            )

        return operation

    return {f"{namespace}.{name}".lstrip("."): call(name) for name in names.split()}


def _id(kind):
    return lambda x: x[kind]


NOTE, TURN, TASK = _id("note"), _id("turn"), _id("task")

OPERATIONS = {
    **_each("", "remember", TEXT),
    **_each("", "observe", [user(TEXT, id="1")]),
    **_each("", "recall context resonate", QUERY),
    **_each("", "get relive", NOTE),
    **_each("", "list stats sleep erase"),
    **_each("", "update", TURN, "Ines moved the router"),
    **_each("", "reinforce", lambda x: [x["note"]]),
    **_each("", "forget", _id("spare")),
    "track": lambda m, x: m.track(lambda view: view.forget(x["note"]), dry_run=True),
    **_each("admin", "reindex", False),
    **_each("admin", "scopes"),
    **_each("categories", "add remove", "ops", NOTE),
    **_each("categories", "of", NOTE),
    **_each("categories", "memories summarise", "ops"),
    **_each("categories", "list"),
    **_each("curate", "anchor unanchor cherish uncherish dispute undispute", NOTE),
    **_each("curate", "revisit moves"),
    **_each("curate", "reframe", NOTE, "joy", "It went well"),
    **_each("curate", "link unlink", NOTE, TURN),
    **_each("curate", "edit_all", trust=0.9, state="active", **ALL),
    **_each("curate", "move", "global", lambda x: [x["turn"]]),
    **_each("curate", "undo_move", _id("move")),
    **_each("curate", "plan", QUERY),
    "curate.apply": lambda memory, x: memory.curate.apply(x["edits"]),
    "facts.add": lambda m, x: m.facts.add("Ines", "lives in", "Porto", sources=[x["note"]]),
    **_each("facts", "get reopen forget", _id("fact")),
    **_each("facts", "close", _id("fact"), "She left"),
    **_each("facts", "list history jotted consolidate"),
    **_each("facts", "about", "Ines"),
    **_each("facts", "jot", "router", "state", "up"),
    **_each("goals", "add", "Deploy the router"),
    **_each("goals", "get memories pause resume forget", _id("goal")),
    **_each("goals", "link unlink", _id("goal"), NOTE),
    **_each("goals", "list", include_paused=True),
    **_each("images", "remember", picture("red"), TEXT),
    **_each("images", "attach", NOTE, picture("blue")),
    **_each("images", "get forget", _id("image")),
    **_each("insights", "list reflect contradictions active_self"),
    **_each("insights", "dismiss", _id("insight")),
    **_each("insights", "search explore", QUERY),
    **_each("insights", "by_emotion", "joy"),
    **_each("insights", "similar", NOTE),
    **_each("lessons", "add", "Deploys", "the router is down", "wait"),
    **_each("lessons", "get forget", _id("lesson")),
    **_each("lessons", "record", _id("lesson"), "waited", succeeded=True),
    **_each("lessons", "update", _id("lesson"), strategy="wait longer"),
    **_each("lessons", "list", include_faded=True),
    **_each("mood", "get dampen tick end_dampening audit"),
    **_each("mood", "feel override", "joy"),
    **_each("mood", "event", "warmth"),
    **_each("people", "add", "Ines", "Ines is patient"),
    **_each("people", "about", "Ines"),
    **_each("people", "list"),
    **_each("pins", "add", "Deploy with care"),
    **_each("pins", "get unpin forget", _id("pin")),
    **_each("pins", "list", include_unpinned=True),
    **_each("profile", "add", "Deploy with care", "instruction"),
    **_each("profile", "list", include_ended=True),
    **_each("profile", "retire restore preview", _id("entry")),
    **_each("profile", "correct", _id("entry"), "Ines deploys on Mondays"),
    **_each("reports", "strength dossier", NOTE),
    **_each("reports", "fading", 3000),
    **_each("reports", "timeline distributions drift graph overview nights"),
    **_each("reports", "explain", QUERY),
    **_each("reports", "conversations"),
    "reports.replay": lambda m, x: [
        m.reports.replay(one) for one in (None, "chat", "old", m.session)
    ],
    "retention.forget_session": lambda m, x: m.retention.forget_session(m.session or "old"),
    **_each("retention", "forget_before", "2026-01-01"),
    **_each("sessions", "transcript clear", "chat"),
    **_each("sessions", "recent", "chat", 100),
    **_each("sessions", "append replace", "chat", [user(TEXT)]),
    **_each("sessions", "start count list"),
    "sessions.end": lambda m, x: m.sessions.end(m.session or "chat", facts=[TEXT]),
    **_each("tasks", "switch", "network"),
    **_each("tasks", "start", "Deploy the router"),
    **_each("tasks", "get actions complete forget", TASK),
    **_each("tasks", "fail log", TASK, "No power"),
    **_each("tasks", "link", TASK, NOTE),
    **_each("tasks", "list overview projects"),
    **_each("tasks", "add_solution add_artifact", "The router", "Deploy it again"),
    **_each("tasks", "find_solutions", QUERY),
    **_each("tasks", "reuse", _id("solution")),
    **_each("tasks", "update_artifact", _id("artifact"), state="done"),
    **_each("timeline", "period", "2000-01-01", "2100-01-01"),
    **_each("timeline", "today upcoming recent reminders fire"),
    **_each("timeline", "remind", TEXT, "2026-06-17"),
    **_each("timeline", "cancel", _id("reminder")),
    **_each("withheld", "list"),
    **_each("withheld", "restore erase", _id("withheld")),
    **_each("working", "add release remove", NOTE),
    **_each("working", "list clear"),
    **_each("yggdrasil", "roots entities"),
    **_each("yggdrasil", "branches neighbours traverse", NOTE),
    **_each("yggdrasil", "path", NOTE, TURN),
    **_each("yggdrasil", "infer", lambda x: [x["note"]]),
    **_each("yggdrasil", "graphml", knowledge=True),
    "yggdrasil.neighbourhood": lambda m, x: [
        list(m.yggdrasil.neighbourhood(id, knowledge=True).nodes(data=True))
        for id in (None, x["note"])
    ],
    "yggdrasil.graph": lambda m, x: list(m.yggdrasil.graph(knowledge=True).nodes(data=True)),
}
