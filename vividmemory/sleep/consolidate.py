"""An LLM distils turns into durable memories and triples, which cite them."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate

from vividmemory.access.access import Access
from vividmemory.access.turns import sanitise
from vividmemory.errors import InvalidInputError
from vividmemory.llm import prompts
from vividmemory.llm.asking import Asker
from vividmemory.llm.replies import CutOffError
from vividmemory.mechanisms.fact_history import chain_of, is_single_valued
from vividmemory.read.facts import USER_TERMS, claim_of, entity_name, wordings_of
from vividmemory.read.profile import restated_by
from vividmemory.records import Memory
from vividmemory.records.knowledge import Claim, Consolidation, Cursor, normal
from vividmemory.records.memory import GLOBAL
from vividmemory.storage.replica.replica import Replica
from vividmemory.text.terms import terms, whole_words
from vividmemory.write.analyse import analyse_then_write
from vividmemory.write.encode import Encoding

_COMMON_PREDICATES = ("lives in", "works at", "likes", "dislikes", "has", "is allergic to")
_MAX_PREDICATES = 30
_MIN_GROUNDED_SHARE = 0.5  # the share of its words that must be in the turns that it cites


def consolidate(access: Access, homes: Collection[str] | None) -> Consolidation:
    """Consolidate one batch of unread turns, from the first of these scopes (or of all).

    Writers go on while the model answers. The answer and the cursor are written in one transaction,
    and only if neither the cursor nor the turns have changed meanwhile.
    """
    asker = access.asker("Consolidation")
    with access.reading() as replica:
        if not (turns := _next_batch(access, replica, homes)):
            return Consolidation()
        home = turns[0].scope
        before, positions = _cursor(access, replica, home), [replica.positions[t.id] for t in turns]
        known = [
            claim for claim in replica.items.of(Claim).values() if claim.scope in (GLOBAL, home)
        ]
        used = Counter(
            claim.predicate
            for claim in known
            if all(replica.memories[id].is_derivable for id in claim.sources)
        )
    predicates = dict.fromkeys(
        [*(p for p, _ in used.most_common(_MAX_PREDICATES)), *_COMMON_PREDICATES]
    )
    turns, reply = _ask_about_first(asker, turns, predicates)
    skipped: list[str] = []
    drafts = _memories_in(access, reply, turns, skipped)
    claims = _claims_in(access, reply, turns, known, skipped)
    with analyse_then_write(access, drafts) as (write, analysed):
        replica = write.replica
        if _cursor(access, replica, home) != before or not all(map(replica.still_has, turns)):
            return Consolidation()
        encoding = Encoding(access, write)
        # A turn that moved is read again, and what was made of it may have come along.
        made = {
            frozenset(m.cites) for m in replica.memories.values() if m.cites and m.scope == home
        }
        new = [
            draft
            for draft in analysed
            if not replica.has_row(draft.memory.id) and frozenset(draft.memory.cites) not in made
        ]
        written = [encoding.add(draft, sets_reminders=False).id for draft in new]
        claims = [claim for claim in claims if not replica.has_row(claim.id)]
        for item in (*claims, replace(before, position=positions[len(turns) - 1])):
            write.save(item)
    return Consolidation(len(turns), tuple(written), len(claims), tuple(skipped))


def _ask_about_first(
    asker: Asker, turns: list[Memory], predicates: Collection[str]
) -> tuple[list[Memory], prompts.Consolidated]:
    """Ask about as many turns as fit, and about half as many each time that a reply is cut off."""

    def overflows(count: int) -> bool:
        return asker.overflows(prompts.consolidate(turns[:count], predicates, prompts.LONGEST_TEXT))

    count = 1 + bisect_right(range(2, len(turns) + 1), False, key=overflows)
    while True:
        prompt = asker.fitted(partial(prompts.consolidate, turns[:count], predicates))
        try:
            return turns[:count], asker.ask(prompt, prompts.Consolidated)
        except CutOffError:
            if not (count := count // 2):
                raise


def count_unread(access: Access) -> int:
    with access.reading() as replica:
        return len(_unread(access, replica, None))


def _unread(access: Access, replica: Replica, homes: Collection[str] | None) -> list[Memory]:
    cursors = replica.items.of(Cursor).values()
    read = {c.scope: c.position for c in cursors if c.id == access.id_of("cursor", c.scope)}
    return [
        memory
        for memory in replica.memories.values()
        if replica.positions[memory.id] > read.get(memory.scope, 0)
        and memory.kind in ("turn", "note")
        and memory.is_derivable
        and (homes is None or memory.scope in homes)
    ]


def _next_batch(access: Access, replica: Replica, homes: Collection[str] | None) -> list[Memory]:
    rules = access.config.consolidation
    unread = sorted(_unread(access, replica, homes), key=lambda one: replica.positions[one.id])
    turns = [memory for memory in unread if memory.scope == unread[0].scope][: rules.turns]
    sizes = accumulate(min(len(turn.content), prompts.LONGEST_TEXT) for turn in turns)
    return turns[: max(1, sum(size <= rules.characters for size in sizes))]


def _cursor(access: Access, replica: Replica, home: str) -> Cursor:
    id = access.id_of("cursor", home)
    return replica.items.of(Cursor).get(id) or Cursor(id=id, scope=home, position=0)


def _memories_in(
    access: Access, reply: prompts.Consolidated, turns: Sequence[Memory], skipped: list[str]
) -> list[Memory]:
    drafts: dict[str, Memory] = {}
    for durable in reply.memories:
        text, cited = sanitise(durable.text, access.mask), prompts.pick(turns, durable.turns)
        if not _is_grounded(text, cited):
            skipped.append(text)
        elif all(text != turn.content for turn in cited) and not _restates_a_rule(text, cited):
            drafts.setdefault(text, _fact_memory(access, text, _sources(text, cited, turns)))
    return list(drafts.values())


def _restates_a_rule(text: str, cited: Sequence[Memory]) -> bool:
    """An instruction keeps the user's own words. A copy would outlive its being lifted."""
    originals = [one for turn in cited for one in restated_by(text, turn)]
    return bool(originals) and all(one.is_a_rule for one in originals)


