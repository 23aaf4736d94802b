"""Rates that change, drawn sizes, and replayed logs, as the history of a run shows them."""
import json
import math
from collections import Counter

import pytest
from pytest import approx

from tests.support import mqlab

LOG = "time;size;group\r\n" + "".join(
    f"01.03.2024 09:00:00,{5 * row:03};{100 + row};{'ab'[row % 3 == 0]}\r\n" for row in range(60))


def scenario(send, count=1, more=""):
    return f"""clients:
  shop: {{count: {count}, send: {{to: queue/q, {send}}}}}
  worker: {{receive: {{from: queue/q}}}}
{more}"""


def sends(folder):
    events = map(json.loads, (folder / "out/history.jsonl").read_text().splitlines())
    return sorted((event for event in events if event["type"] == "send"),
                  key=lambda send: send["scheduled"])


def offsets(folder):
    times = [send["scheduled"] for send in sends(folder)]
    return [time - times[0] for time in times]


@pytest.mark.parametrize("count, shared", [(1, "false"), (3, "true")])
def test_a_steady_ramp_sends_each_message_at_its_exact_time(run, tmp_path, count, shared):
    run(scenario(f"rate: {{ramp: 0/s..100/s, shared: {shared}}}, for: 4s", count), "--history")
    assert offsets(tmp_path) == approx([math.sqrt(n / 12.5) for n in range(200)], abs=1e-6)


def test_poisson_arrivals_follow_spikes_and_keep_their_variance(run, tmp_path):
    run(scenario("rate: {spikes: {to: 100/s, every: 1s, for: 100ms, at: 0s}, shared: true},"
                 " arrivals: poisson, for: 200s", count=2), "--history")
    times = [offset + 0.1 for offset in offsets(tmp_path)]
    assert all(time % 1 < 0.2 for time in times)
    in_spike = Counter(map(int, times))
    assert len(times) == approx(2000, rel=0.08)
    assert sum((in_spike[second] - 10) ** 2 for second in range(200)) / 200 == approx(10, rel=0.3)


@pytest.mark.parametrize("target", ["sim", "native"])
def test_instances_share_a_log_that_lies_beside_the_scenario(run, tmp_path, target):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/log.csv").write_text(LOG, encoding="utf-16", newline="")
    (tmp_path / "in/s.yaml").write_text(scenario("rate: {replay: log.csv}", count=4))
    assert run("in/s.yaml", "--on", target, "--history")["clients"]["worker"]["received"] == 60
    assert offsets(tmp_path) == approx([row * 0.005 for row in range(60)], abs=1e-6)
    assert [send["group"] for send in sends(tmp_path)] == [1, 2, 2] * 20


@pytest.mark.parametrize("growth, sent", [("2.5", 150), ("10%", 6)])
def test_one_parameter_scales_a_replay(run, tmp_path, growth, sent):
    (tmp_path / "log.csv").write_text(LOG)
    result = run(scenario("rate: {replay: log.csv, scale: $growth}", more="params: {growth: 1}"),
                 "--set", f"growth={growth}")
    assert result["clients"]["shop"]["sent"] == sent


@pytest.mark.parametrize("send, forward", [
    ("messages: 200, size: {choice: {1KB: 3, 37KB: 1}}", "size: 16B"),
    ("messages: 200", "size: {uniform: 0B..20KB}"),
    ("rate: {replay: log.csv}", "size: 16B")])
def test_drawn_and_logged_sizes_reach_the_wire(run, tmp_path, send, forward):
    """Each case moves about 2 MB over a link of 1 MB/s."""
    (tmp_path / "log.csv").write_text("ms,bytes\n" + "0,1000\n1,19000\n" * 100)
    result = run(f"""network: {{bandwidth: 1MB/s}}
clients:
  shop: {{send: {{to: queue/a, {send}}}}}
  relay: {{receive: {{from: queue/a}}, forward: {{to: queue/b, {forward}}}}}
  sink: {{receive: {{from: queue/b}}}}
""")
    assert result["duration_s"] == approx(2.1, rel=0.25)


def test_a_resend_has_the_size_of_the_first_attempt(run):
    run(scenario("rate: 500/s, messages: 200, size: {uniform: 16B..4KiB}", more="""
network: {latency: 20ms}
timeline: [{at: 200ms, disconnect: shop, for: 0s}]
expect: [witnessed: resend, received: {by: worker, exactly: 200}]"""))


def test_a_failure_found_on_a_replay_plays_again_without_the_log(tmp_path):
    (tmp_path / "log.csv").write_text(LOG)
    (tmp_path / "s.yaml").write_text(scenario("", more="""
defaults: {send: {rate: {replay: log.csv, speed: 0.1}}}
brokers: {main: {sync: never}}
timeline: [{at: 1s, isolate: worker, for: 1s}, {at: 1.5s, power_cut: main, for: 1s}]"""))
    done = mqlab("explore", "s.yaml", "--seeds", "1..3", "--shrink", "1", "--messages", "9",
                 "--out", "found", "--json", cwd=tmp_path)
    failure = json.loads(done.stdout)["failures"][0]
    (tmp_path / "log.csv").unlink()
    again = mqlab("run", failure["scenario"], "--out", "out", "--json", cwd=tmp_path)
    assert json.loads(again.stdout)["checks"][failure["check"]]["verdict"] == "fail"


def test_the_shops_day_needs_more_workers_than_its_average(run):
    run("shop-day")
    result = run("shop-day", "--set", "workers=2", status=1)
    assert [each["verdict"] for each in result["expectations"]] == ["fail"]
