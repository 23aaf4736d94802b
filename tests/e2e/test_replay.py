"""What report.html holds for its replay. tests/interop/test_browser_replay.py watches it."""
import base64
import hashlib
import json
import re
from collections import Counter

import pytest

from tests.support import mqlab

STAGES = ["sending", "delayed", "waiting", "held", "working"]


def read(folder):
    page = (folder / "out/report.html").read_text()
    return json.loads(re.search(r'<script type="application/json">(.*?)</script>', page)[1])


def counts_by_role(replay, window, to_its_end=False):
    """Also checks that no place ever gives what it does not have."""
    counts = Counter(dict(window["counts"]))
    moves = window["moves"] if to_its_end else []
    for move, following in zip(moves, [*moves[1:], None]):
        source, target, count = move[-3:]
        counts[source] -= count
        counts[target] += count
        if not following or following[0] != move[0]:
            assert all(count >= 0 or replay["places"][place]["role"] in ("source", "nowhere")
                       for place, count in counts.items()), move
    roles = Counter()
    for place, count in counts.items():
        roles[replay["places"][place]["role"]] += abs(count)
    return roles


@pytest.mark.parametrize("ack", ["individual", "dups_ok", "transacted", "immediate"])
def test_a_small_run_is_whole_and_ends_as_its_result_says(run, tmp_path, ack):
    result = run(f"""
clients:
  shop: {{send: {{to: queue/q, rate: 100/s, messages: 40, persistent: false}}}}
  brief: {{send: {{to: queue/nobody, messages: 3, expires: 10ms, persistent: false}}}}
  late: {{send: {{to: topic/t, messages: 2, delay: 50ms}}, start: 1s}}
  worker: {{count: 2, receive: {{from: queue/q, ack: {ack}, prefetch: 4, work: 40ms}}}}
  listener: {{count: 2, receive: {{from: topic/t, durable: true}}}}
timeline: [{{at: 100ms, crash: worker.1, for: 50ms}}, {{at: 300ms, crash: main, for: 50ms}}]
""")
    replay = read(tmp_path)
    [window] = replay["windows"]
    assert (window["from"], window["until"], window["counts"]) == (None, None, [])
    assert all(move[3] for move in window["moves"] if move[1] >= replay["kinds"].index("send"))
    roles = counts_by_role(replay, window, to_its_end=True)
    assert (roles["source"], roles["expired"], roles["published"]) == (45, 3, 2)
    assert not any(roles[role] for role in STAGES)
    assert roles["lost"] > 0 and roles["done"] + roles["lost"] >= 44
    if ack == "immediate":
        assert roles["done"] == result["clients"]["worker"]["received"] + 4


def test_each_window_starts_with_the_counts_of_the_history(run, tmp_path):
    run("""
clients:
  shop: {count: 20, send: {to: queue/q, rate: 100/s, for: 2s}}
  worker: {count: 30, receive: {from: queue/q, prefetch: 5, work: {exponential: 25ms}}}
timeline: [{at: 1s, pause: worker.3, for: 500ms}]
""", "--history")
    replay = read(tmp_path)
    assert [(each["name"], each["count"]) for each in replay["parties"][1:]] == [
        ("shop", 20), ("worker", 30)]
    rows = [json.loads(line) for line in (tmp_path / "out/history.jsonl").open()]
    began = next(row["began"] for row in rows if row["type"] == "run")
    assert len(replay["windows"]) == 3
    for window in replay["windows"][1:]:
        def before(kind, key):
            return sum(round((row[key] - began) * 1e9) < window["from"]
                       for row in rows if row["type"] == kind)
        roles = counts_by_role(replay, window)
        assert roles["source"] == before("send", "at") > 1500
        assert roles["done"] == before("receive", "settled")
        assert roles["working"] == before("receive", "handed") - roles["done"]
        assert roles["held"] == before("receive", "at") - before("receive", "handed")
        assert sum(roles[role] for role in [*STAGES, "done"]) == roles["source"]
        counts_by_role(replay, window, to_its_end=True)


def test_a_mass_loss_and_many_faults_keep_the_page_small(run, tmp_path):
    pauses = "".join(f"  - {{at: {ms}ms, pause: shop, for: 5ms}}\n" for ms in range(20, 900, 40))
    run("""
clients: {shop: {send: {to: queue/q, rate: 10000/s, for: 1s, persistent: false}}}
timeline:
  - {at: 2s, crash: main, for: 10ms}
""" + pauses)
    replay = read(tmp_path)
    assert len(replay["windows"]) == 12
    assert (tmp_path / "out/report.html").stat().st_size < 1_000_000
    last = replay["windows"][-1]
    assert counts_by_role(replay, last, to_its_end=True)["lost"] == 10000
    assert len(last["moves"]) < 1000


def test_a_message_to_hundreds_of_subscribers_can_still_be_followed(run, tmp_path):
    run("""
clients:
  feed: {send: {to: topic/t, rate: 10/s, messages: 3}}
  reader: {count: 700, receive: {from: topic/t, work: 1ms}}
""")
    replay = read(tmp_path)
    [window] = replay["windows"]
    assert replay["messages"][1]["name"] == "feed#1"
    roles = counts_by_role(replay, window, to_its_end=True)
    assert (roles["subscribed"], roles["waiting"] + roles["working"]) == (700, 700)


def test_a_message_that_the_sweep_should_not_have_found_is_witnessed_there(tmp_path):
    lines = [{"type": "run", "swept": True, "began": 1, "drained": 5, "ended": 8},
             {"type": "subscribe", "id": 1, "at": 1, "client": "a", "from": "queue/q"},
             {"type": "send", "id": "m", "at": 2, "client": "b", "to": "queue/q"},
             {"type": "receive", "at": 3, "subscription": 1, "send": "m", "outcome": "ok"},
             {"type": "subscribe", "id": 2, "at": 6, "client": "the harness", "from": "queue/q",
              "sweep": True},
             {"type": "receive", "at": 7, "subscription": 2, "send": "m"}]
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert mqlab("check", "log.jsonl", "--out", "out", cwd=tmp_path).returncode == 1
    assert [(check["name"], check["at"]) for check in read(tmp_path)["checks"]] == [
        ("duplicates", 6 * 10**9)]


def test_only_the_replays_own_script_may_run(run, tmp_path):
    run("clients: {shop: {send: {to: queue/q, messages: 1}}}")
    page = (tmp_path / "out/report.html").read_text()
    [script] = re.findall(r'<script type="module">(.*?)</script>', page, re.S)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    assert ("content=\"default-src 'none'; base-uri 'none'; form-action 'none'; "
            f"style-src 'unsafe-inline'; script-src 'sha256-{digest}'\"") in page
