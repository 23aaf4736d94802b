"""Cost profiles: what the simulation charges, `calibrate` and `validate`."""
import html
import json

import pytest

from tests.support import ROOT, mqlab, reserve_port

PAIR = """
params: {{rate: max, for: 1h}}
clients:
  shop:
    count: {senders}
    send: {{to: queue/q, messages: {messages}, rate: $rate, for: $for, {send}}}
  worker:
    receive: {{from: queue/q, ack: immediate}}
"""


@pytest.fixture
def charged(run, tmp_path):
    def run_with(profile, send, senders=1, messages=500, *arguments, more=""):
        (tmp_path / "costs.yaml").write_text(profile)
        scenario = PAIR.format(senders=senders, messages=messages, send=send) + more
        return run(scenario, "--profile", "costs.yaml", *arguments)["clients"]["worker"]
    return run_with


@pytest.mark.parametrize("profile, send, per_s", [
    ("broker: {message: 600us, delivery: 400us}", "persistent: false, window: 5", 1000),
    ("broker: {stored: 500us}", "window: 10", 1000),
    ("broker: {kib: 100us}", "persistent: false, window: 5, size: 50KiB", 100),
    ("clients: {message: 1ms, delivery: 1ms}", "persistent: false, window: 5", 500),
    ("disk: {sync: 10ms}", "window: 1", 98),
    ("disk: {sync: 10ms, batch: 4}", "window: 20", 200),
    ("network: {round_trip: 20ms}", "persistent: false, window: 1", 50),
    ("network: {bandwidth: 1MB/s}", "persistent: false, size: 50KB", 20),
])
def test_each_cost_sets_the_pace_that_arithmetic_gives(charged, profile, send, per_s):
    assert charged(profile, send)["per_s"] == pytest.approx(per_s, rel=0.06)


def test_a_broker_that_syncs_each_message_of_a_connection_gains_from_more_connections(charged):
    profile = "disk: {sync: 10ms, connection_batch: 1}"
    alone = charged(profile, "window: 10", 1, 200)["per_s"]
    assert alone < 100 and charged(profile, "window: 10", 2, 200)["per_s"] > alone


def test_a_busy_broker_is_an_m_d_1_queue(charged):
    """Half loaded, the mean wait is half a service time. A turn also holds its first message back
    for those that came with it, so the mean may only be somewhat longer."""
    worker = charged("{broker: {message: 1ms}, network: {round_trip: 0s}}",
                     "persistent: false, arrivals: poisson", 1, 4000, "--set", "rate=500/s")
    assert 1450 < worker["latency_us"]["mean"] < 1900
    assert worker["latency_us"]["min"] == pytest.approx(1000, abs=2)


def test_syncs_follow_their_distribution_and_stalls_make_a_tail(charged):
    latency = charged("disk: {sync: {min: 1ms, p50: 2ms, p90: 8ms, p99: 9ms, p999: 9ms, max: 9ms}}",
                      "window: 1", 1, 1500, "--set", "rate=50/s")["latency_us"]
    assert (latency["p50"], latency["p90"]) == pytest.approx((2200, 8200), rel=0.1)
    latency = charged("broker: {stall_every: 200ms, stall: 20ms}", "persistent: false", 1, 1500,
                      "--set", "rate=100/s")["latency_us"]
    assert latency["p50"] < 210 and 15000 < latency["p99"] < 20300


def test_the_scenario_wins_over_the_profile(charged):
    worker = charged("{disk: {sync: 1s}, network: {round_trip: 1s}}", "window: 1", 1, 50,
                     more="network: {latency: 1ms}\nbrokers: {main: {disk: {fsync: 3ms}}}")
    assert worker["latency_us"]["p50"] == pytest.approx(5000, rel=0.01)


def test_the_report_says_which_costs_it_used(run, tmp_path):
    scenario = PAIR.format(senders=1, messages=5, send="size: 20B")
    assert "defaults" in run(scenario)["notes"][-1]
    (tmp_path / "costs.yaml").write_text("\ufeffname: <our> broker\r\n")
    assert "<our> broker" in run(scenario, "--profile", "costs.yaml")["notes"][-1]
    page = (tmp_path / "out/report.html").read_text()
    assert "<our>" not in page and "<our> broker" in html.unescape(page)


@pytest.mark.parametrize("profile, complaint", [
    ("", "is empty"),
    ("broker: {mesage: 1us}", "costs.yaml:1:10"),
    ("disk: {sync: {min: 2ms, p50: 1ms, p90: 3ms, p99: 3ms, p999: 3ms, max: 3ms}}", "less than"),
    ("disk: {batch: lots}", "'any'"),
    ("clients: {shop: {send: {to: queue/q}}}", "shop"),
])
def test_a_bad_profile_is_refused(tmp_path, profile, complaint):
    (tmp_path / "costs.yaml").write_text(profile)
    done = mqlab("run", "broker-outage", "--profile", "costs.yaml", cwd=tmp_path)
    assert done.returncode == 2 and complaint in done.stderr


def test_calibrate_writes_a_profile_that_validate_can_use(tmp_path):
    done = mqlab("calibrate", "--for", "1s", "--out", "costs.yaml", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["costs.yaml"]
    assert "  message: " in done.stdout and "  sync: {min: " in done.stdout
    done = mqlab("validate", ROOT / "scenarios/validation/orders.yaml", "--profile", "costs.yaml",
                 "--for", "100ms", "--rounds", "2", "--json", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    (workload,) = json.loads(done.stdout)["workloads"]
    assert (workload["name"], workload["load"]) == ("orders", 0.7)
    for figure in (workload[key] for key in ("per_s", "p50_us", "p99_us")):
        assert figure["error"] == pytest.approx(figure["predicted"] / figure["measured"] - 1)
        assert figure["predicted"] > 0


def test_a_failed_calibration_keeps_the_old_profile(tmp_path):
    (tmp_path / "profile.yaml").write_text("name: old")
    with reserve_port() as closed:
        done = mqlab("calibrate", "--on", f"stomp://127.0.0.1:{closed.getsockname()[1]}",
                     cwd=tmp_path)
    assert done.returncode == 3 and "refused" in done.stderr
    assert (tmp_path / "profile.yaml").read_text() == "name: old"


@pytest.mark.parametrize("arguments, complaint", [
    (["calibrate", "--on", "sim"], "real broker"),
    (["calibrate", "--out", "missing/costs.yaml"], "cannot write"),
    (["calibrate", "--protocol", "stmop"], "stomp"),
    (["validate", "--rounds", "0"], "--rounds"),
    (["run", "broker-outage", "--on", "native", "--profile", ROOT / "README.md"], "README.md"),
])
def test_bad_usage_is_refused_before_any_work(tmp_path, arguments, complaint):
    done = mqlab(*arguments, cwd=tmp_path)
    assert done.returncode == 2 and complaint in done.stderr
