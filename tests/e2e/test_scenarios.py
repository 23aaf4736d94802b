"""The scenario language, on the simulation and on real processes."""
import codecs
import json
import re
import signal
import socket
import subprocess

import pytest
from pytest import approx

from tests.certificates import issue
from tests.e2e.test_security import TLS, users
from tests.e2e.test_simulation import ON_PLATFORM, PLATFORM
from tests.support import ACKS, BUILD, BUNDLED, PROTOCOLS, ROOT, Broker, mqlab, wait_until

SMALL = """clients:
  shop: {send: {to: queue/q, messages: 10}}
  worker: {receive: {from: queue/q}}
"""


def test_settings_for_a_pattern_are_no_misspelling_of_a_queue_that_it_matches(run):
    run("""brokers: {main: {queues: {"jobs.*": {max_deliveries: 1}}}}
clients:
  shop: {send: {to: queue/jobs.a, messages: 10}}
  worker: {receive: {from: queue/jobs.a, reject: 100%}}
expect: [{dead_lettered: {exactly: 10}}, {redelivered: {by: worker, exactly: 0}}]
""")


def test_a_name_that_is_both_bundled_and_ones_own_file_is_not_guessed_at(tmp_path):
    (tmp_path / "failover.yaml").write_text(SMALL)
    done = mqlab("run", "failover", cwd=tmp_path)
    assert done.returncode == 2 and "failover.yaml" in done.stderr and "bundled" in done.stderr
    assert "worker" in mqlab("run", "failover.yaml", cwd=tmp_path).stdout
    assert mqlab("run", "failover", "--out", tmp_path, cwd=ROOT / "scenarios").returncode == 0


@pytest.mark.parametrize("name", BUNDLED)
def test_the_bundled_scenarios_pass_in_simulation(run, name):
    results = [run(name, "--set", f"protocol={protocol}") for protocol in PROTOCOLS]
    assert len({result["trace_hash"] for result in results}) == len(PROTOCOLS)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("name", BUNDLED)
def test_the_bundled_scenarios_hold_on_real_processes(tmp_path, name, protocol):
    """All but what would judge this machine's load: bounds on speed, and an overtaking that needs
    the overtaken message to be reached before it expires. The next test has one that can wait."""
    done = mqlab("run", name, "--on", "native", "--set", f"protocol={protocol}", "--out", "out",
                 "--json", cwd=tmp_path)
    result = json.loads(done.stdout)
    assert {check["verdict"] for check in result["checks"].values()} <= {"pass", "not_exercised"}
    unmet = [each["expected"] for each in result["expectations"] if each["verdict"] != "pass"]
    by_speed = "latency|backlog|/s|priority_overtake"
    assert all(re.search(by_speed, expected) for expected in unmet), unmet
    assert done.returncode == int(bool(unmet)) and "mqlabd" not in result["summary"]
    assert result["skipped_faults"] == [] and not list((tmp_path / "out").glob("brokers-*"))


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_urgent_messages_overtake_on_real_processes(run, protocol):
    """The worker needs two round trips for what takes the sender one, so a backlog must form."""
    run(f"""
defaults: {{protocol: {protocol}}}
clients:
  shop: {{send: {{to: queue/q, messages: 60, window: 1, priority: [1, 7], persistent: false}}}}
  worker:
    start: 200ms
    receive: {{from: queue/q, prefetch: 1, work: 10ms}}
    forward: {{to: queue/r}}
expect: {{witnessed: priority_overtake}}
""", "--on", "native")


@pytest.mark.parametrize("ack, protocol", [
    (ack, protocol) for ack in ACKS for protocol in [*PROTOCOLS, "amqp"]
    if ack != "xa" or protocol in ("openwire", "mixed")])
def test_each_ack_mode_carries_a_pipeline_through_crashes(run, ack, protocol):
    result = run(f"""
defaults: {{protocol: {protocol}}}
clients:
  shop: {{send: {{to: queue/a, rate: 500/s, messages: 1000, transaction: 7}}}}
  relay:
    count: 2
    receive: {{from: queue/a, ack: {ack}, work: 5ms, prefetch: 20}}
    forward: {{to: queue/b}}
  sink: {{receive: {{from: queue/b}}}}
timeline: [{{at: 0.5s, crash: relay.1, for: 100ms}}, {{at: 1.5s, power_cut: main, for: 100ms}}]
""")
    received = result["clients"]["sink"]["received"]
    assert {"immediate": received < 1000, "transacted": received == 1000,
            "xa": received == 1000}.get(ack, received >= 1000)
    assert result["checks"]["atomicity"]["verdict"] == "pass"


