"""`make soak`: paced, mixed load on a real broker. It fails if a client gets anything wrong, or if
the broker needs more in the last third of the run than in the middle one. The first warms it up."""
import os
import sys
import tempfile
import time
from collections import namedtuple
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from pathlib import Path
from statistics import median
from threading import Event

from tests.admin import Admin
from tests.soak.activities import ACTIVITIES
from tests.support import Broker

ROUNDS_PER_SECOND = 8
# Small limits, so that everything that the broker may hold on to is full after the warm-up.
SETTINGS = """
memory: 32MiB
page_after: 1MiB
page_file_size: 128KiB
segment_size: 1MiB
resend_window: 10s
http: {session_time: 10s}
"""

# `level` sums up a third of the run, and may rise by `slack`. The disk's use is a saw-tooth.
Gauge = namedtuple("Gauge", "name read level slack")


def resident_kib(broker):
    status = Path(f"/proc/{broker.process.pid}/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0])


def counted_kib(broker):
    with closing(Admin(broker)) as admin:
        return admin.look("overview")["memory_bytes"] // 1024


def descriptors(broker):
    return len(os.listdir(f"/proc/{broker.process.pid}/fd"))


def disk_kib(broker):
    total = 0
    for file in (broker.folder / "data").iterdir():
        with suppress(FileNotFoundError):
            total += file.stat().st_blocks // 2
    return total


GAUGES = [Gauge("resident KiB", resident_kib, median, 512),
          Gauge("counted KiB", counted_kib, median, 128),
          Gauge("descriptors", descriptors, min, 4),
          Gauge("disk KiB", disk_kib, max, 1024)]


def keep_going(activity, broker, stop):
    """Returns the numbers of rounds and of messages."""
    rounds = messages = 0
    due = time.monotonic()
    for rounds, received in enumerate(activity(broker), 1):
        messages += received
        due = max(due + 1 / ROUNDS_PER_SECOND, time.monotonic())
        if stop.wait(due - time.monotonic()):
            break
    return rounds, messages


def run_load(broker, seconds):
    """Returns a row of readings for each second. A client's failure is raised here."""
    stop, rows = Event(), []
    with ThreadPoolExecutor(len(ACTIVITIES)) as pool:
        clients = [pool.submit(keep_going, activity, broker, stop) for activity in ACTIVITIES]
        try:
            while len(rows) < seconds and not wait(clients, 1, FIRST_EXCEPTION).done:
                rows.append([gauge.read(broker) for gauge in GAUGES])
                if len(rows) % 30 == 0:
                    readings = (f"{gauge.name} {value}" for gauge, value in zip(GAUGES, rows[-1]))
                    print(f"{len(rows):4} s:", ", ".join(readings), flush=True)
        finally:
            stop.set()
    for activity, client in zip(ACTIVITIES, clients):
        print("{:36}{:7} rounds {:8} messages checked".format(activity.__name__, *client.result()))
    return rows


def judge(rows):
    """Prints a verdict for each gauge, and returns whether all were flat."""
    third, flat = len(rows) // 3, True
    for gauge, readings in zip(GAUGES, zip(*rows)):
        before, after = gauge.level(readings[third:-third]), gauge.level(readings[-third:])
        grew = after > before + gauge.slack
        print(f"{gauge.name:14}{before:8.0f} ->{after:8.0f}  {'GREW' if grew else 'flat'}")
        flat = flat and not grew
    return flat


def main(minutes):
    with tempfile.TemporaryDirectory(prefix="mqlab-soak-") as folder:
        broker = Broker(Path(folder), ("stomp", "tcp", "mqtt", "amqp", "http", "ws"))
        try:
            rows = run_load(broker.start(SETTINGS), int(minutes * 60))
        finally:
            broker.stop()
    return 0 if judge(rows) else 1


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1])))
