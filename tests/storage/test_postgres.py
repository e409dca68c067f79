"""What is particular to PostgreSQL, against a real server."""

import itertools
import logging
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import quote, urlencode

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from tests.servers.chroma import ChromaServer
from tests.servers.postgres import PASSWORD
from tests.support import (
    PATIENCE,
    SMALL,
    MirrorEncoder,
    at_once,
    contents,
    fill,
    finds_by_meaning,
    finish,
    python,
    run_python,
    sql,
    unchanged,
    wait_for_chroma,
    wait_until,
    word,
)
from vividmemory import (
    EncoderMismatchError,
    InvalidInputError,
    MissingExtraError,
    StoreError,
    VividMemory,
    store_exists,
)
from vividmemory.storage.journal import postgres as module
from vividmemory.storage.journal.embedder_check import EmbedderCheck
from vividmemory.storage.journal.journal import Journal
from vividmemory.storage.journal.user_rows import UserRows

pytestmark = pytest.mark.postgres_only

OURS = "FROM pg_stat_activity WHERE application_name = 'vividmemory'"
PRELUDE = """
        import os, sys
        from tests.support import *
        from vividmemory import VividMemory
"""
numbers = itertools.count()


@pytest.fixture
def open_memory(open_memory):
    def without_vectors(*store, **options):
        return open_memory(*store, **{"embedder": False, "chroma": False, **options})

    return without_vectors


@pytest.fixture
def postgres(postgres):
    yield postgres
    if not postgres.is_running:  # a test failed while it was down
        postgres.start()


@pytest.fixture
def quiet(caplog):
    yield
    assert [record.getMessage() for record in caplog.get_records("call")] == []


@pytest.fixture
def new_role(store):
    """The store's URL for a new role, which may only look into the schema."""

    def new_role(password=PASSWORD):
        name, [(schema,)] = f"role{next(numbers)}", sql(store, "SELECT current_schema()")
        sql(store, f"CREATE ROLE {name} LOGIN PASSWORD '{password}'")
        sql(store, f"GRANT USAGE ON SCHEMA {schema} TO {name}")
        return name, store.replace(f"vivid:{PASSWORD}", f"{name}:{quote(password, safe='')}")

    return new_role


def with_setting(store, setting):
    """As if it were the server's default."""
    return f"{store}%20-c{quote(setting)}"


def terminate(store):
    assert sql(store, f"SELECT pg_terminate_backend(pid, 60000) {OURS}")


def wait_for_a_waiter(store):
    wait_until(lambda: sql(store, "SELECT 1 FROM pg_locks WHERE NOT granted"), pause=0.01)


@contextmanager
def once_before(owner, method, action):
    real, actions = getattr(owner, method), [action]

    def patched(*arguments, **options):
        if actions:
            actions.pop()()
        return real(*arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, method, patched)
        yield


@contextmanager
def held_before(owner, method, call):
    """Keep a call, in a thread of its own, from going past a step until the block ends."""
    reached, released = threading.Event(), threading.Event()
    hold = once_before(owner, method, lambda: (reached.set(), released.wait(PATIENCE)))
    with hold, ThreadPoolExecutor() as pool:
        held = pool.submit(call)
        try:
            assert reached.wait(PATIENCE)
            yield pool
        finally:
            released.set()
        held.result()


@contextmanager
def busy(memories, tolerated=()):
    """A thread for each view writes and reads. Gives what each has had acknowledged."""
    done, acknowledged = threading.Event(), [[] for _ in memories]

    def work(memory, mine):
        while not done.is_set():
            try:
                mine.append(memory.remember(word(next(numbers))).content)
                memory.recall(mine[-1])
            except tolerated:
                done.wait(0.05)

    def wait_for_more():
        goals = [len(mine) + 2 for mine in acknowledged]
        wait_until(
            lambda: (
                any(thread.done() for thread in threads)
                or all(len(mine) >= goal for mine, goal in zip(acknowledged, goals, strict=True))
            ),
            pause=0.01,
        )

    with ThreadPoolExecutor(len(memories)) as pool:
        threads = [pool.submit(work, *pair) for pair in zip(memories, acknowledged, strict=True)]
        try:
            wait_for_more()
            yield acknowledged
            wait_for_more()
        finally:
            done.set()
        for thread in threads:
            thread.result()