def test_ten_thousand_devices_reach_both_queues_of_a_virtual_topic(run):
    clients = run("iot-telemetry", "--set", "for=3s", "--set", "at_least=5000")["clients"]
    sent = sum(clients[fleet]["sent"] for fleet in ("meter", "truck", "buoy"))
    assert clients["billing"]["received"] == clients["alerting"]["received"] == approx(sent, abs=20)


EVERY_WIRE = ["protocol: stomp", "protocol: openwire", "protocol: amqp", "protocol: rest",
              "protocol: mqtt", "protocol: mqtt, mqtt: {version: 3.1.1, qos: 2}"]


@pytest.mark.parametrize("target, network", [("sim", "split: true"), ("sim", "websocket: true"),
                                             ("native", "")])
def test_every_protocol_hears_every_other(run, tmp_path, target, network):
    clients = run(f"network: {{{network}}}\nclients:\n" + "".join(
        f"  from{n}: {{{wire}, send: {{to: topic/a.b, messages: 20, size: 3KiB}}}}\n"
        f"  to{n}: {{{wire}, receive: {{from: topic/a.b}}}}\n" for n, wire in enumerate(EVERY_WIRE)),
        "--on", target)["clients"]
    assert [clients[f"to{n}"]["received"] for n in range(6)] == [120] * 6
    assert ("listening on ws:" in (tmp_path / "out/broker.log").read_text()) == ("web" in network)


@pytest.mark.parametrize("qos, repeats", [(1, True), (2, False)])
def test_only_qos_2_keeps_a_resend_from_arriving_twice(run, tmp_path, qos, repeats):
    result = run(f"""
network: {{latency: 20ms}}
defaults: {{protocol: mqtt, mqtt: {{qos: {qos}}}}}
clients:
  device: {{send: {{to: topic/t, rate: 200/s, messages: 300}}}}
  display: {{receive: {{from: topic/t, durable: true}}}}
timeline: [{{at: 500ms, disconnect: device, for: 0s}}]
expect: [received: {{by: display, exactly: 300}}, witnessed: resend]
""", "--history")
    arrivals = (tmp_path / "out/history.jsonl").read_text().count('"receive"')
    assert (arrivals > 300) == repeats and result["checks"]["duplicates"]["verdict"] == "pass"
    assert mqlab("check", "out/history.jsonl", cwd=tmp_path).returncode == 0


def test_a_virtual_topics_queue_is_owed_its_copies(run):
    result = run("""
brokers: {main: {sync: never}}
clients:
  device: {start: 1s, send: {to: topic/VirtualTopic.t, messages: 10}}
  worker: {stop: 500ms, receive: {from: queue/Consumer.a.VirtualTopic.t}}
timeline: [{at: 1100ms, power_cut: main, for: 100ms}]
expect: [violates: durability]
""")
    assert result["checks"]["durability"]["violations"] == 10


def test_a_selector_reads_text_as_a_number_only_for_stomp(run, tmp_path):
    clients = run("""
defaults: {receive: {from: topic/t, selector: n = 1}}
clients:
  text: {protocol: stomp, send: {to: topic/t, messages: 1, properties: {n: 1}}}
  number: {protocol: openwire, send: {to: topic/t, messages: 10, properties: {n: 1}}}
  quoted: {protocol: openwire, send: {to: topic/t, messages: 100, properties: {n: "1"}}}
  lenient: {protocol: stomp, receive: {}}
  strict: {protocol: openwire, receive: {}}
""", "--history")["clients"]
    assert (clients["lenient"]["received"], clients["strict"]["received"]) == (111, 10)
    assert mqlab("check", "out/history.jsonl", cwd=tmp_path).returncode == 0


@pytest.mark.parametrize("protocol", [*PROTOCOLS, "amqp"])
@pytest.mark.parametrize("persistent", ["true", "false"])
def test_a_poison_message_has_its_deliveries_and_is_dead_lettered(run, protocol, persistent):
    clients = run(f"""
defaults: {{protocol: {protocol}}}
brokers: {{main: {{queues: {{q: {{max_deliveries: 3, dead_letter: dead}}}}}}}}
clients:
  shop: {{send: {{to: queue/q, messages: 10, persistent: {persistent}}}}}
  worker: {{count: 2, receive: {{from: queue/q, reject: 100%}}}}
  auditor: {{receive: {{from: queue/dead}}}}
""")["clients"]
    assert (clients["worker"]["redelivered"], clients["auditor"]["received"]) == (20, 10)