def _claims_in(
    access: Access,
    reply: prompts.Consolidated,
    turns: Sequence[Memory],
    known: Sequence[Claim],
    skipped: list[str],
) -> list[Claim]:
    """Return the reply's claims in turn order, which decides between values of one instant."""
    claims: dict[str, Claim] = {}
    # What is stored outranks the model, so that no text can make it close a list of values.
    is_single = {chain_of(claim): claim.single_valued for claim in known}
    for told in sorted(reply.facts, key=lambda told: max(told.turns)):
        if (claim := _claim(access, told, turns)) is None:
            skipped.append(sanitise(f"{told.subject} {told.predicate} {told.object}", access.mask))
        else:
            single_valued = is_single.setdefault(chain_of(claim), claim.single_valued)
            claims[claim.id] = replace(claim, single_valued=single_valued)
    return list(claims.values())


def _claim(access: Access, told: prompts.Triple, turns: Sequence[Memory]) -> Claim | None:
    cited, ends = prompts.pick(turns, told.turns), f"{told.subject} {told.object}"
    sources = _sources(ends, cited, turns)
    numbers = {word for word in _words(ends) if any(map(str.isdigit, word))}
    if not (
        _is_grounded(told.object, cited)
        and (entity_name(told.subject) == "user" or _is_grounded(told.subject, sources))
        and numbers <= _human_terms(sources)
    ):
        return None
    # A model also cites the turn with the value before, and the new one does not date from that.
    since = min(turn.at for turn in [t for t in cited if _is_grounded(told.object, [t])] or cited)
    single = told.single if (known := is_single_valued(told.predicate)) is None else known
    triple = told.subject, told.predicate, told.object
    try:
        return claim_of(access, turns[0].scope, triple, since, sources, single)
    except InvalidInputError:  # no name, such as one with a line break: it is reported as skipped
        return None


def _is_grounded(text: str, cited: Sequence[Memory]) -> bool:
    """Whether people, and not the assistant, said enough of the text in these turns."""
    if words := _words(text):
        return len(words & _human_terms(cited)) >= _MIN_GROUNDED_SHARE * len(words)
    told = (normal(turn.content) for turn in cited if not turn.is_generated)
    return bool(text) and any(normal(text) in content for content in told)  # "US" is a stop word


def _sources(text: str, cited: Sequence[Memory], turns: Sequence[Memory]) -> list[Memory]:
    """Return the cited turns and those that gave other words, so forgetting any removes it."""
    sources, missing = list(cited), _words(text) - _human_terms(cited)
    for turn in turns:
        if missing and (found := missing & _human_terms([turn])):
            sources.append(turn)
            missing -= found
    return sources


def _words(text: str) -> set[str]:
    return whole_words(terms(text)) - USER_TERMS


def _human_terms(turns: Sequence[Memory]) -> set[str]:
    told = (turn for turn in turns if not turn.is_generated)
    return {term for turn in told for term in terms(f"{turn.speaker or ''} {turn.content}")}


def _fact_memory(access: Access, text: str, cited: Sequence[Memory]) -> Memory:
    return Memory(
        id=access.id_of("durable", cited[0].scope, text, *wordings_of(cited)),
        content=text,
        at=max(turn.at for turn in cited),
        kind="fact",
        scope=cited[0].scope,
        source="consolidation",
        cites=tuple(turn.id for turn in cited),
        trust=min(turn.trust for turn in cited),
        is_emotion_given=True,  # neutral: its turns have moved the mood already
    )
