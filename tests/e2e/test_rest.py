"""ActiveMQ's REST API, over raw HTTP."""
import re
import subprocess
import threading
from urllib.parse import unquote, urlencode

import pytest

from tests.e2e.test_security import mqlabd, users
from tests.support import Broker, wait_until
from tests.web import Http, basic, url_of

FORM = {"Content-Type": "application/x-www-form-urlencoded"}
BROWSER = {"User-Agent": "Mozilla/5.0 (X11; Linux x86_64) Firefox/128.0"}
PAGE = "https://app.example"


class Web(Broker):
    def http(self, login="admin:admin"):
        return Http(self.ports["http"], login)

    def await_consumers(self, destination, act):
        """Returns when `act` has changed the consumers of Queue.NAME or Topic.NAME."""
        watcher = self.connect().subscribe(f"/topic/ActiveMQ.Advisory.Consumer.{destination}")
        watcher.messages()
        result = act()
        watcher.receive()
        watcher.close()
        return result


@pytest.fixture
def web(tmp_path):
    broker = Web(tmp_path, ("http", "stomp"))
    yield broker
    broker.stop()


def cookie_of(response):
    return {"Cookie": "other=1; " + response.headers["Set-Cookie"].split(";")[0]}


def test_a_form_becomes_a_message_with_its_headers_and_comes_back(web):
    http = web.start().http()
    given = {"JMSCorrelationID": "c", "JMSType": "t", "JMSPriority": "7", "JMSReplyTo": "topic://r",
             "JMSXGroupID": "g", "JMSXGroupSeq": "-1", "order-id": "a b"}
    form = urlencode({"body": "caf\u00e9 & 1+1", "JMSTimeToLive": 60_000_000, **given}).encode()
    sent = http.call("POST", "/api/message/a/b?type=queue", FORM, form)
    assert (sent.status, sent.body) == (200, b"Message sent")
    got = http.call("DELETE", url_of("queue://a.b"))
    assert got.body.decode() == "caf\u00e9 & 1+1"
    assert got.headers.items() >= {**given, "id": sent.headers["messageID"],
                                   "destination": "queue://a.b",
                                   "JMSDeliveryMode": "PERSISTENT"}.items()
    assert int(got.headers["JMSExpiration"]) - int(got.headers["JMSTimestamp"]) == 60_000_000
    assert http.get("queue://a.b").status == 204


def test_what_was_answered_with_200_outlasts_a_kill(web):
    http = web.start().http()
    for body in "abc":
        assert http.post("queue://q", body, {"dedup-id": body}).status == 200
    assert http.post("queue://q", "gone", JMSDeliveryMode="NON_PERSISTENT").status == 200
    assert http.get("queue://q").body == b"a"
    http = web.restart().http()
    assert http.post("queue://q", "again", **{"dedup-id": "a"}).status == 200
    assert [http.get("queue://q").body for _ in range(3)] == [b"b", b"c", b""]


def test_each_answer_follows_a_sync(web):
    web.start()
    trace = web.folder / "trace"
    with subprocess.Popen(["strace", "-f", "-p", str(web.process.pid), "-o", trace, "-e",
                           "trace=fdatasync,fsync,read,write"], stderr=subprocess.PIPE) as tracer:
        assert b"attached" in tracer.stderr.readline()
        http = web.http()
        assert http.post("queue://q", "x").status == http.get("queue://q").status == 200
        tracer.terminate()
    events = " ".join(re.findall(r'"POST|"GET|sync(?=.*= 0$)|HTTP/1.1 200', trace.read_text(), re.M))
    assert re.search(r'"POST( sync)+ HTTP/1.1 200( sync)* "GET( sync)+ HTTP/1.1 200', events), events


def test_a_waiting_get_is_answered_when_a_message_comes(web):
    http = web.start().http()
    web.await_consumers("Queue.q",
                        lambda: http.write("GET", url_of("queue://q"), {"selector": "n = 2"}))
    web.connect().send("/queue/q", "one", n=1).send("/queue/q", "two", n=2)
    assert http.read().body == b"two"
    assert http.get("queue://q", readTimeout=20).body == b"one"
    assert http.get("queue://q", readTimeout=20).status == 204


