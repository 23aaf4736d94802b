"""The scenarios and checkers against a broker that we did not write."""
import json

import pytest

from tests.activemq import accepts, activemq
from tests.java import java, javac
from tests.outages import outage_commands, words
from tests.support import ACKS, BUNDLED, ROOT, Client, mqlab


@pytest.fixture(scope="module")
def peer(tmp_path_factory):
    with activemq(tmp_path_factory.mktemp("activemq"), 'prioritizedMessages="true"') as broker:
        yield broker


def is_its_known_fault(scenario, name, check):
    """What a busy ActiveMQ really does now and then, when a consumer's connection is lost."""
    if (scenario, name) == ("order-processing", "groups"):
        return " ahead of " in check["happened"] and any(
            "marked as redelivered" in step["event"] for step in check["witness"])
    return (scenario, name) == ("partner-broadcast", "duplicates") and (
        "without the mark" in check["happened"])


@pytest.mark.parametrize("scheme", ["stomp", "tcp"])
@pytest.mark.parametrize("name", BUNDLED)
def test_the_bundled_scenarios_raise_no_false_alarm(peer, tmp_path, name, scheme):
    """Their bounds on latency and backlog are about speed, which is not judged here."""
    done = mqlab("run", name, "--on", peer.url(scheme), "--json", cwd=tmp_path)
    checks = json.loads(done.stdout)["checks"]
    for key, check in checks.items():
        assert check["verdict"] in ("pass", "not_exercised") or (
            check["verdict"] == "fail" and is_its_known_fault(name, key, check)), check
    assert checks["delivery"]["verdict"] == "pass"


def test_real_kills_lose_nothing_and_are_reported_as_they_happened(tmp_path):
    with activemq(tmp_path, "") as broker, outage_commands(broker) as commands:
        first = broker.process
        done = mqlab("run", "broker-outage", "--on", broker.url("tcp"), *words(commands), "--json",
                     cwd=tmp_path)
        assert first.poll() == -9 and accepts(broker.ports["tcp"])
    result = json.loads(done.stdout)
    _, crash, cut = result["faults"]
    assert result["skipped_faults"] == [] and "a kill" in cut["remark"]
    assert crash["for_s"] > 1 and cut["at_s"] >= round(crash["at_s"] + crash["for_s"], 9)
    checks = result["checks"]
    assert checks["durability"]["verdict"] == checks["delivery"]["verdict"] == "pass"
    # By default ActiveMQ does not store that it has delivered a message.
    assert "without the mark" in checks["duplicates"].get("happened", "without the mark")
    assert result["clients"]["till"]["confirmed"] == 2400


@pytest.mark.parametrize("scheme", ["stomp", "tcp"])
@pytest.mark.parametrize("ack", ACKS)
def test_each_ack_mode_raises_no_false_alarm_and_leaves_no_dead_letter(peer, run, ack, scheme):
    result = run(f"""
defaults: {{protocol: mixed}}
brokers: {{main: {{queues: {{a: {{max_deliveries: 2}}}}}}}}
clients:
  shop: {{send: {{to: queue/a, rate: 100/s, messages: 200, transaction: 3}}}}
  relay:
    count: 2
    receive: {{from: queue/a, ack: {ack}, work: 20ms, prefetch: 10, reject: 5%}}
    forward: {{to: queue/b}}
timeline: [{{at: 0.5s, crash: relay.1, for: 200ms}}, {{at: 1s, stop: relay.2, for: 200ms}}]
""", "--on", peer.url(scheme))
    assert result["destinations"]["queue/b"]["left"] > 100
    reader = Client(peer.ports["stomp"]).greet("1.2")
    assert reader.subscribe("/queue/ActiveMQ.DLQ").bodies() == []


def test_every_wire_option_is_understood_and_properties_keep_their_types(peer, run):
    clients = run("""
defaults: {receive: {from: topic/t, selector: "n = 1 AND x > 0.25 AND ok AND s = '1'"}}
clients:
  news:
    openwire: {compress: true, size_prefix: false}
    send: {to: topic/t, messages: 20, properties: {n: 1, x: 0.5, ok: true, s: "1"}}
  loose: {openwire: {tight: false, cache: false}, receive: {}}
  old: {openwire: {version: 6}, receive: {durable: true}}
  oldest: {openwire: {version: 1, size_prefix: false}, receive: {}}
  strict: {receive: {selector: s = 1}}
""", "--on", peer.url("tcp"))["clients"]
    assert [clients[name]["received"] for name in ("loose", "old", "oldest", "strict")] == [
        20, 20, 20, 0]


def test_keep_alives_hold_a_connection_that_is_idle_from_its_start(peer, run):
    result = run("""
clients:
  shop: {start: 5s, send: {to: queue/q, messages: 1}}
  worker: {receive: {from: queue/q}}
""", "--on", peer.url("tcp"))
    assert result["witnessed"].get("reconnect", 0) == 0


@pytest.mark.parametrize("name", [
    "branch-of-a-client-that-never-returns", "closed-groups-move-on", "delay-restarts-the-expiry",
    "higher-priority-is-served-first", "higher-priority-owner-takes-over",
    "order-after-a-rollback"])
def test_the_features_of_jms_mean_the_same_there(peer, run, name):
    result = run(str(ROOT / f"tests/regressions/{name}.yaml"), "--on", peer.url("tcp"))
    assert result["checks"]["delivery"]["verdict"] == "pass"


def test_only_a_run_over_stomp_leaves_its_empty_queues(peer, run, tmp_path):
    for scheme in ("stomp", "tcp"):
        run(f"clients: {{shop: {{send: {{to: queue/by_{scheme}}}}}}}", "--on", peer.url(scheme))
    javac(tmp_path, ROOT / "tests/interop/ListQueues.java")
    queues, _ = java(tmp_path, "ListQueues", peer.url("tcp")).communicate(timeout=120)
    assert "by_stomp" in queues and "by_tcp" not in queues
