"""mqlab plan: its limits against queueing theory, its bottlenecks, and its reports."""
import csv
import json
import math
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support import BUILD, mqlab, wait_until

# A latency ends as the work begins, so it is the wait of theory. Round trips and syncs take no time
# to speak of, and with a prefetch of 1 the workers share one queue rather than keep one each.
QUEUE = """
params: {rate: 1/s, workers: 1, messages: 3500, wait: 1s}
network: {latency: 1us}
clients:
  shop:
    send: {to: queue/q, rate: $rate, arrivals: poisson, messages: $messages, persistent: false,
           confirm: false}
  worker:
    count: $workers
    receive: {from: queue/q, prefetch: 1, ack: auto, work: {exponential: 10ms}}
expect:
  - latency: {to: worker, mean: $wait}
"""
# Nothing is left to chance, so one seed and few messages will do.
STEADY = """
params: {rate: 100/s, workers: 1, work: 0s, size: 100B, window: 100, prefetch: 100, fsync: 100us,
         latency: 10us, bandwidth: 1Gbit/s, p99: 100ms, messages: 150}
network: {latency: $latency, bandwidth: $bandwidth}
brokers: {main: {disk: {fsync: $fsync}}}
clients:
  shop: {send: {to: queue/q, rate: $rate, messages: $messages, size: $size, window: $window}}
  worker: {count: $workers, receive: {from: queue/q, prefetch: $prefetch, work: $work}}
expect:
  - latency: {to: worker, p99: $p99}
"""
OUTAGE = """
params: {outage: 1s, sync: always}
brokers: {main: {sync: $sync}}
clients:
  shop: {send: {to: queue/q, rate: 10/s, for: 30s}}
  worker: {receive: {from: queue/q, prefetch: 1, work: 50ms}}
timeline:
  - {at: 2s, stop: worker, for: $outage}
expect:
  - backlog: {of: queue/q, at_most: 100}
"""


def settings(**params):
    return [word for name, value in params.items() for word in ("--set", f"{name}={value}")]


def plan(folder, scenario, *ranges, seeds=1, status=0, more=(), **params):
    (folder / "s.yaml").write_text(scenario)
    done = mqlab("plan", "s.yaml", *(word for text in ranges for word in ("--vary", text)),
                 *settings(**params), "--seeds", seeds, "--out", "out", "--json", *more, cwd=folder)
    assert (done.returncode, done.stderr) == (status, "")
    assert done.stdout == (folder / "out/result.json").read_text()
    return json.loads(done.stdout)


def erlang_wait_s(rate, workers, service_s=0.01):
    load = rate * service_s
    queued = load ** workers / math.factorial(workers) * workers / (workers - load)
    unqueued = sum(load ** k / math.factorial(k) for k in range(workers))
    return queued / (queued + unqueued) * service_s / (workers - load)


@pytest.mark.parametrize("workers, rate", [(1, 70), (4, 280)])
def test_limit_matches_queueing_theory(tmp_path, workers, rate):
    result = plan(tmp_path, QUEUE, f"rate={rate // 4}/s..{rate * 20}/s", seeds=4, workers=workers,
                  wait=f"{erlang_wait_s(rate, workers):.9f}s")
    assert result["limit"] == pytest.approx(rate, rel=0.05)
    assert result["interval"]["low"] <= result["limit"] <= result["interval"]["high"]
    assert result["interval"]["confidence"] == 0.875 and "87% confidence" in result["summary"]
    assert (result["holds"], result["bottleneck"]) == ("below", "consumers")
    assert result["utilisation"][0]["busy"] == pytest.approx(rate / workers / 100, rel=0.1)
    assert result["points"][-1]["ended_early"] and result["knee"] < rate * 1.2


def test_fewest_workers_match_theory(tmp_path):
    wait_s = math.sqrt(erlang_wait_s(300, 4) * erlang_wait_s(300, 5))
    result = plan(tmp_path, QUEUE, "workers=1..16", rate="300/s", messages=2000,
                  wait=f"{wait_s:.9f}s")
    assert (result["limit"], result["holds"]) == (5, "above")
    assert all(isinstance(point["value"], int) for point in result["points"])


