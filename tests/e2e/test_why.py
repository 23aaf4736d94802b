"""mqlab why: each diagnosis where it holds and where it does not, and the lives of messages."""
import json
import os
import signal
import subprocess
from base64 import b64encode
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.support import BUILD, Broker, mqlab, run_scenario, wait_until


def why(folder, *arguments, subject="out"):
    done = mqlab("why", subject, "--json", *arguments, cwd=folder)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def play(folder, scenario, value):
    (folder / "scenario.yaml").write_text(scenario.replace("$x", str(value)))
    done = mqlab("run", "scenario.yaml", "--out", "out", cwd=folder)
    assert done.returncode in (0, 1), done.stdout + done.stderr
    return done.stdout


JOBS = """
clients:
  boss: {send: {to: queue/jobs, messages: 3}}
  first: {start: 1s, receive: {from: queue/jobs, prefetch: $x, work: 60s}}
  second: {start: 2s, receive: {from: queue/jobs, prefetch: $x, work: 60s}}
  third: {start: 3s, receive: {from: queue/jobs, prefetch: $x, work: 60s}}
"""


def flow(send="", receive="", more="", place="queue/q", client=""):
    return f"""
clients:
  shop: {{send: {{to: {place}, rate: 20/s, for: 2s, {send}}}}}
  worker: {{receive: {{from: {place}, {receive}}}, {client}}}
{more}
"""


CALLS = """
clients:
  app: {request: {to: queue/calls, messages: 5, rate: 10/s, %s}}
  service: {reply: {from: queue/calls, work: 300ms, %s}, count: 5}
%s
"""
CUT = "timeline: [{at: 1s, power_cut: main, for: 100ms}]\n"

# kind, scenario, the value that has it, one that has not, the example's fate, words of its story
DIAGNOSES = [
    ("hoarding", JOBS, 1000, 1, "handled", "prefetch of first (of 1000) for 120 s, behind 2"),
    ("hot_group", flow("groups: $x", "work: 100ms, prefetch: 1", client="count: 4"), 1, 5000,
     "handled", "The owner of its group 1, worker."),
    ("overload", flow(receive="work: $x, prefetch: 1"), "100ms", "10ms", "handled", "ahead of it"),
    ("overload", flow(receive="work: 100ms, prefetch: 1, exclusive: $x", client="count: 3"),
     "true", "false", "handled", "was the exclusive consumer, and was busy"),
    ("small_prefetch", flow(receive="prefetch: $x", more="network: {latency: 50ms}"), 1, 100,
     "handled", "in the broker"),
    ("no_selector_matched", flow("properties: {kind: video}", "selector: \"kind = '$x'\""), "image",
     "video", "no_selector_matched", "kind = 'video', and worker selects \"kind = 'image'\""),
    ("nobody_subscribed", flow(place="topic/t", client="start: $x"), "1s", "0s",
     "nobody_subscribed", "a topic keeps nothing"),
    ("nobody_subscribed", flow(client="stop: $x"), "1s", "5s", "nobody_subscribed", "stayed there"),
    ("left_waiting", "clients:\n  shop: {send: {to: queue/q, messages: 9}}\n"
     "  worker: {stop: $x, receive: {from: queue/q, work: 1s, prefetch: 1}}", "2500ms", "20s",
     "left_waiting", "still waiting in queue/q"),
    ("stopped_subscriber", flow(receive="durable: true", place="topic/t", client="stop: $x"), "1s",
     "5s", "left_waiting", "A copy was still waiting for worker"),
    ("stopped_subscriber", flow(place="topic/t", client="count: 3, heartbeat: 1s",
                                more="timeline: [{at: $x, pause: worker.2}]"),
     "500ms", "5s", "handled", "worker.2 had subscribed, but never finished it"),
    ("poison", flow(receive="reject: $x", more="brokers: {main: {queues: {q: {max_deliveries: 3}}}}"),
     "20%", "0%", "dead_lettered", "delivered 3 times and rejected"),
    ("expired", flow("expires: $x", client="start: 1s"), "500ms", "5s", "expired",
     "nobody was subscribed to queue/q"),
    ("lost_not_persistent", flow("persistent: $x", more=CUT, client="start: 3s"), "false", "true",
     "lost_not_persistent", "main lost power"),
    ("lost_unsynced", flow(more=CUT + "brokers: {main: {sync: $x}}", client="start: 3s"), "never",
     "always", "lost_in_outage", "breaks the guarantee of durability: what was"),
    ("failed_check", flow(more=CUT + "brokers: {main: {sync: $x}}", client="start: 3s"), "never",
     "always", "lost_in_outage", "probably confirmed it before syncing"),
    ("acked_early", flow(receive="ack: $x, work: 10ms",
                         more="timeline: [{at: 1s, pause: worker, for: 300ms}, "
                              "{at: 1.2s, crash: worker, for: 200ms}]"),
     "immediate", "individual", "acked_early", "acknowledges before the work"),
    ("unconfirmed", flow("in_doubt: $x", more="timeline: [{at: 1s, isolate: shop, for: 500ms}, "
                                              "{at: 1.2s, disconnect: shop, for: 0s}]"),
     "give_up", "resend", "unconfirmed", "never confirmed"),
    ("failed_expectation", flow(receive="work: 60ms",
                                more="expect: [latency: {to: worker, p99: $x}]"),
     "100ms", "5s", "handled", "held in the prefetch of worker"),
    ("unclaimed_replies", CALLS % ("timeout: $x", "", ""), "100ms", "1s", "handled", "Its reply is"),
    ("unclaimed_replies", CALLS % ("reply_to: queue/answers, timeout: 2s", "",
                                   "timeline: [{at: $x, crash: app}]"),
     "450ms", "5s", "nobody_subscribed", "It answers the request app#"),
    ("request_timeouts", CALLS % ("timeout: 1s", "reject: $x", ""), "100%", "0%", "dead_lettered",
     "rejected"),
    ("back_pressure", "brokers: {main: {memory: $x, page_after: 1GiB}}\nclients:\n"
     "  shop: {send: {to: queue/q, messages: 40, size: 200KiB, window: 2}}\n"
     "  worker: {start: 3s, receive: {from: queue/q}}", "4MiB", "1GiB", "handled", "shop sent"),
    ("refused", "brokers: {main: {memory: $x}}\nclients:\n"
     "  shop: {send: {to: topic/t, messages: 40, size: 200KiB, window: 1, delay: 30s}}\n"
     "  worker: {receive: {from: topic/t}}", "4MiB", "1GiB", None, "the broker refused"),
]


