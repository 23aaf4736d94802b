"""mqlab check, on the histories that runs write and on those that people write."""
import json
import re

import pytest

from tests.support import BUNDLED, ROOT, mqlab

EXAMPLE = re.search(r"```json\n(.*?)```", (ROOT / "docs/history.md").read_text(), re.S)[1]


def check(folder, text):
    (folder / "h.jsonl").write_text(text)
    return mqlab("check", "h.jsonl", cwd=folder)


@pytest.mark.parametrize("arguments, status", [*(([name, "--history"], 0) for name in BUNDLED),
                                               (["broker-outage", "--set", "sync=never"], 1)])
def test_a_runs_history_is_judged_as_the_run_was(run, tmp_path, arguments, status):
    original = run(*arguments, status=status)
    done = mqlab("check", "out/history.jsonl", "--json", cwd=tmp_path)
    again = json.loads(done.stdout)
    assert done.returncode == status
    for key in ("checks", "clients", "allowed", "witnessed", "trace_hash", "duration_s"):
        assert again[key] == original[key]


def test_the_documented_example_fails_as_it_says_in_any_order_and_spelling(tmp_path):
    lines = EXAMPLE.splitlines()
    for text in (EXAMPLE, "\ufeff" + "\r\n\r\n".join(reversed(lines))):
        done = check(tmp_path, text)
        assert done.returncode == 1 and "order-2 was confirmed and then lost" in done.stdout


def test_a_log_that_does_not_vouch_for_its_end_is_inconclusive(tmp_path):
    assert check(tmp_path, EXAMPLE.replace('"swept": true', '"swept": false')).returncode == 3
    explained = mqlab("why", "h.jsonl", "--json", cwd=tmp_path)
    assert json.loads(explained.stdout)["verdict"] == "inconclusive"
    assert check(tmp_path, re.sub(r".*order-2.*\n", "", EXAMPLE)).returncode == 0


@pytest.mark.parametrize("line, message", [
    ("{", "h.jsonl:1: column 1"),
    ("[1]", "unknown type"),
    ('{"type": "sned"}', "did you mean 'send'?"),
    ('{"type": "send", "at": 1, "client": "c", "too": "queue/q"}', "did you mean 'to'?"),
    ('{"type": "send", "at": 1, "client": "c"}', "needs 'at' and 'to'"),
    ('{"type": "send", "at": 1, "client": "c", "to": "q"}', "a queue or a topic?"),
    ('{"type": "send", "at": 1.7e12, "client": "c", "to": "queue/q"}', "not of milliseconds"),
    ('{"type": "send", "at": "noon", "client": "c", "to": "queue/q"}', "number of seconds"),
    ('{"type": "send", "id": "order-1", "at": 99, "client": "c", "to": "queue/q"}', "has the id"),
    ('{"type": "send", "at": 1, "client": "c", "to": "queue/q", "message": "order-1"}', "earlier"),
    ('{"type": "receive", "at": 1, "subscription": "s9", "send": 1}', "no subscribe line"),
    ('{"type": "subscribe", "at": 1, "client": "c", "from": "queue/q", "selector": "a =="}',
     "bad selector"),
    ('{"type": "run", "version": 2}', "version 1"),
])
def test_a_bad_line_is_named(tmp_path, line, message):
    done = check(tmp_path, f"{line}\n{EXAMPLE}")
    assert done.returncode == 2 and message in done.stderr


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def test_a_log_shows_two_primaries_only_if_they_have_one_store(tmp_path):
    def log(**spare):
        return lines(
            {"type": "connection", "id": "a", "client": "shop", "broker": "main"},
            {"type": "connection", "id": "b", "client": "till", "broker": "spare", **spare},
            *({"type": "send", "at": at, "connection": name, "to": "queue/q"}
              for at, name in enumerate("aba", 1)))
    done = check(tmp_path, log(store="main"))
    assert done.returncode == 1 and "Two brokers of one store" in done.stdout
    assert check(tmp_path, log()).returncode == 3


def test_a_log_of_a_network_is_held_to_where_its_links_lead(tmp_path):
    def log(*more, broker="west", duplex=True):
        return lines(
            {"type": "run", "swept": True, "demand_spreads": 1},
            {"type": "link", "from": "west", "to": "east", "duplex": duplex},
            {"type": "destination", "id": "topic/t", "broker": "east"},
            {"type": "connection", "id": "a", "client": "shop", "broker": "east"},
            {"type": "connection", "id": "b", "client": "audit", "broker": broker},
            {"type": "subscribe", "id": "s", "at": 1, "confirmed": 1, "connection": "b",
             "from": "topic/t", "idle_at_end": True},
            {"type": "send", "at": 3, "connection": "a", "to": "topic/t"}, *more)
    assert "never reached audit" in check(tmp_path, log()).stdout
    assert check(tmp_path, log(duplex=False)).returncode == 0
    gap = {"type": "disruption", "at": 2, "ended": 4, "broker": "west"}
    assert check(tmp_path, log(gap)).returncode == 0
    done = check(tmp_path, log(broker="north"))
    assert done.returncode == 2 and "no link joins" in done.stderr
