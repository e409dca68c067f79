"""Summaries of categories, which stand for their many members in a block."""

from collections import Counter
from functools import partial

from vividmemory.access.access import Access
from vividmemory.access.turns import sanitise
from vividmemory.llm import prompts
from vividmemory.mechanisms.sleep.summaries import most_telling
from vividmemory.records import Memory
from vividmemory.records.memory import GLOBAL
from vividmemory.records.organisation import CategoryLink, Summary
from vividmemory.storage.replica.replica import Replica
from vividmemory.text.passages import split_passages

_MAX_QUOTES = 3
_SHOWN_TO_THE_LLM = 30
_MAX_CANDIDATES = 2_000


def stale_categories(access: Access) -> list[tuple[str, str]]:
    """Return the path and scope of each large category that has changed since its summary."""
    with access.reading() as replica:
        sizes = Counter(
            (category_link.path, category_link.scope)
            for category_link in replica.items.of(CategoryLink).values()
        )
        large = [
            key for key, size in sizes.items() if size >= access.config.categories.summarise_from
        ]
        summaries = replica.items.of(Summary)
        return [
            (path, home)
            for path, home in large
            if (members := _members(replica, path, home))
            if (old := summaries.get(access.id_of("summary", home, path))) is None
            or old.members != _digest(access, members)
        ]


def summarise(access: Access, path: str, home: str) -> Summary | None:
    """Store a category's summary. Return None if it is empty, or changed while the LLM wrote."""
    with access.reading() as replica:
        if not (members := _members(replica, path, home)):
            return None
        memories = list(members)[-_MAX_CANDIDATES:]
        words = [replica.terms_of(memory.id) for memory in memories]
    weights = [members[memory] * memory.importance for memory in memories]
    chosen = most_telling(words, weights, _SHOWN_TO_THE_LLM if access.llm else _MAX_QUOTES)
    sources = [memories[index] for index in chosen]
    if access.llm:
        asker = access.asker("A summary")
        prompt = asker.fitted(partial(prompts.summarise, path, sources))
        text = sanitise(asker.ask(prompt, prompts.Summarised).summary, access.mask)
    else:
        text = " | ".join(split_passages(memory.content)[0] for memory in sources)
    summary = Summary(
        id=access.id_of("summary", home, path),
        scope=home,
        sources=tuple(memory.id for memory in sources),
        path=path,
        text=text,
        members=_digest(access, members),
    )
    with access.writing() as write:
        if _digest(access, _members(write.replica, path, home)) != summary.members:
            return None
        write.save(summary)
    return summary


def _members(replica: Replica, path: str, home: str) -> dict[Memory, float]:
    """Return the members that every reader of `home` may be told, oldest first, with weights."""
    homes = (GLOBAL, home)
    filed = {
        replica.memories[category_link.sources[0]]: category_link.weight
        for category_link in replica.items.of(CategoryLink).values()
        if category_link.is_under(path) and category_link.scope in homes
    }
    shown = (m for m in filed if m.scope in homes and m.is_derivable and not m.merged_into)
    return {memory: filed[memory] for memory in sorted(shown, key=lambda m: (m.at, m.id))}


def _digest(access: Access, members: dict[Memory, float]) -> str:
    return access.id_of("members", *(f"{memory.id} {memory.content}" for memory in members))