@pytest.mark.parametrize("kind, scenario, sick, well, fate, words", DIAGNOSES,
                         ids=[f"{row[0]}-{row[2]}" for row in DIAGNOSES])
def test_a_diagnosis_is_made_only_where_it_holds(tmp_path, kind, scenario, sick, well, fate, words):
    assert "To see why: mqlab why out\n" in play(tmp_path, scenario, sick)
    answer = why(tmp_path)
    found = next(each for each in answer["findings"] if each["kind"] == kind)
    assert not answer["healthy"] and found["severity"] != "remark" and found["cure"]
    severities = [each["severity"] for each in answer["findings"]]
    assert severities == sorted(severities, key=["failure", "problem", "remark"].index)
    life = why(tmp_path, found["example"])
    assert words in " ".join([*(event["text"] for event in life["events"]), *life["conclusions"]])
    assert life["fate"] == fate or not fate

    assert "mqlab why" not in play(tmp_path, scenario, well)
    answer = why(tmp_path)
    assert answer["healthy"] and kind not in [each["kind"] for each in answer["findings"]]


@pytest.mark.parametrize("name, remarks", [
    ("broker-outage", {"outage", "stall", "repeats"}),
    ("partner-broadcast", {"stopped_subscriber", "missed"}),
    ("portal-workflow", {"overload", "expired"}),
])
def test_what_a_system_coped_with_is_only_remarked(run, tmp_path, name, remarks):
    run(name)
    answer = why(tmp_path)
    assert answer["healthy"] and remarks <= {each["kind"] for each in answer["findings"]}


@pytest.mark.parametrize("kind, scenario, sick, well, words", [
    ("receivers_away", flow(client="start: $x"), "3s", "0s", "with no receiver for 3 s"),
    ("rolled_back", flow("transaction: 5, in_doubt: give_up",
                         more="timeline: [{at: $x, disconnect: shop, for: 0s}]"),
     "120ms", "5s", "Its transaction was rolled back"),
    ("inconclusive", flow(more="timeline: [{at: 1s, crash: main$x}]"), "", ", for: 1s", "reason"),
])
def test_a_lesser_diagnosis_is_made_only_where_it_holds(tmp_path, kind, scenario, sick, well, words):
    def evidence(value):
        (tmp_path / "scenario.yaml").write_text(scenario.replace("$x", value))
        mqlab("run", "scenario.yaml", "--out", "out", cwd=tmp_path)
        return [each["evidence"] for each in why(tmp_path)["findings"] if each["kind"] == kind]
    assert words in evidence(sick)[0] and evidence(well) == []


