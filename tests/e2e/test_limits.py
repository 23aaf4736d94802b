"""Past a limit, a client of any protocol is told why, while the others carry on in bounded memory."""
import os
import resource
import socket
import time
from pathlib import Path

import pytest

from tests import amqp, openwire
from tests.admin import Admin
from tests.senders import SENDERS, AdminApi, Amqp, Rest, Stomp
from tests.support import Broker, wait_until
from tests.web import Http

MIB = 1 << 20
PEAK_BYTES_MAX = 300 * MIB


def peak_bytes(broker):
    status = Path(f"/proc/{broker.process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024


@pytest.fixture
def start(tmp_path):
    """Starts the broker with a bystander, who must still be served when the test is over."""
    broker = Broker(tmp_path, ("stomp", "ws", "tcp", "mqtt", "amqp", "http"))

    def start(config="", **options):
        broker.start(config, env={**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=8"}, **options)
        broker.bystander = broker.connect().send("/queue/safe", "before", persistent="true")
        return broker
    try:
        yield start
        broker.bystander.send("/queue/safe", "after").subscribe("/queue/safe")
        assert broker.bystander.bodies() == ["before", "after"]
        assert peak_bytes(broker) < PEAK_BYTES_MAX
    finally:
        broker.stop()


def stored(broker):
    return sum(queue["messages"] for queue in Admin(broker).items("queues", name="q"))


def test_an_oversized_message_is_refused_with_the_limit(start):
    broker = start("max_message_size: 1000B")
    for sender in SENDERS:
        assert b"1000" in sender(broker).greet().send(b"x" * 5000), sender
    assert stored(broker) == 0


def test_a_frame_that_is_never_finished_ends_its_connection(start):
    """AMQP has a limit on silence instead."""
    broker = start("login_time: 2s\nhttp: {request_time: 100ms}")
    clients = [sender(broker).greet() for sender in SENDERS if sender is not Amqp]
    for client in clients:
        client.write(client.message(b"x" * 100)[:-10])
    for client in clients:
        assert b"did not arrive in time" in client.last_words(), client
    assert stored(broker) == 0


@pytest.mark.parametrize("sender", [sender for sender in SENDERS if sender is not AdminApi])
def test_unfinished_messages_share_a_limit_and_the_stalest_makes_way(start, sender):
    broker = start("memory: 128MiB")
    clients = [sender(broker).greet() for _ in range(6)]
    for client in clients:
        message = client.message(b"x" * 12 * MIB)
        client.write(message[:-10])
    assert b"so many unfinished messages" in clients[0].last_words()
    assert clients[-1].write(message[-10:]).answer() is None


def test_one_message_may_be_larger_than_that_limit(start):
    assert Stomp(start("memory: 128MiB")).greet().send(b"x" * 65 * MIB) is None


def test_answers_are_not_made_faster_than_they_are_read(start):
    broker = start()
    assert Rest(broker).send(b"x" * 4 * MIB) is None
    admin = Admin(broker)
    [message] = admin.browse(queue="q")
    request = admin.encode("GET", f"/admin/api/message/body?queue=q&ref={message['ref']}")
    admin.socket.sendall(request * 200)
    for _ in range(5):
        assert len(admin.read().body) == 4 * MIB
    assert Admin(broker).look("overview")["messages"] == 2


def test_a_surplus_connection_is_told_so_and_a_freed_place_is_used(start):
    broker = start("max_connections: 2")
    second = Stomp(broker).greet()
    assert second.send(b"served") is None
    for sender in SENDERS:
        assert b"`max_connections`" in sender(broker).greet().last_words(), sender
    with socket.create_connection(("127.0.0.1", broker.ports["mqtt"]), timeout=20) as silent:
        assert silent.recv(1) == b""
    second.write(b"DISCONNECT\n\n\0").last_words()
    assert Stomp(broker).greet().send(b"served") is None


def test_an_openwire_client_that_has_not_logged_in_keeps_its_place_until_it_is_needed(start):
    broker = start("max_connections: 4\nlogin_time: 2s")
    late, first, second = peers = [openwire.Peer(broker.ports["tcp"]) for _ in range(3)]
    for peer in peers:
        peer.socket.sendall(openwire.offer())
    time.sleep(2.1)
    late.must(late.connection())
    assert Stomp(broker).greet().send(b"served") is None
    assert b"its place is needed" in first.wait_for(openwire.FAILURE)
    second.must(second.connection())
    late.must(late.session())


def test_a_surplus_amqp_client_gets_through_sasl_to_hear_it(start):
    broker = start("max_connections: 1")
    with socket.create_connection(("127.0.0.1", broker.ports["amqp"]), timeout=20) as stream:
        stream.sendall(amqp.SASL + amqp.frame(0x41, amqp.text(b"ANONYMOUS", 0xa3)) + amqp.OPEN)
        said = stream.makefile("rb").read()
    assert said.startswith(amqp.SASL) and b"amqp:resource-limit-exceeded" in said


def test_clients_cannot_take_the_descriptors_that_the_store_needs(start):
    broker = start("page_after: 0B\npage_file_size: 4KiB",
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)))
    crowd = [broker.connect()]
    while crowd[-1].greeting.command == "CONNECTED":
        crowd.append(broker.connect())
    assert "`ulimit -n`" in crowd[-1].greeting["message"]
    crowd += [Stomp(broker).client for _ in range(150)]
    worker, bodies = crowd[0], [f"{number:100}" for number in range(600)]
    worker.send("/queue/q", *bodies, persistent="true")
    broker.await_log("paged to disk")
    worker.subscribe("/queue/q", ack="auto")
    assert [worker.receive().body.decode() for _ in bodies] == bodies
    for client in crowd:
        client.close()
    wait_until(lambda: len(os.listdir(f"/proc/{broker.process.pid}/fd")) < 40)
    assert Stomp(broker).greet().send(b"served") is None


def test_a_full_disk_refuses_every_sender_and_loses_nothing_that_was_confirmed(start):
    broker = start("segment_size: 64KiB")
    resource.prlimit(broker.process.pid, resource.RLIMIT_FSIZE, (65535, -1))
    filler = Rest(broker)
    confirmed = next(number for number in range(1000) if filler.send(b"x" * 500))
    for sender in SENDERS:
        assert b"disk is full" in sender(broker).greet().send(b"refused"), sender
    consumer = broker.connect().subscribe("/queue/q", prefetch=1)
    consumer.settle(consumer.receive()).must("DISCONNECT")
    assert stored(broker) == confirmed - 1
    resource.prlimit(broker.process.pid, resource.RLIMIT_FSIZE, (-1, -1))
    wait_until(lambda: Http(broker.ports["http"]).call("GET", "/health").status == 200)
    for sender in SENDERS:
        assert sender(broker).greet().send(b"taken") is None, sender


def test_deep_nesting_is_refused_wherever_it_can_be_written(start):
    broker = start()
    admin, deep = Admin(broker), "(" * 20_000 + "a = 1" + ")" * 20_000
    subscription = {"destination": "q", "id": 1, "selector": deep}
    assert "deep" in broker.connect().call("SUBSCRIBE", subscription)["message"]
    assert b"deep" in admin.get("queue://q", selector=deep).body
    assert "deep" in admin.look("messages", 400, queue="safe", selector=deep)["error"]
    assert "deep" in admin.act("queues/purge", 400, queue="safe", selector=deep)["error"]
    assert "depth" in admin.ask("POST", "messages/send", 400, {"Content-Type": "application/json"},
                                b'{"properties":' + b"[" * MIB)["error"]
    client = Amqp(broker)
    client.write(amqp.transfer(0, b"\0\x53\x77" + b"\0\x53\1" * 30_000 + amqp.NULL))
    assert b"amqp:decode-error" in client.answer()


LONG_SELECTOR = "a = '" + "x" * 60_000 + "'"


def test_durable_subscriptions_count_against_the_memory_with_their_selectors(start):
    broker = start("memory: 1MiB")
    client = broker.connect(headers={"client-id": "c"})
    subscription = {"destination": "/topic/t", "id": 1, "selector": LONG_SELECTOR}
    for number in range(200):
        answer = client.call("SUBSCRIBE", {**subscription, "activemq.subscriptionName": number})
        if answer.command == "ERROR":
            break
        client.must("UNSUBSCRIBE", {"id": 1})
    assert "memory is used up" in answer["message"]
    admin = Admin(broker)
    for subscriber in admin.items("subscribers"):
        admin.act("subscribers/delete", subscriber=subscriber["id"])


def test_a_long_selector_cannot_be_multiplied_by_a_wildcard(start):
    broker = start("memory: 8MiB")
    broker.bystander.send(",".join(f"/queue/many.{number}" for number in range(50)), "m")
    subscription = {"destination": "/queue/many.*", "id": 1, "selector": LONG_SELECTOR}
    assert "on 50 queues" in broker.connect().call("SUBSCRIBE", subscription)["message"]
    assert len(broker.connect().subscribe("/queue/many.*", selector="a IS NULL").messages()) == 50


def test_what_a_topic_keeps_comes_once_however_many_patterns_match(start):
    broker = start()
    broker.bystander.send("/topic/t.a", "kept", **{"ActiveMQ.Retain": "true"})
    patterns = ",".join(["/topic/t.*", "/topic/t.>", "/topic/t.a"])
    late = broker.connect().subscribe(patterns, **{"activemq.retroactive": "true"})
    assert late.bodies() == ["kept"]
    patterns = "/topic/ActiveMQ.Advisory.Queue,/topic/ActiveMQ.Advisory.Queue.>"
    assert len(broker.connect().subscribe(patterns).messages()) == 1


def test_the_scheduler_makes_no_queue_that_a_sender_could_not(start):
    broker = start()
    broker.bystander.send("/queue/q", "later", delay=600_000)
    broker.bystander.must("SEND", {"destination": "/topic/ActiveMQ.Scheduler.Management",
                                   "reply-to": "/queue/a.>", "AMQ_SCHEDULER_ACTION": "BROWSE"})
    assert Admin(broker).names("queues") == ["safe"]


def test_a_repeated_parameter_is_refused_and_not_half_read(start):
    answer = Admin(start()).ask("POST", "queues/purge?queue=safe&selector=&selector=a%3D1", 400)
    assert answer["error"] == "'selector' is given twice"
