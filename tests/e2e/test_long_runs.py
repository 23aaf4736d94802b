"""A history that outgrows its memory goes to scratch files, and nothing else changes."""
import json
import os
import resource

import pytest

from tests.footprint import peak_megabytes
from tests.support import mqlab

BROADCAST = """
params: {messages: 1000}
clients:
  feed: {send: {to: topic/t, messages: $messages, rate: 20000/s, burst: 50, size: 32B,
                persistent: false}}
  reader: {count: 10, receive: {from: topic/t, ack: immediate}}
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "broadcast.yaml").write_text(BROADCAST)
    return tmp_path


def reports(out):
    return {path.name: path.read_bytes() for path in out.iterdir()}


def run_within(memory, folder, *arguments, scratch=".", **options):
    environment = {**os.environ, "MQLAB_MEMORY": memory, "TMPDIR": scratch}
    return mqlab(*arguments, cwd=folder, env=environment, **options)


def test_memory_does_not_grow_with_the_run(folder):
    def peak(messages, memory):
        return peak_megabytes(folder, "run", "broadcast.yaml", "--set", f"messages={messages}",
                              "--out", memory, MQLAB_MEMORY=memory)
    short, long, unbounded = peak(4000, "1MiB"), peak(20000, "1MiB"), peak(20000, "1GiB")
    assert long - short < (unbounded - short) / 3
    assert reports(folder / "1MiB") == reports(folder / "1GiB")


@pytest.mark.parametrize("scenario", ["order-processing", "broker-outage"])
def test_a_spilled_history_gives_the_same_reports(folder, scenario):
    for memory in ["0B", "1GiB"]:
        assert run_within(memory, folder, "run", scenario, "--out", memory).returncode == 0
    assert reports(folder / "0B") == reports(folder / "1GiB")
    assert not list(folder.glob("mqlab-*"))


def test_a_spilled_log_still_shows_what_was_lost(folder):
    lines = [{"type": "run", "swept": True},
             {"type": "subscribe", "id": "s", "at": 0, "client": "b", "from": "queue/q"}]
    for n in reversed(range(10000)):
        lines.append({"type": "send", "id": f"order-{n}", "at": n, "client": "a", "to": "queue/q"})
        if n != 7777:
            lines.append({"type": "receive", "at": n + 0.5, "subscription": "s",
                          "send": f"order-{n}"})
    (folder / "log.jsonl").write_text("\n".join(map(json.dumps, lines)))
    done = run_within("0B", folder, "check", "log.jsonl", "--json")
    checks = json.loads(done.stdout)["checks"]
    assert {name: check["messages"] for name, check in checks.items() if check["violations"]} == {
        "delivery": ["order-7777"]}


def test_scratch_space_that_runs_out_is_named(folder):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
    done = run_within("0B", folder, "run", "broadcast.yaml", preexec_fn=limit_files)
    assert done.returncode == 3
    assert "the history does not fit in ." in done.stderr and "TMPDIR" in done.stderr


def test_a_bad_allowance_is_refused(folder):
    done = run_within("plenty", folder, "run", "broadcast.yaml")
    assert done.returncode == 2 and "MQLAB_MEMORY" in done.stderr
