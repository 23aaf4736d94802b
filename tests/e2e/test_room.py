"""Runs that outgrow memory, and runs that cannot fit at all."""
import os
import re
import resource

import pytest

from tests.support import mqlab

READER = "  reader: {receive: {from: queue/q}}\n"
OUTAGE = """
params: {away: 1d}
clients:
  sender: {send: {to: queue/q, rate: 100/s, for: 2d, size: 1MiB}}
  reader: {receive: {from: queue/q}}
timeline: [{at: 1s, stop: reader, for: $away}]
"""
BACKLOG = """
brokers: {main: {page_after: 4MiB}}
clients:
  sender: {send: {to: queue/q, rate: 100/s, messages: 400, size: 256KiB}}
  reader: {start: 6s, receive: {from: queue/q, prefetch: 4}}
timeline: [{at: 3.9s, power_cut: main, torn: true, for: 1s}]
"""


def attempt(folder, scenario, *arguments, command="run", scratch=".", **options):
    (folder / "s.yaml").write_text(scenario)
    return mqlab(command, "s.yaml", *arguments, cwd=folder,
                 env={**os.environ, "TMPDIR": str(folder / scratch)}, **options)


@pytest.mark.parametrize("scenario, advice", [
    ("params: {time: 100d}\nclients:\n  s: {send: {to: queue/q, rate: 1k/s, for: $time}}\n"
     + READER, r"8,640,000,000 messages, and a run may have at most .* --set time=\d+s"),
    ("clients:\n  s: {send: {to: queue/q, for: 30d}}\n" + READER,
     r"s.yaml:2:32: if the broker takes about .* `for: \d+s`"),
    ("params: {n: 1000000}\nclients:\n  s: {send: {to: topic/t, messages: $n}}\n"
     "  r: {count: 5000, receive: {from: topic/t}}\n", r"5,000,000,000 deliveries.* --set n=\d+"),
    ("clients:\n  s: {send: {to: queue/q, rate: {steps: {0s: 1M/s, 1d: 0/s}}}}\n" + READER,
     r"s.yaml:2:3: .* `for: \d+s`"),
    (OUTAGE, r"a backlog of 8.24 TiB need about .* of scratch space.* --set away=[\d.]+s"),
    ("topics: 1\nproducersPerTopic: 1\nmessageSize: 10\nproducerRate: 200000\n"
     "testDurationMinutes: 600\n", r"--set duration=10s"),
], ids=["rate", "max", "fan_out", "shape", "outage", "workload"])
def test_a_run_that_cannot_fit_is_refused_with_the_way_to_shorten_it(tmp_path, scenario, advice):
    for command, targets in ("run", ["sim"]), ("run", ["native"]), ("compare", ["sim", "native"]):
        done = attempt(tmp_path, scenario, *(f"--on={each}" for each in targets), command=command)
        assert done.returncode == 2 and re.search(advice, done.stderr), done.stderr
    assert os.listdir(tmp_path) == ["s.yaml"]


def test_a_backlog_on_a_scratch_file_survives_a_torn_power_cut(tmp_path):
    (tmp_path / "scratch").mkdir()
    done = attempt(tmp_path, BACKLOG, scratch="scratch")
    assert done.returncode == 0 and re.search(r"pass .*durability", done.stdout), done.stdout
    assert not os.listdir(tmp_path / "scratch")


def test_a_scratch_file_that_cannot_grow_ends_the_run_without_a_verdict(tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    done = attempt(tmp_path, BACKLOG, preexec_fn=limit_files, restore_signals=False)
    assert done.returncode == 3 and done.stdout == ""
    assert f"cannot write its scratch file in {tmp_path}" in done.stderr
