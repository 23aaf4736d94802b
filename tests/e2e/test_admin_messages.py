"""The administration API on backlogs: browsing, purging, moving and retrying."""
import signal

import pytest

from tests.admin import FORM, Admin, part_of
from tests.e2e.test_paging import COUNT, EAGER, fill, pages
from tests.support import wait_until

ALL = [str(number) for number in range(COUNT)]


@pytest.fixture
def paging(stopped_console):
    return stopped_console.start(EAGER)


def flood(broker, count, headers=""):
    client = broker.connect()
    client.socket.sendall("".join(f"SEND\ndestination:/queue/q\n{headers}n:{number}\n\n{number}\0"
                                  for number in range(count)).encode())
    client.send("/queue/q", count, n=count, persistent=str("persistent" in headers).lower())


def reject(client):
    frames = client.messages()
    for frame in frames:
        client.settle(frame, "NACK")
    return len(frames)


def test_a_paged_queue_is_browsed_in_order_from_any_offset_before_and_after_a_kill(paging):
    fill(paging, headers=lambda number: {"priority": 4 + number % 2})
    order = ALL[1::2] + ALL[::2]
    for _ in range(2):
        admin = Admin(paging)
        assert admin.bodies(queue="q", limit=37) == order
        assert admin.bodies(queue="q", selector="n % 200 = 198") == ["198", "398", "598"]
        for offset in (1, 150, 298, 300, 598, 600):
            page = admin.items("messages", queue="q", offset=offset, limit=3)
            assert [message["body"]["data"] for message in page] == order[offset:offset + 3]
        assert part_of(admin.one("queues"), messages=COUNT, enqueued=COUNT, dequeued=0)
        cursor = admin.look("messages", queue="q")["next"]
        paging.restart()
    Admin(paging).look("messages", 410, queue="q", cursor=cursor)


def test_a_ref_names_its_message_however_that_is_paged_and_its_neighbours_go(stopped_console):
    broker = stopped_console.start("page_after: 100KiB\npage_file_size: 16KiB")
    admin = Admin(broker)
    flood(broker, 299, "persistent:true\n")
    assert admin.act("queues/purge", queue="q", selector="n % 3 = 0")["count"] == 100
    refs = {message["body"]["data"]: message["ref"] for message in admin.browse(queue="q")}
    assert not pages(broker)
    broker.connect().send("/queue/q", *["x" * 1500] * 200, persistent="true")
    wait_until(lambda: admin.look("overview")["paged_bytes"] > 200_000)
    for gone in ("149", "151", "200"):
        admin.act("messages/delete", queue="q", ref=refs[gone])
        admin.act("messages/delete", 404, queue="q", ref=refs[gone])
    assert admin.bodies(queue="q", cursor=refs["149"])[:2] == ["152", "154"]
    for body, ref in refs.items():
        if body not in ("149", "151", "200"):
            assert admin.look("message", queue="q", ref=ref)["body"]["data"] == body


def test_a_ref_from_before_the_queue_was_last_empty_names_nothing(console):
    admin = Admin(console)
    admin.send(queue="q", body="old")
    ref = admin.one("messages", queue="q")["ref"]
    admin.act("queues/purge", queue="q")
    admin.send(queue="q", body="new")
    admin.act("messages/delete", 404, queue="q", ref=ref)
    assert admin.bodies(queue="q", cursor=ref) == ["new"]


def test_a_purge_takes_the_files_and_leaves_what_a_consumer_holds(paging):
    client = fill(paging).subscribe("/queue/q", prefetch=2)
    assert client.bodies() == ["0", "1"]
    admin = Admin(paging)
    held = admin.items("messages", queue="q")[0]
    assert part_of(held, state="held", deliveries=1)
    admin.act("messages/delete", 409, queue="q", ref=held["ref"])
    assert admin.act("queues/purge", queue="q") == {"count": COUNT - 2, "skipped": 2}
    assert Admin(paging.restart()).bodies(queue="q") == ["0", "1"]
    wait_until(lambda: not pages(paging))


def test_moves_are_durable_when_they_are_answered(paging):
    fill(paging)
    admin = Admin(paging)
    deep = admin.items("messages", queue="q", offset=400)[0]
    admin.act("messages/move", queue="q", ref=deep["ref"], to="one")
    admin = Admin(paging.restart())
    assert part_of(admin.one("messages", queue="one"), id=deep["id"], destination="queue://one")
    assert admin.act("queues/move", queue="q", to="rest")["count"] == COUNT - 1
    admin = Admin(paging.restart())
    assert admin.bodies(queue="rest") == ALL[:400] + ALL[401:]
    assert admin.look("overview")["messages"] == COUNT


def test_a_backlog_several_times_the_memory_can_be_moved(stopped_console):
    broker = stopped_console.start("memory: 1MiB\npage_after: 128KiB\npage_file_size: 32KiB")
    flood(broker, 3999, f"persistent:true\nfiller:{'x' * 1000}\n")
    admin = Admin(broker)
    assert admin.act("queues/move", queue="q", to="r") == {"count": 4000, "skipped": 0}
    assert admin.bodies(queue="r", limit=1000) == [str(number) for number in range(4000)]


