"""Native scenarios whose stores are in a real PostgreSQL."""
import pytest

from tests.postgres import postgres
from tests.support import mqlab, reserve_port

SCENARIO = """
brokers: {main: {lease: 2s}, spare: {standby_of: main}}
defaults: {heartbeat: 500ms}
clients:
  shop: {send: {to: queue/q, rate: 100/s, messages: 200}}
  worker: {receive: {from: queue/q}}
expect: [{received: {by: worker, at_least: 200}}]
timeline: [{at: 500ms, FAULT}]
"""


@pytest.fixture(scope="module")
def server():
    with postgres() as server:
        yield server


@pytest.mark.parametrize("fault", ["crash: main", "isolate: main",
                                   "partition: [main, store], for: 5s"])
def test_a_standby_takes_over_and_the_run_leaves_nothing(server, run, tmp_path, fault):
    result = run(SCENARIO.replace("FAULT", fault), "--on", "native", "--store", server.url())
    assert result["skipped_faults"] == []
    assert "taking over" in (tmp_path / "out/broker.log").read_text().split("# spare")[1]
    assert server.sql("select count(*) from pg_namespace where nspname like 'mqlab%'") == "0"
    for path in (tmp_path / "out").iterdir():
        assert server.password.encode() not in path.read_bytes(), path


def test_a_database_that_is_not_there_ends_the_run_at_once(tmp_path):
    with reserve_port() as closed:
        done = mqlab("run", "broker-outage", "--on", "native", "--store",
                     f"postgresql://u:sesame@127.0.0.1:{closed.getsockname()[1]}/db", cwd=tmp_path)
    assert done.returncode == 3 and "refused" in done.stderr and "sesame" not in done.stderr
