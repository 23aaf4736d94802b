"""What the soak's clients do. Each is a generator: one step is a round, which checks all that it
receives, leaves no more behind than it found, and yields the number of messages."""
import socket
import struct
from collections import deque
from contextlib import closing
from itertools import count, cycle

from tests import amqp, mqtt, openwire
from tests.admin import Admin
from tests.web import Http, WebStomp

PERSISTENT = {"persistent": "true"}
ACTIVITIES = []


def activity(function):
    ACTIVITIES.append(function)
    return function


def bodies_of(round, many=4):
    """All different, and from a few bytes to 4 KB."""
    return [f"<{round}.{i}>".ljust((round * 7 + i * 131) % 41 * 100, "x") for i in range(many)]


def expect(client, bodies, settle="ACK", **headers):
    """The next STOMP messages must be these, in this order."""
    for body in bodies:
        message = client.receive()
        assert message.body.decode() == body, (message, message.body[:20], body[:20])
        if settle:
            client.settle(message, settle, **headers)
    return len(bodies)


def leave(client):
    client.must("DISCONNECT").close()


def reset(client):
    """Ends a connection as a crash does."""
    client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    client.close()


@activity
def stomp_queue_with_resends(broker):
    sender, receiver = broker.connect(), broker.connect().subscribe("/queue/work")
    for round in count():
        for i, body in enumerate(bodies := bodies_of(round)):
            sender.send("/queue/work", body, body, dedup_id=f"{round}.{i}", **PERSISTENT)
        yield expect(receiver, bodies)


@activity
def paged_backlog(broker):
    """A queue that stays several times as long as what the broker keeps in memory."""
    client, waiting = broker.connect(), deque()
    client.subscribe("/queue/long", prefetch=4)
    for round in count():
        bodies = bodies_of(round, 4 if round else 2000)
        client.send("/queue/long", *bodies, **PERSISTENT)
        waiting.extend(bodies)
        yield expect(client, [waiting.popleft() for _ in range(4 if round else 0)])


@activity
def transactions(broker):
    client = broker.connect().subscribe("/queue/ledger")
    for round in count():
        for end, bodies in ("ABORT", ["never"]), ("COMMIT", bodies_of(round)):
            client.must("BEGIN", {"transaction": "t"})
            client.send("/queue/ledger", *bodies, transaction="t", **PERSISTENT)
            client.must(end, {"transaction": "t"})
        client.must("BEGIN", {"transaction": "t"})
        expect(client, bodies, transaction="t")
        client.must("COMMIT", {"transaction": "t"})
        yield len(bodies)


@activity
def topics_and_selectors(broker):
    sender = broker.connect()
    everything = broker.connect().subscribe("/topic/prices.>", ack="auto")
    copy = broker.connect().subscribe("/queue/Consumer.A.VirtualTopic.prices")
    picky = broker.connect()
    for round in count():
        picky.subscribe("/topic/prices.*", selector=f"round = {round} AND place > 1")
        for place, body in enumerate(bodies := bodies_of(round)):
            sender.send(f"/topic/prices.{round}-{place},/topic/VirtualTopic.prices", body,
                        round=round, place=place)
        received = expect(everything, bodies, None) + expect(copy, bodies) + expect(picky, bodies[2:])
        picky.must("UNSUBSCRIBE", {"id": "1"})
        yield received


@activity
def durable_subscribers(broker):
    sender = broker.connect()
    for round in count():
        name = {"client-id": f"durable-{round}"}
        leave(broker.connect(headers=name).subscribe("/topic/news", durable="d"))
        sender.send("/topic/news", *(bodies := bodies_of(round)), **PERSISTENT)
        client = broker.connect(headers=name).subscribe("/topic/news", durable="d")
        expect(client, bodies)
        leave(client.must("UNSUBSCRIBE", {"id": "1", "activemq.subscriptionName": "d"}))
        yield len(bodies)


@activity
def temporary_queues(broker):
    server = broker.connect().subscribe("/queue/requests", ack="auto")
    for round in count():
        client = broker.connect().subscribe("/temp-queue/replies")
        client.send("/queue/requests", round, reply_to="/temp-queue/replies")
        request = server.receive()
        server.send(request["reply-to"], request.body.decode(), "never read")
        expect(client, [str(round)])
        reset(client)
        yield 2


@activity
def expiry_schedules_and_dead_letters(broker):
    client = broker.connect().subscribe("/queue/picky")
    undertaker = broker.connect().subscribe("/queue/ActiveMQ.DLQ")
    with closing(Admin(broker)) as admin:
        for round in count():
            rejected, expired, late = bodies_of(round, 3)
            expect(client.send("/queue/picky", rejected, **PERSISTENT), [rejected], "NACK")
            admin.send(queue="unread", body=expired, time_to_live_ms=5)
            admin.send(queue="unread", body="dropped", time_to_live_ms=5, persistent=False)
            expect(client.send("/queue/picky", late, delay=5, **PERSISTENT), [late])
            yield 1 + expect(undertaker, [rejected, expired])


