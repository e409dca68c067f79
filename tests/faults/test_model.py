"""The engine against a dictionary, through any order of calls, on two handles."""

import shutil
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import count

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.conftest import Clock
from tests.faults.harness import IS_FULL, SEED, VISIT, failed_checks, open_store
from tests.support import assistant, contents, in_postgres, run_python, stored_bytes, user, word
from vividmemory import EncryptionKeyError, NotFoundError

USERS = ("ann", "bob", "小明")
handles, users, picks = st.sampled_from([0, 1]), st.sampled_from(USERS), st.integers(0, 50)
has_memories = precondition(lambda machine: machine.model.kept)
has_secrets = precondition(lambda machine: machine.model.secrets)
TELLER = "dee"


@dataclass(frozen=True)
class Kept:
    user: str
    kind: str
    wordings: tuple[str, ...]
    recalls: int = 0


@dataclass
class Model:
    kept: dict[str, Kept] = field(default_factory=dict)
    sent: dict[tuple[str, int], tuple[str, str]] = field(default_factory=dict)
    """The memory's id and text for each user and message id. A `forget` leaves it taken."""
    secrets: dict[str, str] = field(default_factory=dict)
    """The teller's words, each with its state: open, sealed, withheld or expired."""

    def copy(self):
        return Model(dict(self.kept), dict(self.sent), dict(self.secrets))


