"""Several mqlabd on one data folder."""
import signal
from contextlib import contextmanager

from tests.support import Broker


@contextmanager
def sharing(folder, count, config="", schemes=("stomp",)):
    """Yields the brokers once the first serves and the others stand by."""
    (folder / "data").mkdir()
    brokers = []
    try:
        for number in range(count):
            home = folder / f"machine-{number}"
            home.mkdir()
            (home / "data").symlink_to(folder / "data")
            brokers.append(Broker(home, schemes))
            brokers[-1].launch(config).await_log("standing by" if number else "listening on")
        yield brokers
    finally:
        for broker in brokers:
            broker.stop(signal.SIGKILL)
