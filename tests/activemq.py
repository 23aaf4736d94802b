"""Debian's ActiveMQ, on loopback ports and with its data in a scratch folder."""
import signal
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support import reserve_port, wait_until

CONFIG = """<beans xmlns="http://www.springframework.org/schema/beans"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://www.springframework.org/schema/beans
        http://www.springframework.org/schema/beans/spring-beans-2.0.xsd
        http://activemq.apache.org/schema/core
        http://activemq.apache.org/schema/core/activemq-core.xsd">
  <broker xmlns="http://activemq.apache.org/schema/core" useJmx="false" schedulerSupport="true"
          dataDirectory="data">
    <destinationPolicy><policyMap><policyEntries>
      <policyEntry queue="&gt;" {policy}/>
      {entries}
    </policyEntries></policyMap></destinationPolicy>
    <persistenceAdapter>
      <kahaDB directory="data/kahadb" concurrentStoreAndDispatchQueues="false"/>
    </persistenceAdapter>
    <transportConnectors>
      <transportConnector uri="stomp://127.0.0.1:{stomp}?{options}"/>
      <transportConnector uri="tcp://127.0.0.1:{tcp}?wireFormat.maxFrameSize=104857600"/>
      <transportConnector uri="mqtt://127.0.0.1:{mqtt}?transport.tcpNoDelay=true"/>
    </transportConnectors>
  </broker>
</beans>
"""
MQTT_JARS = [f"/usr/share/java/{name}.jar"
             for name in ("mqtt-client", "hawtdispatch", "hawtdispatch-transport")]
JDBC_DRIVER = "/usr/share/java/postgresql.jar"
OPTIONS = ("transport.tcpNoDelay=true&amp;transport.ioBufferSize=65536"
           "&amp;transport.socketBufferSize=262144")


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class ActiveMQ:
    """`ports` has one each for "stomp", "mqtt" and "tcp", which is OpenWire. A restart keeps them."""

    def __init__(self, folder, policy, entries, java_options):
        self.folder = folder
        self.java_options = java_options
        self.process = None
        self.reservations = {scheme: reserve_port() for scheme in ("stomp", "tcp", "mqtt")}
        self.ports = {scheme: held.getsockname()[1] for scheme, held in self.reservations.items()}
        (folder / "activemq.xml").write_text(
            CONFIG.format(policy=policy, entries=entries, options=OPTIONS, **self.ports))

    def url(self, scheme):
        return f"{scheme}://127.0.0.1:{self.ports[scheme]}"

    def launch(self):
        jars = [str(jar) for jar in Path("/usr/share/activemq/lib").glob("**/*.jar")] + MQTT_JARS
        log = self.folder / "activemq.log"
        with log.open("a") as output:
            self.process = subprocess.Popen(
                ["java", "-Xmx2g", *self.java_options, "-cp", ":".join([*jars, JDBC_DRIVER]),
                 f"-Dactivemq.base={self.folder}", "-Dactivemq.idgenerator.hostname=localhost",
                 f"-Dactivemq.idgenerator.localport={self.ports['tcp']}",
                 "org.apache.activemq.console.command.ShellCommand", "start",
                 f"xbean:file:{self.folder}/activemq.xml"],
                cwd=self.folder, stdout=output, stderr=output)
        return self

    def start(self):
        self.launch()

        def listening():
            assert self.process.poll() is None, (self.folder / "activemq.log").read_text()
            return all(map(accepts, self.ports.values()))
        wait_until(listening, 120)
        return self

    def stop(self, how=signal.SIGKILL):
        if self.process:
            self.process.send_signal(how)
            self.process.wait(120)

    def restart(self, how=signal.SIGKILL):
        self.stop(how)
        return self.start()


@contextmanager
def activemq(folder, policy, entries="", java_options=()):
    """Yields it started. `policy` is attributes for every queue, `entries` more policy entries."""
    broker = ActiveMQ(folder, policy, entries, java_options)
    try:
        yield broker.start()
    finally:
        broker.stop()
