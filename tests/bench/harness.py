"""How fast mqlab itself is: simulating, exploring, and driving a real broker; and how large."""
import resource

from tests.bench.measure import ROUNDS, show
from tests.footprint import peak_megabytes
from tests.support import Broker, mqlab, run_scenario

MESSAGES = 500_000
SEEDS = 500
SIMULATED = """
clients:
  shop: {{count: {count}, send: {{to: queue/q, messages: {each}, rate: {rate}, arrivals: poisson}}}}
  worker: {{count: {count}, receive: {{from: queue/q}}}}
"""
DRIVEN = """
clients:
  shop: {send: {to: queue/q, messages: 3000000, persistent: false, window: 5000}}
  worker: {receive: {from: queue/q, ack: immediate}}
"""
LONG = """
params: {length: 2h}
clients:
  shop: {send: {to: queue/q, for: $length, rate: 200/s, arrivals: poisson, size: 100B}}
  worker: {count: 2, receive: {from: queue/q}}
"""


def cpu_seconds(work):
    """Of the child processes that the work starts and waits for."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    work()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def simulation(folder):
    print("Simulation: persistent, acknowledged, checked messages per CPU second, reports included")
    for label, count, rate in [("1 to 1, as fast as confirmed", 1, "max"),
                               ("1 to 1 at 1,000/s, too few to batch", 1, "1000/s"),
                               ("5,000 to 5,000 at 5/s each", 5000, "5/s")]:
        scenario = SIMULATED.format(count=count, each=MESSAGES // count, rate=rate)

        def work():
            assert run_scenario(folder, scenario)["clients"]["worker"]["received"] == MESSAGES
        show(label, [MESSAGES / cpu_seconds(work) for _ in range(ROUNDS)])


def exploration(folder):
    print("Exploration: seeds per CPU second, at 200 messages a seed")
    for label, scenario in [("generated scenarios", []), ("broker-outage", ["broker-outage"])]:
        def work():
            arguments = [*scenario, "--messages", 200, "--seeds", f"1..{SEEDS}"]
            assert mqlab("explore", *arguments, cwd=folder).returncode == 0
        show(label, [SEEDS / cpu_seconds(work) for _ in range(ROUNDS)])


def memory(folder):
    print("Simulation at 200 persistent messages a second: peak MB, judging and reports included")
    (folder / "long.yaml").write_text(LONG)
    for length in ["2h", "24h"]:
        show(length, [peak_megabytes(folder, "run", "long.yaml", "--set", f"length={length}")])


def driving(folder):
    print("mqlab run on a URL, 100 B transient, each confirmed and checked: messages a second")
    broker = Broker(folder).start()
    try:
        runs = [run_scenario(folder, DRIVEN, "--on", broker.url("stomp")) for _ in range(ROUNDS)]
        show("STOMP, on mqlabd", [run["clients"]["worker"]["per_s"] for run in runs])
    finally:
        broker.stop()
