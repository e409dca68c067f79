"""What would tell a statement again. Forgetting, sealing, expiry and withholding all ask here.

A statement is told again by its copies, and by a model's turns and notes that repeat it. All else
that holds its words names one of those memories as its source, and so follows them: items, the
profile and the rows of sent blocks through `Access.may_tell`, and transcripts through `quotes`.

Words are compared first, which is the same with any encoder or none. `paraphrases` adds meaning.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Set
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property, partial
from itertools import chain, islice, takewhile

import numpy as np

from vividmemory.access.access import Access
from vividmemory.embedding.encoder import Vectors
from vividmemory.records import Memory
from vividmemory.records.forgetting import Withholding
from vividmemory.records.memory import GLOBAL, MACHINE_ROLES
from vividmemory.storage.column import Mask, Rows
from vividmemory.storage.replica.passages import thread_of
from vividmemory.storage.replica.replica import Replica
from vividmemory.storage.write import Write
from vividmemory.text.repetition import Keys, Reply, Saying, key_of, keys, keys_of_terms, specific
from vividmemory.text.sentences import Span, split_sentences
from vividmemory.text.terms import tokens
from vividmemory.write.paraphrases import Paraphrases

SITTING = timedelta(hours=12)

_LOOSE_START = re.compile(r"(?i)^[\s,;.，；。–—-]*(?:(?:and|but) )?")
_MODELS_SOURCES = ("agent", "session end")
_LOOKED_BACK = 20  # turns
_MOST_SENTENCES = 60  # of one memory
_LONGEST_READ = 20_000  # characters
_MOST_WITH_A_KEY = 300  # rows; a commoner key finds candidates only if there is no rarer one
_MOST_SOURCES = 40  # rows that a new reply is compared with
_SHORTEST_COPY = 3  # words. "Yes" and "the second" are about something else each time.


@dataclass(slots=True)
class Retold:
    """What tells one memory again."""

    copies: list[Memory] = field(default_factory=list)
    replies: list[Memory] = field(default_factory=list)
    among_other_words: list[tuple[Memory, list[Span]]] = field(default_factory=list)
    """The user's memories that have its sentences and others, with the places of the former."""


def is_a_models(memory: Memory) -> bool:
    """Whether a model wrote it, and so may have had the user's words before it."""
    return memory.is_generated or (memory.kind == "note" and memory.source in _MODELS_SOURCES)


def sentences_of(memory: Memory) -> list[Span]:
    """Return its writer's own sentences, or all of them if it has not been read yet."""
    if memory.statements is not None:
        return [Span(one.start, one.end) for one in memory.statements]
    return list(split_sentences(memory.content, 0, min(len(memory.content), _LONGEST_READ)))


