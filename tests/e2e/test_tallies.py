"""Expectations that count what became of messages."""
import pytest

from tests.support import mqlab

CRASH = """params: {ack: client, idempotent: false, protocol: stomp}
defaults: {protocol: $protocol}
clients:
  shop: {send: {to: queue/a, messages: 5}}
  middle:
    receive: {from: queue/a, ack: $ack, work: 1s, idempotent: $idempotent}
    forward: {to: queue/b}
  end: {receive: {from: queue/b}}
timeline: [{at: 2.5s, crash: middle, for: 1s}]
"""


def counts(run, scenario, kinds, *settings):
    """What was observed for each kind, such as 'lost' or 'repeated by end'."""
    entries = [kind.partition(" by ") for kind in kinds]
    expect = "".join(f"  - {kind}: {{at_least: 0{by and ', by: ' + by}}}\n"
                     for kind, _, by in entries)
    result = run(f"{scenario}expect:\n{expect}", *(f"--set={each}" for each in settings))
    return [int(each["observed"]) for each in result["expectations"]]


@pytest.mark.parametrize("settings, expected", [
    (["ack=immediate"], [2, 0, 0, 0, 2]),
    (["ack=individual"], [0, 1, 0, 3, 5]),
    (["ack=client"], [0, 3, 2, 5, 7]),
    (["idempotent=true"], [0, 3, 0, 5, 5]),
    (["idempotent=true", "protocol=openwire"], [0, 3, 0, 5, 5])])
def test_losses_and_repeats_follow_the_ack_mode(run, settings, expected):
    kinds = ["lost", "repeated by middle", "repeated by end", "redelivered by middle",
             "sent by middle"]
    assert counts(run, CRASH, kinds, *settings) == expected


def test_an_idempotent_receiver_sends_again_what_was_never_confirmed(run):
    scenario = CRASH.replace("[{at", "[{at: 1.5s, isolate: middle, for: 1.2s}, {at")
    assert counts(run, scenario, ["received by end"], "idempotent=true")[0] >= 5


def test_what_expired_or_waits_is_not_lost(run):
    scenario = """clients:
  brief: {send: {to: queue/a, messages: 2, expires: 1s, persistent: false}}
  kept: {send: {to: queue/a, messages: 3, expires: 1s}}
  patient: {send: {to: queue/b, messages: 4}}
  unheard: {send: {to: topic/c, messages: 6}}
  late: {start: 5s, receive: {from: queue/a}}
"""
    assert counts(run, scenario, ["expired", "dead_lettered", "left", "lost"]) == [5, 3, 4, 6]


def test_order_is_kept_apart_for_each_sender_and_subscriber(run):
    scenario = """clients:
  shop: {count: 2, send: {to: topic/a, messages: 5, rate: 10/s}}
  slow: {receive: {from: topic/a, work: 1s}}
  quick: {receive: {from: topic/a}}
"""
    assert counts(run, scenario, ["out_of_order", "repeated"]) == [0, 0]


@pytest.mark.parametrize("expectation, expected", [
    ("lost: {at_least: 1}", "at least 1 message lost"),
    ("repeated: {by: end, exactly: 0}", "exactly 0 messages received again by end"),
    ("latency: {to: end, max: 1h..2h}", "max latency to end between "),
    ("latency: {to: end, max: 1us..2us}", "max latency to end between ")])
def test_a_count_or_a_range_can_fail(run, expectation, expected):
    [outcome] = run(f"{CRASH}expect:\n  - {expectation}", status=1)["expectations"]
    assert outcome["verdict"] == "fail" and outcome["expected"].startswith(expected)


@pytest.mark.parametrize("expectation, message", [
    ("lots: {exactly: 0}", "did you mean 'lost'"),
    ("lost: {by: end, exactly: 0}", "unknown key 'by'"),
    ("repeated: {by: shop, exactly: 0}", "'shop' receives nothing"),
    ("{witnessed: reply, as: replies}", "'as' names the figure of one expectation")])
def test_a_senseless_count_is_refused(tmp_path, expectation, message):
    (tmp_path / "s.yaml").write_text(f"{CRASH}expect:\n  - {expectation}")
    done = mqlab("run", "s.yaml", cwd=tmp_path)
    assert done.returncode == 2 and "s.yaml:11:" in done.stderr and message in done.stderr
