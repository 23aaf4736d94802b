"""Two brokers on one database, under load, while all three are killed, paused and restarted.

MQLAB_ROUNDS sets the number of rounds. With `pytest -s` it prints what happened.
"""
import itertools
import os
import random
import signal
import threading
import time
from collections import namedtuple
from contextlib import closing, contextmanager, suppress

from tests.postgres import postgres
from tests.support import Broker, Client, wait_until

ROUNDS = int(os.environ.get("MQLAB_ROUNDS", 6))
SETTINGS = "lease: 2s\npage_after: 64KB\npage_file_size: 16KB\n"
SENDERS_PER_BROKER = 3

Confirm = namedtuple("Confirm", "body sent answered")
Visit = namedtuple("Visit", "broker confirms")  # one connection, which no step down outlives


def overlaps(visits):
    """Connections that were confirmed before and after a whole send to another broker."""
    return [(visit.broker.port, between) for visit in visits if visit.confirms
            for other in visits if other.broker is not visit.broker for between in other.confirms
            if visit.confirms[0].answered < between.sent
            and between.answered < visit.confirms[-1].sent]


class Load:
    """Every broker has senders and a receiver of its own, which never stop knocking."""

    def __init__(self, brokers):
        self.numbers = itertools.count()
        self.visits, self.received, self.acknowledged, self.returned = [], set(), set(), []
        self.sending = self.receiving = True
        self.threads = {job: [threading.Thread(target=self.knock, args=[broker, job], daemon=True)
                              for broker in brokers for _ in range(count)]
                        for job, count in [(self.send_all, SENDERS_PER_BROKER), (self.receive, 1)]}
        for thread in itertools.chain(*self.threads.values()):
            thread.start()

    def knock(self, broker, job):
        while self.receiving if job == self.receive else self.sending:
            # The client asserts that a frame is whole, and one that is cut off is not.
            with suppress(OSError, AssertionError, ValueError), \
                    closing(Client(broker.port)) as client:
                job(broker, client.greet("1.2"))
            time.sleep(0.02)

    def visit(self, broker):
        self.visits.append(visit := Visit(broker, []))
        return visit

    def send(self, visit, client, meanwhile=lambda: None):
        body, sent = f"{next(self.numbers):0300}", time.monotonic()
        client.write("SEND", {"destination": "q", "persistent": "true", "receipt": "r"}, body)
        meanwhile()
        answer = client.read()
        if confirmed := answer is not None and answer.command == "RECEIPT":
            visit.confirms.append(Confirm(int(body), sent, time.monotonic()))
        return confirmed

    def send_all(self, broker, client):
        visit = self.visit(broker)
        while self.sending and self.send(visit, client):
            pass

    def receive(self, broker, client):
        gone = set(self.acknowledged)
        client.write("SUBSCRIBE", {"destination": "q", "id": "1", "ack": "client-individual",
                                   "activemq.prefetchSize": 2 if self.sending else 100})
        while (frame := client.read()) is not None and frame.command != "ERROR":
            if frame.command == "RECEIPT":
                self.acknowledged.add(int(frame["receipt-id"]))
                continue
            self.received.add(number := int(frame.body))
            self.returned += [number] if number in gone else []
            client.write("ACK", {"id": frame["ack"], "receipt": number})

    def await_confirms(self, count, but=None):
        """Of messages sent from now on, in one connection. Returns its broker and the first one."""
        began = time.monotonic()
        visit = wait_until(lambda: next((
            visit for visit in self.visits if visit.broker is not but
            and len(visit.confirms) >= count and visit.confirms[-count].sent > began), None), 60)
        return visit.broker, next(one for one in visit.confirms if one.sent > began)

    def stop_sending(self):
        self.sending = False
        for thread in self.threads[self.send_all]:
            thread.join()
        return {confirm.body for visit in self.visits for confirm in visit.confirms}


def launch(broker, url):
    broker.launch(f"{SETTINGS}store: {url}")
    wait_until(lambda: "standing by" in broker.log() or "listening on" in broker.log())


@contextmanager
def two_brokers(folder, urls):
    brokers = [Broker(folder / name) for name in ("a", "b")]
    load = None
    try:
        for broker, url in zip(brokers, urls):
            broker.folder.mkdir()
            launch(broker, url)
        yield (load := Load(brokers))
    finally:
        if load:
            load.sending = load.receiving = False
        for broker in brokers:
            broker.stop(signal.SIGKILL)  # which asserts that it was still running


def kill(server, load, primary, meanwhile=lambda: None):
    primary.stop(signal.SIGKILL)
    meanwhile()
    first = load.await_confirms(1, but=primary)[1]
    launch(primary, server.url())
    return first


def pause(server, load, primary, meanwhile=lambda: None):
    """It wakes to find a message that was sent after its successor's first confirm."""
    with closing(primary.connect()) as client:
        visit = load.visit(primary)
        assert load.send(visit, client)
        primary.process.send_signal(signal.SIGSTOP)
        meanwhile()
        first = load.await_confirms(1, but=primary)[1]
        with suppress(ConnectionError):
            assert not load.send(visit, client, lambda: primary.process.send_signal(signal.SIGCONT))
    return first


def restart_database(server, load, primary):
    server.restart("fast")
    return load.await_confirms(1)[1]


def crash_database(server, load, primary):
    server.restart("immediate")
    return load.await_confirms(1)[1]


def kill_and_crash_database(server, load, primary):
    return kill(server, load, primary, lambda: server.restart("immediate"))


def pause_and_crash_database(server, load, primary):
    return pause(server, load, primary, lambda: server.restart("immediate"))


FAULTS = [kill, pause, restart_database, crash_database, kill_and_crash_database,
          pause_and_crash_database]


def test_no_confirmed_message_is_lost_and_no_two_primaries_confirm(tmp_path):
    dice = random.Random(ROUNDS)
    faults = dice.sample((FAULTS * ROUNDS)[:ROUNDS], ROUNDS)
    gaps = {fault.__name__: [] for fault in faults}
    with postgres(synchronous_commit="off") as server, \
            two_brokers(tmp_path, [server.url()] * 2) as load:
        for fault in faults:
            primary = load.await_confirms(dice.randrange(50, 300))[0]
            began = time.monotonic()
            gaps[fault.__name__].append(fault(server, load, primary).answered - began)
        load.await_confirms(50)
        confirmed = load.stop_sending()
        with suppress(AssertionError):
            wait_until(lambda: confirmed <= load.received, 30 + ROUNDS)
    assert not confirmed - load.received, "lost"
    assert not load.returned, "delivered after its acknowledgement was confirmed"
    assert not overlaps(load.visits)
    print(f"\n{ROUNDS} rounds, {len(confirmed):,} confirmed; seconds until the next confirm:")
    for name, seconds in gaps.items():
        print(f"  {name}: {min(seconds):.2f} to {max(seconds):.2f}")


def test_two_primaries_would_be_noticed(tmp_path):
    with postgres() as server, two_brokers(tmp_path, map(server.url, "ab")) as load:
        for _ in range(2):
            load.await_confirms(5, but=load.await_confirms(5)[0])
        load.stop_sending()
    assert overlaps(load.visits)
