"""What the end-to-end, interoperability and benchmark code share: the programs, and raw STOMP."""
import json
import os
import re
import signal
import socket
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("MQLAB_BUILD", "build")
BUNDLED = ["broker-outage", "order-processing", "partner-broadcast", "portal-workflow"]
ACKS = ["individual", "auto", "immediate", "dups_ok", "client", "transacted", "xa"]
PROTOCOLS = ["stomp", "openwire", "mixed"]
ESCAPES = {"\\\\": "\\", "\\c": ":", "\\n": "\n", "\\r": "\r"}


def mqlab(*arguments, cwd, **options):
    done = subprocess.run([BUILD / "mqlab", *map(str, arguments)], cwd=cwd, capture_output=True,
                          text=True, timeout=170, **options)
    assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
    return done


def run_scenario(folder, scenario, *arguments, status=0):
    """Runs YAML text or a bundled scenario, checks the exit status and returns result.json."""
    if ":" in scenario:
        (folder / "scenario.yaml").write_text(scenario)
        scenario = "scenario.yaml"
    done = mqlab("run", scenario, "--out", "out", *arguments, cwd=folder)
    assert done.returncode == status, done.stdout + done.stderr
    assert done.stderr == "" or status, done.stderr
    return json.loads((folder / "out/result.json").read_text())


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


def reserve_port():
    """A socket that keeps a loopback port from strangers, yet lets a server listen on it."""
    holder = socket.socket()
    holder.bind(("127.0.0.1", 0))
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    return holder


class Broker:
    """A real mqlabd with a loopback port for each URL scheme. A restart keeps the ports."""

    def __init__(self, folder, schemes=("stomp",)):
        self.folder = folder
        self.process = None
        self.reservations = {scheme: reserve_port() for scheme in schemes}
        self.ports = {scheme: held.getsockname()[1] for scheme, held in self.reservations.items()}
        self.port = self.ports.get("stomp")

    def url(self, scheme):
        return f"{scheme}://127.0.0.1:{self.ports[scheme]}"

    def launch(self, config="", wrapper=(), **options):
        (self.folder / "broker.yaml").write_text(config)
        log = self.folder / "broker.log"
        urls = [self.url(scheme) for scheme in self.ports]
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [*wrapper, BUILD / "mqlabd", "--config", "broker.yaml", "--data", "data",
                 *(word for url in urls for word in ("--listen", url))],
                cwd=self.folder, stderr=output, **options)
        return self

    def await_log(self, *texts, times=1):
        def logged():
            assert self.process.poll() is None, self.log()
            return all(self.log().count(text) >= times for text in texts)
        wait_until(logged)
        return self

    def start(self, *arguments, **options):
        self.launch(*arguments, **options)
        return self.await_log(*(f"listening on {self.url(scheme)}\n" for scheme in self.ports))

    def stop(self, how=signal.SIGTERM):
        if self.process:
            process, self.process = self.process, None
            process.send_signal(how)
            status = process.wait(30)
            assert status == (0 if how == signal.SIGTERM else -how), self.log()

    def restart(self, how=signal.SIGKILL):
        self.stop(how)
        return self.start((self.folder / "broker.yaml").read_text())

    def log(self):
        return (self.folder / "broker.log").read_text()

    def connect(self, version="1.2", headers=None):
        return Client(self.port).greet(version, headers)


class Frame(dict):
    """The headers, with `command` and `body`."""


class Client:
    """STOMP written from the specification, sharing nothing with the product."""

    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=20)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.input = self.socket.makefile("rb")
        self.version = "1.0"
        self.inbox = []

    def greet(self, version, headers=None):
        offer = {"accept-version": version, "host": "/"} if version != "1.0" else {}
        self.write("CONNECT", {**offer, **(headers or {})})
        self.greeting = self.read()
        self.version = version
        return self

    def write(self, command, headers=None, body=b""):
        lines = "".join(f"{name}:{self.escape(str(value))}\n"
                        for name, value in (headers or {}).items())
        body = body.encode() if isinstance(body, str) else body
        self.socket.sendall(f"{command}\n{lines}\n".encode() + body + b"\0")

    def escape(self, text):
        for escaped, plain in ESCAPES.items() if self.version != "1.0" else ():
            text = text.replace(plain, escaped)
        return text

    def read(self):
        """The next frame, or None at the end of the stream."""
        while (line := self.input.readline()) == b"\n":
            pass
        if not line:
            return None
        frame = Frame()
        frame.command = line.decode().strip()
        while line := self.input.readline().decode()[:-1]:
            name, value = line.split(":", 1)
            if self.version != "1.0":
                value = re.sub(r"\\.", lambda match: ESCAPES[match[0]], value)
            frame.setdefault(name, value)
        frame.body = self.input.read(int(frame.get("content-length", 0)))
        while (byte := self.input.read(1)) != b"\0":
            assert byte
            frame.body += byte
        return frame

    def call(self, command, headers=None, body=b""):
        """Writes a frame, and returns its RECEIPT or the ERROR."""
        self.write(command, {**(headers or {}), "receipt": "r"}, body)
        while (frame := self.read()).command == "MESSAGE":
            self.inbox.append(frame)
        return frame

    def must(self, command, headers=None, body=b""):
        answer = self.call(command, headers, body)
        assert answer.command == "RECEIPT", answer
        return self

    def send(self, destination, *bodies, **headers):
        for body in bodies:
            self.must("SEND", {"destination": destination, **spell(headers)}, str(body))
        return self

    def subscribe(self, destination, id="1", ack="client-individual", **headers):
        return self.must("SUBSCRIBE", {"destination": destination, "id": id, "ack": ack,
                                       **spell(headers)})

    def settle(self, message, command="ACK", **headers):
        names = ({"id": message["ack"]} if self.version == "1.2" else
                 {name: message[name] for name in ("message-id", "subscription")})
        return self.must(command, {**names, **headers})

    def receive(self):
        return self.inbox.pop(0) if self.inbox else self.read()

    def messages(self):
        """All that the broker has to give now. Dispatch follows an answer, so it takes two."""
        for _ in range(2):
            self.write("BEGIN", {"transaction": "probe"})
            self.must("ABORT", {"transaction": "probe"})
        frames, self.inbox = self.inbox, []
        return frames

    def bodies(self):
        return [frame.body.decode() for frame in self.messages()]

    def close(self):
        self.input.close()
        self.socket.close()


def spell(headers):
    """Keyword arguments as header names."""
    names = {"prefetch": "activemq.prefetchSize", "exclusive": "activemq.exclusive",
             "durable": "activemq.subscriptionName", "group": "JMSXGroupID",
             "delay": "AMQ_SCHEDULED_DELAY"}
    return {names.get(name, name.replace("_", "-")): value for name, value in headers.items()}
