"""Scenarios with standbys, links and partitions."""
import pytest

from tests.support import mqlab

IDLE = "clients: {shop: {send: {to: queue/q}}}\n"
PAIR = "brokers: {main: {}, spare: {standby_of: main}}\n"
LINKED = "brokers: {east: {links: [{to: west}]}, west: {}}\n"


@pytest.mark.parametrize("text, message", [
    ("brokers: {main: {}, spare: {standby_of: mian}}", "1:41: unknown broker 'mian'; did you"),
    ("brokers: {main: {standby_of: main}}", "'main' is a standby itself"),
    ("brokers: {main: {}, spare: {standby_of: main, sync: never}}", "1:47: a standby takes its"),
    ("brokers: {main: {store: 'postgresql://db'}}", "--on native --store"),
    ("brokers: {east: {links: [west]}, west: {}}", "1:26: a link says where it leads"),
    ("brokers: {east: {links: [{to: east}]}}", "cannot link to itself"),
    ("brokers: {a: {links: [{to: b}, {to: b}]}, b: {}}", "already has a link to 'b'"),
    ("brokers: {a: {links: [{to: c}]}, b: {}, c: {standby_of: b}}", "link to 'b', whose standbys"),
    ("brokers: {a: {name: b, links: [{to: b}]}, b: {}}", "both cannot be named 'b'"),
    (PAIR + "defaults: {broker: spare}", "2:20: 'spare' serves nobody until it takes over"),
    (PAIR + "timeline: [{at: 1s, partition: [main, spare]}]", "try [main, store]"),
    (LINKED + "timeline: [{at: 1s, partition: east}]", "2:32: a partition has two sides"),
    (LINKED + "timeline: [{at: 1s, partition: [east, east]}]", "two different sides"),
    (LINKED + "timeline: [{at: 1s, partition: [east, stor]}]", "did you mean 'store'?"),
    ("timeline: [{at: 1s, partition: [main, store], direction: in}]", "has no 'direction'"),
    ("timeline: [{at: 1s, crash: main, direction: in}]", "only 'isolate' and 'partition' take")])
def test_a_mistake_in_a_topology_is_named(tmp_path, text, message):
    (tmp_path / "s.yaml").write_text(f"{text}\n{IDLE}")
    done = mqlab("run", "s.yaml", cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr, done.stderr


def failover(fault):
    return f"""
brokers: {{main: {{lease: 1s}}, spare: {{standby_of: main}}}}
defaults: {{heartbeat: 200ms}}
clients:
  shop: {{send: {{to: queue/q, rate: 100/s, messages: 60}}}}
  worker: {{receive: {{from: queue/q}}}}
timeline: [{{at: 200ms, {fault}}}]
expect: [{{received: {{by: worker, at_least: 60}}}}]
"""


def log_of(folder):
    return (folder / "out/broker.log").read_text()


@pytest.mark.parametrize("fault", ["stop: main", "crash: main", "power_cut: main, torn: true",
                                   "pause: main", "isolate: main", "partition: [main, store]"])
def test_a_standby_takes_over_from_a_primary_that_is_gone_for_good(run, tmp_path, fault):
    assert run(failover(fault))["skipped_faults"] == []
    assert "spare: taking over" in log_of(tmp_path)


@pytest.mark.parametrize("target", ["sim", "native"])
def test_a_deposed_primary_stands_by_and_takes_over_again(run, tmp_path, target):
    run(failover("pause: main, for: 2500ms}, {at: 3s, crash: spare"), "--on", target)
    log = log_of(tmp_path)
    assert log.count("stepping down") == 1 and log.count("taking over") == 2


def test_a_partition_from_a_folder_is_skipped(run, tmp_path):
    result = run(failover("partition: [main, store]"), "--on", "native")
    assert "a local folder cannot be cut off" in str(result["skipped_faults"])
    assert "taking over" not in log_of(tmp_path)


def test_a_broker_at_a_url_stands_for_all(run, broker):
    result = run(failover("isolate: main"), "--on", broker.url("stomp"))
    assert "one of several brokers" in str(result["skipped_faults"])
    assert "says nothing of standbys or links" in str(result["notes"])


@pytest.mark.parametrize("arguments, message", [
    (["--store", "postgresql://u:sesame@127.0.0.1/db"], "--store needs --on native"),
    (["--on", "native", "--store", "mysql://u:sesame@127.0.0.1"], "takes a URL such as"),
    (["--on", "native", "--store", "postgresql://u:sesame@127.0.0.1/db?schema=x"], "name none")])
def test_a_bad_store_is_refused_without_its_password(tmp_path, arguments, message):
    done = mqlab("run", "broker-outage", *arguments, cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr and "sesame" not in done.stderr


def across_a_link(fault):
    return f"""{LINKED}
clients:
  shop: {{broker: east, start: 300ms, send: {{to: queue/q, messages: 5}}}}
  local: {{broker: east, start: 300ms, send: {{to: queue/near, messages: 5}}}}
  neighbour: {{broker: east, receive: {{from: queue/near}}}}
  worker: {{broker: west, receive: {{from: queue/q}}}}
timeline: [{{at: 290ms, {fault}}}]
"""


def least_latency_ms(result, client):
    return result["clients"][client]["latency_us"]["min"] / 1000


@pytest.mark.parametrize("target, fault", [
    ("sim", "partition: [east, west], direction: out"),
    ("sim", "partition: [west, east], direction: in"),
    ("native", "partition: [west, east], direction: in")])
def test_a_partition_holds_up_a_link(run, target, fault):
    result = run(across_a_link(f"{fault}, for: 700ms"), "--on", target)
    assert result["clients"]["worker"]["received"] == 5 and least_latency_ms(result, "worker") > 600


def test_a_partition_spares_clients_and_the_other_direction(run):
    result = run(across_a_link("partition: [east, west], direction: in, for: 700ms"))
    assert least_latency_ms(result, "worker") < 10 and least_latency_ms(result, "neighbour") < 10


@pytest.mark.parametrize("target, victim", [("sim", "east"), ("sim", "west"), ("native", "east")])
def test_a_slow_broker_has_slow_links(run, target, victim):
    """A message passes the victim's link twice: once to or from a client, and once between them."""
    result = run(across_a_link(f"slow: {victim}, latency: 100ms, for: 1s"), "--on", target)
    assert least_latency_ms(result, "worker") >= 200


def test_a_link_needs_a_route_on_a_platform(tmp_path):
    (tmp_path / "p.xml").write_text("""<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1"><zone id="all" routing="Full">
  <host id="a" speed="1Gf"/><host id="b" speed="1Gf"/><host id="c" speed="1Gf"/>
  <link id="wire" bandwidth="1Gbps" latency="1ms"/>
  <route src="c" dst="a"><link_ctn id="wire"/></route>
  <route src="c" dst="b"><link_ctn id="wire"/></route>
</zone></platform>""")
    (tmp_path / "s.yaml").write_text(f"""
network: {{platform: p.xml}}
brokers: {{east: {{host: a, links: [{{to: west}}]}}, west: {{host: b}}}}
defaults: {{host: c}}
{IDLE}""")
    done = mqlab("run", "s.yaml", cwd=tmp_path)
    assert done.returncode == 2 and "no route between b and a" in done.stderr, done.stderr
