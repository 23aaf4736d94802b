"""Input that would take too much time or memory is refused, under a cap on both."""
import os
import resource

import pytest

from tests.support import BUILD, mqlab

ONE = "clients: {a: {send: {to: queue/q, messages: 1}}}\n"
REPLAY = "clients: {a: {send: {to: queue/q, rate: {replay: log.csv}}}}"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


def listed(count, item):
    return f"[{', '.join([item] * count)}]"


def clients(count, body):
    return "clients:\n" + "".join(f"  c{n}: {body}\n" for n in range(count))


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    if "sanitized" not in str(BUILD):  # ASan reserves terabytes, and has a cap of its own
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def refusal(folder, *arguments):
    options = os.environ.get("ASAN_OPTIONS", "") + ":hard_rss_limit_mb=1000"
    done = mqlab(*arguments, cwd=folder, preexec_fn=cap, env={"ASAN_OPTIONS": options})
    assert done.returncode == 2 and done.stderr.count("\n") == 1, done.stderr
    return done.stderr


@pytest.mark.parametrize("command", [
    "run bad.yaml", "learn bad.yaml", "run s.yaml --profile bad.yaml",
    "run s.yaml --broker bad.yaml"])
def test_each_kind_of_file_has_bounds(stopped_broker, tmp_path, command):
    (tmp_path / "s.yaml").write_text(ONE)
    words = command.split() + ["--on", stopped_broker.url("stomp")] * ("--broker" in command)
    for text, cause in ("a: " + "[" * 100000, "levels deep"), (BOMB, "expands to more"):
        (tmp_path / "bad.yaml").write_text(text)
        assert cause in refusal(tmp_path, *words)
    os.truncate(tmp_path / "bad.yaml", 1 << 32)
    assert "larger than" in refusal(tmp_path, *words)


SIZES = listed(5000, "20B")
MULTIPLIED = {
    "defaults": (f"defaults: {{send: {{to: queue/q, size: {SIZES}}}}}\n"
                 + clients(5000, "{send: {}}"), "written out"),
    "aliased parameter": (f"params: {{p: {SIZES}}}\ndefaults: &c {{send: {{size: $p}}}}\n"
                          + clients(5000, "*c"), "written out"),
    "aliased text": (f"about: &t {'x' * 100000}\n{ONE}expect: {listed(5000, '*t')}", "expands to"),
    "nested parameters": ("params:\n  p0: 1\n" + "".join(
        f"  p{n + 1}: [[[[$p{n}]]]]\n" for n in range(50)) + ONE, "levels deep"),
    "forwarders": (clients(1001, "{receive: {from: queue/a}, forward: {to: queue/b}}"),
                   "may forward"),
    "faults": (f"{ONE}timeline: {listed(10001, 'x')}", "at most 10000 faults"),
    "expectations": (f"{ONE}expect: {{witnessed: {listed(10001, 'reply')}}}", "expectations"),
}


@pytest.mark.parametrize("name", MULTIPLIED)
def test_what_multiplies_is_refused_with_its_place(tmp_path, name):
    text, cause = MULTIPLIED[name]
    (tmp_path / "s.yaml").write_text(text)
    said = refusal(tmp_path, "run", "s.yaml")
    assert cause in said and "s.yaml:" in said


def test_a_log_is_read_once_for_all_its_senders(tmp_path):
    (tmp_path / "log.csv").write_text("time\n" + "".join(f"{n}\n" for n in range(20000)))
    (tmp_path / "s.yaml").write_text("defaults: {send: {to: queue/q, rate: {replay: log.csv}}}\n"
                                     + clients(5000, "{send: {}}") + "timeline: x")
    assert "a fault must be" in refusal(tmp_path, "run", "s.yaml")


def test_an_oversized_log_is_refused(tmp_path):
    (tmp_path / "s.yaml").write_text(REPLAY)
    (tmp_path / "log.csv").write_text("time\n" + "1," * 100000)
    assert "log.csv:2: a row may have at most 16384 columns" in refusal(tmp_path, "run", "s.yaml")
    os.truncate(tmp_path / "log.csv", 1 << 32)
    assert "larger than" in refusal(tmp_path, "run", "s.yaml")
