"""The tables of docs/capacity.md: the simulation's error against mqlabd and against ActiveMQ."""
import subprocess

from tests.bench.brokers import started
from tests.support import BUILD


def validate(folder, *arguments):
    subprocess.run([BUILD / "mqlab", "validate", "--out", folder, "--data", folder, *arguments],
                   check=True)


def accuracy(folder):
    validate(folder, "--rounds", "5")


def accuracy_activemq(folder):
    with started(folder, "ActiveMQ") as (broker,):
        # A first calibration only gives Java time to compile.
        subprocess.run([BUILD / "mqlab", "calibrate", "--on", broker.url("stomp"), "--out",
                        folder / "cold.yaml"], check=True, stdout=subprocess.DEVNULL)
        validate(folder, "--on", broker.url("stomp"))
