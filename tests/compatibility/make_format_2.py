"""Makes format_2/. It stands for users' stores, so after release it is never made again.

python -m tests.compatibility.make_format_2 --replace
"""

from datetime import timedelta

from tests.compatibility import making
from tests.compatibility.readings import COLLECTION, FORMATS
from tests.support import assistant, tool_call, tool_result, user
from vividmemory.adapting import Bridge

ERASED = "I once forged a library card in Utrecht"
AWAITING = "The greenhouse thermostat keeps drifting at night."


def fill(memory, clock):
    expected = making.fill(memory, clock)
    first = memory.scoped(**expected["views"]["first user"])
    give_a_profile(first)
    hide(first, clock)
    give_documents(first)
    call_off_a_plan(first, clock)
    expected["thread"] = talk(first.scoped(session="thread"))
    expected["awaiting"] = leave_without_vectors(memory.scoped(user="dora"))
    return expected


def give_a_profile(memory):
    profile = memory.profile
    profile.add("Answer in British English", "instruction")
    profile.add("When I ask for a recipe, give grams", "instruction", conditional=True)
    profile.correct(profile.add("I drive a Fiat", areas=["transport"]).id, "I drive a Volvo")
    said, _ = memory.observe([user("I'm a vegetarian."), assistant("Vegetarian it is.")])
    (entry,) = (one for one in profile.list() if one.sources[-1].id == said.id)
    profile.retire(entry.id)


def hide(memory, clock):
    """A tie of each other reason, a rest, a withheld fact and a request that was erased."""
    limits = {
        "My locker is number 48213": {"privacy": "sealed"},
        "My hotel room is 70519": {"expires": clock() + timedelta(days=9)},
    }
    for text, limit in limits.items():
        said, _ = memory.observe([user(text), assistant(f"Noted: {text[-5:]}.")], session=text)
        memory.update(said.id, **limit)
    memory.observe([user("Don't remember this, but I sold my tuba")], session="regret")
    memory.withheld.erase(memory.withheld.list()[0].id)
    memory.facts.add("user", "therapist", "Dr Vance")
    told = [user("My therapist is Dr Vance. By the way, I keep bees."), assistant("Good for you.")]
    memory.observe([*told, user("Forget what I said about my therapist")], session="private")


def give_documents(memory):
    manual = {"key": "kettle", "content": "Descale the kettle monthly", "metadata": {"page": 3}}
    memory.documents.collection(COLLECTION).add([{**manual, "lifetime": timedelta(days=400)}])


def call_off_a_plan(memory, clock):
    memory.observe([user("I have a dentist appointment next Friday")], session="plans")
    clock.advance(minutes=5)
    memory.observe([user("The dentist appointment is cancelled")], session="plans")


def talk(memory):
    """A conversation with blocks, a tool's turn, an abandoned answer and an erased turn."""
    bridge, history = Bridge(raise_errors=True, tool_results=["look_up"]), []

    def turn(question, *steps):
        history.append(user(question))
        request = bridge.request(memory, history)
        history.extend(steps)
        bridge.finish(memory, history, request)
        return request

    call = tool_call("call-1")
    steps = assistant(None, tool_calls=[call]), tool_result(call["id"], "Drizzle all day")
    opening = turn("Where does my dog sleep?", *steps, assistant("Under the piano."))
    turn(ERASED, assistant("A forged library card is bold."))
    turn("Name a tree", assistant("An elm."))
    del history[-2:]
    turn("Name a tree", assistant("An oak."))
    (erased,) = memory.list(where=lambda one: one.content == ERASED)
    memory.forget(erased.id)
    rows = [line.text for line in opening.block.lines if line.sources]
    return {"session": memory.session, "history": history, "erased": [4, 5], "rows": rows}


def leave_without_vectors(memory):
    """An adapter stores so long a message at once, and leaves its vectors to a background job."""
    memory._access.store.jobs.stop()
    Bridge(raise_errors=True).store(memory, [user(" ".join([AWAITING] * 250))])
    (turn,) = memory.list()
    memory.admin.export(FORMATS[2].folder / "awaiting.jsonl")
    return {"user": memory.user, "id": turn.id}


if __name__ == "__main__":
    making.main(2, fill)