def test_points_agree_with_plain_runs_even_if_ended_early(tmp_path):
    result = plan(tmp_path, STEADY, "rate=50..2000", work="10ms")
    early = next(point for point in result["points"] if point["ended_early"])
    for point, status in [(result["at"], 0), (early, 1)]:
        done = mqlab("run", "s.yaml", *settings(work="10ms", rate=f"{point['value']}/s"), "--json",
                     cwd=tmp_path)
        p99_us = json.loads(done.stdout)["clients"]["worker"]["latency_us"]["p99"]
        assert done.returncode == status
        assert p99_us > 200e3 if status else p99_us == pytest.approx(point["p99_us"], abs=1)


def test_a_few_very_late_messages_do_not_end_a_run_that_holds(tmp_path):
    scenario = OUTAGE.replace("backlog: {of: queue/q, at_most: 100}",
                              "latency: {to: worker, p50: 200ms}")
    # Messages are late for twice the outage, so half of them at 7.5 s.
    assert plan(tmp_path, scenario, "outage=1s..20s")["limit"] == pytest.approx(7.5, abs=0.3)


@pytest.mark.parametrize("bottleneck, params", [
    ("consumers", {"work": "10ms", "fsync": "20ms"}),  # the disk is the busiest, and has room
    ("disk_sync", {"fsync": "10ms", "window": 1}),
    ("link", {"size": "10KB", "bandwidth": "8Mbit/s"}),
    ("window", {"latency": "10ms", "window": 2}),
    ("prefetch", {"latency": "10ms", "prefetch": 2, "work": "1ms"}),
])
def test_bottleneck(tmp_path, bottleneck, params):
    result = plan(tmp_path, STEADY, "rate=50/s..400/s", **params)
    assert result["bottleneck"] == bottleneck
    assert 60 < result["limit"] < 115


@pytest.mark.parametrize("side, bottleneck", [("broker", "broker_cpu"), ("clients", "client_cpu")])
def test_a_profile_is_charged_and_named(tmp_path, side, bottleneck):
    (tmp_path / "p.yaml").write_text(f"name: slow box\n{side}: {{message: 10ms}}\n")
    result = plan(tmp_path, STEADY, "rate=50/s..400/s", more=["--profile", "p.yaml"])
    assert result["bottleneck"] == bottleneck and "slow box" in result["costs"]
    assert 60 < result["limit"] < 115


def test_outage_gives_backlog_and_catch_up(tmp_path):
    result = plan(tmp_path, OUTAGE, "outage=1s..1min")
    assert result["limit"] == pytest.approx(10, abs=0.2) and result["bottleneck"] == "none"
    # 100 messages wait, and 20 a second are worked off while 10 come.
    assert result["at"]["peak_backlog"] == 100
    assert result["at"]["catch_up_s"] == pytest.approx(10, abs=0.5)
    assert result["at"]["peak_disk_bytes"] > 10000 and result["at"]["peak_memory_bytes"] > 10000


