"""The administration API: its lists, sending, and what it creates, deletes and closes."""
import base64
import json

from tests import mqtt
from tests.admin import Admin, part_of
from tests.support import Broker, wait_until


def test_a_queue_has_live_counts_and_totals_that_outlast_its_messages(console):
    admin = Admin(console)
    client = console.connect(headers={"client-id": "worker"}).send("/queue/q", *"abcde")
    held = client.subscribe("/queue/q", prefetch=3, selector="n IS NULL").messages()
    client.settle(held[0]).settle(held[1], "NACK")
    assert len(client.messages()) == 2
    assert part_of(admin.one("queues", name="q"), messages=3, held=3, consumers=1, enqueued=5,
                   dequeued=2, dead_lettered=1, dead_letters=False)
    assert part_of(admin.one("queues", search="dlq"), messages=1, dead_letters=True)
    consumer = admin.one("consumers", queue="q")
    assert part_of(consumer, prefetch=3, held=3, full=True, client_id="worker",
                   selector="n IS NULL", oldest_held=held[2]["message-id"])
    assert part_of(admin.one("connections", id=consumer["connection"]), protocol="stomp", held=3,
                   name="worker", address="127.0.0.1:%d" % client.socket.getsockname()[1])
    assert part_of(admin.look("overview"), queues=2, messages=4, consumers=1, connections=1,
                   received=5, delivered=5, dead_lettered=1, problems=[], operator=True)

    assert admin.act("queues/purge", queue="q") == {"count": 0, "skipped": 3}
    admin.act("queues/delete", 409, queue="q")
    admin.act("connections/close", connection=consumer["connection"])
    assert "administrator" in client.read()["message"]
    admin.act("connections/close", 404, connection=consumer["connection"])
    assert admin.items("connections") == []
    assert admin.act("queues/purge", queue="q") == {"count": 3, "skipped": 0}
    assert part_of(admin.one("queues", name="q"), messages=0, bytes=0, enqueued=5, dequeued=5)
    admin.send(queue="q", time_to_live_ms=1)
    wait_until(lambda: admin.one("queues", name="q")["expired"] == 1)
    assert part_of(admin.one("queues", name="q"), enqueued=6, dead_lettered=2)


def test_lists_are_searched_sorted_and_paged(console):
    admin, client = Admin(console), console.connect()
    depths = {f"q{number * 7919 % 500}": number % 3 + 1 for number in range(500)}
    for name, depth in depths.items():
        for _ in range(depth):
            client.write("SEND", {"destination": f"/queue/{name}"})
    client.messages()
    for order, expected in [("name", sorted(depths)), ("-name", sorted(depths)[::-1]),
                            ("-messages", sorted(depths, key=lambda name: (-depths[name], name)))]:
        for offset, limit in [(0, 1), (0, 7), (90, 20), (490, 20), (600, 5), (0, 0)]:
            assert admin.names("queues", sort=order, offset=offset,
                               limit=limit) == expected[offset:offset + limit]
    assert admin.look("queues", search="Q49", limit=2)["total"] == 11


def test_what_is_created_and_deleted_stays_so_after_a_kill(console):
    admin = Admin(console)
    for kind in ("queue", "topic"):
        for name in ("kept", "dropped"):
            admin.act(f"{kind}s/create", **{kind: name})
            admin.send(**{kind: name})
        admin.act(f"{kind}s/delete", **{kind: "dropped"})
        admin.act(f"{kind}s/delete", 404, **{kind: "dropped"})
    admin = Admin(console.restart())
    assert admin.names("queues") == admin.names("topics") == ["kept"]
    assert admin.look("overview")["messages"] == 1