def everything(memory):
    return set(contents(memory.list(limit=10_000)))


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_restart_between_calls(open_memory, postgres, mode, quiet):
    told, untold = open_memory(), open_memory()
    fill(told, 3)
    postgres.stop(mode)
    for call in (told.list, lambda: told.remember("lost"), open_memory):
        with pytest.raises(StoreError, match=rf"postgresql://127.0.0.1:{postgres.port}/.* is up"):
            call()
    postgres.start()
    fill(untold, 1, start=3)
    assert everything(told) == everything(untold) == {*map(word, range(4))}


def test_a_crash_loses_nothing_though_the_server_commits_lazily(open_memory, postgres, store):
    memory = open_memory(with_setting(store, "synchronous_commit=off"))
    for number in range(20):
        memory.remember(word(number))
    postgres.stop("immediate")
    postgres.start()
    assert everything(open_memory()) == {*map(word, range(20))}


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_restart_in_the_middle_of_a_write(memory, open_memory, postgres, mode, quiet):
    fill(memory, 1)
    restart = once_before(
        UserRows, "_save_user_row", lambda: (postgres.stop(mode), postgres.start())
    )
    with restart, pytest.raises(StoreError, match="whole or not at all"):
        fill(memory, 5, start=1)
    fill(memory, 1, start=9)
    assert everything(memory) == everything(open_memory()) == {word(0), word(9)}


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_restart_under_threads(memory, open_memory, postgres, mode, caplog):
    views = [memory.scoped(user=number % 3) for number in range(6)]
    with busy(views, tolerated=StoreError) as acknowledged:
        postgres.stop(mode)
        postgres.start()
    fresh = open_memory()
    for view, mine in zip(views, acknowledged, strict=True):
        assert everything(view) == everything(fresh.scoped(user=view.user)) >= set(mine)
    # The driver says so itself when a batch is cut off.
    assert {record.name for record in caplog.records} <= {"psycopg"}


def test_terminated_idle_connections_go_unnoticed(memory, store, quiet):
    at_once(4, lambda number: memory.scoped(user=number).remember("I keep bees"))
    terminate(store)
    assert at_once(4, lambda number: memory.scoped(user=number).stats().memories) == [1] * 4


@pytest.mark.parametrize(
    ("owner", "step", "verb"),
    [
        (Journal, "_look_up", "recall"),
        (UserRows, "changes", "recall"),
        (Journal, "user_rows", "remember"),
        (UserRows, "save", "remember"),
    ],
)
def test_a_connection_terminated_in_use_costs_one_call(
    memory, open_memory, store, owner, step, verb, quiet
):
    fill(memory, 1)
    fill(open_memory(), 1, start=1)
    cut = once_before(owner, step, lambda: terminate(store))
    with cut, pytest.raises(StoreError, match="terminating connection"):
        getattr(memory, verb)("bees")
    assert everything(memory) == {word(0), word(1)}


@pytest.mark.parametrize("default", ["read\\ committed", "serializable"])
def test_users_write_at_once_and_one_users_writers_in_turn(open_memory, store, default):
    url = with_setting(store, f"default_transaction_isolation={default}")
    first, second = open_memory(url), open_memory(url)
    note = first.remember("I keep bees")
    with held_before(UserRows, "save", lambda: first.update(note.id, "I keep hens")) as pool:
        second.scoped(user="bob").remember("I keep goats")
        assert contents(second.list()) == ["I keep bees"]
        later = pool.submit(second.update, note.id, "I keep ducks")
        wait_for_a_waiter(store)
    later.result()
    final = first.get(note.id)
    assert final.content == "I keep ducks"
    assert set(contents(final.history)) == {"I keep bees", "I keep hens"}


def test_a_lock_that_is_never_released_is_an_error(memory, open_memory, monkeypatch):
    other = open_memory()
    monkeypatch.setattr(module, "PATIENCE_SECONDS", 0.05)
    stuck = held_before(UserRows, "save", lambda: memory.remember("I keep bees"))
    with stuck, pytest.raises(StoreError, match="kept it locked"):
        other.remember("I keep hens")
    other.remember("I keep hens")
    assert memory.stats().memories == 2