def test_schedules_shares_and_parameters(run):
    result = run("""
params: {rate: 1/s, work: {uniform: 1ms..3ms}, kind: a}
clients:
  steady: {start: 1s, stop: 3s, send: {to: queue/$kind, rate: $rate, properties: {n: [1, 2]}}}
  bursty: {send: {to: queue/b, rate: 100/s, for: 1s, arrivals: bursts, burst: 50}}
  odd: {receive: {from: queue/a, selector: n = 1, reject: 20%}}
  slow: {receive: {from: queue/b, work: $work}}
""", "--set", "rate=1000/s")
    clients = result["clients"]
    assert clients["steady"]["sent"] == 2000 and clients["odd"]["received"] == approx(1000, abs=90)
    assert clients["odd"]["rejected"] == approx(200, abs=50)
    assert result["destinations"]["queue/a"]["left"] == 2000 - clients["odd"]["received"]
    assert result["destinations"]["queue/b"]["peak_backlog"] >= 49
    assert result["duration_s"] == approx(3, abs=0.01)


def test_requests_time_out_and_replies_find_their_asker_in_a_shared_queue(run):
    clients = run("""
clients:
  asker: {count: 2, request: {to: queue/ask, reply_to: queue/answers, messages: 20, window: 1}}
  ignored: {request: {to: queue/void, messages: 3, timeout: 1s}}
  oracle: {reply: {from: queue/ask, work: 10ms}}
""")["clients"]
    assert clients["asker"]["received_by_instance"] == [20, 20]
    assert clients["asker"]["latency_us"]["p50"] == approx(20_000, rel=0.05)
    assert (clients["asker"]["timeouts"], clients["ignored"]["timeouts"]) == (0, 3)


@pytest.mark.parametrize("expectation", [
    "latency: {to: worker, p99: 1us}", "latency: {to: worker, max: 1h, during: 5s..6s}",
    "backlog: {of: queue/q, at_most: 0}", "throughput: {by: worker, at_least: 1M/s}",
    "received: {by: worker, exactly: 9}", "witnessed: redelivery", "violates: ordering"])
def test_an_unmet_expectation_fails_the_run(run, expectation):
    [outcome] = run(f"{SMALL}expect:\n  - {expectation}", status=1)["expectations"]
    assert outcome["verdict"] == "fail"


