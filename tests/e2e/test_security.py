"""TLS, logins and rights."""
import functools
import itertools
import socket
import ssl
import stat
import subprocess

import pytest

from tests.certificates import issue
from tests.support import BUILD, Broker, Client, mqlab, wait_until

TLS = "tls: {certificate: server.pem, key: server.key}\n"
SCENARIO = """
clients:
  shop: {send: {to: queue/q, messages: 300, size: 20KiB}}
  worker: {receive: {from: queue/q}}
"""


def mqlabd(*arguments, **options):
    return subprocess.run([BUILD / "mqlabd", *arguments], capture_output=True, text=True, timeout=30,
                          **options)


@functools.cache
def hashed(password):
    return mqlabd("--hash-password", input=password + "\r\n").stdout.strip()


def users(rights):
    return (f"users:\n  ann: {{password: {hashed('sésame')}, {rights}}}\n"
            f"  root: {{password: {hashed('r')}, read: '>', write: '>', admin: '>'}}\n")


def log_in(broker, login="ann", passcode="sésame", **headers):
    return broker.connect(headers={"login": login, "passcode": passcode, **headers})


@pytest.fixture
def secure(tmp_path):
    issue(tmp_path, "server")
    broker = Broker(tmp_path, ("stomp+ssl", "ssl", "mqtt+ssl", "amqp+ssl", "https", "wss"))
    yield broker
    broker.stop()


def test_only_the_right_password_logs_in_and_none_is_logged(stopped_broker):
    broker = stopped_broker.start(users("read: q"))
    for login, passcode, answer in [("ann", "guess", "ERROR"), ("ann", "sésame", "CONNECTED"),
                                    ("ann", "guess", "ERROR"), ("ann", "", "ERROR"),
                                    ("sésame", "ann", "ERROR"), ("ann", "sésame", "CONNECTED")]:
        assert log_in(broker, login, passcode).greeting.command == answer
    assert "needs a user name" in broker.connect().greeting["message"]
    assert "guess" not in broker.log() and "sésame" not in broker.log()
    assert stat.S_IMODE((broker.folder / "data").stat().st_mode) == 0o700


def log_in_from(broker, host, passcode):
    """The answer's header `message`, which a success does not have."""
    with socket.create_connection(("127.0.0.1", broker.port), 20, (host, 0)) as stream:
        stream.sendall(f"CONNECT\nlogin:ann\npasscode:{passcode}\n\n\0DISCONNECT\n\n\0".encode())
        return stream.makefile().read().partition("\nmessage:")[2].partition("\n")[0]


def test_guessing_is_slowed_after_a_success_too_and_locks_out_no_known_host(stopped_broker):
    broker = stopped_broker.start(users("read: q"))
    assert log_in_from(broker, "127.0.0.1", "sésame") == ""

    def even_the_right_one_is_refused():
        log_in_from(broker, "127.0.0.2", next(guesses))
        return "too many wrong" in log_in_from(broker, f"127.0.0.{3 + next(guesses) % 250}", "sésame")
    guesses = itertools.count()
    assert any(even_the_right_one_is_refused() for _ in range(100))
    assert log_in_from(broker, "127.0.0.1", "sésame") == ""
    wait_until(lambda: log_in_from(broker, "127.0.0.2", "sésame") == "")


def test_a_client_with_an_outdated_password_locks_out_nobody(stopped_broker):
    broker = stopped_broker.start(users("read: q"))
    for _ in range(30):
        assert "password is wrong" in log_in_from(broker, "127.0.0.1", "outdated")
    assert log_in_from(broker, "127.0.0.1", "sésame") == ""


RIGHTS = "read: [queue/in.*, topic/news.>, queue/Consumer.ann.>, topic/VirtualTopic.a], write: out"


@pytest.mark.parametrize("command, allowed, refused", [
    ("SEND", ["/queue/out", "/topic/out", "/queue/out,/topic/out"],
     ["/queue/in.a", "/queue/out,/queue/in.a", "/queue/out,topic://news", "/remote-temp-queue/x"]),
    ("SUBSCRIBE", ["/queue/in.a", "/queue/in.*", "/topic/news.*.a", "/topic/news.>",
                   "/queue/Consumer.ann.VirtualTopic.a", "/topic/ActiveMQ.Advisory.TempQueue"],
     ["/queue/in.>", "/queue/*.a", "/topic/>", "/topic/in.a", "/queue/in.a,/queue/out",
      "/queue/Consumer.ann.VirtualTopic.b", "/queue/Consumer.ann.VirtualTopic.*", "/temp-queue/t",
      "/topic/ActiveMQ.Advisory.Connection"]),
])
def test_rights_hold_however_a_destination_is_named(stopped_broker, command, allowed, refused):
    broker = stopped_broker.start(users(RIGHTS))
    for destination in allowed + refused:
        answer = log_in(broker).call(command, {"destination": destination, "id": "1"})
        assert ("may not" in answer.get("message", "")) == (destination in refused), destination


def test_the_right_to_everything_leaves_out_advisories_and_the_scheduler(stopped_broker):
    broker = stopped_broker.start(users("read: '>', write: '>'"))
    log_in(broker).subscribe("/temp-queue/t").subscribe("/topic/>", id="2")
    for command, name in [("SUBSCRIBE", "ActiveMQ.>"), ("SUBSCRIBE", "ActiveMQ.*.Connection"),
                          ("SEND", "ActiveMQ.Scheduler.Management")]:
        answer = log_in(broker).call(command, {"destination": f"/topic/{name}", "id": "1"})
        assert "may not" in answer["message"]


