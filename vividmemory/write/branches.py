"""A conversation's stored turns as a tree, of which one path counts.

A turn links to the turn before it. When a new turn follows one that already had a successor, the
user has edited or regenerated: that successor is abandoned, with all after it. Trimming and
summarising leave a history's end in place, so they abandon nothing.
"""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import islice

from vividmemory.access.access import Access
from vividmemory.access.history import History
from vividmemory.access.turns import linked_id, turns_of
from vividmemory.records import Memory, Message, TurnLink
from vividmemory.storage.changes import new_id
from vividmemory.storage.replica.replica import Replica
from vividmemory.storage.write import Write
from vividmemory.write.forget import drop_derived, unmerge

WINDOW = 60
"""How many of a history's last messages are looked for among the stored turns."""

_DEPTH = 6  # so many turns in a row identify a place
_MOST_LOOK_ALIKES = 200
_LONGER_THAN_A_GREETING = 45  # characters that must match for a fork into another session
_SAME_SITTING = timedelta(hours=1)


class _Tree:
    """The linked turns of a view, by the turn before, by their words and by their message's id."""

    def __init__(self, replica: Replica) -> None:
        self._replica, self._changed = replica, replica.watch()
        self._ids: dict[Hashable, dict[str, None]] = defaultdict(dict)
        self._index(replica.memories)

    def find(self, key: Hashable) -> Iterator[Memory]:
        """Yield the turns under one of the keys of `_keys`, newest first."""
        if self._changed:
            positions = self._replica.positions
            self._index(sorted(self._changed & positions.keys(), key=positions.__getitem__))
            self._changed.clear()
        turns = map(self._replica.memories.get, reversed(self._ids.get(key, {})))
        return (turn for turn in turns if turn and key in _keys(turn))

    def _index(self, ids: Iterable[str]) -> None:
        for id in ids:
            for key in _keys(self._replica.memories[id]):
                self._ids[key][id] = None


def _keys(turn: Memory) -> tuple[Hashable, ...]:
    if not (link := turn.link):
        return ()
    keys = (link.follows, link.digest)
    return (*keys, (turn.session, link.message_id)) if link.message_id else keys


def _link(turn: Memory) -> TurnLink:
    assert turn.link is not None
    return turn.link