@pytest.mark.parametrize("text, message", [
    (SMALL.replace("messages", "mesages"), "s.yaml:2:30: unknown key 'mesages'; did you mean "
                                           "'messages'?"),
    (SMALL.replace("from: queue/q", "from: q"), "3:28: 'q' needs its kind"),
    (SMALL.replace("messages: 10", "for: 5 sek"), "2:35: unknown unit 'sek'; did you mean 's"),
    (SMALL.replace("10", "$cuont") + "params: {count: 1}", "did you mean 'count'?"),
    (SMALL.replace("10", "99999999999"), "must be at most 2,000,000,000"),
    (SMALL.replace("q}}", "q, ack: clinet}}"), "did you mean 'client'?"),
    (SMALL.replace("q}}", "q, ack: xa}}"), "3:42: stomp has no XA, which 'worker' needs"),
    (SMALL + "defaults: {protocol: mqtt}", "2:21: mqtt has no queues, which 'shop' needs"),
    (SMALL.replace("q}}", "q, ack: client}}") + "defaults: {protocol: rest}",
     "3:42: rest has no acknowledgements"),
    (SMALL.replace("10", "10, groups: 2") + "defaults: {protocol: rest}",
     "3:28: rest has no consumers that keep a group"),
    (SMALL + "defaults: {protocol: amqp, receive: {exclusive: true}}", "4:49: amqp has no exclusive"),
    (SMALL.replace("queue/", "topic/").replace("10", "10, properties: {n: 1}") +
     "defaults: {protocol: mqtt, mqtt: {version: 3.1.1}}", "mqtt 3.1.1 has no message properties"),
    (SMALL.replace("/q", "/Consumer.a.VirtualTopic.t"), "filled by its virtual topic"),
    (SMALL + "defaults: {protocol: [stomp, openwrie]}", "4:30: unknown protocol 'openwrie'; did"),
    (SMALL + "defaults: {openwire: {version: 13}}", "must be at most 12"),
    (SMALL.replace("10", "10, close_groups: 5%"), "no groups to close"),
    (SMALL.replace("q}}", "q, selector: a == 1}}"), "3:47: bad selector, at character 3"),
    (SMALL.replace("q}}", "q, durable: true}}"), "only a subscription to a topic"),
    (SMALL.replace("q}}", "q}, forward: {to: queue/q}}"), "in a circle"),
    (SMALL.replace("worker", "shop"), "3:3: 'shop' is given twice"),
    (SMALL.replace("  worker", "\tworker"), "indent with spaces"),
    (SMALL + "timeline: [{at: 1s, crash: mian}]", "4:28: unknown broker or client 'mian'; did"),
    (SMALL + "timeline: [{at: 1s, crash: worker.2}]", "worker.1 to worker.1"),
    (SMALL + "timeline: [{at: 1s, slow: main}]", "needs latency"),
    (SMALL + "expect: [witnessed: [redelivry]]", "did you mean 'redelivery'?"),
    (SMALL + "expect: [latency: {to: worker}]", "expects nothing"),
    (SMALL + "brokers: {main: {queues: {qq: {}}}}", "did you mean 'q'?"),
    ("", "'clients' is missing"),
    ("[" * 100000, "nested more than"),
    ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
     "expands to more than"),
    (ON_PLATFORM.replace("host: tokyo", "host: tokio"), "did you mean 'tokyo'?"),
    (ON_PLATFORM.replace("host: tokyo", "host: lima"), "SimGrid cannot use"),
    (ON_PLATFORM.replace("sites.xml", "s.yaml"), "SimGrid cannot"),
    (ON_PLATFORM.replace("sites.xml", "absent.xml"), "SimGrid cannot"),
], ids=lambda value: value[-24:])
def test_a_wrong_scenario_is_explained(tmp_path, text, message):
    (tmp_path / "s.yaml").write_text(text)
    (tmp_path / "sites.xml").write_text(PLATFORM)
    done = mqlab("run", "s.yaml", cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr
    assert done.stdout == "" and not (tmp_path / "results").exists()


def test_a_file_saved_another_way_gives_the_same_run(tmp_path):
    text = "about: caf\u00e9\n" + SMALL
    hashes = set()
    for data in [text.encode(), codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
                 text.encode("utf-16"), f"---\n{text}...\n".encode()]:
        (tmp_path / "s.yaml").write_bytes(data)
        hashes.add(json.loads(mqlab("run", "s.yaml", "--json", cwd=tmp_path).stdout)["trace_hash"])
    assert len(hashes) == 1
    (tmp_path / "s.yaml").write_bytes(text.encode("latin-1"))
    assert "s.yaml:1:" in mqlab("run", "s.yaml", cwd=tmp_path).stderr


def test_list_and_new(tmp_path):
    assert [line.split()[0] for line in mqlab("list", cwd=tmp_path).stdout.splitlines()] == sorted(
        [*BUNDLED, "failover", "iot-telemetry", "multi-site", "shop-day", "warehouse-outage"])
    assert mqlab("new", "mine", cwd=tmp_path).returncode == 0
    assert "results/mine-sim/report.html" in mqlab("run", "mine.yaml", cwd=tmp_path).stdout
    (tmp_path / "mine.yaml").write_text("edited")
    assert mqlab("new", "mine", cwd=tmp_path).returncode == 2
    assert (tmp_path / "mine.yaml").read_text() == "edited"
    assert "did you mean 'broker-outage'" in mqlab("run", "broker-outtage", cwd=tmp_path).stderr


def test_real_processes_suffer_every_fault_they_can(run):
    faults = ["stop: main", "pause: main", "isolate: main", "disconnect: main", "pause: worker",
              "power_cut: shop", "disk_full: main"]
    timeline = [f"{{at: {0.3 + n / 2}s, {fault}, for: 200ms}}" for n, fault in enumerate(faults)]
    result = run(SMALL.replace("messages: 10", "rate: 100/s, for: 4s") +
                 "defaults: {protocol: mixed}\n" +
                 f"timeline: [{', '.join(timeline)}]", "--on", "native")
    assert [fault["fault"] for fault in result["skipped_faults"]] == ["disk_full"]
    assert result["clients"]["worker"]["received"] == 400 and result["witnessed"]["reconnect"] >= 3


@pytest.fixture
def bilingual_broker(tmp_path):
    broker = Broker(tmp_path, ("stomp", "tcp"))
    yield broker.start()
    broker.stop()


@pytest.mark.parametrize("scheme", ["stomp", "tcp"])
def test_a_run_on_a_url_touches_nothing_else_and_leaves_nothing(bilingual_broker, run, tmp_path,
                                                                scheme):
    broker = bilingual_broker
    owner = broker.connect().send("/queue/q", "real").send("/queue/ActiveMQ.DLQ", "old")
    result = run("""
brokers: {main: {queues: {q: {dead_letter: graves}}}}
clients:
  shop: {send: {to: queue/q, messages: 50, properties: {n: [1, 2]}}}
  worker: {receive: {from: queue/q, selector: n = 1, reject: 100%}}
  auditor: {receive: {from: queue/graves}}
  news: {start: 200ms, send: {to: topic/t, messages: 5}}
  partner: {stop: 100ms, receive: {from: topic/t, durable: true}}
timeline: [{at: 0s, crash: main, for: 1s}]
expect: [witnessed: recovery]
""", "--on", broker.url(scheme).replace("//", "//me:secret@"))
    assert result["clients"]["auditor"]["received"] == result["clients"]["worker"]["received"] > 0
    assert len(result["skipped_faults"]) == 1 and result["expectations"][0]["verdict"] == "skipped"
    assert not any(b"secret" in path.read_bytes() for path in (tmp_path / "out").iterdir())
    assert owner.subscribe("/queue/q").subscribe("/queue/ActiveMQ.DLQ", id="2").bodies() == [
        "real", "old"]


@pytest.mark.parametrize("scheme", ["mqtt", "amqp", "http", "ws", "mqtt+ws", "mqtt+ssl", "amqp+ssl",
                                    "https", "wss"])
def test_each_scheme_runs_with_its_login(tmp_path, scheme):
    issue(tmp_path, "server")
    (tmp_path / "s.yaml").write_text(SMALL.replace("queue/", "topic/"))
    broker = Broker(tmp_path, (scheme,)).start(TLS + users("read: '>', write: '>', admin: '>'"))
    query = "?ca=authority.pem" if scheme.endswith(("s", "ssl")) and not scheme.endswith("ws") else ""
    try:
        let_in, refused = (
            mqlab("run", "s.yaml", "--json", "--on",
                  broker.url(scheme).replace("//", f"//ann:{password}@") + query, cwd=tmp_path)
            for password in ("s%C3%A9same", "wrong"))
    finally:
        broker.stop()
    assert let_in.returncode == 0 and json.loads(let_in.stdout)["clients"]["worker"]["received"] == 10
    assert refused.returncode == 3 and refused.stderr.count("\n") == 1


@pytest.mark.parametrize("scheme, arguments, status, message", [
    ("mqtt", [], 3, "s.yaml:2:21: mqtt has no queues, which 'shop' needs"),
    ("stomp", ["--broker", "rabbitmq"], 3, "s.yaml:3:47: RabbitMQ has no selectors"),
    ("stomp", ["--broker", "rabitmq"], 2, "did you mean 'rabbitmq'?"),
    ("stomp", ["--broker", "mine.yaml"], 2, "mine.yaml:2:9: unknown ability 'selector'; did")])
def test_what_a_target_lacks_is_said_before_connecting(tmp_path, scheme, arguments, status, message):
    (tmp_path / "s.yaml").write_text(SMALL.replace("q}}", "q, selector: n = 1}}"))
    (tmp_path / "mine.yaml").write_text("name: Mine\nlacks: [selector]")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        done = mqlab("run", "s.yaml", "--on", f"{scheme}://127.0.0.1:{listener.getsockname()[1]}",
                     *arguments, cwd=tmp_path)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert done.returncode == status and message in done.stderr


def test_an_unreachable_broker_is_one_line_and_status_3(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        done = mqlab("run", "broker-outage", "--on",
                     f"stomp://127.0.0.1:{closed.getsockname()[1]}", cwd=tmp_path)
    assert done.returncode == 3 and done.stderr.count("\n") == 1 and "refused" in done.stderr


def test_an_interrupted_run_reports_and_stops_its_broker(tmp_path):
    process = subprocess.Popen([BUILD / "mqlab", "run", "broker-outage", "--on", "native",
                                "--out", "out"], cwd=tmp_path, stdout=subprocess.DEVNULL)
    wait_until(lambda: list(tmp_path.glob("out/brokers-*/0/data/manifest")))
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 3
    assert "interrupted" in (tmp_path / "out/result.json").read_text()
    assert not list(tmp_path.glob("out/brokers-*"))
