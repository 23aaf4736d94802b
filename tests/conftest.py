from functools import partial

import pytest

from tests.support import Broker, run_scenario


@pytest.fixture
def stopped_broker(tmp_path):
    broker = Broker(tmp_path)
    yield broker
    broker.stop()


@pytest.fixture
def broker(stopped_broker):
    return stopped_broker.start()


@pytest.fixture
def run(tmp_path):
    return partial(run_scenario, tmp_path)


@pytest.fixture
def stopped_console(tmp_path):
    broker = Broker(tmp_path, ("stomp", "http", "mqtt", "tcp"))
    yield broker
    broker.stop()


@pytest.fixture
def console(stopped_console):
    return stopped_console.start()
