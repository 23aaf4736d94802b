"""Real brokers that share a data folder."""
import itertools
import signal
import subprocess
import threading
import time
from contextlib import suppress

from tests.activemq import accepts
from tests.e2e.test_paging import COUNT, EAGER, fill
from tests.standbys import sharing
from tests.support import BUILD, wait_until

SHORT = "lease: 500ms\n"
LONG = "lease: 1h\n"


def test_one_of_the_standbys_takes_over_from_a_dead_primary_without_waiting_for_its_lease(tmp_path):
    with sharing(tmp_path, 3, LONG) as (first, *others):
        first.connect().send("/queue/q", "kept", persistent="true", dedup_id="1")
        assert not any(accepts(other.port) for other in others)
        first.stop(signal.SIGKILL)
        [second] = wait_until(lambda: [other for other in others if "listening on" in other.log()])
        second.connect().send("/queue/q", "resent", persistent="true", dedup_id="1")
        [third] = [other for other in others if other is not second]
        assert "taking over" not in third.log()
        second.stop()
        assert third.await_log("listening on").connect().subscribe("/queue/q").bodies() == ["kept"]
        first.launch(LONG).await_log("standing by: another broker is serving from data").stop()


def test_a_primary_that_hung_answers_nothing_and_stands_by_for_its_successor(tmp_path):
    with sharing(tmp_path, 2, SHORT + EAGER) as (first, second):
        stale = fill(first)
        stale.subscribe("/queue/fleeting")
        first.process.send_signal(signal.SIGSTOP)
        client = second.await_log("taking over", "listening on").connect()
        stale.write("SEND", {"destination": "/queue/fleeting", "receipt": "1"}, "late")
        stale.write("SEND", {"destination": "/queue/q", "persistent": "true", "receipt": "2"}, "late")
        client.send("/queue/q", "new", persistent="true")
        first.process.send_signal(signal.SIGCONT)
        with suppress(ConnectionResetError):
            assert stale.read() is None
        first.await_log("stepping down", "standing by")
        assert not accepts(first.port)

        second.stop(signal.SIGKILL)
        client = first.await_log("listening on", times=2).connect().subscribe("/queue/q")
        assert [client.receive().body.decode() for _ in range(COUNT + 1)] == [
            *map(str, range(COUNT)), "new"]
        assert client.bodies() == []
        first.stop()
        for arguments in (["--inspect"], ["--salvage", "copy"]):
            done = subprocess.run([BUILD / "mqlabd", "--data", "data", *arguments], cwd=tmp_path,
                                  capture_output=True, text=True, timeout=60)
            assert done.returncode == 0 and f" {COUNT + 1} " in done.stdout, done
            assert "Lost:" not in done.stdout


def test_a_lone_broker_carries_on_after_a_hang_longer_than_its_lease(stopped_broker):
    client = stopped_broker.start("lease: 100ms\n").connect().send("/queue/q", "before")
    stopped_broker.process.send_signal(signal.SIGSTOP)
    time.sleep(0.3)
    stopped_broker.process.send_signal(signal.SIGCONT)
    client.send("/queue/q", "after", persistent="true")
    assert client.subscribe("/queue/q").bodies() == ["before", "after"]


def test_a_successor_waits_for_the_port_that_its_hung_predecessor_holds(tmp_path):
    with sharing(tmp_path, 2, SHORT) as (first, second):
        second.stop()
        second.ports, second.port = first.ports, first.port
        second.launch(SHORT).await_log("standing by")
        first.connect().send("/queue/q", "kept", persistent="true")
        first.process.send_signal(signal.SIGSTOP)
        second.await_log("waiting for it")
        first.process.send_signal(signal.SIGCONT)
        assert second.await_log("listening on").connect().subscribe("/queue/q").bodies() == ["kept"]


class Sender(threading.Thread):
    """Sends to one broker whenever that will have it, and notes when each confirmed send began."""

    def __init__(self, broker):
        super().__init__(daemon=True)
        self.broker, self.began, self.done = broker, {}, threading.Event()
        self.start()

    def run(self):
        bodies = (f"{self.broker.port}-{number}" for number in itertools.count())
        while not self.done.wait(0.01):
            with suppress(OSError, AttributeError, AssertionError):
                client = self.broker.connect()
                while not self.done.wait(0.001):
                    body, began = next(bodies), time.monotonic()
                    client.send("/queue/q", body, persistent="true")
                    self.began[body] = began


def test_hangs_under_load_lose_nothing_and_never_leave_two_brokers_confirming(tmp_path):
    with sharing(tmp_path, 2, SHORT + EAGER) as brokers:
        senders = [Sender(broker) for broker in brokers]
        try:
            for turn in range(4):
                old, new = senders[turn % 2], senders[1 - turn % 2]
                enough = len(old.began) + 60
                wait_until(lambda: len(old.began) > enough)
                before = len(new.began)
                old.broker.process.send_signal(signal.SIGSTOP)
                wait_until(lambda: len(new.began) > before)
                deposed = time.monotonic()
                old.broker.process.send_signal(signal.SIGCONT)
                old.broker.await_log("stepping down", times=turn // 2 + 1)
                assert max(old.began.values()) < deposed
        finally:
            for sender in senders:
                sender.done.set()
        for sender in senders:
            sender.join(30)
        for broker in brokers:
            broker.stop(signal.SIGKILL)
        client = brokers[0].start(EAGER).connect().send("/queue/q", "end", persistent="true")
        client.subscribe("/queue/q", ack="auto")
        kept = list(iter(lambda: client.receive().body.decode(), "end"))
        assert len(kept) == len(set(kept))
        assert set(kept) >= {*senders[0].began, *senders[1].began}
