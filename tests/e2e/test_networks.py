"""Networks of real brokers."""
import itertools
import shutil
import signal
import socket
import struct
import subprocess
from contextlib import suppress

import pytest

from tests.certificates import issue
from tests.e2e.test_security import TLS, hashed
from tests.support import BUILD, Broker

PROBES = itertools.count()


class Network:
    def __init__(self, folder):
        self.folder = folder
        self.brokers = {}

    def __getitem__(self, name):
        if name not in self.brokers:
            (self.folder / name).mkdir(exist_ok=True)
            self.brokers[name] = Broker(self.folder / name, ("stomp", "tcp"))
        return self.brokers[name]

    def start(self, links, config=""):
        """`links` has words such as a=b for a duplex link, and a>b for one that is not."""
        words = links.split()
        names = sorted({word[end] for word in words for end in (0, 2)})
        for name in reversed(names):
            dials = ", ".join(f"{{to: '{self[to].url('tcp')}', duplex: {str(how == '=').lower()}}}"
                              for start, how, to in words if start == name)
            self[name].start(f"name: {name}\nlinks: [{dials}]\n{config}")
        for start, _, to in words:
            self[start].await_log(f"linked with '{to}'")
        return [self[name] for name in names]


@pytest.fixture
def network(tmp_path):
    made = Network(tmp_path)
    yield made
    for broker in made.brokers.values():
        broker.stop()


def take(client, count):
    frames = [client.receive() for _ in range(count)]
    for frame in frames:
        client.settle(frame)
    return [frame.body.decode() for frame in frames]


def numbers(*bounds):
    return [str(number) for number in range(*bounds)]


def cross(source, target):
    """Once a message has followed a new consumer, so has all earlier demand and traffic."""
    queue = f"/queue/probe.{next(PROBES)}"
    receiver = target.connect().subscribe(queue)
    source.connect().send(queue, "probe", persistent="true")
    assert take(receiver, 1) == ["probe"]


def test_a_queue_follows_its_consumer_down_a_chain_and_back(network):
    a, b, c = network.start("a=b b=c")
    a.connect().send("/queue/q", *range(30), persistent="true")
    cross(a, c)
    assert len(a.connect().subscribe("/queue/q", browser="true").messages()) == 30 + 1
    far = c.connect().subscribe("/queue/q")
    assert take(far, 10) == numbers(10)
    assert [far.receive().body for _ in range(20)][-1] == b"29"
    far.close()
    near = a.connect().subscribe("/queue/q")
    returned = [near.receive() for _ in range(20)]
    assert [frame.body.decode() for frame in returned] == numbers(10, 30)
    assert {frame["JMSXDeliveryCount"] for frame in returned} == {"2"}


def test_only_what_a_selector_or_a_wildcard_asks_for_crosses(network):
    a, b = network.start("a>b")
    sender = a.connect().send("/queue/q.x", "red", colour="red").send("/queue/q.x", "blue")
    sender.send("/queue/other", "other", colour="red").send("/queue/q.y", "rose", colour="red")
    far = b.connect().subscribe("/queue/q.*", selector="colour = 'red'")
    assert sorted(take(far, 2)) == ["red", "rose"]
    assert sorted(a.connect().subscribe("/queue/>").bodies()) == ["blue", "other"]


def test_a_busy_consumer_draws_no_backlog_to_its_broker(network):
    a, b = network.start("a=b")
    a.connect().send("/queue/q", *range(50))
    far = b.connect().subscribe("/queue/q", prefetch=1)
    assert take(far, 1) == ["0"]
    cross(a, b)
    assert len(a.connect().subscribe("/queue/q", browser="true").messages()) > 45


def test_nothing_goes_against_a_one_way_link(network):
    a, b = network.start("a>b")
    upstream = a.connect().subscribe("/queue/q").subscribe("/topic/t", id="2")
    cross(a, b)
    b.connect().send("/queue/q", "stays").send("/topic/t", "stays")
    cross(a, b)
    assert upstream.bodies() == []
    assert b.connect().subscribe("/queue/q").bodies() == ["stays"]


def test_each_subscriber_in_a_mesh_gets_one_copy(network):
    brokers = network.start("a=b b=c c=d a=d a=c c>a")
    subscribers = [broker.connect().subscribe("/topic/news.>") for broker in brokers]
    pairs = [(one, other) for one in brokers for other in brokers if one != other]
    for pair in pairs:
        cross(*pair)
    for number, broker in enumerate(brokers):
        broker.connect().send("/topic/news.today", number)
    for pair in pairs:
        cross(*pair)
    assert [sorted(subscriber.bodies()) for subscriber in subscribers] == [numbers(4)] * 4


def test_a_durable_subscriber_misses_nothing_while_brokers_die(network):
    a, b, c = network.start("a=b b=c")

    def subscriber():
        return c.connect(headers={"client-id": "me"}).subscribe("/topic/t", durable="d")
    subscriber()
    cross(a, c)
    c.stop(signal.SIGKILL)
    a.connect().send("/topic/t", *range(5), persistent="true")
    b.stop(signal.SIGKILL)
    a.restart().connect().send("/topic/t", *range(5, 10), persistent="true")
    for broker in (a, b, c):
        broker.restart()
    back = subscriber()
    assert take(back, 10) == numbers(10)
    cross(a, c)
    assert back.bodies() == []


