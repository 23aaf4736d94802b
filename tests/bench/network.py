"""A hop between two brokers, beside ActiveMQ's networkConnector."""
from contextlib import ExitStack

from tests.activemq import ActiveMQ
from tests.bench.brokers import flood
from tests.bench.measure import race
from tests.support import Broker

POLICY = 'optimizedDispatch="true"'
CONNECTOR = '<networkConnectors><networkConnector uri="static:({})"/></networkConnectors>'


def subfolder(folder, name):
    (folder / name).mkdir()
    return folder / name


def our_pair(folder, stack):
    near, far = (Broker(subfolder(folder, name), ["stomp", "tcp"]) for name in ("near", "far"))
    stack.callback(far.start().stop)
    stack.callback(near.start(f"links: [{{to: '{far.url('tcp')}'}}]").stop)
    return near, far


def their_pair(folder, stack):
    far = ActiveMQ(subfolder(folder, "their-far"), POLICY, "", ())
    near = ActiveMQ(subfolder(folder, "their-near"), POLICY, "", ())
    config = near.folder / "activemq.xml"
    config.write_text(config.read_text().replace(  # its schema wants the alphabet's order
        "<persistenceAdapter>", CONNECTOR.format(far.url("tcp")) + "<persistenceAdapter>"
    ).replace("<broker ", '<broker brokerName="near" '))
    for broker in (far, near):
        stack.callback(broker.stop)
        broker.start()
    return near, far


def hop(folder):
    """The CPU time and the memory that are shown are those of the sender's broker."""
    with ExitStack() as stack:
        pairs = {"mqlabd": our_pair(folder, stack), "ActiveMQ": their_pair(folder, stack)}
        for label, settings in [("100 B transient", {}),
                                ("1 KiB synced and acknowledged, 256 unconfirmed",
                                 {"size": 1024, "window": 256})]:
            race(f"STOMP queue across two brokers, {label}",
                 {name: flood(near, "stomp", far_port=far.ports["stomp"], **settings)
                  for name, (near, far) in pairs.items()}, warm_up=15)
