"""How long a standby takes to serve once its primary is killed, beside ActiveMQ on shared KahaDB."""
import signal
import time
from contextlib import ExitStack

from tests.activemq import ActiveMQ
from tests.bench.measure import cpu_seconds_of, show
from tests.standbys import sharing
from tests.support import Client

KILLS = 5
BACKLOG = 1000
# It tries for the lock as often as mqlabd does, and not every 10 s.
LOCKER = '><locker><shared-file-locker lockAcquireSleepInterval="20"/></locker></kahaDB>'


def confirm_on(broker):
    """Returns a client once the broker has confirmed a persistent message."""
    deadline = time.monotonic() + 120
    while True:
        try:
            client = Client(broker.ports["stomp"]).greet("1.2")
            return client.send("/queue/probe", "probe", persistent="true")
        except ConnectionError:
            assert time.monotonic() < deadline
            time.sleep(0.002)


def takeovers_ms(primary, standby, stand_by):
    client = confirm_on(primary)
    client.send("/queue/backlog", *["x" * 1024] * BACKLOG, persistent="true")
    for _ in range(KILLS):
        began = time.monotonic()
        primary.process.send_signal(signal.SIGKILL)
        confirm_on(standby).close()
        yield (time.monotonic() - began) * 1000
        primary.stop(signal.SIGKILL)
        stand_by(primary)
        primary, standby = standby, primary


def activemq_in(home, store):
    """With only what the measurement uses, so that it has the least to start."""
    home.mkdir()
    broker = ActiveMQ(home, "", "", ())
    config = home / "activemq.xml"
    text = config.read_text().replace('schedulerSupport="true"', "")
    text = text.replace("data/kahadb", str(store))
    text = text.replace('Queues="false"/>', f'Queues="false"{LOCKER}')
    config.write_text("".join(line for line in text.splitlines(True)
                              if "tcp://" not in line and "mqtt://" not in line))
    return broker


def await_idleness(process):
    """Java has loaded and compiled all that it can before it has the lock."""
    while True:
        before = cpu_seconds_of(process)
        time.sleep(1)
        if cpu_seconds_of(process) - before < 0.1:
            return


def takeover(folder):
    print(f"From SIGKILL to the standby's first confirm, with {BACKLOG:,} messages of 1 KiB stored: "
          "milliseconds", flush=True)
    with sharing(folder, 2) as pair:
        ours = show("mqlabd", list(
            takeovers_ms(*pair, lambda broker: broker.launch().await_log("standing by"))))
    with ExitStack() as stack:
        pair = [activemq_in(folder / name, folder / "kahadb") for name in ("first", "second")]
        for broker in pair:
            stack.callback(broker.stop)

        def stand_by(broker):
            await_idleness(broker.launch().process)
        confirm_on(pair[0].launch()).close()
        stand_by(pair[1])
        theirs = show("ActiveMQ", list(takeovers_ms(*pair, stand_by)))
    print(f"  ours is {theirs / ours:.2f}x ActiveMQ", flush=True)
