"""Carrying out a user's request to forget, and undoing it.

The request is read from text and may be misread, so what it covers is only tied to a `Withholding`,
which hides it. A memory is hidden whole or not at all: if the request covers part of one, its
other words are stored again as its `rest`.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from itertools import chain, islice

from vividmemory.access.access import Access
from vividmemory.mechanisms.reminders import due_times, passage_for
from vividmemory.records import Item, Memory, Period, Reminder, Tie
from vividmemory.records.forgetting import Withholding
from vividmemory.records.items import MOOD_ID, StoredMood
from vividmemory.records.knowledge import Claim, ShortFact
from vividmemory.statements.classifier import classify, model_of
from vividmemory.statements.reading import asks, own_sentences
from vividmemory.storage.changes import new_id
from vividmemory.storage.write import Write
from vividmemory.text.dates import find_dates
from vividmemory.text.filler import is_filler
from vividmemory.text.forget_requests import (
    BACK_ON_THE_RECORD,
    Plainness,
    gives_a_reason,
    is_personal,
    subject_keys,
)
from vividmemory.text.repetition import keys, specific, values
from vividmemory.text.sentences import Span, split_sentences
from vividmemory.write.embed import labelled
from vividmemory.write.forget import erase_item, remove_memories, unmerge
from vividmemory.write.forget_requests import ForgetRequest
from vividmemory.write.hiding import tied_to
from vividmemory.write.retellings import SITTING, Retellings, is_a_models, without
from vividmemory.write.subjects import Subject
from vividmemory.write.topics import Topics

_UNTIL_ERASED = timedelta(hours=1)  # if no call erases it first, it has expired by then
_JUST_NOW = timedelta(minutes=10)
# After a word on the last thing: "he loved it. btw I'm applying for a job"
_CHANGES_SUBJECT = re.compile(r"(?i)[^.!?]{1,40}[.!?]+ (?:btw|by the way|unrelated)\b").match
_LOOKED_BACK, _LONGEST_CHAIN = 40, 3  # turns
_ONLY_IF_PLAIN = -2.0  # log-odds against "that" meaning the turn before the last too
_LONGEST_READ = 2_000  # characters
_PREFIX = re.compile(r"\W{0,2}([A-Z]\w{1,20})[\]>]?: ").match
_STILL_ABOUT_IT = re.compile(
    r"(?i)\b(?:he|she|him|her|his|it|its|that|thats|them|anymore)\b"
).search

Parts = dict[str, list[Span]]
"""By a memory's id, the parts of it that go."""


