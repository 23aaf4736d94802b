"""A sender of persistent messages for each way into the broker, all with the same calls."""
import json
from contextlib import suppress

from tests import amqp, mqtt, openwire
from tests.support import Client
from tests.web import BINARY, Http, WebSocket, url_of


class Sender:
    """`greeting` is a client's first bytes, and `message` those of its next message. `answer`
    reads the reply to that: None for a success, or else bytes that hold the reason."""
    greeting = b""

    def __init__(self, broker):
        self.client = self.dial(broker.ports[self.scheme])

    def write(self, data):
        self.client.socket.sendall(data)
        return self

    def greet(self):
        return self.write(self.greeting)

    def send(self, body):
        return self.write(self.message(body)).answer()

    def last_words(self):
        """All that is left to read, once the broker has hung up."""
        said = b""
        with suppress(ConnectionResetError):
            while more := self.client.input.read1():
                said += more
        self.client.close()
        return said


class Stomp(Sender):
    scheme, dial, greeting = "stomp", Client, b"CONNECT\n\n\0"

    def message(self, body):
        head = b"SEND\ndestination:q\npersistent:true\nreceipt:r\ncontent-length:%d\n\n" % len(body)
        return head + body + b"\0"

    def answer(self):
        while (frame := self.client.read()).command == "CONNECTED":
            pass
        return None if frame.command == "RECEIPT" else frame.body


class WebStomp(Stomp):
    scheme, dial = "ws", WebSocket

    def write(self, data):
        if self.client.response.status == 101:
            self.client.put(BINARY, data)
        return self

    def answer(self):
        while (frame := self.client.take()[1]).startswith(b"CONNECTED"):
            pass
        return None if frame.startswith(b"RECEIPT") else frame

    def last_words(self):
        return self.client.response.body + super().last_words()


class OpenWire(Sender):
    scheme, dial = "tcp", openwire.Peer
    answers_due = 1

    def greet(self):
        self.answers_due += 1
        return self.write(openwire.offer() + self.client.connection())

    def message(self, body):
        return self.client.message(openwire.queue("q"), openwire.int32(len(body)) + body)

    def answer(self):
        for _ in range(self.answers_due):
            reply = self.client.wait_for(openwire.RESPONSE, openwire.EXCEPTION, openwire.FAILURE)
        self.answers_due = 1
        return None if reply[0] == openwire.RESPONSE else reply


class Mqtt(Sender):
    scheme, dial = "mqtt", mqtt.Client
    greeting = b"\x10\x0d\0\4MQTT\5\2\0\0\0\0\0"

    def message(self, body):
        packet = mqtt.pack("text", "q") + b"\0\1\0" + body
        return b"\x32" + mqtt.pack("variable", len(packet)) + packet

    def answer(self):
        while (packet := self.client.read()).kind == mqtt.CONNACK:
            pass
        return packet.properties["reason"] if packet.code else None


class Amqp(Sender):
    scheme = "amqp"
    FRAME_BYTES = 100_000

    def dial(self, port):
        return amqp.Client(port, "q")

    def message(self, body):
        whole, number = amqp.durable_message(body), self.client.sent
        self.client.sent += 1
        return b"".join(
            amqp.transfer(number, whole[at:at + self.FRAME_BYTES],
                          more=amqp.TRUE if at + self.FRAME_BYTES < len(whole) else amqp.FALSE)
            for at in range(0, len(whole), self.FRAME_BYTES))

    def answer(self):
        reply = self.client.wait_for(amqp.DISPOSITION, amqp.DETACH, amqp.CLOSED)
        return None if amqp.ACCEPTED in reply else reply


class Rest(Sender):
    scheme, dial = "http", Http

    def message(self, body):
        return self.client.encode("POST", url_of("queue://q"), None, body)

    def answer(self):
        response = self.client.read()
        return None if response.status == 200 else response.body


class AdminApi(Rest):
    def message(self, body):
        return self.client.encode("POST", "/admin/api/messages/send",
                                  {"Content-Type": "application/json"},
                                  json.dumps({"queue": "q", "body": body.decode()}).encode())


SENDERS = [Stomp, WebStomp, OpenWire, Mqtt, Amqp, Rest, AdminApi]