def test_a_client_that_hangs_up_or_has_no_cookies_strands_nothing(web):
    http = web.start().http()
    web.await_consumers("Queue.q", lambda: http.write("GET", url_of("queue://q")))
    web.await_consumers("Queue.q", http.close)
    web.connect().send("/queue/q", 1, 2, 3, group="g")
    idlers = [web.http() for _ in range(3)]
    answers = [idler.get("queue://q") for idler in idlers]
    assert [answer.body for answer in answers] == [b"1", b"2", b"3"]
    assert not any("JMSRedelivered" in answer.headers for answer in answers)


def test_pipelined_requests_are_answered_in_order(web):
    http = web.start().http()
    look = http.encode("GET", url_of("queue://q", readTimeout=0))
    http.socket.sendall(b"".join(
        http.encode("POST", url_of("queue://q"), body=b"%d" % i) + 2 * look + http.encode("GET", "/x")
        for i in range(50)))
    for i in range(50):
        answers = [http.read() for _ in range(4)]
        assert [answer.status for answer in answers] == [200, 200, 204, 404]
        assert answers[1].body == b"%d" % i


def test_a_topic_is_followed_under_a_cookie_or_a_client_id(web):
    http = web.start().http()
    first = http.get("news")
    assert re.fullmatch("JSESSIONID=[0-9a-f]{32}; .*HttpOnly.*", first.headers["Set-Cookie"])
    assert cookie_of(first) != cookie_of(http.get("news"))
    assert http.get("news", {"selector": "n > 1"}, clientId="c").status == 204
    for n in (1, 2, 3):
        http.post("news", str(n), n=n)
    assert [web.http().get("news", cookie_of(first)).body for _ in range(4)] == [b"1", b"2", b"3",
                                                                                 b""]
    assert http.get("news", {"selector": "n > 2"}, clientId="c").status == 409
    assert http.get("news", clientId="c").body == b"2"
    assert http.post("news", "", clientId="c", action="unsubscribe").body == b"Unsubscribed"
    assert http.get("news", clientId="c", oneShot="true").status == 204
    http.post("news", "unheard")
    assert http.get("news", clientId="c").status == 204


def test_a_subscriber_that_hangs_up_loses_nothing_and_an_unsubscribe_ends_a_wait(web):
    leaver, stayer, http = web.start().http(), web.http(), web.http()
    web.await_consumers("Topic.t", lambda: leaver.write("GET", url_of("t", clientId="c")))
    leaver.close()
    assert http.get("t", clientId="c").status == 204
    http.post("t", "kept")
    assert http.get("t", clientId="c").body == b"kept"
    web.await_consumers("Topic.u", lambda: stayer.write("GET", url_of("u", clientId="c")))
    http.post("u", "", clientId="c", action="unsubscribe")
    assert stayer.read().status == 410


def test_subscriptions_are_limited_and_the_unclaimed_make_way(web):
    http = web.start("http: {max_sessions: 2}").http()
    assert [http.get("t").status for _ in range(5)] == [204] * 5
    assert [http.get("t", clientId=name).status for name in "abca"] == [204, 204, 503, 204]


def test_an_idle_subscription_expires(web):
    web.start("http: {max_sessions: 1, session_time: 50ms}").http().get("t", clientId="a")
    wait_until(lambda: web.http().get("t", clientId="b").status == 204)


def test_a_subscriber_that_fell_behind_is_told(web):
    http = web.start("memory: 1MiB").http()
    http.get("t", clientId="c")
    assert {http.post("t", "x" * 50_000).status for _ in range(10)} == {200}
    assert [http.get("t", clientId="c").status for _ in range(2)] == [410, 204]


def test_a_sender_waits_for_room(web):
    sender, reader = web.start("memory: 1MiB").http(), web.http()
    bodies = [b"%06d" % i * 10_000 for i in range(60)]
    requests = b"".join(sender.encode("POST", url_of("queue://q"), body=body) for body in bodies)
    writer = threading.Thread(target=sender.socket.sendall, args=[requests])
    writer.start()
    assert [reader.get("queue://q", readTimeout=20_000).body for _ in bodies] == bodies
    assert {sender.read().status for _ in bodies} == {200}
    writer.join()