class Retellings:
    """Searches one user's memories. Use it while their replica is locked.

    With a `write`, it sees them as that leaves them, and `arrive` tells it of each new one.
    """

    def __init__(self, access: Access, replica: Replica, write: Write | None = None) -> None:
        self._access, self._replica = access, replica
        self.find: Callable[[str], Memory | None] = (
            (lambda id: write.find(id) if id in replica.memories or id in self._new else None)
            if write
            else replica.memories.get
        )
        self._withholding: Callable[[str], Withholding | None] = (
            partial(write.item, Withholding) if write else replica.items.of(Withholding).get
        )
        self._meaning = Paraphrases(replica, write.vectors_of if write else replica.vectors_of)
        self._new: dict[str, int] = {}
        self._threads: dict[object, list[str]] = defaultdict(list)
        self._new_keys: dict[str, list[str]] = defaultdict(list)
        self._has_new_limits = False
        self._unindexed: list[Memory] = []
        self._sayings: dict[tuple[str, str | None], list[Saying]] = {}
        self._told_vectors: dict[tuple[str, str | None], Vectors | None] = {}
        self._known_keys: dict[str, Set[str]] = {}
        self._replies: dict[str, Reply] = {}

    def arrive(self, memory: Memory) -> None:
        """Take in a memory that the write has just added."""
        thread = self._threads[thread_of(memory)]
        self._new[memory.id] = len(thread)
        thread.append(memory.id)
        self._unindexed.append(memory)
        self._has_new_limits |= _is_limited(memory)

    def note_limit(self, memory: Memory) -> None:
        """Take in that the write has just hidden a memory."""
        self._has_new_limits = True
        self._limited[self._replica.rows.get(memory.id, range(0))] = not memory.is_generated

    def all(self) -> Iterator[Memory]:
        return self._found([*self._replica.memories, *self._new])

    def of(self, memory: Memory, going: Container[str] = (), *, copies: bool = True) -> Retold:
        """Return what tells a memory again. The ids that are `going` with it are left out."""
        retold = Retold()
        if memory.document:
            return retold
        if copies:
            self._add_copies(memory, going, retold)
        same = {one.id: one for one in (memory, *retold.copies)}
        if memory.is_from_a_person:
            found = {id: None for one in same.values() for id in self._repeats_of(one, same, going)}
            retold.replies = list(self._found(found))
        return retold

    def sources_of(self, reply: Memory) -> Iterator[Memory]:
        """Yield the sealed, expiring and withheld memories that a model's new words repeat."""
        if not (self._has_new_limits or self._has_limits):
            return
        words = self._reply(reply).keys
        alike = self._with_keys(specific(words) or words, self._limited, _MOST_SOURCES)
        near = self._found(self._meaning.near(self._meaning.of(reply), self._limited))
        limited = filter(_is_limited, chain(self._questions(reply), alike, near))
        for source in {one.id: one for one in limited}.values():
            if self._may_have_seen(reply, source) and self._repeats(
                reply, source, (source.id,), ()
            ):
                yield source

    def before(self, turn: Memory) -> Iterator[Memory]:
        """Yield the turns of its conversation that came before it, the latest first."""
        threads, ids = self._replica.passages.threads, self._replica.passages.ids
        new: Iterable[str] = ()
        if turn.id in self._new:
            thread = self._threads[thread_of(turn)]
            new = (thread[place] for place in reversed(range(self._new[turn.id])))
            start = threads.last_until(thread_of(turn), turn.at.timestamp())
        else:
            start = self._replica.rows[turn.id][0]
        rows = () if start is None else _walk(threads.before.values.item, start)
        return self._turns(turn, chain(new, map(ids.__getitem__, rows)))

    def after(self, turn: Memory) -> Iterator[Memory]:
        """Yield the turns of its conversation that came after it, in their order."""
        new, passages = self._threads.get(thread_of(turn), []), self._replica.passages
        if turn.id in self._new:
            return self._turns(turn, new[self._new[turn.id] :])
        rows = _walk(passages.threads.after.values.item, self._replica.rows[turn.id][-1])
        return self._turns(turn, chain(map(passages.ids.__getitem__, rows), new))

    def answers_to(self, turn: Memory) -> Iterator[Memory]:
        """Yield what a model said after a turn, up to the user's next turn after that."""
        later = self.after(turn) if turn.kind == "turn" and not turn.is_generated else iter(())
        first = next((one for one in islice(later, _LOOKED_BACK) if one.is_generated), None)
        if first:
            yield from chain([first], takewhile(lambda one: one.is_generated, later))

    def with_any_key(self, wanted: Keys) -> Iterator[Memory]:
        """Yield the memories that have any of these keys, and all that the write has added."""
        found = (one for key in sorted(wanted) for one in self._with_keys(frozenset([key])))
        return chain(found, self._found(self._new))

    def _with_keys(
        self, wanted: Keys, among: Mask | None = None, most: int | None = None
    ) -> Iterator[Memory]:
        """Yield the memories that have one of the rarer of these keys, and perhaps a few others."""
        replica, terms = self._replica, self._replica.derived(_Vocabulary).terms_of
        lists = [replica.keywords.rows_with(terms(key)) for key in wanted]
        if among is not None:
            lists = [rows[among[rows]] for rows in lists]
        lists = sorted(filter(len, lists), key=len)
        rare = [rows for rows in lists if len(rows) <= _MOST_WITH_A_KEY] or lists[:1]
        rows = self._likeliest(rare, most) if rare else []
        while self._unindexed:
            memory = self._unindexed.pop()
            for key in keys(memory.content[:_LONGEST_READ]):
                self._new_keys[key].append(memory.id)
        new = (
            id for key in sorted(wanted) for id in self._new_keys.get(key, ())[-_MOST_WITH_A_KEY:]
        )
        ids = dict.fromkeys(chain(map(replica.passages.ids.__getitem__, rows), new))
        return self._found(ids)

    def _likeliest(self, lists: list[Rows], most: int | None) -> list[int]:
        """Of too many rows, those with the rarest keys. The hidden come before the expiring."""
        rows, places = np.unique(np.concatenate(lists), return_inverse=True)
        if most is not None and len(rows) > most:
            sizes = np.array(list(map(len, lists)))
            scores = np.bincount(places, (1 / sizes).repeat(sizes))
            scores *= 1 + 100 * self._replica.passages.is_hidden.values[rows]
            rows = rows[scores.argsort()[-most:]]
        found: list[int] = rows.tolist()
        return found

    def sayings(self, memory: Memory) -> list[Saying]:
        """Return its writer's sentences, less the words that live on in its `rest`."""
        if (known := (memory.id, memory.rest)) not in self._sayings:
            statements = memory.statements or ()
            silent = {one.start for one in statements if not one.tells and memory.kind == "turn"}
            kept = self._kept_keys(memory)
            found = (
                Saying.of(memory.content[span.start : span.end], span.start not in silent, kept)
                for span in sentences_of(memory)[:_MOST_SENTENCES]
            )
            earlier = (Saying.of(one.content[:_LONGEST_READ]) for one in memory.history)
            self._sayings[known] = [one for one in chain(found, earlier) if one.keys]
        return self._sayings[known]

    def _turns(self, start: Memory, ids: Iterable[str]) -> Iterator[Memory]:
        """A rest is no turn of its own, and a long pause ends the conversation."""
        last = start
        for id in ids:
            if id not in (start.id, last.id) and (turn := self.find(id)) and not turn.rest_of:
                if abs(turn.at - last.at) > SITTING:
                    return
                yield (last := turn)

    def _add_copies(self, memory: Memory, going: Container[str], retold: Retold) -> None:
        own = set(_wordings(memory).values())
        twins = map(self.find, self._replica.ids_by_content.get(memory.content, ()))
        parts = (self.find(id) for id in (memory.rest, memory.rest_of, memory.merged_into) if id)
        alike = self._with_keys(keys(memory.content[:_LONGEST_READ]))
        for other in {one.id: one for one in chain(twins, parts, alike) if one}.values():
            if other.id == memory.id or other.id in going or other.document:
                continue
            if memory.id in (other.rest, other.rest_of, other.merged_into):
                retold.copies.append(other)
            elif self._is_of_one_voice(memory, other):
                theirs = _wordings(other)
                same = [span for span, words in theirs.items() if words in own]
                is_twin = other.content == memory.content and (own or other.kind != "turn")
                if is_twin or (same and not keys(without(other.content, same))):
                    retold.copies.append(other)
                elif same or other.id == memory.merged_into:
                    retold.among_other_words.append((other, same or list(theirs)))

    def _is_of_one_voice(self, memory: Memory, other: Memory) -> bool:
        """Another speaker's words are theirs, and "I paid today" is another statement each day."""
        kinds = {memory.kind, other.kind}
        return (
            kinds <= {"turn", "note", "fact", "impression"}
            and (memory.is_generated, memory.speaker, memory.about, memory.image)
            == (other.is_generated, other.speaker, other.about, other.image)
            and (memory.dates == other.dates or not (memory.dates and other.dates))
            and self._access.sees(other)
        )

    def _repeats_of(
        self, source: Memory, same: Container[str], going: Container[str]
    ) -> Iterator[str]:
        said = frozenset[str]().union(*(specific(s.keys) or s.keys for s in self.sayings(source)))
        near = self._found(self._meaning.near(self._told(source), self._of_models))
        alike = filter(is_a_models, chain(self._with_keys(said, self._of_models), near))
        for reply in chain(self.answers_to(source), alike):
            if reply.id in going or reply.id in same or not self._may_have_seen(reply, source):
                continue
            if self._repeats(reply, source, same, going):
                yield reply.id

    def _may_have_seen(self, reply: Memory, source: Memory) -> bool:
        is_in_reach = source.scope in (GLOBAL, reply.scope) or reply.scope in self._access.visible
        if reply.id == source.id or not is_in_reach:
            return False
        positions, last = self._replica.positions, self._replica.change + 1
        said, replied = ((one.at, positions.get(one.id, last)) for one in (source, reply))
        # A rewording or a move gives a new position, and a wrong clock an early time.
        return said <= replied or said[1] < replied[1] or bool(source.history or source.rest_of)

    def _repeats(
        self, reply: Memory, source: Memory, same: Container[str], going: Container[str]
    ) -> bool:
        if any(one.id == source.id for one in self._questions(reply)):
            if self._hides_its_answer(source):  # even "sorry for your loss" tells of it
                return True
            said = keys(source.content[:_LONGEST_READ]) - self._kept_keys(source)
            if self._reply(reply).echoes(said):
                return True
        return self._rewords(reply, source, same, going) or self._has_its_words(
            reply, source, same, going
        )

    def _rewords(
        self, reply: Memory, source: Memory, same: Container[str], going: Container[str]
    ) -> bool:
        if (told := self._told(source)) is None:
            return False
        questions = self._questions(reply)
        if any(one.id == source.id for one in questions):  # or it may answer the other words
            return not source.rest and self._meaning.answers(reply, told)
        return self._meaning.retells(
            reply, told, questions, lambda id: id == source.id or id in same or id in going
        )

    def _has_its_words(
        self, reply: Memory, source: Memory, same: Container[str], going: Container[str]
    ) -> bool:
        questions = self._questions(reply)
        if not (sayings := [s for s in self.sayings(source) if s.may_be_in(self._keys(reply))]):
            return False
        is_near = source.session is not None and source.session == reply.session
        is_near &= abs(reply.at - source.at) <= SITTING
        earlier = islice(self.before(reply), _LOOKED_BACK) if questions else ()
        brought_up = frozenset[str]().union(
            *(
                self._keys(one)
                for one in earlier
                if not (one.is_generated or one.is_hidden or one.id in same or one.id in going)
            )
        )
        is_eager = is_near and source.is_withheld  # hiding can be undone, so less will do
        if is_eager and any(self._reply(reply).names(one, brought_up) for one in sayings):
            return True
        return any(
            not self._is_known_otherwise(shared, reply, source, same, going)
            for saying in sayings
            for shared in self._reply(reply).giveaways(saying, is_near, brought_up)
        )

    def _hides_its_answer(self, turn: Memory) -> bool:
        """After "forget that. What shall I cook?" the answer is about the other words."""
        if not (turn.is_withheld and turn.rest):
            return turn.is_withheld
        made = (self._withholding(tie.source) for tie in turn.ties)
        return not any(one and one.request == turn.id and one.reach != "this" for one in made)

    def _keys(self, memory: Memory) -> Set[str]:
        """The index has its terms already, and may give a few keys too many."""
        if memory.id not in self._known_keys:
            is_indexed = memory.id in self._replica.rows
            self._known_keys[memory.id] = (
                keys_of_terms(self._replica.terms_of(memory.id))
                if is_indexed
                else keys(memory.content[:_LONGEST_READ])
            )
        return self._known_keys[memory.id]

    def _is_known_otherwise(
        self, shared: Keys, reply: Memory, source: Memory, *leaving: Container[str]
    ) -> bool:
        """Whether the user has told all this in a memory that stays, and outlasts the source."""
        rarest = min(specific(shared) or shared, key=self._frequency)
        for other in self._with_keys(frozenset([rarest])):
            if is_a_models(other) or other.cites or not other.is_from_a_person or other.is_hidden:
                continue
            if any(other.id in ids for ids in leaving) or other.at > reply.at:
                continue
            end = other.ends_at
            ends_first = end and end <= max(filter(None, (source.ends_at, self._access.now())))
            if other.scope in (GLOBAL, reply.scope) and not ends_first:
                told = (saying.keys for saying in self.sayings(other) if saying.tells)
                if shared <= frozenset().union(*told):
                    return True
        return False

    def _questions(self, reply: Memory) -> list[Memory]:
        """The user's run of turns that it answers, the latest first."""
        earlier = islice(self.before(reply), _LOOKED_BACK) if reply.kind == "turn" else iter(())
        last = next((one for one in earlier if not one.is_generated), None)
        return [last, *takewhile(lambda one: not one.is_generated, earlier)] if last else []

    def _reply(self, reply: Memory) -> Reply:
        if reply.id not in self._replies:
            question = "".join(one.content for one in self._questions(reply)[:1])
            self._replies[reply.id] = Reply(reply.content, question, is_a_note=reply.kind != "turn")
        return self._replies[reply.id]

    def _told(self, memory: Memory) -> Vectors | None:
        if (known := (memory.id, memory.rest)) not in self._told_vectors:
            self._told_vectors[known] = self._meaning.told(memory, self._kept_keys(memory))
        return self._told_vectors[known]

    def _found(self, ids: Iterable[str]) -> Iterator[Memory]:
        return filter(None, map(self.find, ids))

    def _kept_keys(self, memory: Memory) -> Keys:
        rest = self.find(memory.rest) if memory.rest else None
        return keys(rest.content[:_LONGEST_READ]) if rest else frozenset()

    def _frequency(self, key: str) -> tuple[int, str]:
        terms = self._replica.derived(_Vocabulary).terms_of(key)
        return sum(map(self._replica.keywords.frequency, terms)), key

    @cached_property
    def _limited(self) -> Mask:
        passages = self._replica.passages
        limited: Mask = passages.is_hidden.values | np.isfinite(passages.expires_at.values)
        return limited & passages.alive.values & ~passages.role.among(MACHINE_ROLES)

    @cached_property
    def _has_limits(self) -> bool:
        return bool(self._limited.any())

    @cached_property
    def _of_models(self) -> Mask:
        passages = self._replica.passages
        return passages.role.among(MACHINE_ROLES) | passages.kind.among(["note"])


