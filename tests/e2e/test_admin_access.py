"""Who may use the administration API, and the metrics, the health check and the console's files."""
import json
import re
import resource
import signal

from tests.admin import FORM, Admin, part_of
from tests.e2e.test_security import log_in, users
from tests.support import ROOT
from tests.web import Http

SAMPLE = re.compile(r'(mqlab_\w+)(?:\{((?:\w+="(?:[^"\\\n]|\\["\\n])*",?)+)\})? (\d+)')


def scrape(client, query=""):
    """Checks the exposition format, and returns the values by name and labels."""
    answer = client.call("GET", "/metrics" + query)
    assert answer.headers["Content-Type"] == "text/plain; version=0.0.4; charset=utf-8"
    *lines, end = answer.body.decode().split("\n")
    samples, families = {}, []
    for line in lines:
        if line.startswith("# TYPE"):
            _, _, family, kind = line.split()
            assert family not in families and kind == ("counter" if "_total" in family else "gauge")
            families.append(family)
        elif not line.startswith("# HELP"):
            name, labels, value = SAMPLE.fullmatch(line).groups()
            assert name == families[-1] and (name, labels) not in samples
            samples[name, labels] = int(value)
    assert end == ""
    return samples


def test_a_user_sees_and_does_only_what_the_rights_allow(stopped_console):
    broker = stopped_console.start(users(
        "read: [mine.>, shown, ActiveMQ.DLQ], write: mine.>, admin: [mine.>, blind, ActiveMQ.DLQ]"))
    root, ann = Admin(broker, "root:r"), Admin(broker, "ann:sésame")
    other = log_in(broker, "root", "r", **{"client-id": "secret-client"})
    other.subscribe("/topic/secret", durable="secret-name").subscribe("/queue/shown", "2")
    other.subscribe("/queue/secret", "3")
    for name in ("mine.a", "shown", "secret", "blind"):
        root.send(queue=name, body=name)
        root.send(queue=name, body=name, delay_ms=10**8)
    other.settle(next(frame for frame in other.messages() if frame.body == b"secret"), "NACK")
    own = log_in(broker).subscribe("/queue/shown")

    assert ann.names("queues") == ["ActiveMQ.DLQ", "blind", "mine.a", "shown"]
    assert ann.one("queues", name="shown")["may"] == {"read": True, "write": False, "admin": False}
    assert ann.bodies(scheduled=True) == ["mine.a", "shown"]
    assert [item["user"] for item in ann.items("consumers") + ann.items("connections")] == ["ann"] * 2
    for path in ("overview", "queues", "topics", "subscribers", "consumers", "connections", "links"):
        assert "secret" not in json.dumps(ann.look(path))
    assert "secret" not in str(scrape(ann)) and "secret-name" in str(scrape(root))

    ref = ann.one("messages", queue="mine.a")["ref"]
    letter = ann.one("messages", queue="ActiveMQ.DLQ")["ref"]
    for name in ("secret", "absent", "blind"):
        ann.look("messages", 403, queue=name)
    for path, parameters in [
            ("queues/create", {"queue": "new"}), ("topics/delete", {"topic": "secret"}),
            ("queues/delete", {"queue": "shown"}), ("queues/purge", {"queue": "shown"}),
            ("queues/move", {"queue": "blind", "to": "mine.b"}),
            ("messages/move", {"queue": "mine.a", "ref": ref, "to": "shown"}),
            ("messages/retry", {"queue": "ActiveMQ.DLQ", "ref": letter}),
            ("connections/close", {"connection": root.one("connections", search="secret")["id"]})]:
        ann.act(path, 403, **parameters)
    ann.send(403, queue="shown")
    subscriber = root.one("subscribers")["id"]
    ann.look("messages", 404, subscriber=subscriber)
    ann.act("subscribers/delete", 404, subscriber=subscriber)
    assert ann.act("queues/retry", queue="ActiveMQ.DLQ") == {"count": 0, "skipped": 1}
    ann.act("queues/purge", scheduled=True)
    assert root.bodies(scheduled=True) == ["shown", "secret"]
    ann.act("messages/move", queue="mine.a", ref=ref, to="mine.b")
    own.close()


