"""The store in PostgreSQL, beside ActiveMQ's JDBC store on the same server."""
import re
from contextlib import ExitStack

from tests.activemq import ActiveMQ
from tests.bench.brokers import flood
from tests.bench.measure import race
from tests.postgres import postgres
from tests.support import Broker

ADAPTER = '<persistenceAdapter><jdbcPersistenceAdapter dataSource="#database"/></persistenceAdapter>'
POOL = """<bean id="database" class="org.apache.commons.dbcp.BasicDataSource">
    <property name="driverClassName" value="org.postgresql.Driver"/>
    <property name="url" value="jdbc:postgresql://127.0.0.1:{0.port}/postgres"/>
    <property name="username" value="mqlab"/>
    <property name="password" value="{0.password}"/>
    <property name="maxActive" value="32"/>
    <property name="maxIdle" value="32"/>
  </bean>
</beans>"""


def theirs(folder, server):
    broker = ActiveMQ(folder, 'optimizedDispatch="true"', "", ())
    config = folder / "activemq.xml"
    text = re.sub("(?s)<persistenceAdapter>.*</persistenceAdapter>", ADAPTER, config.read_text())
    config.write_text(text.replace("</beans>", POOL.format(server)))
    return broker


def database(folder):
    """The CPU time and the memory that are shown are the broker's, without the server's."""
    with ExitStack() as stack:
        server = stack.enter_context(postgres())
        brokers = {"mqlabd": Broker(folder), "ActiveMQ": theirs(folder, server)}
        for broker in brokers.values():
            stack.callback(broker.stop)
        brokers["mqlabd"].start(f"store: {server.url()}")
        brokers["ActiveMQ"].start()
        for label, settings in [("one sender waiting for each confirm", {"window": 1}),
                                ("16 such senders", {"window": 1, "senders": 16}),
                                ("one sender with 256 unconfirmed", {"window": 256})]:
            race(f"STOMP queue in PostgreSQL, 1 KiB committed and acknowledged, {label}",
                 {name: flood(broker, "stomp", size=1024, **settings)
                  for name, broker in brokers.items()}, warm_up=10)
