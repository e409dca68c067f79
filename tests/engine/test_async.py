import asyncio
import inspect
import threading

import pytest
from sqlalchemy import Engine, event

from tests.support import PATIENCE, MirrorEncoder, contents, user
from vividmemory import NotFoundError, StoreError, VividMemory

VERBS = "remember observe recall context get list update reinforce forget erase stats close"


@pytest.fixture
def threads_that_ran_sql():
    threads = set()

    def note(*_):
        threads.add(threading.current_thread())

    event.listen(Engine, "before_cursor_execute", note)
    yield threads
    event.remove(Engine, "before_cursor_execute", note)


@pytest.mark.parametrize("verb", VERBS.split())
def test_a_twin_has_its_verbs_signature(verb):
    twin = getattr(VividMemory, "a" + verb)
    assert inspect.iscoroutinefunction(twin)
    assert inspect.signature(twin) == inspect.signature(getattr(VividMemory, verb))


async def test_every_twin_works_off_the_loops_thread(memory, clock, threads_that_ran_sql):
    note = await memory.aremember("I live in Porto", importance=7)
    (turn,) = await memory.aobserve([user("I play the oboe")], session="s")
    assert await memory.aget(note.id) == note
    assert contents(await memory.arecall("Porto", limit=1)) == [note.content]
    assert "oboe" in (await memory.acontext("oboe", budget=200)).text
    assert (await memory.alist(session="s")).items == (turn,)
    assert (await memory.aupdate(note.id, importance=2)).importance == 2
    clock.advance(days=1)
    await memory.areinforce([note.id])
    assert (await asyncio.to_thread(memory.reports.strength, note.id)).recalls == 1
    await memory.aforget(turn.id)
    with pytest.raises(NotFoundError):
        await memory.aget(turn.id)
    await memory.aerase()
    assert (await memory.astats()).memories == 0
    await memory.aclose()
    assert threads_that_ran_sql and threading.current_thread() not in threads_that_ran_sql


@pytest.mark.parametrize("verb", ["aremember", "arecall", "acontext"])
async def test_the_loop_runs_while_the_encoder_works_from_the_first_call(open_memory, verb):
    loop = asyncio.get_running_loop()
    ticks = []

    def waits_for_the_loop(texts):
        ticks.append(asyncio.run_coroutine_threadsafe(asyncio.sleep(0), loop).result(PATIENCE))
        return MirrorEncoder()(texts)

    memory = open_memory(embedder=waits_for_the_loop)
    open_memory(embedder=MirrorEncoder()).remember("I keep hens")  # or a read has no need to embed
    await getattr(memory, verb)("I keep bees")
    assert ticks


async def test_many_tasks_at_once(store):
    async with VividMemory(store, embedder=MirrorEncoder()) as memory:
        await asyncio.gather(*(memory.aremember(f"note {number}") for number in range(40)))
        assert (await memory.astats()).memories == 40
    with pytest.raises(StoreError, match="closed"):
        await memory.astats()


async def test_a_twin_follows_a_subclass(store):
    class Shouting(VividMemory):
        def remember(self, content):
            return super().remember(content.upper())

    async with Shouting(store, embedder=False) as memory:
        assert (await memory.scoped(user="ana").aremember("bees")).content == "BEES"
