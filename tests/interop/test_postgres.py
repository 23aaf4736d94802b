"""mqlabd on PostgreSQL: its connection, its lease and its schema."""
import select
import signal
import socket
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from tests.postgres import postgres, program
from tests.support import BUILD, Broker, wait_until


@pytest.fixture(scope="module")
def server():
    """Left to itself, it would lose the last ten seconds of commits in a crash."""
    with postgres(synchronous_commit="off", wal_writer_delay="10s") as started:
        yield started


@pytest.fixture
def another(tmp_path):
    (tmp_path / "another").mkdir()
    broker = Broker(tmp_path / "another")
    yield broker
    broker.stop()


class Relay:
    """Between a broker and the server. It can spoil the transaction that holds the word "marked"."""

    def __init__(self, port, fault):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.fault = fault
        self.struck = threading.Event()
        self.abandoned = []
        threading.Thread(target=self.accept, args=[port], daemon=True).start()

    def accept(self, port):
        while True:
            ends = self.listener.accept()[0], socket.create_connection(("127.0.0.1", port))
            for end in ends:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self.carry, args=ends, daemon=True).start()

    def carry(self, broker, server):
        with suppress(OSError):
            while data := (end := select.select([broker, server], [], [])[0][0]).recv(1 << 20):
                if b"marked" in data and not self.struck.is_set():
                    self.abandoned += [broker, server]
                    self.fault(data, broker, server)
                    return self.struck.set()
                (server if end is broker else broker).sendall(data)
        broker.close()
        server.close()


def hang_before_the_commit(data, broker, server):
    assert data.endswith(b"S\0\0\0\4")
    server.sendall(data[:-5])


def lose_the_commit(data, broker, server):
    hang_before_the_commit(data, broker, server)
    broker.close()


def lose_the_answer(data, broker, server):
    server.sendall(data)
    answer = b""
    while not answer.endswith(b"Z\0\0\0\5I"):
        answer += server.recv(4096)
    broker.close()


def mqlabd(*arguments):
    return subprocess.run([BUILD / "mqlabd", "--listen", "stomp://127.0.0.1:0", *arguments],
                          capture_output=True, text=True, timeout=60)


def test_a_confirm_outlives_a_crash_of_the_server_and_so_does_the_client(server, stopped_broker):
    broker = stopped_broker.start(f"store: {server.url('crash')}\nlease: 60s")
    client = broker.connect().send("q", "before", persistent="true")
    server.stop("immediate")
    client.write("SEND", {"destination": "q", "persistent": "true", "receipt": "r"}, "during")
    assert not select.select([client.socket], [], [], 0.3)[0]
    server.start()
    assert client.read().command == "RECEIPT"
    broker.stop(signal.SIGKILL)
    server.restart("immediate")
    assert broker.restart().connect().subscribe("q").bodies() == ["before", "during"]


@pytest.mark.parametrize("fault", [lose_the_commit, lose_the_answer])
def test_a_commit_of_unknown_outcome_happens_once(server, stopped_broker, fault):
    relay = Relay(server.port, fault)
    broker = stopped_broker.start(f"store: {server.url(fault.__name__, relay.port)}\nlease: 60s")
    broker.connect().send("q", "before", "marked", "after", persistent="true")
    assert "the database is back" in broker.log() and "stepping down" not in broker.log()
    assert broker.restart().connect().subscribe("q").bodies() == ["before", "marked", "after"]


def test_a_standby_ousts_a_primary_that_hangs_inside_a_transaction(server, stopped_broker, another):
    relay = Relay(server.port, hang_before_the_commit)
    primary = stopped_broker.start(f"store: {server.url('hang', relay.port)}\nlease: 2s")
    client = primary.connect().send("q", "kept", persistent="true")
    client.write("SEND", {"destination": "q", "persistent": "true", "receipt": "r"}, "marked")
    assert relay.struck.wait(30)
    primary.process.send_signal(signal.SIGSTOP)
    try:
        wait_until(lambda: server.sql("SELECT 1 FROM pg_locks WHERE mode = 'RowExclusiveLock'"
                                      " AND relation = 'hang.mq_records'::regclass"))
        another.start(f"store: {server.url('hang')}")
    finally:
        primary.process.send_signal(signal.SIGCONT)
    assert "standing by: another mqlabd" in another.log()
    with suppress(ConnectionError):
        assert client.read() is None
    wait_until(lambda: "standing by" in primary.log().partition("stepping down")[2])
    assert another.connect().subscribe("q").bodies() == ["kept"]


@pytest.mark.parametrize("column, change, reason", [
    ("epoch", "+ 1", "another broker has taken over"), ("token", "# 1", "has lost changes"),
    ("commits", "- 1", "has lost changes")])
def test_a_write_is_refused_if_the_store_is_not_as_it_was_left(server, stopped_broker, column, change,
                                                               reason):
    broker = stopped_broker.start(f"store: {server.url(column)}\nlease: 600s")
    client = broker.connect().send("q", "kept", persistent="true")
    server.sql(f"UPDATE {column}.mq_store SET {column} = {column} {change}")
    with suppress(ConnectionError):
        client.write("SEND", {"destination": "q", "persistent": "true", "receipt": "r"}, "late")
        assert client.read() is None
    broker.await_log("listening on", times=2)
    assert reason in broker.log().partition("stepping down")[2]
    assert broker.connect().subscribe("q").bodies() == ["kept"]