@pytest.mark.parametrize("work", ["reindex", "change_key", "restore"])
def test_work_on_the_whole_store_beside_writers(open_memory, tmp_path, work, quiet):
    memory = open_memory(embedder=MirrorEncoder())
    memory.remember("I keep bees")
    memory.admin.backup(tmp_path / "backup")
    # Another handle would have to be given the new key.
    other = memory if work == "change_key" else open_memory(embedder=MirrorEncoder())
    argument = {"reindex": MirrorEncoder(), "change_key": "sesame", "restore": tmp_path / "backup"}
    views = [handle.scoped(user=name) for handle in (memory, other) for name in ("ana", "bob")]
    with busy(views) as acknowledged:
        getattr(memory.admin, work)(argument[work])
    fresh = open_memory(
        embedder=MirrorEncoder(), encryption_key=work == "change_key" and argument[work]
    )
    for view, mine in zip(views, acknowledged, strict=True):
        kept = everything(fresh.scoped(user=view.user))
        assert kept == everything(view) and mine[-1] in kept
        assert mine[0] not in kept if work == "restore" else kept >= set(mine)
    assert {check.status for check in fresh.admin.check()} <= {"ok", "skipped"}


def payloads_file(postgres, store):
    sql(store, "CHECKPOINT")
    [(path,)] = sql(store, "SELECT pg_relation_filepath('vividmemory_payloads')")
    return (postgres.data / path).read_bytes()


def test_encrypting_outwaits_a_reader_that_keeps_old_rows_alive(memory, postgres, store, quiet):
    memory.remember("plumbago")
    assert b"plumbago" in payloads_file(postgres, store)
    with ThreadPoolExecutor() as pool, psycopg.connect(store) as reader:
        reader.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        reader.execute("SELECT 1")  # it locks no table, so a rewrite would not wait for it
        change = pool.submit(memory.admin.change_key, "sesame")
        waiting = f"SELECT 1 {OURS} AND strpos(query, 'backend_xmin') > 0"
        wait_until(lambda: change.done() or sql(store, waiting))
        assert contents(memory.list()) == ["plumbago"]
    change.result()
    assert b"plumbago" not in payloads_file(postgres, store)


def test_a_rewrite_that_waits_for_a_table_lets_readers_through(memory, store, quiet):
    memory.remember("plumbago")
    with ThreadPoolExecutor() as pool, psycopg.connect(store) as holder:
        holder.execute("LOCK vividmemory IN ACCESS SHARE MODE")
        change = pool.submit(memory.admin.change_key, "sesame")
        wait_for_a_waiter(store)
        assert contents(memory.list()) == ["plumbago"]
    change.result()


def test_a_role_that_may_not_rewrite_the_tables_is_told(
    memory, open_memory, store, new_role, caplog
):
    (role, url), [(schema,)] = new_role(), sql(store, "SELECT current_schema()")
    sql(store, f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA {schema} TO {role}")
    sql(store, f"GRANT USAGE ON ALL SEQUENCES IN SCHEMA {schema} TO {role}")
    worker = open_memory(url)
    worker.remember("plumbago")
    worker.admin.change_key("sesame")
    assert "VACUUM FULL vividmemory" in caplog.text and "owner" in caplog.text


def test_processes_that_create_the_store_at_once_agree_on_it(open_memory, store):
    program = """
        import psycopg, vividmemory.storage.store
        print("ready")
        input()
        VividMemory(sys.argv[1], embedder=False).remember(sys.argv[2])
    """
    url = with_setting(store, "default_transaction_isolation=serializable")
    with ExitStack() as stack:
        workers = [stack.enter_context(python(PRELUDE + program, url, word(n))) for n in range(3)]
        assert [worker.stdout.readline() for worker in workers] == ["ready\n"] * 3
        for worker in workers:
            print(file=worker.stdin, flush=True)
        assert [finish(worker) for worker in workers] == [("", "")] * 3
    assert everything(open_memory()) == {*map(word, range(3))}
    assert sql(store, "SELECT count(*) FROM vividmemory") == [(1,)]


def test_of_two_first_writers_with_different_encoders_one_is_refused(open_memory, store):
    ana = open_memory(user="ana", embedder=MirrorEncoder())
    bob = open_memory(user="bob", embedder=MirrorEncoder(seed=1))
    overtaken = held_before(EmbedderCheck, "_dump", lambda: fill(bob, 1))
    with pytest.raises(EncoderMismatchError), overtaken:
        fill(ana, 1)
    assert ana.admin.users() == ["ana"] and finds_by_meaning(ana, 0)


def test_a_first_writer_waits_for_another_that_has_not_committed(open_memory, store):
    ana = open_memory(user="ana", embedder=MirrorEncoder())
    bob = open_memory(user="bob", embedder=MirrorEncoder(seed=1))
    with held_before(UserRows, "save", lambda: fill(ana, 1)) as pool:
        second = pool.submit(fill, bob, 1)
        wait_for_a_waiter(store)
    assert isinstance(second.exception(), EncoderMismatchError)


def test_an_applications_own_tables_are_left_alone(open_memory, store, tmp_path):
    sql(store, "CREATE TABLE users AS SELECT 'ana' AS name")
    assert not store_exists(store) and not store_exists(store)
    memory = open_memory()
    memory.remember("I keep bees")
    memory.admin.backup(tmp_path / "backup")
    memory.erase()
    memory.admin.restore(tmp_path / "backup")
    assert store_exists(store) and sql(store, "SELECT * FROM users") == [("ana",)]


def refusal(url, caplog, error=StoreError):
    """Its message, having checked that the password is nowhere."""
    with caplog.at_level(logging.DEBUG), pytest.raises(error) as caught:
        VividMemory(url, embedder=False)
    seen = [*traceback.format_exception(caught.value), repr(caught.value), caplog.text]
    assert "horse" not in "".join(seen) and "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        (PASSWORD, "wrong-horse", "password authentication failed"),
        ("/postgres?", "/nowhere?", 'database "nowhere" does not exist'),
        ("%3Dstore", "%3Dnowhere", "Create the schema"),
        ("?", "?sslmode=require&", "does not support SSL"),
        ("?", "?sslmode=sometimes&", "invalid sslmode"),
        ("?", "?connect_timeout=soon&", "connect_timeout"),
    ],
)
def test_a_url_that_the_server_refuses(store, caplog, right, wrong, message):
    assert message in refusal(store.replace(right, wrong), caplog)