def test_subscribers_of_each_kind_are_listed_and_lasting_ones_deleted(console):
    admin = Admin(console)
    durable = console.connect(headers={"client-id": "c"}).subscribe("/topic/t.a", durable="d",
                                                                    selector="n > 1")
    plain = console.connect().subscribe("/topic/t.>").subscribe("/topic/ActiveMQ.Advisory.Queue", "2")
    device = mqtt.Client(console.ports["mqtt"]).greet("device", keep=True)
    device.subscribe("t/+"), device.subscribe("$share/g/t/a")
    for number in (1, 2):
        admin.send(topic="t.a", body=str(number), properties={"n": number})
    assert (len(device.messages()), durable.bodies(), plain.bodies()) == (4, ["2"], ["1", "2"])
    assert part_of(admin.one("topics"), name="t.a", subscribers=4, enqueued=2)
    found = {item["kind"]: item for item in admin.items("subscribers", topic="t.a")}
    assert part_of(found["durable"], name="d", client_id="c", topics=["t.a"], selector="n > 1",
                   messages=1, held=1, active=True, durable=True)
    assert part_of(found["plain"], topics=["t.>"], messages=2, durable=False)
    assert part_of(found["mqtt"], name="device", topics=["t.*", "t.a"], held=2)
    assert part_of(found["shared"], name="g", held=2)
    assert admin.one("consumers", subscriber=found["mqtt"]["id"])["held"] == 2
    assert [admin.look("subscribers", advisory=shown)["total"] for shown in (False, True)] == [4, 5]
    admin.act("topics/delete", 409, topic="t.a")
    for item in found.values():
        admin.act("subscribers/delete", 409, subscriber=item["id"])

    durable.close(), device.leave()
    wait_until(lambda: sum(item["active"] for item in admin.items("subscribers")) == 1)
    assert admin.bodies(subscriber=found["durable"]["id"]) == ["2"]
    for kind in ("durable", "mqtt"):
        admin.act("subscribers/delete", subscriber=found[kind]["id"])
    admin = Admin(console.restart())
    assert admin.items("subscribers") == []
    admin.act("subscribers/delete", 410, subscriber=found["durable"]["id"])


def test_what_is_sent_reaches_a_consumer_and_a_browser_with_its_headers(console):
    admin = Admin(console)
    sent = admin.send(queue="q", body="ünï\0", correlation_id='c"1', reply_to="topic://r", type="T",
                      group="g", group_sequence=2, priority=7, time_to_live_ms=10**8,
                      properties={"n": 3, "big": 2**62 + 1, "x": 0.1, "ok": True, "s": "<b>"})
    message = admin.one("messages", queue="q", selector="n = 3 AND ok")
    assert part_of(message, id=sent["id"], correlation_id='c"1', reply_to="topic://r", type="T",
                   group="g", group_sequence=2, priority=7, persistent=True, state="ready",
                   expires_ms=message["timestamp_ms"] + 10**8, cause=None, retry_to=None)
    assert [tuple(one.values()) for one in message["properties"]] == [
        ("n", "int", "3"), ("big", "long", str(2**62 + 1)), ("x", "double", "0.1"),
        ("ok", "boolean", "true"), ("s", "string", "<b>")]
    [frame] = console.connect().subscribe("/queue/q").messages()
    assert frame.body == "ünï\0".encode()
    assert part_of(frame, **{"correlation-id": 'c"1', "reply-to": "/topic/r", "n": "3"})


def test_bytes_that_are_not_text_survive_json(console):
    admin = Admin(console)
    noise = bytes(range(256)) * 5000
    admin.send(queue="q", body=base64.b64encode(noise).decode(), encoding="base64")
    admin.send(queue="q", body="a" + "é" * 200)
    admin.post("queue://q", b"caf\xe9", JMSCorrelationID=b"\xff\x00", p=b"\xc3", JMSPriority=4)
    binary, text, latin = admin.browse(queue="q")
    assert part_of(binary["body"], kind="bytes", bytes=len(noise), encoding="base64", truncated=True)
    assert base64.b64decode(binary["body"]["data"]) == noise[:200]
    whole = admin.look("message", queue="q", ref=binary["ref"])["body"]
    assert base64.b64decode(whole["data"]) == noise[:2**20] and whole["truncated"]
    raw = admin.call("GET", f"/admin/api/message/body?queue=q&ref={binary['ref']}")
    assert raw.body == noise and raw.headers["Content-Type"] == "application/octet-stream"
    assert part_of(text["body"], encoding="text", data="a" + "é" * 99, truncated=True)
    assert base64.b64decode(latin["body"]["data"]) == b"caf\xe9"
    assert part_of(latin, correlation_id="\ufffd\0", correlation_id_base64="/wA=")
    assert part_of(latin["properties"][0], value="\ufffd", value_base64="ww==")