def test_a_kill_amid_a_move_leaves_each_message_in_one_place(console):
    flood(console, 19_999, "persistent:true\n")
    Admin(console).write("POST", "/admin/api/queues/move", FORM, b"queue=q&to=r")
    console.connect().subscribe("/queue/r", prefetch=1).receive()
    client = console.restart(signal.SIGKILL).connect()
    client.subscribe("/queue/r,q", ack="auto")
    assert sorted(int(client.receive().body) for _ in range(20_000)) == list(range(20_000))
    assert client.messages() == []


def test_long_work_is_done_in_steps_between_which_others_are_served(console):
    flood(console, 59_999)
    admin, other = Admin(console), Admin(console)
    page = admin.look("messages", queue="q", selector="n < 0")
    assert part_of(page, items=[], examined=50_000, total=60_000) and page["next"]
    assert admin.bodies(queue="q", selector="n > 59998") == ["59999"]

    # Stopped, the broker finds both requests in one turn.
    other.look("overview")
    console.process.send_signal(signal.SIGSTOP)
    admin.write("POST", "/admin/api/queues/purge", FORM, b"queue=q")
    other.socket.sendall(other.encode("GET", "/admin/api/messages?queue=q&limit=1") * 3)
    console.process.send_signal(signal.SIGCONT)
    bodies = [other.read().body for _ in range(3)]
    assert any(b'"total":60000' not in body and b'"total":0' not in body for body in bodies)
    assert admin.read().body == b'{"count":60000,"skipped":0}\n'


def test_a_queue_may_go_and_a_client_hang_up_amid_the_work(console):
    flood(console, 29_999)
    slow = " OR ".join(f"n = -{number}" for number in range(1, 500))
    searching, leaving = Admin(console), Admin(console)
    for admin in (searching, leaving):
        admin.write("POST", "/admin/api/queues/purge", FORM, f"queue=q&selector={slow}".encode())
    leaving.close()
    Admin(console).act("queues/delete", queue="q")
    assert searching.read().status in (200, 404)
    assert Admin(console).items("queues") == []


def test_a_retry_goes_back_to_where_each_message_died_and_is_durable(console):
    admin = Admin(console)
    consumers = {name: console.connect(headers={"client-id": name}).subscribe(where, **more)
                 for name, where, more in [
                     ("plain", "/queue/q", {}), ("a", "/queue/Consumer.a.VirtualTopic.v", {}),
                     ("b", "/queue/Consumer.b.VirtualTopic.v", {}),
                     ("failing", "/topic/t", {"durable": "d"}),
                     ("well", "/topic/t", {"durable": "d"})]}
    admin.send(queue="q", body="1", properties={"own": "kept", "dlqFrom": "queue://elsewhere"})
    admin.send(queue="q", body="2", time_to_live_ms=10**8)
    admin.send(topic="VirtualTopic.v", body="virtual")
    admin.send(topic="t", body="published")
    assert [reject(consumers[name]) for name in ("plain", "a", "failing")] == [2, 1, 1]
    for name in ("b", "well"):
        consumers[name].settle(consumers[name].receive())
    admin.send(queue="ActiveMQ.DLQ", body="stray")

    admin = Admin(console.restart())
    letters = admin.browse(queue="ActiveMQ.DLQ")
    assert [letter["retry_to"] for letter in letters] == [
        "queue://q", "queue://q", "queue://Consumer.a.VirtualTopic.v", "topic://t", None]
    assert letters[0]["cause"] == "a consumer rejected it"
    admin.act("messages/retry", queue="ActiveMQ.DLQ", ref=letters[1]["ref"])
    admin = Admin(console.restart())
    assert admin.act("queues/retry", queue="ActiveMQ.DLQ") == {"count": 3, "skipped": 1}
    admin = Admin(console.restart())
    assert {queue["name"]: admin.bodies(queue=queue["name"]) for queue in admin.items("queues")} == {
        "q": ["2", "1"], "ActiveMQ.DLQ": ["stray"], "Consumer.a.VirtualTopic.v": ["virtual"],
        "Consumer.b.VirtualTopic.v": []}
    assert {one["client_id"]: admin.bodies(subscriber=one["id"])
            for one in admin.items("subscribers")} == {"failing": ["published"], "well": []}
    second, first = admin.browse(queue="q")
    assert part_of(second, properties=[], expires_ms=None, deliveries=0, original_destination=None)
    assert [one["name"] for one in first["properties"]] == ["own"]


def test_a_dead_letter_stays_if_where_it_died_has_gone(console):
    admin = Admin(console)
    client = console.connect(headers={"client-id": "c"}).subscribe("/topic/t", durable="d")
    client.subscribe("/temp-queue/r", id="2").send("/topic/t", "1").send("/temp-queue/r", "2")
    assert reject(client) == 2
    client.must("UNSUBSCRIBE", {"id": "1", "activemq.subscriptionName": "d"}).must("DISCONNECT")
    for letter in admin.browse(queue="ActiveMQ.DLQ"):
        refusal = admin.act("messages/retry", 409, queue="ActiveMQ.DLQ", ref=letter["ref"])
        assert "that it came from has gone" in refusal["error"]
    assert admin.act("queues/retry", queue="ActiveMQ.DLQ") == {"count": 0, "skipped": 2}
