"""Scenarios with standbys, links and partitions."""
import pytest

from tests.support import mqlab

IDLE = "clients: {shop: {send: {to: queue/q}}}\n"
PAIR = "brokers: {main: {}, spare: {standby_of: main}}\n"
LINKED = "brokers: {east: {links: [{to: west}]}, west: {}}\n"


@pytest.mark.parametrize("text, message", [
    ("brokers: {main: {}, spare: {standby_of: mian}}", "1:41: unknown broker 'mian'; did you"),
    ("brokers: {main: {standby_of: main}}", "'main' is a standby itself"),
    ("brokers: {main: {}, spare: {standby_of: main, sync: never}}", "1:47: a standby takes its"),
    ("brokers: {main: {store: 'postgresql://db'}}", "--on native --store"),
    ("brokers: {east: {links: [west]}, west: {}}", "1:26: a link says where it leads"),
    ("brokers: {east: {links: [{to: east}]}}", "cannot link to itself"),
    ("brokers: {a: {links: [{to: b}, {to: b}]}, b: {}}", "already has a link to 'b'"),
    ("brokers: {a: {links: [{to: c}]}, b: {}, c: {standby_of: b}}", "link to 'b', whose standbys"),
    (PAIR + "defaults: {broker: spare}", "2:20: 'spare' serves nobody until it takes over"),
    (PAIR + "timeline: [{at: 1s, partition: [main, spare]}]", "try [main, store]"),
    (LINKED + "timeline: [{at: 1s, partition: east}]", "2:32: a partition has two sides"),
    (LINKED + "timeline: [{at: 1s, partition: [east, east]}]", "two different sides"),
    (LINKED + "timeline: [{at: 1s, partition: [east, stor]}]", "did you mean 'store'?"),
    ("timeline: [{at: 1s, partition: [main, store], direction: in}]", "has no 'direction'"),
    ("timeline: [{at: 1s, crash: main, direction: in}]", "only 'isolate' and 'partition' take")])
def test_a_mistake_in_a_topology_is_named(tmp_path, text, message):
    (tmp_path / "s.yaml").write_text(f"{text}\n{IDLE}")
    done = mqlab("run", "s.yaml", cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr, done.stderr