class Machine(RuleBasedStateMachine):
    def __init__(self, store, new_folder):
        super().__init__()
        self.store, self.new_folder, self.clock = store, new_folder, Clock()
        self.model, self.key, self.backup = Model(), None, None
        self.words, self.used, self.ids = map(word, count()), [], set()
        self.handles = [self.open(), self.open()]

    def open(self):
        return open_store(self.store, self.clock, encryption_key=self.key)

    def teardown(self):
        for handle in self.handles:
            handle.close()

    def view(self, handle, name):
        return self.handles[handle].scoped(user=name)

    def pick(self, number):
        return list(self.model.kept.items())[number % len(self.model.kept)]

    def new_word(self):
        self.used.append(next(self.words))
        return self.used[-1]

    def keep(self, memory, *fields):
        self.model.kept[memory.id] = Kept(*fields)
        self.ids.add(memory.id)

    @initialize()
    def begin(self):
        for name in USERS:
            self.observe(0, name, [0, 1])
        self.back_up(1)
        for name in USERS:  # so that it has replicas that can go stale
            self.look_through_the_second_handle(name, 0)

    @rule(handle=handles, name=users)
    def remember(self, handle, name):
        text = self.new_word()
        self.keep(self.view(handle, name).remember(text), name, "note", (text,))

    @rule(
        handle=handles,
        name=users,
        ids=st.lists(st.integers(0, 4), min_size=1, max_size=3, unique=True),
    )
    def observe(self, handle, name, ids):
        sent = self.model.sent
        texts = {id: sent[name, id][1] if (name, id) in sent else self.new_word() for id in ids}
        stored = self.view(handle, name).observe(user(text, id=id) for id, text in texts.items())
        by_text = {memory.content: memory for memory in stored}
        for id, text in texts.items():
            if (name, id) not in sent:
                sent[name, id] = by_text[text].id, text
                self.keep(by_text[text], name, "turn", (text,))
        expected = [sent[name, id][0] for id in ids if sent[name, id][0] in self.model.kept]
        assert [memory.id for memory in stored] == expected

    @has_memories
    @rule(handle=handles, number=picks)
    def update(self, handle, number):
        (id, old), text = self.pick(number), self.new_word()
        new = self.view(handle, old.user).update(id, text)
        self.keep(new, old.user, old.kind, (*old.wordings, text), old.recalls)
        writer, reader = self.view(handle, old.user), self.view(1 - handle, old.user)
        assert reader.get(id) == new
        # A change that keeps the words is stored in another way.
        assert writer.update(id, metadata={"mark": len(self.used)}) == reader.get(id) != new

    @has_memories
    @rule(handle=handles, number=picks)
    def reinforce(self, handle, number):
        id, old = self.pick(number)
        self.clock.now = self.latest = max(self.latest, self.clock.now) + timedelta(2)
        self.view(handle, old.user).reinforce([id])
        self.model.kept[id] = Kept(old.user, old.kind, old.wordings, old.recalls + 1)

    latest = Clock().now
    """A recall counts only if it comes well after all that the memory has seen."""

    @has_memories
    @rule(handle=handles, number=picks)
    def forget(self, handle, number):
        id, old = self.pick(number)
        self.view(handle, old.user).forget(id)
        del self.model.kept[id]
        files = stored_bytes(self.store)
        assert not any(text.encode() in files for text in old.wordings)

    @has_memories
    @rule(handle=handles, number=picks)
    def reach_over_the_wall(self, handle, number):
        id, kept = self.pick(number)
        other = self.view(handle, USERS[USERS.index(kept.user) - 1])
        for verb in (
            other.forget,
            lambda id: other.update(id, "x"),
            lambda id: other.reinforce([id]),
        ):
            with pytest.raises(NotFoundError):
                verb(id)

    @rule(handle=handles, name=users)
    def erase(self, handle, name):
        self.view(handle, name).erase()
        self.model = Model(
            {id: kept for id, kept in self.model.kept.items() if kept.user != name},
            {message: it for message, it in self.model.sent.items() if message[0] != name},
            self.model.secrets,
        )
        self.compare(self.view(1 - handle, name), self.used[-1])

    def say(self, handle, session, *messages):
        self.view(handle, TELLER).sessions.append(session, messages)
        return self.view(handle, TELLER).observe(messages, session=session)

    def pick_secret(self, handle, number):
        """Returns the word, its state, the teller's view and the turn that told it, if in view."""
        secret, state = list(self.model.secrets.items())[number % len(self.model.secrets)]
        view = self.view(handle, TELLER)
        told = (one for one in view.list(session=secret, role="user") if secret in one.content)
        return secret, state, view, next(told, None)

    def assert_erased(self, *secrets):
        files = stored_bytes(self.store)
        for secret in secrets:
            del self.model.secrets[secret]
            assert f"is {secret}".encode() not in files

    @initialize()
    def tell_two_secrets(self):
        self.tell_a_secret(0, is_forgotten_first=False)
        self.tell_a_secret(1, is_forgotten_first=False)

    @rule(handle=handles, is_forgotten_first=st.booleans())
    def tell_a_secret(self, handle, is_forgotten_first):
        secret = next(self.words)
        self.model.secrets[secret] = "open"
        (turn,) = self.say(handle, secret, user(f"My code name is {secret}"))
        if is_forgotten_first:
            self.view(handle, TELLER).forget(turn.id)
        self.say(1 - handle, secret, assistant(f"So it is {secret}."))
        if is_forgotten_first:
            self.assert_erased(secret)

    @has_secrets
    @rule(handle=handles, number=picks)
    def repeat_a_secret_after_a_recall(self, handle, number):
        secret, state, *_ = self.pick_secret(handle, number)
        if state == "open":
            self.say(handle, "later", user("Who am I?"), assistant(f"Your code name is {secret}."))

    @has_secrets
    @rule(handle=handles, number=picks, how=st.sampled_from(["sealed", "withheld", "expired"]))
    def hide_a_secret_or_bring_it_back(self, handle, number, how):
        secret, state, view, turn = self.pick_secret(handle, number)
        if state == "sealed":
            view.update(turn.id, privacy="open")
        elif state == "withheld":
            view.withheld.restore(turn.ties[0].source)
        elif state == "expired":
            return
        elif how == "withheld":
            asked = user(f"Please forget {secret}, delete it from your memory", at=turn.at)
            view.observe([asked], session=secret)
        else:
            limit = {"privacy": how} if how == "sealed" else {"expires": "1001-01-01"}
            view.update(turn.id, **limit)
        self.model.secrets[secret] = how if state == "open" else "open"
        if state == "withheld":
            view.forget(
                view.list(session=secret, where=lambda m: "delete" in m.content).items[0].id
            )

    @has_secrets
    @rule(handle=handles, number=picks, whole_session=st.booleans())
    def forget_a_secret(self, handle, number, whole_session):
        secret, state, view, turn = self.pick_secret(handle, number)
        if state == "withheld":
            view.withheld.erase(turn.ties[0].source)
        elif whole_session or state == "expired":
            view.retention.forget_session(secret)
        else:
            view.forget(turn.id)
        self.assert_erased(secret)

    @rule(handle=handles)
    def purge(self, handle):
        self.handles[handle].admin.purge()
        self.assert_erased(
            *(one for one, state in self.model.secrets.items() if state == "expired")
        )

    @invariant()
    def only_open_secrets_can_be_told(self):
        view = self.view(0, TELLER)
        for secret, state in self.model.secrets.items():
            told = [contents(view.recall(secret)), view.context(secret).text]
            told += map(view.sessions.transcript, (secret, "later"))
            assert (secret in repr(told)) == (state == "open")

    @rule(handle=handles, name=users)
    def sleep(self, handle, name):
        self.view(handle, name).sleep()

    @rule(handle=handles)
    def reopen(self, handle):
        self.handles[handle].close()
        self.handles[handle] = self.open()
        assert failed_checks(self.handles[handle]) == {}

    @precondition(lambda machine: not in_postgres(machine.store))
    @rule()
    def copy_the_folder_and_let_another_process_visit(self):
        shutil.copytree(self.store, self.new_folder() / "copy")
        run_python(VISIT, self.store / "journal.sqlite3")

    @rule(days=st.sampled_from([-4000, -1, -0.0001, 0.0001, 1, 400]))
    def move_the_clock(self, days):
        self.latest = max(self.latest, self.clock.now)
        self.clock.advance(days=days)

    @rule(handle=handles)
    def change_key(self, handle):
        self.key = next(self.words)
        self.handles[handle].admin.change_key(self.key)
        with pytest.raises(EncryptionKeyError):
            self.handles[1 - handle].remember("This must not be stored")
        self.reopen(1 - handle)

    @rule(handle=handles)
    def back_up(self, handle):
        self.backup = self.new_folder(), self.key, self.model.copy()
        self.handles[handle].admin.backup(self.backup[0])

    @rule(handle=handles)
    def restore(self, handle):
        folder, key, model = self.backup
        self.handles[handle].admin.restore(folder, encryption_key=key)
        self.model = model.copy()

    # Not an invariant for both handles: one must be able to fall several changes behind.
    @rule(name=users, number=picks)
    def look_through_the_second_handle(self, name, number):
        self.compare(self.view(1, name), self.used[number % len(self.used)])

    @invariant()
    def the_first_handle_agrees_with_the_model(self):
        for name in USERS:
            self.compare(self.view(0, name), self.used[-1])

    def compare(self, view, text):
        own = {id: kept for id, kept in self.model.kept.items() if kept.user == view.user}
        listed, stats = view.list(limit=1000), view.stats()
        assert own == {
            one.id: Kept(
                view.user,
                one.kind,
                tuple(contents([*one.history, one])),
                view.reports.strength(one.id).recalls,
            )
            for one in listed
        }
        assert [one.at for one in listed] == sorted((one.at for one in listed), reverse=True)
        assert stats.memories == len(own)
        assert stats.notes == sum(kept.kind == "note" for kept in own.values())
        assert all(view.get(one.id) == one for one in listed.items[:2])
        for id in sorted(self.ids - own.keys())[:3]:
            with pytest.raises(NotFoundError):
                view.get(id)
        holders = [id for id, kept in own.items() if kept.wordings[-1] == text]
        for query in (text, text[::-1]):  # by its keyword, and by its vector alone
            found = [hit.memory.id for hit in view.recall(query)]
            assert own.keys() >= set(found) and found[: len(holders)] == holders


@pytest.mark.usefixtures("quick_keys")
def test_the_engine_agrees_with_a_simple_model(new_store, tmp_path_factory):
    run_state_machine_as_test(
        seed(SEED)(lambda: Machine(new_store(), lambda: tmp_path_factory.mktemp("backup"))),
        settings=settings(
            phases=[Phase.generate],  # shrinking would take minutes, and the runs are short
            max_examples=25 if IS_FULL else 6,
            stateful_step_count=30 if IS_FULL else 20,
            suppress_health_check=list(HealthCheck),
        ),
    )
