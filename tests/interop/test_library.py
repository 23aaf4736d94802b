"""libmqlab with other people's programs: PostgreSQL and ActiveMQ."""
import os
import subprocess

import pytest

from tests.activemq import activemq
from tests.postgres import postgres
from tests.support import BUILD


def run_clients(folder, **environment):
    done = subprocess.run([BUILD / "library_clients"], cwd=folder, env={**os.environ, **environment},
                          capture_output=True, text=True, timeout=170)
    assert done.returncode == 0 and not done.stderr, done.stdout + done.stderr


def test_an_embedded_broker_keeps_its_store_in_postgresql(tmp_path):
    with postgres() as server:
        run_clients(tmp_path, MQLAB_CONFIG=f"store: '{server.url('inside')}'")
        assert server.sql("select count(*) > 0 from pg_tables where schemaname = 'inside'") == "t"


@pytest.mark.parametrize("scheme", ["tcp", "stomp"])
def test_the_same_calls_work_on_activemq(tmp_path, scheme):
    with activemq(tmp_path, "") as broker:
        run_clients(tmp_path, MQLAB_URL=broker.url(scheme))