class Withholder:
    """Follows the turns of one write, in their order."""

    def __init__(
        self,
        access: Access,
        write: Write,
        retellings: Retellings,
        requests: Mapping[str, ForgetRequest],
    ) -> None:
        self._access, self._write, self._retellings = access, write, retellings
        self._requests = requests
        self._erases = access.config.forgetting.on_request == "erase"
        self._known = dict(write.replica.items.of(Withholding))
        self.honoured: set[str] = set()
        """The ids of the turns whose requests it has carried out."""
        self._late: Collection[str] | None = None
        self._groups: dict[str | None, bool] = {}
        self._rests: list[tuple[Memory, Memory]] = []

    def follow(self, turn: Memory) -> None:
        """Withhold what a user's turn asks to forget, or the turn, if an earlier one asked so."""
        if turn.role != "user" or turn.kind != "turn":
            return
        if self._known:
            self._continue_earlier(turn)
        if (request := self._requests.get(turn.id)) and not self._is_repeated(turn):
            self._carry_out(turn, request)

    def follow_again(self, turn: Memory, late: Collection[str]) -> None:
        """Apply a turn's request to the `late` memories: older ones that were stored after it."""
        self._late, request = late, self._requests[turn.id]
        withholding = next((one for one in self._known.values() if one.request == turn.id), None)
        if withholding is None:
            self._carry_out(turn, request)
        elif not (withholding.found and request.reach == "last"):
            parts = _merged(
                self._covered(turn, one, may_guess=not withholding.found)
                for one in (request, *request.others)
            )
            self._save(replace(withholding, found=withholding.found + len(parts)))
            self._withhold(withholding, parts)
        self._late = None

    def finish(self) -> list[str]:
        """Give the rests their reminders, once all turns have theirs. Returns the rests' ids."""
        now, rules = self._access.now(), self._access.config.prospective
        for original, rest in self._rests:
            days = due_times(rest, now, rules)
            for reminder in self._write.replica.items.citing(original.id, Reminder):
                if reminder.due in days and reminder.sources == (original.id,):
                    text = passage_for(rest, reminder.due)
                    self._write.save(replace(reminder, id=new_id(), sources=(rest.id,), text=text))
        return [rest.id for _, rest in self._rests]

    def _carry_out(self, turn: Memory, request: ForgetRequest) -> None:
        covered = [(one, self._covered(turn, one)) for one in (request, *request.others)]
        meant = [one for one, found in covered if found is not None]
        if not meant:
            return
        parts = _merged(found for _, found in covered)
        request = meant[0]
        if request.reach == "last" and not parts and subject_keys(turn.content[request.own.end :]):
            # With nothing before it, it can only be about what follows.
            meant[0] = request = replace(request, reach="this", own=Span(0, len(turn.content)))
        facts = [fact for one in meant for fact in self._facts(turn, one)]
        withholding = Withholding(
            id=new_id(),
            scope=turn.scope,
            at=turn.at,
            request=turn.id,
            reach=request.reach,
            session=turn.session,
            speaker=turn.speaker,
            found=len(parts) + len(facts),
            erases=self._erases,
        )
        self._save(withholding)
        self.honoured.add(turn.id)
        for fact in facts:
            self._write.save(replace(fact, withheld_by=withholding.id))
        own = [span for one in meant for span in self._own_parts(turn, one, parts)]
        self._withhold(withholding, parts | {turn.id: own})

    def _covered(
        self, turn: Memory, request: ForgetRequest, may_guess: bool = True
    ) -> Parts | None:
        """Return what the request is about in earlier memories, or None if it is only an idiom."""
        write, retellings = self._write, self._retellings
        match request.reach:
            case "subject":
                model = model_of(self._access.store.encoder)
                subject = Subject(request, model, write, retellings)
                if request.may_lift and subject.is_an_instruction(turn):
                    return None  # hidden, it would leave its instruction in force
                is_plain = request.plainness == Plainness.PLAIN and not request.may_lift
                may_guess &= not (request.points_back or self._erases)
                is_sure = may_guess and (is_plain or is_personal(request.subject))
                found = subject.find(partial(self._may_cover, turn), turn, is_sure=is_sure)
                if not found and request.points_back:
                    found = self._last_turns(turn, request) or {}
                return found if found or is_plain else None
            case "last":
                return self._last_turns(turn, request)
            case "conversation" | "everything":
                earlier: Iterable[Memory] = retellings.before(turn)
                if request.reach == "everything" or turn.session is not None:
                    earlier = (
                        one
                        for one in retellings.all()
                        if request.reach == "everything" or one.session == turn.session
                    )
                return _whole(one for one in earlier if self._may_cover(turn, one))
        return {}

    def _last_turns(self, turn: Memory, request: ForgetRequest) -> Parts | None:
        earlier = islice(self._retellings.before(turn), _LOOKED_BACK)
        said = [one for one in earlier if one.role == "user" and not one.abandoned]
        said = [one for one in said if not is_filler(one.content)]
        if request.names_own_words:
            said = [one for one in said if _is_one_speaker(turn, one)]
        last = [self._live_part(one) for one in said[: request.turns]]
        last = [one for one in last if self._may_cover(turn, one)]
        if request.may_lift and (not last or any(s.is_a_rule for s in last[0].statements or ())):
            return None
        tells, wants = _what_it_does(last[0]) if last else (False, False)
        if request.plainness < Plainness.PLAIN and (
            not tells or (wants and request.plainness == Plainness.IDIOM)
        ):
            return None
        topics = Topics(self._write, self._retellings)
        for one in said[len(last) : len(last) + _LONGEST_CHAIN] if last else ():
            is_one_topic = topics.continues(last[-1], [one], _ONLY_IF_PLAIN)
            is_one_topic &= not _CHANGES_SUBJECT(last[-1].content)
            if not (is_one_topic and self._may_cover(turn, one)):
                break
            last.append(one)
        return _whole(last)

    def _live_part(self, memory: Memory) -> Memory:
        """Of a request, no part is meant by another "forget that"."""
        is_request = any(one.request == memory.id for one in self._known.values())
        while memory.rest and not is_request and (rest := self._retellings.find(memory.rest)):
            memory = rest
        return memory

    def _may_cover(self, turn: Memory, memory: Memory) -> bool:
        """Whether it is this speaker's to withhold. The application's instructions are not."""
        is_rule = any(one.is_given and one.is_a_rule for one in memory.statements or ())
        is_theirs = _is_one_speaker(turn, memory) or (
            memory.kind != "turn" and memory.speaker is None and self._owns_the_notes(turn)
        )
        return (
            memory.id != turn.id
            and (self._late is None or (memory.rest_of or memory.id) in self._late)
            and memory.is_from_a_person
            and is_theirs
            and (
                memory.at <= turn.at if memory.kind == "turn" else self._is_before(memory.at, turn)
            )
            and memory.trust <= turn.trust
            and self._access.sees(memory)
            and not (memory.is_withheld or is_rule)
        )

    def _owns_the_notes(self, turn: Memory) -> bool:
        """Whoever has no name is the user, though an imported chat has other people's words."""
        return turn.speaker is None or not self._is_a_group(turn.speaker)

    def _is_a_group(self, speaker: str | None) -> bool:
        """Whether anyone else has spoken as this user."""
        if speaker not in self._groups:
            passages = self._write.replica.passages
            is_users = passages.role.among(["user"]) & passages.alive.values
            others = is_users & ~passages.speaker.among([None, speaker])
            self._groups[speaker] = bool(others.any())
        return self._groups[speaker]

    def _is_before(self, at: datetime, turn: Memory) -> bool:
        """A request in an imported chat is not about what has been stored since."""
        return at <= turn.at or self._access.now() - turn.at < _JUST_NOW

    def _facts(self, turn: Memory, request: ForgetRequest) -> Iterator[Item]:
        """Those with no source to follow, as a model's tools leave them."""
        wanted, replica = subject_keys(request.subject), self._write.replica
        if request.reach not in ("subject", "everything") or not self._owns_the_notes(turn):
            return
        for claim in self._access.items(replica, Claim):
            words = keys(f"{claim.subject} {claim.predicate} {claim.object}".replace("_", " "))
            if not claim.sources and wanted <= words and self._is_before(claim.valid_from, turn):
                yield claim
        for fact in self._access.items(replica, ShortFact):
            words = keys(f"{fact.entity} {fact.attribute} {fact.value}".replace("_", " "))
            if wanted <= words and self._is_before(fact.at, turn):
                yield fact

    def _own_parts(self, turn: Memory, request: ForgetRequest, covered: Parts) -> list[Span]:
        """The request names what it is about, and so may the words around it."""
        text, own, about = turn.content, request.own, subject_keys(request.subject)
        said = frozenset[str]()
        for id, spans in covered.items() if request.reach in ("last", "subject") else ():
            words = self._write.memory(id).content
            said |= keys(" ".join(words[span.start : span.end] for span in spans))
        others = [*split_sentences(text, 0, own.start), *split_sentences(text, own.end, len(text))]
        parts = [own]
        for span in others:
            words, is_later = text[span.start : span.end], span.start >= own.end
            if is_later and values(words) - said and not values(words) & said and covered:
                continue  # a new value in place of the old: "it is 80k now"
            is_aside = is_later and _STILL_ABOUT_IT(words) and not asks(words)
            is_about_it = (about | specific(said)) & keys(words) or not subject_keys(words)
            if is_aside or is_about_it or gives_a_reason(words):
                parts.append(span)
        return parts

    def _continue_earlier(self, turn: Memory) -> None:
        """Withhold a turn that was announced, or that goes on about what was off the record."""
        recent = [
            one
            for one in self._known.values()
            if (one.session, one.scope, one.speaker) == (turn.session, turn.scope, turn.speaker)
            and one.reach in ("this", "next", "conversation")
            and timedelta(0) <= turn.at - one.at <= SITTING
        ]
        if not recent:
            return
        earlier = islice(self._retellings.before(turn), _LOOKED_BACK)
        said = [one for one in earlier if one.role == "user" and _is_one_speaker(turn, one)]
        for withholding in recent:
            since = [one for one in said if self._is_after(one, withholding)]
            hidden = [one for one in said if one.is_tied_to(withholding.id)]
            is_back = any(BACK_ON_THE_RECORD(one.content) for one in since)
            if BACK_ON_THE_RECORD(turn.content):
                if not is_back:
                    self._withhold(withholding, _whole(one for one in since if not one.is_withheld))
            elif not is_back and self._goes_on(withholding, turn, since, hidden):
                self._withhold(withholding, _whole([turn]))

    def _goes_on(
        self, withholding: Withholding, turn: Memory, since: list[Memory], hidden: list[Memory]
    ) -> bool:
        if withholding.reach == "conversation":
            return turn.session is not None
        if withholding.reach == "next" and all(is_filler(one.content) for one in since):
            is_spent = withholding.erases and withholding.found
            self._save(replace(withholding, found=int(not is_filler(turn.content))))
            return not is_spent
        is_next = all(one in hidden or is_filler(one.content) for one in since)
        if is_next and Topics(self._write, self._retellings).continues(turn, hidden):
            return True
        said = specific(subject_keys(turn.content[:_LONGEST_READ]))
        for saying in (saying for one in hidden for saying in self._retellings.sayings(one)):
            shared = saying.keys & said
            if len(shared) > 1 or shared & saying.values:
                return True
        return False

    def _is_repeated(self, turn: Memory) -> bool:
        """Whether it comes right after a request that was erased, as a retry of that does."""
        last = next((one for one in self._retellings.before(turn) if one.role == "user"), None)
        erased = [one for one in self._known.values() if one.is_erased]
        return self._requests[turn.id].reach == "last" and any(
            (one.session, one.scope) == (turn.session, turn.scope)
            and not (last and self._is_after(last, one))
            and turn.at - one.at <= SITTING
            for one in erased
        )

    def _is_after(self, turn: Memory, withholding: Withholding) -> bool:
        if turn.at != withholding.at:
            return turn.at > withholding.at
        return self._write.position(turn.id) > self._write.position(withholding.id)

    def _withhold(self, withholding: Withholding, parts: Parts) -> None:
        write, now = self._write, self._access.now()
        if (withholding := self._known[withholding.id]).is_erased:
            self._save(replace(withholding, is_erased=False))
        tie = Tie(withholding.id, "withheld", now + _UNTIL_ERASED if withholding.erases else None)
        hidden = [self._hide(write.memory(id), spans, tie) for id, spans in parts.items()]
        is_wholesale = withholding.reach == "everything" and not self._is_a_group(
            withholding.speaker
        )
        for one in self._retellings.all() if is_wholesale else ():  # there is nothing to tell apart
            if is_a_models(one) and self._access.sees(one) and one.at <= withholding.at:
                self._hide(one, [], tie)
        for memory in () if is_wholesale else hidden:  # it grows
            is_whole = memory.id != withholding.request and not memory.rest
            retold = self._retellings.of(memory, parts, copies=is_whole)
            whole = (*retold.copies, *retold.replies, write.find(memory.rest_of or ""))
            again = [(one, list[Span]()) for one in whole if one]
            for other, spans in (*again, *retold.among_other_words):
                if not (other := write.memory(other.id)).is_tied_to(tie.source):
                    other = self._hide(other, spans, tie)
                    hidden += [other] if spans else []
        for made in write.replica.memories.values():
            cited = filter(None, map(write.find, made.cites))
            if write.has(made.id) and any(one.is_tied_to(tie.source) for one in cited):
                self._hide(write.memory(made.id), [], tie)
        unmerge(write, {memory.id for memory in hidden})
        if (mood := write.item(StoredMood, MOOD_ID)) and mood.primed:
            write.save(replace(mood, primed={}))

    def _hide(self, memory: Memory, spans: Sequence[Span], tie: Tie) -> Memory:
        if memory.is_tied_to(tie.source):
            return memory
        if spans and not memory.is_withheld and (rest := self._rest(memory, spans)):
            memory = replace(memory, rest=rest.id)
        self._write.amend(hidden := replace(memory, ties=(*memory.ties, tie), merged_into=None))
        self._retellings.note_limit(hidden)
        return hidden

    def _rest(self, memory: Memory, spans: Sequence[Span]) -> Memory | None:
        """Store a memory's other words, if there are any and they can stand alone."""
        access, text = self._access, without(memory.content, spans)
        # Without the words that handed it over, pasted text would pass for the user's own.
        has_paste = len(keys(memory.content) - keys(memory.own_text)) > 3
        if has_paste or is_a_models(memory) or memory.has_retired or not subject_keys(text):
            return None
        days = (one.period for one in find_dates(text, access.local(memory.at).date()))
        rest = replace(
            memory,
            id=new_id(),
            content=text,
            dates=tuple(dict[Period, None].fromkeys(days)),
            entities=tuple(name for name in memory.entities if name in text),
            statements=None,
            history=(),
            image=None,
            link=None,
            merged_into=None,
            reason=None,
            rest_of=memory.id,
            awaits_vectors=access.store.encoder is not None,
        )
        own = own_sentences(text) if rest.kind == "turn" else [*split_sentences(text, 0, len(text))]
        rest = labelled(rest, own, None, None)
        self._write.put(rest, None)
        self._write.set_strength(rest.id, self._write.strength(memory.id))
        self._retellings.arrive(rest)
        self._rests.append((memory, rest))
        return rest

    def _save(self, withholding: Withholding) -> None:
        self._known[withholding.id] = withholding
        self._write.save(withholding)