def test_a_role_without_rights_is_told_which_it_needs(open_memory, new_role, caplog):
    _, url = new_role()
    assert "Let this role create tables" in refusal(url, caplog)
    open_memory()
    assert "permission denied for table" in refusal(url, caplog)


def test_a_read_only_server_reads_and_refuses_to_write(open_memory, store, caplog):
    replica = with_setting(store, "default_transaction_read_only=on")
    assert "name the primary" in refusal(replica, caplog)
    open_memory().remember("I keep bees")
    reader = open_memory(replica)
    assert contents(reader.recall("bees")) == ["I keep bees"]
    with unchanged(store), pytest.raises(StoreError, match="name the primary"):
        reader.remember("I keep hens")


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_the_databases_encoding_does_not_matter(open_memory, postgres, encoding):
    name = encoding.lower()
    sql(postgres.url, f"CREATE DATABASE {name} ENCODING {encoding} TEMPLATE template0")
    url = postgres.url.removesuffix("postgres") + name
    said = {"role": "user", "content": "我养蜜蜂 🐝", "id": "一"}
    open_memory(url, user="小明").observe([said], session="聊天")
    memory = open_memory(url, user="小明")
    assert contents(memory.recall("蜜蜂")) == ["我养蜜蜂 🐝"] and memory.admin.users() == ["小明"]


