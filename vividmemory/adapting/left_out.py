"""The messages of a history that a model must not get again.

A checkpointer or the application keeps its own history, which forgetting cannot change. So each
request leaves out what a transcript of ours would be served without.
"""

from collections.abc import Iterator
from itertools import pairwise

from vividmemory.access import validate
from vividmemory.access.access import Access
from vividmemory.access.history import History
from vividmemory.access.turns import linked_id, message_turn_id, sanitise, words_digest
from vividmemory.read.taken import naming_what_is_taken
from vividmemory.records import Memory
from vividmemory.storage.replica.replica import Replica
from vividmemory.text.messages import spoken_text
from vividmemory.write.gaps import gap_of

_SHORTEST_COPY = 20  # characters. A "yes" in another conversation is another yes.


def left_out(access: Access, history: History) -> frozenset[int]:
    """Return the positions of what is erased, sealed, withheld or expired, before this turn.

    The model must read "don't remember this, but..." once, in order to answer it.
    """
    end = history.last("user")
    while end > 0 and history.digests[end - 1].role in ("user", "system"):
        end -= 1
    if end <= 0:
        return frozenset()
    gone = naming_what_is_taken(access, [one.ids for one in history.digests[:end]])
    with access.reading() as replica:
        hidden = replica.kept_from_history(access.now())
        if not (gone or hidden or replica.forgotten):
            return frozenset()
        history = history.as_stored(access)
        digests = history.digests[:end]
        said = {one.words for one in digests}
        suspects = (one for one in hidden if _digest(one) in said)
        if words := {_digest(one) for one in suspects if _is_gone(access, replica, one)}:
            gone.update(at for at, one in enumerate(digests) if one.words in words)
        gone.update(_erased(access, replica, history, end))
        return frozenset(_with_what_follows(replica, history, gone, end) if gone else ())


def _digest(memory: Memory) -> int:
    return memory.link.digest if memory.link else words_digest(memory.role or "", memory.content)


def _is_gone(access: Access, replica: Replica, memory: Memory) -> bool:
    """Not if this conversation has the same words in good standing too."""
    if memory.session != access.session and len(memory.content) < _SHORTEST_COPY:
        return False
    twins = (replica.memories[id] for id in replica.ids_by_content.get(memory.content, ()))
    now = access.now()
    return not any(m.session == access.session and m.may_stay_in_history(now) for m in twins)


def _erased(access: Access, replica: Replica, history: History, end: int) -> Iterator[int]:
    """An erased turn leaves only its id, which its message gives again."""
    if not (gap := gap_of(access, replica, access.session)):
        return
    before = list[str]()
    for at, is_stored in enumerate(history.are_stored(access, replica)[:end]):
        digest = history.digests[at]
        if is_stored or digest.role not in ("user", "assistant") or digest.text_hash == -1:
            continue
        key = validate.optional_name(history[at].get("id"), "id")
        if key is None or access.session is None:
            ids = [linked_id(access, follows, digest.words) for follows in (*gap.follows, *before)]
        else:
            text = sanitise(spoken_text(history[at]), access.mask)
            ids = [message_turn_id(access, key, digest.role, text)]
        if found := [id for id in ids if id in replica.forgotten]:
            before = [*before[-1:], *found]
            yield at


def _with_what_follows(
    replica: Replica, history: History, gone: set[int], end: int
) -> Iterator[int]:
    """Providers want calls with their results, and a user to speak first.

    So a turn that loses a message keeps only a question and an answer that are in good standing.
    """
    digests = history.digests
    starts = [at for at in range(end) if at == 0 or digests[at].role == "user"]
    has_begun = False
    for start, stop in pairwise([*starts, end]):
        has_begun |= digests[start].role == "user" and start not in gone
        if gone.isdisjoint(range(start, stop)):
            continue
        for at in range(start, stop):
            if at in gone or not (
                digests[at].role in ("user", "system")
                or (has_begun and at == stop - 1 and _is_sound_answer(replica, history, at))
            ):
                yield at


def _is_sound_answer(replica: Replica, history: History, at: int) -> bool:
    """A stored answer has been judged. One that is bound to reasoning cannot go without it."""
    digest, before = history.digests[at], history.digests[at - 1]
    is_whole = digest.is_answer and before.role != "assistant"
    return is_whole and spoken_text(history[at]) in replica.ids_by_content
