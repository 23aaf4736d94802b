"""ActiveMQ's own client follows a failover: URL from a primary to its standby, and back."""
import signal
from pathlib import Path

from tests.java import java, javac
from tests.standbys import sharing

SETTINGS = "lease: 1s\n"
# Only silence tells a client that its broker hangs.
IMPATIENT = "wireFormat.maxInactivityDuration=2000&wireFormat.maxInactivityDurationInitalDelay=2000"


def test_every_message_comes_once_and_in_order_across_a_kill_and_a_hang(tmp_path):
    javac(tmp_path, Path(__file__).with_name("jms") / "Commuter.java")
    with sharing(tmp_path, 2, SETTINGS, ["tcp"]) as (first, second):
        urls = ",".join(f"{broker.url('tcp')}?{IMPATIENT}" for broker in (first, second))
        with java(tmp_path, "Commuter", f"failover:({urls})?maxReconnectDelay=200") as client:
            def await_traffic(broker):
                broker.await_log("listening on")
                client.stdin.write("\n")
                assert client.stdout.readline() == "sent\n"

            try:
                await_traffic(first)
                first.stop(signal.SIGKILL)
                await_traffic(second)
                first.launch(SETTINGS).await_log("standing by")
                second.process.send_signal(signal.SIGSTOP)
                await_traffic(first)
                second.process.send_signal(signal.SIGCONT)
                second.await_log("stepping down")
                await_traffic(first)
                count, *received = client.communicate(".", timeout=60)[0].splitlines()
            finally:
                client.kill()
    assert [line.split() for line in received] == [list(map(str, range(int(count))))] * 2
