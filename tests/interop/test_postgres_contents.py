"""A dump of an earlier build's store opens whole, and the API works on what PostgreSQL holds."""
import signal
import subprocess

import pytest

from tests.admin import Admin, part_of
from tests.fixtures.examination import examine, serving
from tests.fixtures.versions import DUMP, DUMPS, STORES
from tests.postgres import postgres
from tests.support import BUILD, Broker, wait_until


@pytest.fixture(scope="module")
def running():
    with postgres() as started:
        yield started


@pytest.fixture
def server(running):
    running.sql("DROP SCHEMA IF EXISTS mqlab CASCADE")
    return running


@pytest.mark.parametrize("name", DUMPS)
def test_a_dump_of_an_earlier_build_opens_whole(name, server, tmp_path):
    server.sql((STORES / name).read_text())
    with serving(tmp_path, f"store: {server.url()}") as broker:
        examine(broker, name)


@pytest.mark.parametrize("name", DUMPS)
def test_its_copy_in_a_journal_is_whole_too(name, server, tmp_path):
    server.sql((STORES / name).read_text())
    subprocess.run([BUILD / "mqlabd", "--store", server.url(), "--copy-to", tmp_path / "data"],
                   check=True, timeout=120)
    with serving(tmp_path) as broker:
        examine(broker, name)


@pytest.mark.parametrize("damage, cause", [
    ("DELETE FROM mq_store", "mq_store must have one row"),
    ("UPDATE mq_store SET next_id = 5", "is not whole"),
    ("DELETE FROM mq_bulks", "is not whole"),
    ("UPDATE mq_records SET holder_count = 3 WHERE kind = 2", "is not whole"),
    ("UPDATE mq_notes SET holder = holder + 1000", "is not whole"),
    ("UPDATE mq_records SET payload = 'x' WHERE kind = 1", "of kind 1 makes no sense"),
    ("DELETE FROM mq_records WHERE kind = 5", "of kind 6 makes no sense"),
    ("DROP TABLE mq_notes", "does not exist")])
def test_a_damaged_store_is_refused_with_the_cause_and_keeps_its_records(server, damage, cause):
    server.sql(f"{(STORES / DUMP).read_text()}SET search_path = mqlab; {damage}")
    contents = "SELECT * FROM mqlab.mq_records ORDER BY id"
    before = server.sql(contents)
    done = subprocess.run([BUILD / "mqlabd", "--store", server.url(), "--listen",
                           "stomp://127.0.0.1:0"], capture_output=True, text=True, timeout=60)
    assert done.returncode == 3 and cause in done.stderr
    assert server.sql(contents) == before


def test_a_page_changed_in_the_database_stops_the_broker_and_is_not_delivered(server, tmp_path):
    broker = Broker(tmp_path).start(f"store: {server.url()}\npage_after: 0B\npage_file_size: 1KiB")
    try:
        client = broker.connect()
        for number in range(300):
            client.send("/queue/a", f"sound {number}", persistent="true")
        wait_until(lambda: server.sql("SELECT 1 FROM mqlab.mq_bulks OFFSET 3"))
        server.sql("UPDATE mqlab.mq_bulks SET checksum = checksum # 1")
        client.socket.sendall(b"SUBSCRIBE\ndestination:/queue/a\nid:1\n\n\0")
        assert broker.process.wait(60) == 3 and "is missing or has changed" in broker.log()
        assert client.socket.makefile("rb").read().count(b"sound") < 300
    finally:
        broker.process.kill()
        broker.process.wait()


def test_the_api_browses_moves_retries_and_purges_a_paged_backlog_durably(server, tmp_path):
    numbers = [str(number) for number in range(300)]
    with serving(tmp_path, f"store: {server.url()}") as broker:
        def after_a_crash():
            return Admin(broker.restart(signal.SIGKILL))

        admin, client = Admin(broker), broker.connect()
        for number in numbers:
            client.send("/queue/a", number, n=number, persistent="true")
        wait_until(lambda: server.sql("SELECT 1 FROM mqlab.mq_records WHERE place > 0 OFFSET 3"))
        assert admin.look("overview")["store"] == "postgresql"
        assert admin.bodies(queue="a", limit=70) == numbers

        assert admin.act("queues/move", queue="a", to="b", selector="n % 3 = 0")["count"] == 100
        admin = after_a_crash()
        assert admin.bodies(queue="b") == numbers[::3]
        assert admin.bodies(queue="a") == [number for number in numbers if int(number) % 3]

        client = broker.connect().subscribe("/queue/b")
        for frame in [client.receive() for _ in range(100)]:
            client.settle(frame, "NACK")
        admin = after_a_crash()
        assert part_of(admin.act("queues/retry", queue="ActiveMQ.DLQ"), count=100, skipped=0)
        assert admin.act("queues/purge", queue="a", selector="n >= 150")["count"] == 100
        admin = after_a_crash()
        assert admin.bodies(queue="b") == numbers[::3] and admin.look("overview")["messages"] == 200

        assert [admin.act("queues/purge", queue=name)["count"] for name in "ab"] == [100, 100]
        assert after_a_crash().look("overview")["messages"] == 0
    for table in ("mq_records", "mq_notes", "mq_bulks"):
        assert server.sql(f"SELECT count(*) FROM mqlab.{table}") == "0"