@pytest.mark.parametrize("swept, kind", [(False, "unseen"), (True, "failed_check")])
def test_a_missing_message_is_only_unseen_until_the_queues_are_swept(tmp_path, swept, kind):
    (tmp_path / "history.jsonl").write_text("\n".join(map(json.dumps, [
        {"type": "run", "swept": swept},
        {"type": "subscribe", "id": 1, "at": 1, "client": "billing", "from": "queue/q"},
        {"type": "send", "id": "order-1", "at": 2, "client": "shop", "to": "queue/q"},
        {"type": "send", "id": "order-2", "at": 2, "client": "shop", "to": "queue/q"},
        {"type": "receive", "at": 2.01, "subscription": 1, "send": "order-2"}])))
    assert [(each["kind"], each["example"]) for each in why(tmp_path, subject=".")["findings"]
            if each["example"]] == [(kind, "order-1")]


def test_a_broker_that_dies_unbidden_is_the_first_finding(tmp_path):
    (tmp_path / "s.yaml").write_text(
        "clients: {a: {send: {to: queue/q, rate: 10/s, for: 100s}}}\n"
        "timeline: [{at: 10ms, crash: main, for: 0s}]")
    harness = subprocess.Popen([BUILD / "mqlab", "run", "s.yaml", "--on", "native", "--out", "out"],
                               cwd=tmp_path, stdout=subprocess.DEVNULL)
    # Only a run that is under way starts its broker a second time.
    wait_until(lambda: any(log.read_text().count("listening on stomp:") == 2
                           for log in tmp_path.glob("out/brokers-*/0/log")), 100)
    os.kill(int(Path(f"/proc/{harness.pid}/task/{harness.pid}/children").read_text()), signal.SIGKILL)
    assert harness.wait(100) == 1
    first = why(tmp_path)["findings"][0]
    assert (first["kind"], first["severity"]) == ("broker_death", "failure")


def test_too_much_work_for_all_is_not_blamed_on_its_sharing(run, tmp_path):
    for groups in "", "groups: 8":
        run(f"clients:\n  shop: {{send: {{to: queue/q, rate: 500/s, for: 2s, {groups}}}}}\n"
            "  worker: {count: 4, receive: {from: queue/q, work: {exponential: 20ms}}}")
        assert [each["kind"] for each in why(tmp_path)["findings"]] == ["overload"]


def test_a_small_run_is_told_in_order(tmp_path):
    play(tmp_path, JOBS, 1)
    told = [event["text"] for event in why(tmp_path, "--story")["events"]]
    assert told[2:5] == ["boss sent boss#3 to queue/jobs", "first subscribed to queue/jobs",
                         "first received boss#1 from queue/jobs"]
    assert told[-1] == "third acknowledged boss#3"


def test_a_message_is_found_however_it_is_typed(run, tmp_path):
    run("clients:\n  shop: {count: 2, send: {to: queue/q, messages: 3}}\n"
        "  till: {send: {to: queue/q, messages: 5}}\n  worker: {receive: {from: queue/q}}")
    for typed in ["shop.2#3"], ["SHOP.2 #3"], ["shop.2", "3"], ["'shop.2:3'"], ["shop.2#3."]:
        assert why(tmp_path, *typed)["message"] == "shop.2#3"
    assert why(tmp_path, "#5")["message"] == "till#5"
    for typed, advice in [("shop#3", "could be 2 messages: shop.1#3, shop.2#3"),
                          ("till#6", "till#1 to till#5"), ("shop.2", "shop.2#1 to shop.2#3"),
                          ("\x1b[2J", r"'\x1b[2J'")]:
        done = mqlab("why", "out", typed, cwd=tmp_path)
        assert done.returncode == 2 and advice in done.stderr and not done.stdout


def test_a_log_of_ones_own_is_explained_as_text(tmp_path):
    lines = [
        {"type": "subscribe", "id": 1, "at": 1, "client": "billing", "from": "queue/q",
         "selector": "kind = 'a'"},
        {"type": "send", "id": "order-1", "at": 2, "client": "shop", "to": "queue/q",
         "properties": {"kind": "a"}},
        {"type": "send", "id": "order-2", "at": 3, "client": "shop", "to": "queue/q",
         "properties": {"kind": "\x1b[2J%s"}},
        {"type": "receive", "at": 2.1, "subscription": 1, "send": "order-1"},
    ]
    (tmp_path / "history.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert [(each["kind"], each["example"]) for each in why(tmp_path, subject=".")["findings"]] == [
        ("inconclusive", None), ("no_selector_matched", "order-2")]
    assert why(tmp_path, "Order-1", subject="history.jsonl")["fate"] == "handled"
    told = mqlab("why", "history.jsonl", "order-2", cwd=tmp_path).stdout
    assert r"kind = '\x1b[2J%s'" in told and "\x1b" not in told
    assert mqlab("why", "history.jsonl", "--wire", cwd=tmp_path).returncode == 2


