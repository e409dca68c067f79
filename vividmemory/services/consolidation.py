"""An LLM distils turns into durable memories and triples, which cite them."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import accumulate

from vividmemory.llm import prompts
from vividmemory.records import Memory
from vividmemory.records.knowledge import Claim, Consolidation, Cursor
from vividmemory.services.claims import claim_of
from vividmemory.services.encoding import Encoding
from vividmemory.services.perceiving import writing_perceived
from vividmemory.services.scope import Scope
from vividmemory.services.sync import storable
from vividmemory.storage.view import UserView
from vividmemory.text.terms import terms, whole_words

_COMMON_PREDICATES = ("lives in", "works at", "likes", "dislikes", "has", "is allergic to")
_MOST_PREDICATES = 30
_GROUNDED = 0.5  # the share of its words that must be in the turns that it cites
_FRAME = frozenset(terms("user speaker 用户"))


def consolidate(scope: Scope, homes: Collection[str] | None) -> Consolidation:
    """One batch, from the first of these scopes (or of all) that has unread turns.

    The model is asked with no lock held. Its answer and the cursor are written in one transaction,
    and only if neither the cursor nor the turns have changed meanwhile.
    """
    asker = scope.asker("Consolidation")
    with scope.reading() as view:
        if not (turns := _unread(scope, view, homes)):
            return Consolidation()
        home = turns[0].scope
        before, upto = _cursor(scope, view, home), view.positions[turns[-1].id]
        used = Counter(c.predicate for c in view.items.of(Claim).values() if c.scope == home)
    predicates = dict.fromkeys(
        [*(p for p, _ in used.most_common(_MOST_PREDICATES)), *_COMMON_PREDICATES]
    )
    reply = asker.ask(prompts.consolidate(turns, predicates), prompts.Consolidated)
    drafts, claims, skipped = _read_reply(scope, reply, turns)
    with writing_perceived(scope, drafts) as (write, perceived):
        view = write.view
        if _cursor(scope, view, home) != before or not all(map(view.still_has, turns)):
            return Consolidation()
        encoding = Encoding(scope, write)
        new = [one for one in perceived if not view.has_row(one.memory.id)]
        written = [encoding.add(one, sets_reminders=False).id for one in new]
        claims = [claim for claim in claims if not view.has_row(claim.id)]
        for item in (*claims, replace(before, position=upto)):
            write.save(item)
    return Consolidation(len(turns), tuple(written), len(claims), tuple(skipped))


def _unread(scope: Scope, view: UserView, homes: Collection[str] | None) -> list[Memory]:
    rules = scope.config.consolidation
    read = {cursor.scope: cursor.position for cursor in view.items.of(Cursor).values()}
    unread = [
        memory
        for memory in view.memories.values()  # in the order of writing
        if view.positions[memory.id] > read.get(memory.scope, 0)
        and memory.kind in ("turn", "note")
        and memory.is_derivable
        and (homes is None or memory.scope in homes)
    ]
    turns = [memory for memory in unread if memory.scope == unread[0].scope][: rules.turns]
    sizes = accumulate(min(len(turn.content), prompts.LONGEST_TEXT) for turn in turns)
    return turns[: max(1, sum(size <= rules.characters for size in sizes))]


def _cursor(scope: Scope, view: UserView, home: str) -> Cursor:
    id = scope.id_of("cursor", home)
    return view.items.of(Cursor).get(id) or Cursor(id=id, scope=home, position=0)


def _read_reply(
    scope: Scope, reply: prompts.Consolidated, turns: Sequence[Memory]
) -> tuple[list[Memory], list[Claim], list[str]]:
    drafts, claims, skipped = {}, {}, []
    for durable in reply.memories:
        text = storable(durable.text)
        if not (cited := _grounds(text, prompts.pick(turns, durable.turns))):
            skipped.append(text)
        elif all(text != turn.content for turn in cited):
            memory = _durable(scope, text, cited)
            drafts[memory.id] = memory
    for told in reply.facts:
        triple = told.subject, told.predicate, told.object
        if cited := _grounds(told.object, prompts.pick(turns, told.turns)):
            since = min(turn.at for turn in cited)
            claim = claim_of(scope, turns[0].scope, triple, since, cited, told.single)
            claims[claim.id] = claim
        else:
            skipped.append(storable(" ".join(triple)))
    return list(drafts.values()), list(claims.values()), skipped


def _grounds(text: str, cited: Sequence[Memory]) -> list[Memory]:
    """The cited turns, if people said enough of the text in them; the assistant's word is none."""
    words = whole_words(terms(text)) - _FRAME
    told = [turn for turn in cited if turn.role != "assistant"]
    said = {term for turn in told for term in terms(f"{turn.speaker or ''} {turn.content}")}
    return list(cited) if words and len(words & said) >= _GROUNDED * len(words) else []


def _durable(scope: Scope, text: str, cited: Sequence[Memory]) -> Memory:
    ids = tuple(turn.id for turn in cited)
    return Memory(
        id=scope.id_of("durable", cited[0].scope, text, *sorted(ids)),
        content=text,
        at=max(turn.at for turn in cited),
        kind="fact",
        scope=cited[0].scope,
        source="consolidation",
        cites=ids,
        is_emotion_given=True,  # neutral: its turns have moved the mood already
    )