@activity
def crashing_consumers(broker):
    sender = broker.connect()
    for round in count():
        queue = f"/queue/job.{round}"
        sender.send(queue, *(bodies := bodies_of(round, 2)), group=round, **PERSISTENT)
        victim = broker.connect().subscribe(queue).must("BEGIN", {"transaction": "t"})
        expect(victim.send(queue, "never", transaction="t"), bodies, transaction="t")
        victim.socket.sendall(b"SEND\ndestination:half a fra")
        reset(victim)
        heir = broker.connect().subscribe(queue)
        expect(heir, bodies)
        leave(heir)
        yield 2 * len(bodies)


@activity
def openwire_transactions(broker):
    for round in count():
        peer, queue = openwire.Peer(broker.ports["tcp"]).open(), openwire.queue("jms")
        content = openwire.int32(len(body := f"<{round}>".encode())) + body
        peer.must(peer.transaction(0), peer.message(queue, content, transaction=peer.transaction_id),
                  peer.transaction(2), peer.consumer(queue))
        assert content in peer.wait_for(openwire.DISPATCH)
        peer.must(peer.ack(2))
        reset(peer)
        yield 1


@activity
def amqp_queue(broker):
    steady = amqp.Client(broker.ports["amqp"], "amqp")
    for round in count():
        passing = amqp.Client(broker.ports["amqp"], "amqp")
        for sender, body in zip([steady, passing] * 2, bodies := bodies_of(round)):
            assert amqp.ACCEPTED in sender.send(body.encode())
            assert steady.receive().endswith(body.encode())
        reset(passing)
        yield len(bodies)


@activity
def mqtt_sessions_and_wills(broker):
    port = broker.ports["mqtt"]
    sender = mqtt.Client(port).greet("sender")
    assert sender.subscribe("wills/+", 0) == 0
    for round in count():
        name, topic, will = f"device-{round}", f"devices/{round}", f"wills/{round}"
        device = mqtt.Client(port).greet(name, True, (will, "gone", {}), session_expiry=30)
        assert device.subscribe(topic) == 1
        reset(device)
        assert sender.receive().topic == will
        sender.publish(will, "", qos=0, retain=True)
        assert sender.receive().payload == b""
        for body in (bodies := bodies_of(round)):
            assert sender.publish(topic, body, qos=2).kind == mqtt.PUBREC
            assert sender.answer(mqtt.PUBREL, 1).kind == mqtt.PUBCOMP
        device = mqtt.Client(port).greet(name, True, session_expiry=1)
        for body in bodies:
            assert (packet := device.receive()).payload.decode() == body
        device.answer(mqtt.PUBACK, packet.id)  # the others go when the session expires
        reset(device)
        yield 2 + len(bodies)


@activity
def rest_and_websocket(broker):
    steady = Http(broker.ports["http"])
    for round in count():
        page = WebStomp(broker.ports["ws"]).greet("1.2").subscribe("/topic/web", ack="auto")
        assert steady.get("topic://web", clientId=round).status == 204  # and is left to expire
        for body in (bodies := bodies_of(round, 2)):
            assert steady.post("queue://web,topic://web", body).status == 200
        with closing(Http(broker.ports["http"])) as passing:
            assert [passing.get("queue://web").body.decode() for _ in bodies] == bodies
        assert steady.get("topic://web", clientId=round).body.decode() == bodies[0]
        expect(page, bodies, None)
        reset(page.link)
        yield 1 + 2 * len(bodies)


@activity
def refused_clients(broker):
    for port in cycle(broker.ports.values()):
        with socket.create_connection(("127.0.0.1", port), timeout=20) as stranger:
            stranger.sendall(b"\x7f\xff\xff\xffnot a protocol\n\n\0")
            while stranger.recv(4096):
                pass
        yield 0


@activity
def operator(broker):
    """Its oldest message stays throughout, so the journal must carry it forward."""
    admin = Admin(broker)
    admin.send(queue="shelf", body="the oldest")
    lists = ["queues", "topics", "subscribers", "consumers", "connections"]
    for round in count():
        admin.look(lists[round % len(lists)], limit=10)
        assert admin.call("GET", "/metrics?limit=10").status == 200
        admin.act("queues/create", queue=(queue := f"made.{round}"))
        admin.send(queue=queue, body=str(round))
        assert admin.act("queues/move", queue=queue, to="shelf")["count"] == 1
        assert admin.bodies(queue="shelf") == ["the oldest", str(round)]
        admin.act("messages/delete", queue="shelf", ref=admin.browse(queue="shelf")[1]["ref"])
        admin.act("queues/delete", queue=queue)
        yield 1
