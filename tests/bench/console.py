"""The figures of docs/api.md: how soon the API answers, and how long it holds up other clients."""
import resource
import threading
import time
from functools import partial

from tests.admin import Admin
from tests.bench.brokers import flood, mqlabd
from tests.bench.measure import show

MESSAGES = 1_000_000
DESTINATIONS = 100_000
CONNECTIONS = 10_000
ROUNDS = 9
STRIDE = 5000


def milliseconds(call):
    began = time.perf_counter()
    call()
    return (time.perf_counter() - began) * 1000


def show_time(label, call):
    show(label, [milliseconds(call) for _ in range(ROUNDS)])


def show_pause(label, broker, call):
    """Runs the call once, while another client asks for the broker's health again and again."""
    probe = partial(Admin(broker).call, "GET", "/health")
    waits, done = [], threading.Event()

    def watch():
        while not done.wait(0.001):
            waits.append(milliseconds(probe))
    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        taken = milliseconds(call)
    finally:
        done.set()
        watcher.join()
    print(f"  {label:<40}{taken:>12,.0f}   (others waited {max(waits, default=0):,.0f} at most)",
          flush=True)


def fill_paged(broker):
    flood(broker, "stomp", receivers=0, count=MESSAGES, size=1024, window=256)[1](0)


def fill_transient(broker):
    client = broker.connect()
    for _ in range(MESSAGES // 1000):
        client.socket.sendall(b"SEND\ndestination:/queue/flood\n\n%100s\0" % b"" * 1000)
    client.messages()


def backlog(folder, title, fill):
    print(f"{MESSAGES:,} {title}: milliseconds")
    with mqlabd(folder) as broker:
        fill(broker)
        admin = Admin(broker)

        def browse(**parameters):
            page = admin.look("messages", queue="flood", **parameters)
            assert (len(page["items"]), page["total"]) == (50, MESSAGES)
            return page["items"][0]["ref"]

        def finish(path, **parameters):
            assert admin.act(path, **parameters)["count"] == MESSAGES

        admin.socket.settimeout(600)
        # Each round has a page file of its own, so that none finds it already read.
        for where, first in [("start", 0), ("middle", MESSAGES // 2),
                             ("end", MESSAGES - 50 - STRIDE * (ROUNDS - 1))]:
            offsets = range(first, first + STRIDE * ROUNDS, STRIDE)
            show(f"50 at the {where}, by offset",
                 [milliseconds(partial(browse, offset=offset)) for offset in offsets])
            show(f"50 at the {where}, by cursor",
                 [milliseconds(partial(browse, cursor=cursor))
                  for cursor in [browse(offset=offset) for offset in offsets]])
        nothing = {"queue": "flood", "selector": "absent = 'value'"}
        show_time("a selector without a match: a page", partial(admin.look, "messages", **nothing))
        show_pause("all its pages", broker, partial(admin.browse, **nothing))
        show_pause("moving all", broker, partial(finish, "queues/move", queue="flood", to="moved"))
        show_pause("purging all", broker, partial(finish, "queues/purge", queue="moved"))


def lists(folder):
    print(f"{DESTINATIONS:,} queues, as many topics with a subscriber each, and {CONNECTIONS:,} "
          "connections: milliseconds")
    resource.setrlimit(resource.RLIMIT_NOFILE, resource.getrlimit(resource.RLIMIT_NOFILE)[1:] * 2)
    with mqlabd(folder) as broker:
        clients = [broker.connect() for _ in range(CONNECTIONS)]
        for number in range(DESTINATIONS):
            clients[0].write("SEND", {"destination": f"/queue/q.{number}"})
            clients[0].write("SUBSCRIBE", {"destination": f"/topic/t.{number}", "id": number})
        clients[0].messages()
        admin = Admin(broker)
        assert admin.look("queues")["total"] == admin.look("consumers")["total"] == DESTINATIONS
        for path in ["overview", "queues", "queues?sort=-messages", "queues?search=999",
                     "queues?offset=99900", "topics?sort=-subscribers", "subscribers", "consumers",
                     "connections"]:
            show_time(path, partial(admin.ask, "GET", path, 200))
        show_time("/metrics", partial(admin.call, "GET", "/metrics"))
        for client in clients:
            client.close()


def console(folder):
    for name in ("paged", "transient", "lists"):
        (folder / name).mkdir()
    backlog(folder / "paged", "persistent messages of 1 KiB, paged out", fill_paged)
    backlog(folder / "transient", "transient messages of 100 B, in memory", fill_transient)
    lists(folder / "lists")