def test_strangers_and_foreign_pages_are_turned_away(console):
    admin = Admin(console)
    admin.send(queue="q")
    own = f"http://127.0.0.1:{console.ports['http']}"
    for method, target, body in [("GET", "/admin/api/queues", None), ("GET", "/metrics", None),
                                 ("POST", "/admin/api/queues/purge", b"queue=q")]:
        for status, headers in [
                (401, {"Authorization": None}), (403, {"Origin": "http://foreign.example"}),
                (403, {"Sec-Fetch-Site": "cross-site"}), (403, {"User-Agent": "Mozilla/5.0"}),
                (403, {"Referer": "http://127.0.0.1:1/"}), (403, {"Host": "rebound.example"})]:
            answer = Admin(console).call(method, target, {**FORM, **headers}, body)
            assert (answer.status, "WWW-Authenticate" in answer.headers) == (status, status == 401)
    page = {"Sec-Fetch-Site": "same-origin", "Referer": own + "/admin/", "X-Requested-With": "x"}
    answer = Admin(console, "admin:guess").call("GET", "/admin/api/queues", page)
    assert answer.status == 401 and "WWW-Authenticate" not in answer.headers
    assert admin.ask("GET", "queues", 200, page)["items"][0]["messages"] == 1


def test_metrics_keep_any_name_apart_and_say_what_they_leave_out(console):
    admin = Admin(console)
    for name in ('a"b\\c\n# d', b"\xfe", b"\xff", "deep", "deep"):
        assert admin.post(b"queue://" + (name if isinstance(name, bytes) else name.encode()),
                          "x").status == 200
    admin.send(topic="t")
    samples = scrape(admin)
    assert {labels: value for (name, labels), value in samples.items()
            if name == "mqlab_queue_messages"} == {
        r'queue="a\"b\\c\n# d"': 1, 'queue="deep"': 2,
        'queue="\ufffd",queue_base64="/g=="': 1, 'queue="\ufffd",queue_base64="/w=="': 1}
    assert samples["mqlab_received_total", None] == 6
    assert samples["mqlab_topic_enqueued_total", 'topic="t"'] == 1
    few = scrape(admin, "?limit=1")
    assert few["mqlab_unlisted", 'list="queues"'] == 3 and ("mqlab_queue_held", 'queue="deep"') in few


def health(broker, path="/health"):
    answer = Http(broker.ports["http"], login=None).call("GET", path)
    return answer.status, json.loads(answer.body)["problems"]


def test_a_full_memory_is_unhealthy_and_can_still_be_moved_and_purged(stopped_console):
    broker = stopped_console.start("memory: 1MiB")
    admin = Admin(broker)
    assert health(broker) == (200, [])
    for number in range(8):
        admin.send(queue=f"q{number}", body="x" * 110_000, persistent=False)
    assert health(broker) == (503, ["memory_full"])
    assert health(broker, "/health/live") == (200, ["memory_full"])
    assert scrape(admin)["mqlab_memory_full", None] == 1
    for number in range(1, 8):
        assert admin.act("queues/move", queue=f"q{number}", to="q0")["count"] == 1
    admin.act("queues/purge", queue="q0")
    assert health(broker) == (200, [])


def test_a_full_disk_is_unhealthy_and_a_move_loses_nothing_to_it(stopped_console):
    broker = stopped_console.start("segment_size: 64KiB",
                                   preexec_fn=lambda: signal.signal(signal.SIGXFSZ, signal.SIG_IGN))
    admin = Admin(broker)
    admin.send(queue="q", body="kept")
    resource.prlimit(broker.process.pid, resource.RLIMIT_FSIZE, (65535, -1))
    for _ in range(1000):
        if health(broker)[0] == 503:
            break
        admin.post("queue://filler", "x" * 500)
    assert health(broker) == (503, ["disk_full"])
    assert "disk is full" in admin.act("queues/move", 503, queue="q", to="r")["error"]
    assert admin.bodies(queue="q") == ["kept"]
    resource.prlimit(broker.process.pid, resource.RLIMIT_FSIZE, (-1, -1))


def test_the_console_is_served_from_the_program_under_a_strict_policy(console):
    visitor = Http(console.ports["http"], login=None)
    typed = {"Sec-Fetch-Site": "none", "User-Agent": "Mozilla/5.0"}
    for path in ("/", "/admin"):
        answer = visitor.call("GET", path, typed)
        assert (answer.status, answer.headers["Location"]) == (302, "/admin/")
    for file in (ROOT / "broker/admin/pages").glob("*"):
        answer = visitor.call("GET", "/admin/" + file.name.replace("index.html", ""), typed)
        assert answer.body == file.read_bytes()
        assert file.suffix[1:].replace("js", "javascript") in answer.headers["Content-Type"]
        assert part_of(answer.headers, **{"X-Content-Type-Options": "nosniff",
                                          "X-Frame-Options": "DENY"})
        policy = answer.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
    for path in ("/admin/../broker.yaml", "/admin/none.js", "/health/none", "/favicon.ico"):
        assert visitor.call("GET", path).status == 404