def test_rights_and_subscriptions_follow_the_user_of_each_request(web):
    http = web.start(users("read: t")).http(login=None)
    ann, root = ({"Authorization": basic(login)} for login in ("ann:s\u00e9same", "root:r"))
    cookie = cookie_of(http.get("t", root))
    http.get("t", root, clientId="c")
    assert [http.post("t", "x", who).status for who in (ann, root)] == [403, 200]
    assert http.get("t", {**ann, **cookie}).status == http.get("t", ann, clientId="c").status == 204
    assert http.get("t", {**root, **cookie}).body == http.get("t", root, clientId="c").body == b"x"
    assert http.get("queue://q", ann).status == 403
    assert http.get("t", {**ann, "Host": "broker.example"}).status == 204
    for login in (None, basic("admin:admin"), basic("ann:guess"), basic("guess"), "Bearer guess"):
        answer = http.get("t", {"Authorization": login})
        assert answer.status == 401 and answer.headers["WWW-Authenticate"].startswith("Basic ")
    assert not re.search("guess|same|Z3Vlc3", web.log())


@pytest.mark.parametrize("config", ["", "anonymous: true"])
def test_with_no_users_the_login_is_admin_admin(web, config):
    web.start(config)
    logins = [None, "admin:", "root:admin", "admin:admin"]
    assert [web.http(login).post("t", "x").status for login in logins] == [401, 401, 401, 200]


def test_a_foreign_page_can_neither_send_nor_consume(web):
    http = web.start(f"origins: [{PAGE}]").http()
    own = f"http://{http.usual['Host']}"
    http.post("queue://q", "mine")
    for headers in [
            {"Origin": "https://evil.example"}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"},
            {"Origin": PAGE + ".evil.example"}, {"Origin": own + ".evil.example"},
            {"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site", "Referer": own},
            {"Referer": f"https://evil.example/{own}"}, {"Referer": PAGE + "/"}, BROWSER,
            {"Sec-Fetch-Site": "none"}, {"Host": "evil.example"},
            {"Host": "127.0.0.1.evil.example"},
            {"Host": "evil.example", "Origin": "http://evil.example",
             "Sec-Fetch-Site": "same-origin"}]:
        for answer in (web.http().get("queue://q", headers),
                       web.http().post("queue://q", "x", headers)):
            assert answer.status == 403, headers
            assert "Access-Control-Allow-Origin" not in answer.headers
    assert [http.get("queue://q").body for _ in range(2)] == [b"mine", b""]
    for headers in [
            {"Origin": own, "Sec-Fetch-Site": "same-origin", **BROWSER},
            {"Referer": own + "/a", **BROWSER},
            {"Sec-Fetch-Site": "same-origin", **BROWSER}, {"X-Requested-With": "me", **BROWSER},
            {"User-Agent": "Mozilla/5.0 (Windows NT 10.0) PowerShell/7.4"}, {"Host": "localhost:1"},
            {"Host": "[::1]:1"}, {"Host": "app.example:8161"}]:
        assert http.get("queue://q", headers).status == 204, headers


def test_a_listed_page_gets_cors(web):
    http = web.start(f"origins: [{PAGE}]").http()
    page = {"Origin": PAGE, "Sec-Fetch-Site": "cross-site", **BROWSER}
    asking = {"Authorization": None, "Access-Control-Request-Headers": "authorization"}
    allowed = http.call("OPTIONS", url_of("queue://q"), {**page, **asking})
    assert allowed.status == 204
    assert allowed.headers["Access-Control-Allow-Headers"] == "authorization"
    assert http.call("OPTIONS", url_of("queue://q"),
                     {**asking, "Origin": "https://b.example"}).status == 405
    http.post("queue://q", "x", page, colour="red")
    headers = http.get("queue://q", page).headers
    assert headers["Access-Control-Allow-Origin"] == PAGE
    assert {"id", "colour"} < set(headers["Access-Control-Expose-Headers"].split(", "))


@pytest.mark.parametrize("origin",
                         ["'*'", "app.example", "https://app.example/", "https://*.example"])
def test_an_origin_that_could_never_match_is_refused(tmp_path, origin):
    (tmp_path / "broker.yaml").write_text(f"origins: [{origin}]")
    done = mqlabd("--config", "broker.yaml", "--listen", "http://127.0.0.1:0", cwd=tmp_path)
    assert done.returncode == 2 and "broker.yaml:1:11: an origin is" in done.stderr