class Route:
    """Where new turns go in the tree, and what that abandons or restores."""

    def __init__(self, access: Access, history: History, drafts: Sequence[Memory]) -> None:
        self._access, self.history = access, history.part(len(history) - WINDOW, len(history))
        self._said_at: datetime = min((draft.at for draft in drafts), default=access.now())
        self._replaced: dict[str, str] = {}
        self._rejected_after: str | None = None
        self.turns: list[Memory] = []
        """For each draft, the stored turn that it repeats, or else the draft with its link."""
        self.edits: list[Memory] = []
        """The new wordings of messages that were edited in the middle of the history."""
        with access.reading() as self._replica:
            if history.is_as_sent:
                self._find_edits()
            self._tip = self._last_stored_turn(drafts) or self._start(drafts)
            follows = self._tip = self._past_hidden(self._tip, drafts)
            for draft in drafts:
                self.turns.append(turn := self._placed(draft, follows))
                if turn.role != "tool" and turn.id not in self._replica.forgotten:
                    follows = turn.id
                    self._tip = turn.id if turn.id in self._replica.memories else self._tip
            self.changes_branch = bool(self._flags() or self._replaced)

    def apply(self, write: Write) -> None:
        """Abandon and restore turns, as the store now stands."""
        self._replica = write.replica
        for id, is_abandoned in self._flags().items():
            if is_abandoned:
                drop_derived(write, write.memory(id))
                unmerge(write, {id})
            turn = write.find(id)
            while turn:
                write.amend(replace(turn, abandoned=is_abandoned, merged_into=None))
                turn = write.find(turn.rest) if turn.rest else None
        for old, new in self._replaced.items():
            for child in self._find(old):
                link = replace(_link(child), follows=new)
                write.amend(replace(write.memory(child.id), link=link))

    def _find(self, key: Hashable) -> Iterator[Memory]:
        turns = self._replica.derived(_Tree).find(key)
        return (turn for turn in turns if turn.scope in self._access.visible)

    def _with_id_of(self, message_id: object, role: str | None) -> list[Memory]:
        """The wordings that a message has had, the current one first."""
        if message_id is None or self._access.session is None:  # other chats may number alike
            return []
        turns = self._find((self._access.session, str(message_id)))
        return sorted((one for one in turns if one.role == role), key=lambda one: one.abandoned)

    def _find_edits(self) -> None:
        for message, digest in zip(self.history, self.history.digests, strict=True):
            known = (
                self._with_id_of(message.get("id"), digest.role) if digest.role != "tool" else []
            )
            if known and all(one.abandoned or _link(one).digest != digest.words for one in known):
                self._edit_in_place(known[0], message)

    def _edit_in_place(self, old: Memory, message: Message) -> None:
        for new in turns_of(self._access, [message], self._access.session, linked=True):
            is_shortened = old.content.startswith(new.content.rstrip(".… "))
            if not (old.abandoned or is_shortened or new.id in self._replica.forgotten):
                self._replaced[old.id] = new.id
                link = replace(_link(new), follows=_link(old).follows)
                self.edits.append(replace(new, link=link))

    def _last_stored_turn(self, drafts: Sequence[Memory]) -> str | None:
        digests = self.history.digests
        spoken = [at for at, one in enumerate(digests) if one.role in ("user", "assistant")]
        while spoken:
            at = spoken.pop()
            words, before = digests[at].words, [digests[earlier].words for earlier in spoken]
            if known := self._with_id_of(self.history[at].get("id"), digests[at].role):
                turn = next((one for one in known if _link(one).digest == words), known[0])
            elif (found := self._best_look_alike(words, before)) is None:
                continue
            else:
                turn = found
            id = self._replaced.get(turn.id, turn.id)
            return self._end_of_path(id) if self._may_be_summarised(id, at, drafts) else id
        return None

    def _past_hidden(self, id: str, drafts: Sequence[Memory]) -> str:
        """A served history lacks what is sealed, withheld or expired, which is no edit."""
        first = {_link(draft).digest for draft in drafts[:1]}
        while turn := next((one for one in self._successors(id) if not one.abandoned), None):
            if self._is_served(turn) or _link(turn).digest in first:
                break
            id = turn.id
        return id

    def _is_served(self, turn: Memory) -> bool:
        return turn.may_stay_in_history(self._access.now())

    def _parent(self, turn: Memory, known: Container[int]) -> Memory | None:
        """The turn before it, apart from any that the history was served without."""
        parent = self._replica.memories.get(_link(turn).follows)
        while parent and _link(parent).digest not in known and not self._is_served(parent):
            parent = self._replica.memories.get(_link(parent).follows)
        return parent

    def _may_be_summarised(self, id: str, at: int, drafts: Sequence[Memory]) -> bool:
        """Whether an unknown message after that turn may stand for the turns that followed it."""
        first = {_link(draft).digest for draft in drafts[:1]}
        if any(_link(one).digest in first for one in self._successors(id)):
            return False
        return any(digest.role == "system" for digest in self.history.digests[at + 1 :]) or bool(
            at + 1 < len(self.history) and turns_of(self._access, self.history[at + 1 :], None)
        )

    def _end_of_path(self, id: str) -> str:
        while turn := next((one for one in self._successors(id) if not one.abandoned), None):
            id = turn.id
        return id

    def _best_look_alike(self, words: int, before: list[int]) -> Memory | None:
        """Of the turns in these words, the one whose forerunners the history has too."""
        best, best_fit = None, (0, False, False)
        for turn in islice(self._find(words), _MOST_LOOK_ALIKES):
            if depth := self._shared_depth(turn, before):
                is_last = not any(self._successors(turn.id))
                if (fit := (depth, turn.session == self._access.session, is_last)) > best_fit:
                    best, best_fit = turn, fit
                if fit == (min(_DEPTH, len(before) + 1), True, True):
                    break
        return best

    def _shared_depth(self, turn: Memory, before: list[int]) -> int:
        """How many turns of its path the history has, or 0 if they may be another chat's."""
        earlier, path, session = reversed(before), [turn], self._access.session
        parent = self._parent(turn, before)
        if parent is None and turn.session == session:
            return int(session is not None or not self._user_went_on(turn))
        while parent and len(path) < _DEPTH and _link(parent).digest in earlier:
            path.append(parent)
            parent = self._parent(parent, before)
        is_telling = sum(len(one.content) for one in path) >= _LONGER_THAN_A_GREETING
        return len(path) if len(path) > 1 and (turn.session == session or is_telling) else 0

    def _start(self, drafts: Sequence[Memory]) -> str:
        """What the first draft follows, if the history has no stored turn."""
        first = drafts[0] if drafts else None
        if first and (known := self._with_id_of(_link(first).message_id, first.role)):
            return _link(known[0]).follows
        if self.history.restarts and self._access.session is not None:
            turns = reversed(self._replica.memories.values())
            own = (one for one in turns if one.session == self._access.session)
            if turn := next((one for one in own if one.link and not one.abandoned), None):
                while parent := self._replica.memories.get(_link(turn).follows):
                    turn = parent
                return _link(turn).follows
        if first and (twin := self._same_opening(first)):
            if self._is_retry(twin, drafts):
                return _link(twin).follows
            # A regeneration or a new chat. Either way the user's words stay, and only answers go.
            self._rejected_after = None if self._user_went_on(twin) else twin.id
        return new_id()

    def _is_retry(self, twin: Memory, drafts: Sequence[Memory]) -> bool:
        """Whether the drafts open the twin's chat again, after the model failed to answer."""
        said = {_link(draft).digest for draft in drafts}
        is_same_message = _link(twin).message_id == _link(drafts[0]).message_id
        return (is_same_message or twin.session is not None) and all(
            _link(one).digest in said for one in self._descendants(twin.id)
        )

    def _same_opening(self, first: Memory) -> Memory | None:
        twins = islice(self._find(_link(first).digest), _MOST_LOOK_ALIKES)
        twin = next((one for one in twins if one.session == first.session), None)
        if twin is None or twin.role != "user" or _link(twin).follows in self._replica.memories:
            return None
        return twin if abs(first.at - twin.at) < _SAME_SITTING else None

    def _placed(self, draft: Memory, follows: str) -> Memory:
        link = replace(_link(draft), follows=follows)
        if link.message_id is None or draft.session is None:
            draft = replace(draft, id=linked_id(self._access, follows, link.digest))
        twins = (one for one in self._find(follows) if _link(one).digest == link.digest)
        return self._replica.memories.get(draft.id) or next(twins, replace(draft, link=link))

    def _successors(self, id: str) -> Iterator[Memory]:
        """A tool's result hangs from a turn, and is on no path."""
        return (turn for turn in self._find(id) if turn.role != "tool")

    def _descendants(self, id: str) -> Iterator[Memory]:
        waiting = [id]
        while waiting:
            for turn in self._find(waiting.pop()):
                yield turn
                waiting.append(turn.id)

    def _user_went_on(self, turn: Memory) -> bool:
        return any(one.role == "user" for one in self._descendants(turn.id))

    def _answers_opening_of_a_chat(self, turn: Memory) -> bool:
        question = self._replica.memories.get(_link(turn).follows)
        is_opening = question and _link(question).follows not in self._replica.memories
        return bool(is_opening and turn.is_generated and self._user_went_on(turn))

    def _flags(self) -> dict[str, bool]:
        """The new value of `abandoned` for each turn in which it changes."""
        memories, kept = self._replica.memories, {turn.id for turn in (*self.turns, *self.edits)}
        for message, digest in zip(self.history, self.history.digests, strict=True):
            known = self._with_id_of(message.get("id"), digest.role)
            kept.update(one.id for one in known if _link(one).digest == digest.words)
        forks = [self._tip, *filter(None, [self._rejected_after])]
        turn = memories.get(self._tip)
        while turn and turn.abandoned and turn.link:
            kept.update([turn.id], (one.id for one in self._find(turn.id) if one.role == "tool"))
            forks.append(turn.link.follows)
            turn = memories.get(turn.link.follows)
        heads = [one for fork in forks for one in self._successors(fork) if not one.abandoned]
        left = [one for one in heads if one.id not in kept]
        if self._access.session is None:  # two chats may have begun at once, in the same words
            left = [one for one in left if not self._answers_opening_of_a_chat(one)]
        if self.history.is_late:  # it must not undo what was said after it
            left = [one for one in left if one.at < self._said_at]
        gone = [*left, *(one for head in left for one in self._descendants(head.id))]
        flags = {one.id: True for one in gone} | dict.fromkeys(self._replaced, True)
        flags |= dict.fromkeys(kept, False)
        return {
            id: new for id, new in flags.items() if id in memories and memories[id].abandoned != new
        }
