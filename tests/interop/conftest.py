import pytest

from tests.browser import Browser
from tests.console import Console
from tests.support import Broker


@pytest.fixture(scope="session")
def chromium():
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(chromium):
    yield chromium
    assert chromium.reset() == []


@pytest.fixture
def stopped_console(chromium, tmp_path):
    broker = Broker(tmp_path, ("stomp", "http", "tcp"))
    yield Console(chromium, broker)
    # A later broker may get the same port, and with it the login.
    chromium.run("addEventListener('pagehide', () => sessionStorage.clear())")
    errors = chromium.reset()  # before the broker goes, which a page would log
    broker.stop()
    assert errors == []


@pytest.fixture
def console(stopped_console):
    stopped_console.broker.start()
    stopped_console.visit("")
    stopped_console.log_in().browser.wait_for_text("#status", "Live")
    return stopped_console
