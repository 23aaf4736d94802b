"""Backlogs that have left memory behave as those that have not."""
import signal
import subprocess
import time
from pathlib import Path

import pytest

from tests.support import BUILD, wait_until

EAGER = "page_after: 0B\npage_file_size: 2KiB\nsegment_size: 64KiB\n"
COUNT = 600


def pages(broker):
    return sorted((broker.folder / "data").glob("*.page"))


def fill(broker, destination="/queue/q", headers=lambda number: {}):
    client = broker.connect()
    for number in range(COUNT):
        send = client.must if number % 50 == 49 else client.write
        send("SEND", {"destination": destination, "persistent": "true", "n": number,
                      **headers(number)}, str(number))
    wait_until(lambda: len(pages(broker)) > 8)
    return client


def take(client, count):
    frames = [client.receive() for _ in range(count)]
    return frames, [int(frame.body) for frame in frames]


def examine(broker, *arguments):
    return subprocess.run([BUILD / "mqlabd", "--data", "data", *arguments], cwd=broker.folder,
                          capture_output=True, text=True, timeout=60)


@pytest.fixture
def paging(stopped_broker):
    return stopped_broker.start(EAGER)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_order_priority_and_acks_outlive_restarts_and_the_files_go(paging, how):
    fill(paging, headers=lambda number: {"priority": 4 + number % 2})
    order = [*range(1, COUNT, 2), *range(0, COUNT, 2)]
    client = paging.restart(how).connect().subscribe("/queue/q", ack="client", prefetch=170)
    frames, numbers = take(client, 170)
    assert numbers == order[:170]
    client.settle(frames[149])
    client = paging.restart(how).connect().subscribe("/queue/q", ack="client")
    frames, numbers = take(client, COUNT - 150)
    assert numbers == order[150:] and all("redelivered" in frame for frame in frames[:20])
    client.settle(frames[-1])
    wait_until(lambda: not pages(paging))


def test_selectors_and_browsers_reach_the_depths(paging):
    client = fill(paging).subscribe("/queue/q", selector="n % 200 = 199", ack="auto")
    assert take(client, 3)[1] == [199, 399, 599]
    left = [number for number in range(COUNT) if number % 200 != 199]
    browser = paging.connect().subscribe("/queue/q", browser="true")
    assert take(browser, len(left))[1] == left and browser.receive()["browser"] == "end"
    assert take(paging.connect().subscribe("/queue/q"), len(left))[1] == left


def bytes_read(broker):
    return int(Path(f"/proc/{broker.process.pid}/io").read_text().split()[1])


def test_requesters_read_only_the_files_that_hold_their_replies(paging):
    fill(paging, headers=lambda number: {"correlation-id": number % 300, "other": number % 300})

    def replies_to(name, number):
        client = paging.connect().subscribe("/queue/q", selector=f"{name} = '{number}'", ack="auto")
        return take(client, 2)[1]
    assert replies_to("JMSCorrelationID", 299) == [299, 599]
    before, asked = bytes_read(paging), range(100, 120)
    assert [replies_to("JMSCorrelationID", n) for n in asked] == [[n, n + 300] for n in asked]
    assert bytes_read(paging) - before < 5 * sum(page.stat().st_size for page in pages(paging))
    assert replies_to("other", 200) == [200, 500]
    left = [number for number in range(COUNT) if number % 300 not in (299, 200, *asked)]
    assert take(paging.connect().subscribe("/queue/q"), len(left))[1] == left


def test_a_paged_number_is_found_by_a_selector_that_spells_it_as_text(paging):
    fill(paging, headers=lambda number: {"priority": 4})
    for spelling in "4", "04":
        browser = paging.connect().subscribe("/queue/q", browser="true",
                                             selector=f"JMSPriority = '{spelling}'")
        assert take(browser, COUNT)[1] == [*range(COUNT)]


def test_a_durable_subscription_pages_and_its_deletion_frees_the_files(paging):
    paging.connect(headers={"client-id": "c"}).subscribe("/topic/t", durable="d").must("DISCONNECT")
    fill(paging, "/topic/t")
    client = paging.restart().connect(headers={"client-id": "c"})
    assert take(client.subscribe("/topic/t", durable="d", prefetch=200), 200)[1] == [*range(200)]
    client.must("UNSUBSCRIBE", {"id": "1", "activemq.subscriptionName": "d"})
    wait_until(lambda: not pages(paging))


def test_transient_messages_spill_past_the_memory_and_die_with_the_broker(stopped_broker):
    broker = stopped_broker.start(EAGER + "memory: 64KiB")
    client = fill(broker, headers=lambda number: {"persistent": str(number % 10 == 0)})
    assert take(client.subscribe("/queue/q", browser="true"), COUNT)[1] == [*range(COUNT)]
    client = broker.restart().connect().subscribe("/queue/q")
    assert take(client, COUNT // 10)[1] == [*range(0, COUNT, 10)] and client.messages() == []


def test_messages_expire_while_they_are_paged(paging):
    expires = int(time.time() * 1000) + 1500
    fill(paging, headers=lambda number: {"expires": expires})
    client = paging.restart().connect().subscribe("/queue/ActiveMQ.DLQ")
    assert sorted(take(client, COUNT)[1]) == [*range(COUNT)]


def test_a_missing_file_is_refused_at_the_start(paging):
    fill(paging)
    paging.stop()
    lost = pages(paging)[3]
    lost.unlink()
    done = examine(paging, "--listen", "stomp://127.0.0.1:0")
    assert done.returncode == 3 and lost.name in done.stderr


def test_a_damaged_file_stops_the_broker_and_the_rest_can_be_salvaged(paging):
    fill(paging)
    paging.stop()
    damaged = pages(paging)[3]
    damaged.write_bytes(damaged.read_bytes()[:-1] + b"?")
    assert f"{damaged.name} is damaged" in examine(paging, "--inspect").stderr

    client = paging.start(EAGER).connect().subscribe("/queue/q")
    seen = [int(frame.body) for frame in iter(client.receive, None)]
    assert seen == [*range(len(seen))] and paging.process.wait(30) == 3
    assert f"{damaged.name} is damaged" in paging.log()
    paging.process = None

    assert "28 paged messages, because" in examine(paging, "--salvage", "copy").stdout
    (paging.folder / "data").rename(paging.folder / "old")
    (paging.folder / "copy").rename(paging.folder / "data")
    kept = take(paging.start(EAGER).connect().subscribe("/queue/q"), COUNT - 28)[1]
    assert kept == [*range(len(seen)), *range(len(seen) + 28, COUNT)]