def test_grid_and_reports(tmp_path):
    scenario = "name: <b>&" + STEADY
    result = plan(tmp_path, scenario, "rate=50..400", "workers=1..2", work="10ms", messages=100)
    assert [row["limit"] for row in result["rows"]] == pytest.approx([111, 250], rel=0.03)
    assert result["limit"] == result["rows"][1]["limit"]
    page = (tmp_path / "out/report.html").read_text()
    assert page.count("<svg") == 3 and "<b>&" not in page and "Costs are defaults" in page
    with (tmp_path / "out/points.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [(float(row["rate"]), row["holds"] == "1") for row in csv.DictReader(file)]
    assert rows == [(point["value"], point["holds"]) for point in result["points"]]


def test_no_boundary_and_no_expectations(tmp_path):
    scenario = STEADY.split("expect:")[0].replace("workers: 1", "workers: 1, '@x': 1")
    result = plan(tmp_path, scenario, "@x=1..2")
    assert (result["limit"], result["holds"]) == (None, "everywhere")
    assert "no boundary" in result["summary"] and "bounds no figure" in result["notes"][0]
    assert (tmp_path / "out/points.csv").read_text("utf-8-sig").startswith("\"'@x\",")
    result = plan(tmp_path, STEADY, "prefetch=50..51", work="50ms", status=1)
    assert (result["limit"], result["holds"], result["bottleneck"]) == (None, "nowhere", "consumers")


def test_two_boundaries(tmp_path):
    scenario = STEADY + "  - throughput: {by: worker, at_least: 60/s}\n"
    result = plan(tmp_path, scenario, "rate=20/s..180/s", work="10ms", messages=100)
    assert [edge["limit"] for edge in result["boundaries"]] == pytest.approx([60, 111], rel=0.02)
    assert result["limit"] > 100 and "more than one boundary" in result["notes"][0]


def test_a_missed_bound_is_the_limit_rather_than_a_missed_situation(tmp_path):
    # The crash finds nothing in hand once so many workers have finished before it.
    scenario = STEADY + "  - witnessed: [redelivery]\ntimeline: [{at: 300ms, crash: worker, for: 0s}]"
    result = plan(tmp_path, scenario, "workers=1..10", work="100ms", messages=12, prefetch=1,
                  rate="1000/s", p99="800ms")
    assert [edge["holds"] for edge in result["boundaries"]] == ["above", "below"]
    assert (result["limit"], result["bottleneck"]) == (2, "consumers")


def test_a_broken_guarantee_fails_the_plan_and_can_be_replayed(tmp_path):
    scenario = OUTAGE.replace("expect:", "  - {at: 3s, power_cut: main, for: 1s}\nexpect:")
    result = plan(tmp_path, scenario.replace("30s", "5s"), "outage=2s..3s", sync="never", status=1)
    note, command = result["notes"][0].split("mqlab ")
    assert "guarantee of durability" in note
    assert "guarantee of durability" in mqlab(*command.split(), cwd=tmp_path).stdout


def test_result_does_not_depend_on_jobs(tmp_path):
    results = [plan(tmp_path, QUEUE, "workers=1..3", seeds=4, more=["--jobs", jobs], rate="90/s",
                    messages=100, wait="20ms") for jobs in (1, 9)]
    assert results[0] == results[1]


def test_interrupt(tmp_path):
    (tmp_path / "s.yaml").write_text(STEADY)
    process = subprocess.Popen([BUILD / "mqlab", "plan", "s.yaml", "--vary", "rate=10..20",
                                *settings(messages=2000000)], cwd=tmp_path, text=True,
                               stdout=subprocess.PIPE)
    wait_until(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text)
    process.send_signal(signal.SIGINT)
    assert "No conclusion: " in process.communicate(timeout=60)[0] and process.returncode == 3
    assert json.loads((tmp_path / "results/s-plan/result.json").read_text())["limit"] is None


@pytest.mark.parametrize("arguments, complaint", [
    (["--vary", "rate=5/s"], "NAME=LOW..HIGH"),
    (["--vary", "rte=1..2"], "did you mean 'rate'"),
    (["--vary", "size=1KiB..2ms"], "--vary size"),
    (["--vary", "rate=60/min..1/s"], "the same"),
    (["--vary", "workers=1..2.5"], "at workers=2.5"),
    (["--vary", "rate=1..2", "--set", "rate=3/s"], "both --set and --vary"),
    (["--vary", "rate=1..2", "--seeds", "0"], "--seeds takes"),
])
def test_bad_input(tmp_path, arguments, complaint):
    (tmp_path / "s.yaml").write_text(STEADY)
    done = mqlab("plan", "s.yaml", *arguments, cwd=tmp_path)
    assert done.returncode == 2 and complaint in done.stderr
    assert not (tmp_path / "results").exists()