def test_a_simulation_is_played_again_as_it_was(run, tmp_path):
    run("params: {n: 1}\nclients: {a: {send: {to: queue/q, messages: $n, arrivals: poisson, "
        "rate: 5/s}}, b: {receive: {from: queue/q}}}", "--set", "n=4", "--seed", 7)
    (tmp_path / "scenario.yaml").unlink()
    replayed = why(tmp_path / "out", "a#4", "--wire", subject=".")
    assert replayed["events"] == why(tmp_path, "a#4")["events"]


def test_a_replay_that_differs_is_refused(run, tmp_path):
    (tmp_path / "log.csv").write_text("time\n0\n1\n2\n")
    run("clients: {a: {send: {to: queue/q, rate: {replay: log.csv}}}, b: {receive: {from: queue/q}}}")
    assert why(tmp_path, "--wire")["wire"]
    (tmp_path / "log.csv").write_text("time\n0\n1\n3\n")
    done = mqlab("why", "out", "--wire", cwd=tmp_path)
    assert done.returncode == 3 and "comes out differently" in done.stderr and not done.stdout


def test_a_stale_or_damaged_recording_is_refused(tmp_path):
    def refusal():
        done = mqlab("why", "out", cwd=tmp_path)
        assert done.returncode == 2 and not done.stdout
        return done.stderr

    play(tmp_path, JOBS, 1000)
    recording = tmp_path / "out/recording"
    earlier = recording.read_bytes()
    play(tmp_path, JOBS, 1)
    whole = recording.read_bytes()
    recording.write_bytes(earlier)
    assert "not of the run" in refusal()
    for at in range(0, len(whole), len(whole) // 7):
        for damaged in whole[:at], whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1:]:
            recording.write_bytes(damaged)
            assert "damaged" in refusal()
    recording.unlink()
    assert "a `mqlab run` that has finished" in refusal()


@pytest.mark.parametrize("client, frames", [
    ("protocol: stomp", "SEND RECEIPT MESSAGE ACK"),
    ("protocol: openwire", "BYTES_MESSAGE RESPONSE MESSAGE_DISPATCH MESSAGE_ACK"),
    ("protocol: mqtt, mqtt: {qos: 2}", "PUBLISH PUBREC PUBREL PUBCOMP"),
    ("protocol: amqp", "transfer disposition"),
    ("protocol: rest", "POST 200"),
])
def test_the_wire_is_decoded_in_every_protocol(run, tmp_path, client, frames):
    ack = "immediate" if "rest" in client else "individual"
    run(f"network: {{split: true}}\ndefaults: {{{client}}}\nclients:\n"
        f"  a: {{send: {{to: topic/t, messages: 3}}}}\n"
        f"  b: {{receive: {{from: topic/t, ack: {ack}}}}}")
    everything = str(why(tmp_path, "--wire")["wire"])
    assert "malformed" not in everything and all(f"a#{n}, 100 bytes" in everything for n in "123")
    own = why(tmp_path, "a#2", "--wire")["wire"]
    assert all(frame in str(own) for frame in frames.split())
    assert [(each["client"], each["event"]) for each in own if "a#" in each["frame"]] == [
        ("a", "sent"), ("b", "received")]
    assert "a#1" not in str(own) and "a#3" not in str(own) and len(own) <= 8


@pytest.mark.parametrize("scheme, password", [
    ("stomp", "z9q"), ("tcp", "z9q"), ("tcp", "z9q\U0001f511key"), ("mqtt", "z9q"), ("amqp", "z9q"),
    ("http", "admin")])
def test_a_real_brokers_run_is_explained_without_its_password(tmp_path, scheme, password):
    broker = Broker(tmp_path, (scheme,)).start()
    try:
        run_scenario(tmp_path, "clients: {a: {send: {to: topic/t, messages: 3, size: 16B}}, "
                               "b: {receive: {from: topic/t, ack: immediate}}}",
                     "--on", broker.url(scheme).replace("//", f"//admin:{quote(password)}@"))
    finally:
        broker.stop()
    assert why(tmp_path, "a#3")["fate"] == "handled"
    shown = str(why(tmp_path, "--wire")["wire"])
    assert "(hidden)" in shown and "a#3, 16 bytes" in shown and "malformed" not in shown
    assert "z9q" not in shown
    kept = (tmp_path / "out/recording").read_bytes()
    for before in b":", b"\0", b"\3", b"\x0c":
        assert before + b"z9q" not in kept
    assert b64encode(f"admin:{password}".encode()) not in kept
