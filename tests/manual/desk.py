"""A reader's desk: a scratch folder, the files that the manual takes for granted, and servers."""
import os
import re
import shutil
import subprocess
from contextlib import ExitStack
from functools import cached_property

from tests.certificates import issue
from tests.postgres import postgres
from tests.support import BUILD, ROOT, Broker, mqlab, wait_until

SCHEMES = ("tcp", "ssl", "stomp", "mqtt", "amqp", "ws", "http")
TLS = "tls: {certificate: server.pem, key: server.key}\n"
ADDRESS = re.compile(r"""(?P<scheme>[\w+]+)://(?P<login>[^\s/@'",]*@)?[^\s/?'",\]})]+"""
                     r"|(?:localhost|127\.0\.0\.1):\d+")
LIBRARY = "libmqlab.so.0"
NOT_NETWORK = {"queue", "topic", "vm"}
FILES = {
    "broker.yaml": TLS + "anonymous: true\n",
    "orders.csv": "time\n0\n1\n2\n",
    "export.csv": "Created,Length\n01/02/2024 09:00:00,100\n01/02/2024 09:00:02,200\n",
    "workloads/simple-workload.yaml": (
        "topics: 1\nmessageSize: 1024\nsubscriptionsPerTopic: 1\nconsumerPerSubscription: 1\n"
        "producersPerTopic: 1\nproducerRate: 1000\ntestDurationMinutes: 5\n"),
}


class Desk(ExitStack):
    """Each server starts when a command first needs it, and stops with the desk."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.daemons = []
        (folder / "build").symlink_to(BUILD)
        for name, text in FILES.items():
            self.write(name, text)
        for name in ("server", "me"):
            issue(folder, name, authority="ca")
        self.environment = {
            "PATH": f"{BUILD}:{os.environ['PATH']}", "HOME": str(folder), "TMPDIR": str(folder),
            "SLURM_CPUS_PER_TASK": "1", "SLURM_ARRAY_TASK_ID": "1"}
        self.callback(self.stop_daemons)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return name

    def new_broker(self, name):
        broker = Broker(self.folder / name, SCHEMES)
        broker.folder.mkdir()
        for file in ("server.pem", "server.key"):
            shutil.copy(self.folder / file, broker.folder)
        self.callback(broker.stop)
        return broker.start(TLS)

    @cached_property
    def broker(self):
        """It has a dead letter, for the commands that retry one."""
        broker = self.new_broker("their-broker")
        client = broker.connect().send("/queue/failing", "poison").subscribe("/queue/failing")
        client.settle(client.receive(), "NACK").close()
        return broker

    @cached_property
    def database(self):
        return self.enter_context(postgres())

    @cached_property
    def store(self):
        """A data folder that holds a message, and that no broker has open."""
        broker = self.new_broker("stopped-broker")
        broker.connect().send("/queue/orders", "kept", persistent="true").close()
        broker.stop()
        return "stopped-broker/data"

    def provide_library(self):
        """Lets pkg-config and the loader find the library that was built, as if installed."""
        self.write("lib/mqlab.pc", (ROOT / "library/mqlab.pc.in").read_text()
                   .replace("@PREFIX@", str(self.folder)).replace("@LIBDIR@", "${prefix}/lib"))
        for link, target in [("include", ROOT / "library"), ("lib/libmqlab.so", BUILD / LIBRARY)]:
            (self.folder / link).unlink(missing_ok=True)
            (self.folder / link).symlink_to(target)
        self.environment.update(PKG_CONFIG_PATH=str(self.folder / "lib"), LD_LIBRARY_PATH=str(BUILD))

    def provide_scenario(self, name):
        if not (self.folder / f"{name}.yaml").exists():
            assert mqlab("new", name, cwd=self.folder).returncode == 0

    def localize(self, text, broker=None):
        """Replaces every address with that of a server of this desk."""
        def ours(match):
            scheme = match["scheme"] or "http"
            if scheme in NOT_NETWORK:
                return match[0]
            assert scheme in SCHEMES, f"the test has no server for {match[0]}"
            port = (broker or self.broker).ports[scheme]
            return f"{scheme}://{match['login'] or ''}127.0.0.1:{port}"

        parts = re.split(r"(postgres(?:ql)?://[^\s'\"]*)", text)
        return "".join(self.database.url("manual") if index % 2 else ADDRESS.sub(ours, part)
                       for index, part in enumerate(parts))

    def shell(self, text, typed="", cwd=None):
        return subprocess.run(["bash", "-c", text], cwd=cwd or self.folder, env=self.environment,
                              input=typed, capture_output=True, text=True, timeout=300)

    def serve(self, text):
        """Starts a mqlabd on free loopback ports, and returns its log once it has settled."""
        schemes = re.findall(r"--listen ([\w+]+)://", text) or set(SCHEMES) - {"ssl"}
        text = self.localize(re.sub(r"--listen \S+", "", text))
        text += "".join(f" --listen {scheme}://127.0.0.1:0" for scheme in schemes)
        log = self.folder / f"daemon-{len(self.daemons)}.log"
        with log.open("w") as output:
            daemon = subprocess.Popen(["bash", "-c", f"exec {text}"], cwd=self.folder,
                                      env=self.environment, stderr=output)
        self.daemons.append(daemon)

        def settled():
            said = log.read_text()
            assert daemon.poll() is None, log.read_text()
            return said if said.count("listening on") == len(schemes) or "standing by" in said else ""
        return wait_until(settled, 120)

    def stop_daemons(self):
        """The last first, so that no standby takes over meanwhile."""
        statuses = []
        while self.daemons:
            daemon = self.daemons.pop()
            daemon.terminate()
            statuses.append(daemon.wait(120))
        assert not any(statuses)