def test_a_durable_subscription_moves_with_its_subscriber_and_ends_everywhere(network):
    a, b, c = network.start("a=b b=c")

    def subscriber(broker):
        return broker.connect(headers={"client-id": "me"}).subscribe("/topic/t", durable="d")
    old = subscriber(c)
    cross(b, c)
    sender = b.connect().send("/topic/t", *range(10), persistent="true")
    assert take(old, 3) == numbers(3)
    new = subscriber(a)
    sender.send("/topic/t", *range(10, 20), persistent="true")
    assert sorted(take(new, 17), key=int) == numbers(3, 20)
    c.await_log("has moved to another broker")
    c.restart().connect().send("/topic/t", "last", persistent="true")
    assert take(new, 1) == ["last"]
    new.must("UNSUBSCRIBE", {"id": "1", "activemq.subscriptionName": "d"})
    cross(c, a)
    c.connect().send("/topic/t", "unwanted", persistent="true")
    cross(c, a)
    assert subscriber(c).bodies() == []


def test_a_backlog_that_is_to_move_waits_while_no_link_leads_to_its_new_home(network):
    a, b, c = network.start("a=b b=c")

    def subscriber(broker):
        return broker.connect(headers={"client-id": "me"}).subscribe("/topic/t", durable="d")
    subscriber(c)
    c.connect().send("/topic/t", *range(5), persistent="true")
    cross(a, c)
    c.stop()
    subscriber(a)
    cross(b, a)
    a.stop()
    cross(c.restart(), b)
    for duplex in ("false", "true"):
        a.stop()
        a.start(f"name: a\nlinks: [{{to: '{b.url('tcp')}', duplex: {duplex}}}]")
        cross(a, c)
        cross(c, b)
    assert sorted(take(subscriber(a), 5)) == numbers(5)


def test_a_new_store_under_an_old_name_ends_what_was_kept_for_that_broker(network):
    a, b = network.start("a=b")
    b.connect(headers={"client-id": "me"}).subscribe("/topic/t", durable="d")
    cross(a, b)
    b.stop()

    def waiting_after_a_send():
        a.connect().send("/topic/t", "news", persistent="true")
        a.stop()
        report = subprocess.check_output([BUILD / "mqlabd", "--data", a.folder / "data", "--inspect"],
                                         text=True)
        return [line.split()[0] for line in report.splitlines() if "outbox for the broker b" in line]
    assert waiting_after_a_send() == ["1"]
    shutil.rmtree(b.folder / "data")
    cross(a.restart(), b.restart())
    cross(b, a)
    assert waiting_after_a_send() == ["0"]


def test_a_forward_in_doubt_is_neither_lost_nor_given_to_another(network):
    a, b = network.start("a=b")
    far = b.connect().subscribe("/queue/q")
    cross(a, b)
    b.process.send_signal(signal.SIGSTOP)
    try:
        sender = a.connect().send("/queue/q", *range(20), persistent="true")
        sender.must("BEGIN", {"transaction": "sync"}).must("COMMIT", {"transaction": "sync"})
        near = a.restart().connect().subscribe("/queue/q")
        assert near.bodies() == []
    finally:
        b.restart()
    far.close()
    assert take(near, 20) == numbers(20)
    cross(a, b)
    cross(b, a)
    assert near.bodies() == []


def test_dead_letters_follow_demand_even_if_they_were_advisories(network):
    a, b = network.start("a>b")
    undertaker = b.connect().subscribe("/queue/ActiveMQ.DLQ")
    watcher = a.connect().subscribe("/topic/ActiveMQ.Advisory.Connection")
    watcher.settle(watcher.receive(), "NACK")
    assert undertaker.receive()["original-destination"] == "/topic/ActiveMQ.Advisory.Connection"


def test_a_virtual_topic_is_copied_once_for_consumers_on_two_brokers(network):
    a, b, c = network.start("a=b b=c")
    queue = "/queue/Consumer.x.VirtualTopic.t"
    first, second = (broker.connect().subscribe(queue) for broker in (b, c))
    cross(a, b)
    cross(a, c)
    a.connect().send("/topic/VirtualTopic.t", *range(10))
    cross(a, b)
    cross(a, c)
    assert sorted(first.bodies() + second.bodies()) == numbers(10)


def test_a_reply_finds_a_temporary_queue_two_brokers_away(network):
    a, _, c = network.start("a=b b=c")
    server = c.connect().subscribe("/queue/ask")
    client = a.connect().subscribe("/temp-queue/answers")
    client.send("/queue/ask", "question", reply_to="/temp-queue/answers")
    server.send(server.receive()["reply-to"], "answer")
    assert client.receive().body == b"answer"


