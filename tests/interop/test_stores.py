"""The one suite of tests/store on both stores, and copies from each to the other."""
import os
import signal
import subprocess

import pytest

from tests.postgres import postgres
from tests.support import BUILD

PAGING = "page_after: 20KB\npage_file_size: 8KB\n"
BODIES = [f"{number:0200}" for number in range(600)]


@pytest.fixture(scope="module")
def server():
    with postgres() as started:
        yield started


def mqlabd(folder, *arguments):
    return subprocess.run([BUILD / "mqlabd", *arguments], cwd=folder, capture_output=True, text=True,
                          timeout=120)


@pytest.mark.parametrize("kind", ["journal", "postgres"])
def test_the_store_keeps_the_promises_of_its_interface(kind, server, tmp_path):
    prefix = server.url("suite") if kind == "postgres" else str(tmp_path / "suite")
    done = subprocess.run([BUILD / "store_suite"], env={**os.environ, "STORE_PREFIX": prefix},
                          capture_output=True, text=True, timeout=170)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_store_is_copied_to_postgres_and_back(server, stopped_broker, tmp_path):
    url = server.url("copied")
    broker = stopped_broker.start(PAGING)
    client = broker.connect(headers={"client-id": "c"}).subscribe("/topic/t", id="t", durable="d")
    client.must("UNSUBSCRIBE", {"id": "t"}).send("/topic/t", "news", persistent="true")
    client.send("/queue/once", "first", persistent="true", dedup_id="1")
    client.send("/queue/q", *BODIES, persistent="true")
    assert "another mqlabd" in mqlabd(tmp_path, "--data", "data", "--copy-to", url).stderr
    broker.stop()
    assert mqlabd(tmp_path, "--data", "data", "--copy-to", url).returncode == 0
    assert int(server.sql("SELECT count(*) FROM copied.mq_bulks")) > 5
    assert "not empty" in mqlabd(tmp_path, "--data", "data", "--copy-to", url).stderr

    client = broker.start(f"{PAGING}store: {url}").connect().subscribe("/queue/q", prefetch=1)
    for body in BODIES[:150]:
        message = client.receive()
        assert message.body.decode() == body and "redelivered" not in message
        client.settle(message)
    assert "another mqlabd" in mqlabd(tmp_path, "--store", url, "--copy-to", "new").stderr
    broker.stop(signal.SIGKILL)
    assert "not empty" in mqlabd(tmp_path, "--store", url, "--copy-to", "data").stderr
    (tmp_path / "data").rename(tmp_path / "old")
    assert mqlabd(tmp_path, "--store", url, "--copy-to", "data").returncode == 0

    client = broker.start(PAGING).connect(headers={"client-id": "c"})
    assert client.subscribe("/topic/t", id="t", durable="d").bodies() == ["news"]
    client.send("/queue/once", "again", persistent="true", dedup_id="1")
    assert client.subscribe("/queue/once", id="o").bodies() == ["first"]
    client.subscribe("/queue/q")
    rest = [client.receive() for _ in BODIES[150:]]
    assert [message.body.decode() for message in rest] == BODIES[150:]
    assert rest[0]["redelivered"] == "true" and not client.messages()


def test_a_source_that_is_not_there_is_not_made(server, tmp_path):
    for source, target in [(["--store", server.url("absent")], "new"),
                           (["--data", "absent"], server.url("absent")),
                           (["--data", "."], server.url("absent"))]:
        done = mqlabd(tmp_path, *source, "--copy-to", target)
        assert done.returncode == 3 and "there is no store at" in done.stderr
    assert not list(tmp_path.iterdir())
    assert not server.sql("SELECT 1 FROM pg_namespace WHERE nspname = 'absent'")


def test_damaged_bulk_ends_a_copy_and_no_broker_takes_the_half(server, stopped_broker, tmp_path):
    url = server.url("damaged")
    stopped_broker.start(f"{PAGING}store: {url}").connect().send("q", *BODIES, persistent="true")
    stopped_broker.stop()
    server.sql("UPDATE damaged.mq_bulks SET bytes = set_byte(bytes, 99, get_byte(bytes, 99) # 1)"
               " WHERE id = (SELECT max(id) FROM damaged.mq_records WHERE place > 0)")
    done = mqlabd(tmp_path, "--store", url, "--copy-to", "half")
    assert done.returncode == 3 and "is damaged: bulk" in done.stderr
    done = mqlabd(tmp_path, "--data", "half", "--listen", "stomp://127.0.0.1:0")
    assert done.returncode == 3 and "of kind 255" in done.stderr