def test_each_form_of_url_names_the_same_store(memory, open_memory, postgres, store, new_role):
    memory.remember("I keep bees")
    here, sockets = f"127.0.0.1:{postgres.port}", quote(str(postgres.data.parent), safe="")
    role, odd_password = new_role("p@ss/w:rd#密码 &")
    sql(store, f"GRANT pg_read_all_data TO {role}")
    for url in (
        store.replace("postgresql:", "postgres:"),
        store.replace("postgresql:", "postgresql+psycopg:"),
        store.replace("postgresql:", " PostgreSQL:") + "\n",
        store.replace("127.0.0.1", sockets),
        store.replace(here, "") + f"&host={sockets}&port={postgres.port}",
        store.replace(here, f"{sockets}%2Fgone:{postgres.port},{here}"),
        store.replace(f":{PASSWORD}", "") + f"&password={PASSWORD}",
        odd_password,
    ):
        assert contents(open_memory(url).list()) == ["I keep bees"]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://vivid:100%horse@HERE/postgres",
        "postgresql://vivid:horse%ff@HERE/postgres",
        "postgresql://vivid:horse%00@HERE/postgres",
        "postgresql://vivid:horse\udcff@HERE/postgres",
        "postgresql://vivid:my@horse@HERE/postgres",
        "postgresql://vivid:my/horse@HERE/postgres",
        "postgresql://vivid:horse@HERE/postgres\0?sslmode=require",
        "postgresql://vivid:horse@HERE/postgres?pool_size=3",
        "postgresql://127.0.0.1:horse/postgres",
        "postgresql://vivid:horse@two..dots/postgres",
        "postgresql:/vivid:horse@HERE/postgres",
        "mysql://vivid:horse@HERE/postgres",
        "host=127.0.0.1 password=horse",
        Path("postgresql://vivid:horse@HERE/postgres"),
    ],
    ids=ascii,
)
def test_a_malformed_url_is_refused_without_being_quoted(
    postgres, url, caplog, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    url = type(url)(str(url).replace("HERE", f"127.0.0.1:{postgres.port}"))
    assert "postgresql://user" in refusal(url, caplog, InvalidInputError)
    assert not any(tmp_path.iterdir())


def test_the_password_is_in_no_log_or_repr(open_memory, caplog):
    with caplog.at_level(logging.DEBUG), caplog.at_level(logging.DEBUG, "sqlalchemy.pool"):
        memory = open_memory()
        memory.remember("I keep bees")
    inside = memory._access.store.database
    seen = repr([memory, memory._access, vars(inside), memory.stats(), memory.admin.check()])
    assert caplog.text and PASSWORD not in seen + caplog.text


def test_a_missing_driver_names_its_extra(store, caplog, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert "vividmemory[postgres]" in refusal(store, caplog, MissingExtraError)


def test_a_forked_child_has_connections_of_its_own(store):
    program = """
        memory = VividMemory(sys.argv[1], embedder=False)

        def backend():
            with memory._access.store.database.connect() as connection:
                return connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()

        parents = backend()
        if not (child := os.fork()):
            assert backend() != parents
            memory.remember("from the child")
            memory.close()
            sys.exit()
        memory.remember("from the parent")
        print(os.waitpid(child, 0)[1], memory.stats().memories)
    """
    assert run_python(PRELUDE + program, store) == ("0 2", "")


def test_many_threads_share_a_few_connections_and_closing_ends_them(open_memory, store, new_role):
    role, url = new_role()
    [(schema,)] = sql(store, "SELECT current_schema()")
    sql(store, f"GRANT CREATE ON SCHEMA {schema} TO {role}; ALTER ROLE {role} CONNECTION LIMIT 16")
    memory = open_memory(url)

    def work(thread):
        mine = memory.scoped(user=thread % 40)
        for number in range(2):
            note = mine.remember(word(thread * 2 + number))
            assert mine.get(note.id) == note

    at_once(80, work)
    assert len(memory.admin.users()) == 40
    memory.close()
    wait_until(lambda: not sql(store, f"SELECT 1 {OURS} AND usename = ?", role))


def test_stateless_workers_share_a_database_and_a_chroma_server(open_memory, store, tmp_path):
    worker = """
        store, chroma, id = sys.argv[1:]
        with VividMemory(store, chroma=chroma, embedder=MirrorEncoder(), config=SMALL) as m:
            assert finds_by_meaning(m, 5)
            wait_for_chroma(m, 256)
            m.forget(id)
            fill(m, 1, start=900)
        print(os.listdir(os.environ["HOME"]))
    """
    (home := tmp_path / "home").mkdir()
    with ChromaServer(tmp_path / "chroma") as server:
        memory = open_memory(chroma=server.url, embedder=MirrorEncoder(), config=SMALL)
        turns = fill(memory, 300)
        wait_for_chroma(memory, 256)
        assert turns[7].id in server.memory_ids()
        assert run_python(PRELUDE + worker, store, server.url, turns[7].id, HOME=home) == ("[]", "")
        assert len(server.client.list_collections()) == 1 and turns[7].id not in server.memory_ids()
        assert [finds_by_meaning(memory, number) for number in (5, 7, 900)] == [True, False, True]
        memory.close()


def test_a_write_asks_the_server_to_notice_a_lost_worker(memory):
    with memory._access.writing() as write:
        asked = "SELECT source FROM pg_settings WHERE name = 'tcp_keepalives_idle'"
        assert write.rows.connection.exec_driver_sql(asked).scalar() == "session"


def test_of_several_hosts_the_one_that_takes_writes_is_asked_for(open_memory, store):
    given = conninfo_to_dict(store)
    twice = {part: f"{given[part]},{given[part]}" for part in ("host", "port") if part in given}
    memory = open_memory(f"postgresql://?{urlencode(given | twice)}")
    with memory._access.writing() as write:
        chosen = write.rows.connection.connection.driver_connection.info.get_parameters()
    assert chosen["target_session_attrs"] == "read-write"