def test_commits_do_not_search_the_row_versions_that_a_backup_keeps(server, stopped_broker):
    broker = stopped_broker.start(f"store: {server.url('backup')}\nlease: 600s")
    with subprocess.Popen([program("psql"), "-XAtq", server.url()], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as backup:
        print("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1;", file=backup.stdin, flush=True)
        assert backup.stdout.readline() == "1\n"
        client = broker.connect()
        for _ in range(1500):
            client.send("q", "m", persistent="true")
        broker.stop()
    wait_until(lambda: server.sql("SELECT n_tup_upd > 1500 FROM pg_stat_user_tables"
                                  " WHERE relid = 'backup.mq_store'::regclass") == "t")
    assert int(server.sql("SELECT heap_blks_hit FROM pg_statio_user_tables"
                          " WHERE relid = 'backup.mq_store'::regclass")) < 1500 * 6


def test_a_table_that_is_rewritten_costs_no_message(server, stopped_broker):
    broker = stopped_broker.start(f"store: {server.url('rewritten')}\nlease: 600s")
    client = broker.connect().send("q", "before", persistent="true")
    server.sql("VACUUM FULL rewritten.mq_store")
    client.send("q", "after", persistent="true")
    assert "stepping down" not in broker.log()
    assert broker.restart().connect().subscribe("q").bodies() == ["before", "after"]


def test_a_primary_without_its_database_steps_down_and_returns_with_it(server, stopped_broker):
    broker = stopped_broker.start(f"store: {server.url('outage')}\nlease: 2s")
    broker.connect().send("q", "kept", persistent="true")
    server.stop()
    wait_until(lambda: "standing by" in broker.log().partition("stepping down")[2])
    server.start()
    broker.await_log("listening on", times=2)
    assert broker.connect().subscribe("q").bodies() == ["kept"]


def test_a_deep_backlog_is_paged_and_leaves_no_row_behind(server, stopped_broker):
    broker = stopped_broker.start(
        f"store: {server.url('deep')}\npage_after: 20KB\npage_file_size: 8KB")
    bodies = [f"{number:0200}" for number in range(500)]
    broker.connect().send("q", *bodies, persistent="true")
    assert int(server.sql("SELECT count(*) FROM deep.mq_bulks")) > 5
    client = broker.restart().connect().subscribe("q", prefetch=10)
    for body in bodies:
        message = client.receive()
        assert message.body.decode() == body
        client.settle(message)
    broker.stop()
    assert server.sql("SELECT id FROM deep.mq_bulks UNION SELECT record FROM deep.mq_notes"
                      " UNION SELECT id FROM deep.mq_records") == ""


def test_stores_share_a_database_and_are_dropped_one_by_one(server, stopped_broker, another):
    first = stopped_broker.start(f"store: {server.url('First-1')}")
    another.start(f"store: {server.url('public')}").connect().send("q", "mine", persistent="true")
    assert first.connect().subscribe("q").bodies() == []
    refusal = mqlabd("--store", server.url("First-1"), "--drop-store")
    assert refusal.returncode == 3 and "another mqlabd" in refusal.stderr
    first.stop()
    for _ in range(2):
        assert mqlabd("--store", server.url("First-1"), "--drop-store").returncode == 0
    assert another.restart().connect().subscribe("q").bodies() == ["mine"]
    another.stop()
    assert mqlabd("--store", server.url("public"), "--drop-store").returncode == 0
    assert server.sql("SELECT nspname FROM pg_namespace WHERE nspname IN ('First-1', 'public') UNION"
                      " SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == "public"


def test_a_newer_schema_is_refused_and_left_as_it_is(server, stopped_broker):
    stopped_broker.start(f"store: {server.url('newer')}").stop()
    before = server.sql("UPDATE newer.mq_store SET version = 2 RETURNING *")
    for extra in ([], ["--drop-store"]):
        refusal = mqlabd("--store", server.url("newer"), *extra)
        assert refusal.returncode == 3 and "has schema version 2" in refusal.stderr
    assert server.sql("SELECT * FROM newer.mq_store") == before


@pytest.mark.parametrize("url, cause", [
    ("postgresql://mqlab:hush@{address}/postgres", "password authentication failed"),
    ("postgresql://mqlab@{address}/postgres?password=hush", "password authentication failed"),
    ("postgresql://mqlab:a?hush@{address}/postgres?schema=s", "password authentication failed"),
    ("postgresql://mqlab:a@hush@{address}/postgres", "%40"),
    ("postgresql://mqlab:a/hush@{address}/postgres", "%2F"),
    ("postgresql://mqlab:%hush@{address}/postgres", "%25"),
    ("postgresql://mqlab:hush@{address}/postgres?colour=red", "its parameters"),
    ("postgresql://mqlab:hush@{address}/postgres?schema=a'b", "`schema` is"),
    ("mysql://mqlab:hush@{address}/postgres", "postgresql://USER@"),
])
def test_a_bad_url_gets_its_cause_and_never_its_password(server, url, cause):
    refusal = mqlabd("--store", url.format(address=f"127.0.0.1:{server.port}"))
    assert refusal.returncode in (2, 3) and cause in refusal.stderr and "hush" not in refusal.stderr


def test_the_process_list_has_no_password(server, stopped_broker):
    broker = stopped_broker.start(
        wrapper=["sh", "-c", 'exec "$@" --store "$0"', server.url("listed")])
    listed = Path(f"/proc/{broker.process.pid}/cmdline").read_text()
    assert "--store" in listed and server.password not in listed + broker.log()
    assert server.sql("SELECT epoch FROM listed.mq_store") == "1"


def test_a_broker_on_the_journal_does_not_load_libpq(broker):
    assert "libpq" not in Path(f"/proc/{broker.process.pid}/maps").read_text()