def restore(write: Write, withholding: Withholding) -> list[Memory]:
    """Undo a withholding, and return its memories as they now are."""
    members = tied_to(write, withholding.id)
    for id in [memory.id for memory in members]:
        if (memory := write.find(id)) is None:
            continue
        first = next(tie for tie in memory.ties if tie.reason == "withheld")
        if first.source == withholding.id and (rest := write.find(memory.rest or "")):
            # A later request may have cut the rest again. Its rest is then this memory's.
            memory = replace(memory, rest=rest.rest)
            if further := write.find(rest.rest or ""):
                write.amend(replace(further, rest_of=id))
            remove_memories(write, [rest], in_transcripts=False)
        write.amend(
            replace(memory, ties=tuple(t for t in memory.ties if t.source != withholding.id))
        )
    for fact in write.replica.items.withheld_by(withholding.id):
        write.save(replace(fact, withheld_by=None))
    erase_item(write, withholding)
    return list(filter(None, (write.find(memory.id) for memory in members)))


def _merged(found: Iterable[Parts | None]) -> Parts:
    parts: Parts = {}
    for id, spans in chain.from_iterable(one.items() for one in found if one):
        parts.setdefault(id, []).extend(spans)
    return parts


def _whole(memories: Iterable[Memory]) -> Parts:
    return {memory.id: [Span(0, len(memory.content))] for memory in memories}


def _is_one_speaker(turn: Memory, other: Memory) -> bool:
    """A channel may name its speakers only in the text, as "Odile: ..."."""
    names = [match[1] for one in (turn, other) if (match := _PREFIX(one.content))]
    return turn.speaker == other.speaker and (len(names) < 2 or names[0] == names[1])


def _what_it_does(turn: Memory) -> tuple[bool, bool]:
    """Whether a turn tells of its writer, and whether it asks for something."""
    spans = turn.statements or split_sentences(
        turn.content, 0, min(len(turn.content), _LONGEST_READ)
    )
    labels = [classify(turn.content[span.start : span.end]) for span in spans]
    acts = {one.act for one in turn.statements or ()}
    tells = any(one.chance("fact", "preference", "event", "correction") >= 0.3 for one in labels)
    tells |= bool(acts & {"fact", "preference", "event", "correction", "instruction"})
    clauses = turn.content[:_LONGEST_READ].split(",")
    wants = acts & {"request", "handover"} or "?" in turn.content or any(map(asks, clauses))
    return tells or not (wants or acts <= {"filler"}), bool(wants)