def test_scheduled_messages_are_listed_and_deleted_for_good(console):
    admin = Admin(console)
    admin.send(queue="q", body="once", delay_ms=10**8)
    admin.send(topic="t", body="yearly", cron="0 0 1 1 *")
    once, yearly = admin.browse(scheduled=True)
    assert part_of(once, state="scheduled", destination="queue://q",
                   due_ms=once["timestamp_ms"] + 10**8)
    admin.act("messages/move", 400, scheduled=True, ref=once["ref"], to="q")
    admin.act("messages/delete", scheduled=True, ref=yearly["ref"])
    assert Admin(console.restart()).bodies(scheduled=True) == ["once"]


def test_a_link_shows_its_state_and_what_has_crossed(console, tmp_path):
    (tmp_path / "near").mkdir()
    near = Broker(tmp_path / "near", ("stomp", "http"))
    console.stop()
    try:
        near.start(f"name: near\nlinks: [{{to: 'tcp://ann:word@127.0.0.1:{console.ports['tcp']}'}}]")
        admin = Admin(near)
        assert part_of(admin.one("links"), name=console.url("tcp"), up=False, direction=None)
        consumer = console.start("name: far").connect().subscribe("/queue/q")
        admin.send(queue="q", body="over")
        assert consumer.receive().body == b"over"
        wait_until(lambda: admin.one("links")["sent"] == 1)
        assert part_of(admin.one("links"), name="far", url=console.url("tcp"), up=True,
                       direction="out", messages=0)
        assert part_of(admin.one("consumers"), remote=True, connection=None)
        assert part_of(Admin(console).one("links"), name="near", url=None, direction="in", received=1)
        console.stop()
        wait_until(lambda: not admin.one("links")["up"])
    finally:
        near.stop()


def test_a_bad_request_is_told_why_and_changes_nothing(console):
    admin = Admin(console)
    admin.send(queue="q", body="kept")
    ref = admin.one("messages", queue="q")["ref"]
    for status, path, parameters, word in [
            (404, "queue", {}, "overview"), (405, "queues/purge", {"queue": "q"}, "POST"),
            (400, "queues", {"sort": "size"}, "size"), (400, "queues", {"limit": 1001}, "1000"),
            (400, "messages", {}, "queue=NAME"), (404, "messages", {"queue": "none"}, "none"),
            (400, "messages", {"queue": "q", "cursor": "1-2"}, "cursor"),
            (400, "messages", {"queue": "q", "cursor": ref, "offset": 1}, "offset"),
            (400, "messages", {"queue": "q", "limit": 0}, "limit"),
            (404, "message", {"queue": "q", "ref": ref[:-3] + "999"}, "no longer")]:
        assert word in admin.look(path, status, **parameters)["error"]
    for path, parameters, word in [
            ("queues/purge", {"queue": "q", "selecter": "a = 1"}, "selecter"),
            ("queues/purge", {"queue": "q", "selector": "a =="}, "selector"),
            ("queues/purge", {"queue": "q", "scheduled": True}, "one of"),
            ("queues/create", {"queue": "a,b"}, "list"), ("topics/create", {"topic": "a.*"}, "wild"),
            ("queues/create", {"queue": "topic://t"}, "prefix"), ("queues/create", {}, "queue="),
            ("messages/move", {"queue": "q", "ref": ref, "to": "q"}, "is in"),
            ("messages/move", {"queue": "q", "ref": ref}, "to="),
            ("messages/retry", {"queue": "q", "ref": ref}, "dead letter"),
            ("messages/delete", {"queue": "q"}, "ref"), ("messages/send", {"queue": "q"}, "json")]:
        assert word in admin.act(path, 400, **parameters)["error"]
    as_json = {"Content-Type": "application/json"}
    admin.ask("POST", "queues/purge?queue=q", 400, as_json, json.dumps({"selector": "a"}).encode())
    for body in (b"[1]", b'{"queue": ', b'{"queue": "\xff"}'):
        admin.ask("POST", "messages/send", 400, as_json, body)
    for wrong in [{"topic": "t"}, {"priority": 10}, {"priority": "1"}, {"persistent": 1}, {"body": 1},
                  {"encoding": "base64", "body": "?"}, {"encoding": "hex"}, {"cron": "never"},
                  {"properties": {"a": [1]}}, {"properties": []}, {"colour": "red"}]:
        admin.send(400, queue="q", **wrong)
    assert admin.names("queues") == ["q"] and admin.bodies(queue="q") == ["kept"]