def test_a_client_id_gives_no_power_over_anothers_subscription(stopped_broker):
    broker = stopped_broker.start(users("read: topic/mine"))
    owner = log_in(broker, "root", "r", **{"client-id": "c"}).subscribe("/topic/secret", durable="d")
    owner.must("UNSUBSCRIBE", {"id": "1"}).send("/topic/secret", "kept").must("DISCONNECT")
    for command in ("SUBSCRIBE", "UNSUBSCRIBE"):
        headers = {"destination": "/topic/mine", "id": "1", "activemq.subscriptionName": "d"}
        assert "may not" in log_in(broker, **{"client-id": "c"}).call(command, headers)["message"]
    again = log_in(broker, "root", "r", **{"client-id": "c"}).subscribe("/topic/secret", durable="d")
    assert again.bodies() == ["kept"]


def test_anonymous_clients_have_the_rights_that_are_given_them(stopped_broker):
    broker = stopped_broker.start(users("read: q") + "anonymous: {write: queue/q}")
    assert "may not" in broker.connect().send("q", "x").call("SEND", {"destination": "r"})["message"]
    assert log_in(broker, passcode="guess").greeting.command == "ERROR"


def test_a_silent_client_is_dropped(stopped_broker):
    assert "did not log in" in Client(stopped_broker.start("login_time: 50ms").port).read()["message"]


@pytest.mark.parametrize("config, listen, explanation", [
    ("", "stomp://0.0.0.0:0", "anonymous: true"),
    ("", "ssl://127.0.0.1:0", "TLS needs"),
    ("tls: {certificate: none.pem}", "ssl://127.0.0.1:0", "none.pem: No such file"),
    ("users: {ann: {password: hunter2}}", "stomp://127.0.0.1:0", "--hash-password"),
    ("users: {ann: hunter2}", "stomp://127.0.0.1:0", "expected a map"),
    ("users: {ann: {read: q}}", "stomp://127.0.0.1:0", "needs a `password`"),
    ("anonymous: {read: sensors/#}", "stomp://127.0.0.1:0", "divided by dots"),
])
def test_unsafe_or_wrong_settings_are_explained(tmp_path, config, listen, explanation):
    (tmp_path / "c.yaml").write_text(config)
    done = mqlabd("--config", "c.yaml", "--listen", listen, cwd=tmp_path)
    assert done.returncode == 2 and explanation in done.stderr and "hunter2" not in done.stderr


@pytest.mark.parametrize("scheme", ["stomp+ssl", "ssl"])
def test_a_scenario_runs_over_tls_with_a_login(secure, run, scheme):
    secure.start(TLS + users("read: '>', write: '>', admin: '>'"))
    url = f"{scheme}://ann:s%C3%A9same@localhost:{secure.ports[scheme]}?ca=authority.pem"
    assert run(SCENARIO, "--on", url)["clients"]["worker"]["received"] == 300
    assert not any(b"same" + b"@" in path.read_bytes() or "sésame".encode() in path.read_bytes()
                   for path in (secure.folder / "out").iterdir() if path.is_file())


@pytest.mark.parametrize("alternatives, query, explanation", [
    ("IP:127.0.0.1", "", "unable to get local issuer"),
    ("DNS:elsewhere.test", "?ca=authority.pem", "mismatch"),
])
def test_a_scenario_client_verifies_the_broker(secure, alternatives, query, explanation):
    issue(secure.folder, "server", alternatives)
    (secure.folder / "s.yaml").write_text(SCENARIO)
    done = mqlab("run", "s.yaml", "--on", secure.start(TLS).url("ssl") + query, cwd=secure.folder)
    assert done.returncode == 3 and explanation in done.stderr


def test_a_client_certificate_logs_in(secure, run):
    issue(secure.folder, "device")
    issue(secure.folder, "forged", authority="stranger")
    secure.start("tls: {certificate: server.pem, key: server.key, client_authority: authority.pem}\n"
                 "users: {device: {certificate: true, read: '>', write: '>'},\n"
                 "        forged: {certificate: true, read: '>', write: '>'}}")
    url = secure.url("stomp+ssl") + "?ca=authority.pem"
    run(SCENARIO, "--on", url + "&cert=device.pem&key=device.key")
    for query in ("", "&cert=forged.pem&key=forged.key"):
        assert mqlab("run", "scenario.yaml", "--on", url + query, cwd=secure.folder).returncode == 3


def test_every_listener_speaks_tls_and_shrugs_off_plain_text(secure):
    context = ssl.create_default_context(cafile=secure.start(TLS).folder / "authority.pem")
    for port in secure.ports.values():
        with socket.create_connection(("127.0.0.1", port), timeout=20) as plain:
            plain.sendall(b"CONNECT\n\n\0")
            assert b"CONNECTED" not in plain.makefile("rb").read()
        with context.wrap_socket(socket.create_connection(("127.0.0.1", port), timeout=20),
                                 server_hostname="localhost") as wrapped:
            assert wrapped.version() == "TLSv1.3"