def test_a_message_can_neither_add_a_header_nor_run_in_a_browser(web):
    http = web.start().http()
    properties = {"a\r\nb: c": " x\r\nEvil: 100%\0", "Set-Cookie": "a=b", "content-type": "text/html",
                  "Transfer-Encoding": "chunked", "Refresh": "0", "id": "mine"}
    http.post("queue://q", "<script>", {"Content-Type": "text/html"}, JMSType="\n\n", **properties)
    got = http.get("queue://q", clientId="c")
    assert not {"Evil", "b", *properties} - {"id"} & set(got.headers)
    assert {*properties.items(), ("JMSType", "\n\n")} < {
        (unquote(name), unquote(value)) for name, value in got.headers.items()}
    assert got.headers["Content-Type"] == "application/xml"
    assert got.headers["Content-Security-Policy"].startswith("sandbox;")
    assert got.headers["X-Content-Type-Options"] == "nosniff"
    http.post("queue://q", "<html/>")
    got = http.get("queue://q", xml="true")
    assert got.headers["Content-Type"] == "application/xml"
    assert got.headers["Content-Security-Policy"].startswith("sandbox;")


def test_expect_chunks_head_and_http_1_0(web):
    http = web.start().http()
    waiting = {"Expect": "100-continue", "Transfer-Encoding": "chunked"}
    assert web.http("no:body").call("POST", url_of("queue://q"), waiting).status == 401
    assert http.call("POST", url_of("queue://q"), waiting).status == 100
    http.socket.sendall(b"1\r\n\xff\r\n2\r\n\0b\r\n0\r\n\r\n")
    assert http.read().status == 200
    assert http.write("HEAD", url_of("queue://q")).read(has_body=False).status == 405
    request = http.encode("GET", url_of("queue://q"), {"Host": None})
    http.socket.sendall(request.replace(b"HTTP/1.1", b"HTTP/1.0"))
    got = http.read()
    assert (got.body, got.headers["Content-Type"]) == (b"\xff\0b", "application/octet-stream")
    assert http.read() is None


def test_bad_requests_get_their_own_refusals_and_store_nothing(web):
    web.start("max_message_size: 1000B")
    queue = url_of("queue://q")
    for status, *request in [
            (400, "GET", "/api/message"), (400, "GET", "/api/message/q?type=fifo"),
            (400, "GET", queue + "&readTimeout=soon"), (400, "GET", queue, {"selector": "a =="}),
            (400, "GET", "/api/message/t", {"selector": "a =="}), (400, "GET", queue, {"Host": None}),
            (400, "GET", url_of("t", clientId="c" * 2000)),
            (400, "POST", url_of("queue://a.*"), {}, b"x"),
            (400, "POST", queue + "&JMSPriority=10", {}, b"x"),
            (400, "POST", queue, FORM, b'{"a": 1}'),
            (400, "POST", queue + "&JMSDeliveryMode=maybe", {}, b"x"),
            (400, "POST", queue + "&a=1" * 1000, {}, b"x"),
            (400, "POST", queue, {"Content-Length": -1}),
            (400, "POST", queue, {"Transfer-Encoding": "chunked"}, b"0\r\n\r\n"),
            (400, "GET\0", queue),
            (404, "GET", "/api/messages"), (405, "PUT", queue, {}, b"x"),
            (413, "POST", queue, {}, b"x" * 1001), (413, "POST", queue, FORM, b"body=" + b"x" * 1001),
            (413, "POST", queue, {"Content-Length": 2**63, "Expect": "100-continue"}),
            (414, "GET", queue + "x" * 2**20), (417, "POST", queue, {"Expect": "miracles"}),
            (431, "GET", queue, {f"h{i}": i for i in range(1000)}),
            (431, "GET", queue, {"h": "x" * 2**20})]:
        answer = web.http().call(*request)
        assert answer.status == status and answer.body, repr(request)[:200]
    assert web.http().get("queue://q").status == 204
    assert web.http().call("POST", queue, FORM, b"body=" + b"%41" * 1000).status == 200


def test_slow_and_surplus_clients_are_turned_away(web):
    silent = web.start("login_time: 300ms\nhttp: {request_time: 300ms}").http()
    slow = web.http().write("POST", url_of("queue://q"), {"Content-Length": 2})
    assert slow.read().status == 408 and slow.read() is None and silent.read() is None
    assert web.http().get("queue://q", readTimeout=700).status == 204
    web.stop()
    first = web.start("max_connections: 1").http()
    assert first.get("queue://q").status == 204 and web.http().read().status == 503


def test_the_broker_stops_cleanly_while_requests_wait(web):
    on_queue, on_topic = web.start().http(), web.http()
    web.await_consumers("Queue.q", lambda: on_queue.write("GET", url_of("queue://q")))
    web.await_consumers("Topic.t", lambda: on_topic.write("GET", url_of("t")))
    web.stop()
    assert on_queue.read() is None and on_topic.read() is None