def test_a_full_broker_leaves_the_rest_with_its_neighbour(network):
    a, b = network["a"], network["b"].start("name: b\nmemory: 1MiB\npage_after: 1GiB")
    a.start(f"links: [{{to: '{b.url('tcp')}'}}]")
    subscriber = b.connect(headers={"client-id": "me"}).subscribe("/topic/t", durable="d")
    cross(a, b)
    bodies = [str(number) * 50_000 for number in range(10, 30)]
    a.connect().send("/topic/t", *bodies)
    b.await_log("must wait there")
    assert [take(subscriber, 1)[0] for _ in bodies] == bodies


def test_a_link_fails_over_along_its_list(network):
    a, b, dead = network["a"], network["b"].start("name: b"), network["dead"]
    a.start(f"links: [{{to: ['{dead.url('tcp')}', '{b.url('tcp')}']}}]")
    cross(a, b)
    assert a.log().count("no link to") == 1


def test_a_link_needs_a_trusted_certificate_a_login_and_every_right(network, tmp_path):
    a = network["a"]
    (tmp_path / "b").mkdir()
    b = network.brokers["b"] = Broker(tmp_path / "b", ("stomp", "ssl"))
    issue(b.folder, "server")
    b.start(f"name: b\n{TLS}anonymous: {{read: probe.*}}\nusers:\n"
            f"  ann: {{password: {hashed('r')}, read: '>', write: '>'}}\n"
            f"  root: {{password: {hashed('r')}, read: '>', write: '>', admin: '>'}}\n")
    trusting = f"127.0.0.1:{b.ports['ssl']}?ca=../b/authority.pem"
    for url, outcome in [(f"root:r@127.0.0.1:{b.ports['ssl']}", "TLS failed"),
                         (f"root:guess@{trusting}", "the password is wrong"),
                         (f"ann:r@{trusting}", "a link needs every right"),
                         (f"root:r@{trusting}", "linked with 'b'")]:
        a.stop()
        a.start(f"links: [{{to: 'ssl://{url}'}}]")
        a.await_log(outcome)
        assert "guess" not in a.log() + b.log()
    cross(a, b)


def test_two_brokers_with_one_name_do_not_link(network):
    b = network["b"].start("name: twin")
    a = network["a"].start(f"name: twin\nlinks: [{{to: '{b.url('tcp')}'}}]")
    a.await_log("two brokers are named 'twin'")
    assert "linked" not in a.log() + b.log()


@pytest.mark.parametrize("frame", [b"\x8d\3\0\0\0abc", b"\x8d\xff\xff\xff\x7f"])
def test_a_bad_hello_ends_only_its_own_connection(network, frame):
    b = network["b"].start()
    with socket.create_connection(("127.0.0.1", b.ports["tcp"]), timeout=20) as stranger:
        stranger.sendall(frame)
        while stranger.recv(4096):
            pass
    assert b.connect().send("/queue/q", "x").subscribe("/queue/q").bodies() == ["x"]


@pytest.mark.parametrize("entry, complaint", [
    ("{to: 'stomp://127.0.0.1'}", "an OpenWire listener"),
    ("{to: west}", "expected a URL"),
    ("{to: []}", "needs a URL"),
    ("{to: 'tcp://127.0.0.1', duplx: true}", "duplex"),
    ("{to: 'ssl://127.0.0.1?ca=missing.pem'}", "missing.pem"),
])
def test_a_mistake_in_links_is_named_with_its_line(tmp_path, entry, complaint):
    (tmp_path / "broker.yaml").write_text(f"links:\n  - {entry}\n")
    done = subprocess.run([BUILD / "mqlabd", "--config", "broker.yaml"], cwd=tmp_path,
                          capture_output=True, text=True, timeout=30)
    assert done.returncode == 2
    assert "broker.yaml:2" in done.stderr and complaint in done.stderr


def link_frame(kind, *properties):
    payload = b"".join(struct.pack("<BII", type, len(name), len(value)) + name + value
                       for type, name, value in properties)
    return struct.pack("<BI", kind, len(payload)) + payload


def test_adverts_do_not_pile_up_for_a_neighbour_that_reads_none(network):
    long, text, data, heartbeat, adverts, hello = 5, 8, 10, 2, 3, 0x8d
    broker = network["a"].start()
    address = "127.0.0.1", broker.ports["tcp"]
    with socket.create_connection(address, 20) as deaf, socket.create_connection(address, 20) as busy:
        for name, peer in (("deaf", deaf), ("busy", busy)):
            peer.sendall(link_frame(hello, (long, b"version", struct.pack("<q", 1)),
                                    (text, b"name", name.encode())))
            broker.await_log(f"linked with '{name}'")
        for number in range(1, 200):
            if "the link with 'deaf' is down" in broker.log():
                break
            advert = struct.pack("<5Q", 7, 1, number, 0, 0) + bytes(1 << 20)
            busy.sendall(link_frame(adverts, (data, b"", advert)))
            with suppress(ConnectionError):
                deaf.sendall(link_frame(heartbeat))
        broker.await_log("the link with 'deaf' is down: the link is too slow")
        assert "the link with 'busy' is down" not in broker.log()