def without(text: str, spans: Iterable[Span]) -> str:
    """Return a text less these parts of it."""
    parts, end = [], 0
    for span in sorted(spans):
        parts.append(text[end : max(end, span.start)])
        end = max(end, span.end)
    kept = [
        part for raw in (*parts, text[end:]) if (part := _LOOSE_START.sub("", raw).rstrip(", \n"))
    ]
    # A full stop keeps the clauses on either side of a cut from reading as one.
    return " ".join(
        [*(f"{part}." if part[-1].isalnum() else part for part in kept[:-1]), *kept[-1:]]
    )


def _is_limited(memory: Memory) -> bool:
    has_limit = memory.privacy == "sealed" or memory.expires_at or memory.is_withheld
    return bool(has_limit) and memory.is_from_a_person and not (memory.ties and is_a_models(memory))


def _wordings(memory: Memory) -> dict[Span, tuple[str, ...]]:
    """The words of each sentence that says something by itself."""
    spans = sentences_of(memory)[:_MOST_SENTENCES]
    sentences = {span: memory.content[span.start : span.end] for span in spans}
    return {
        span: (*words, "?" * text.endswith(("?", "？")))
        for span, text in sentences.items()
        if len(words := tokens(text)) >= _SHORTEST_COPY or len(keys(text)) > 1
        if specific(keys(text)) or len(keys(text)) > 1
    }


def _walk(step: Callable[[int], int], row: int) -> Iterator[int]:
    yield row
    while step(row) != row:
        yield (row := step(row))


class _Vocabulary:
    """The index terms of a replica, by their keys."""

    def __init__(self, replica: Replica) -> None:
        self._replica, self._rows_read = replica, 0
        self._terms: dict[str, set[str]] = defaultdict(set)

    def terms_of(self, key: str) -> Iterable[str]:
        if self._rows_read < len(rows := self._replica.passages.terms):
            for term in set[str]().union(*rows[self._rows_read :]):
                for known in keys(term) if term[0].isdigit() else [key_of(term)]:
                    self._terms[known].add(term)
            self._rows_read = len(rows)
        # The index has "84,000" and "84,500" as two numbers each.
        groups = [key.removesuffix("k"), key[:-3]] if key[0].isdigit() else []
        return {key, *groups, *self._terms.get(key, ())}
