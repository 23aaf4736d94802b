"""Raw AMQP 1.0 written from the specification, sharing nothing with the product."""
import socket
import struct

HEADER, SASL = b"AMQP\0\1\0\0", b"AMQP\3\1\0\0"
NULL, TRUE, FALSE = b"\x40", b"\x41", b"\x42"
FLOW, TRANSFER, DISPOSITION, DETACH, CLOSED = 0x13, 0x14, 0x15, 0x16, 0x18
ACCEPTED = b"\0\x53\x24"


def uint(number):
    return struct.pack(">BI", 0x70, number)


def text(content, code=0xa1):
    return bytes([code, len(content)]) + content


def described(code, *fields):
    content = b"".join(fields)
    return bytes([0, 0x53, code]) + struct.pack(">BII", 0xd0, len(content) + 4, len(fields)) + content


def frame(code, *fields, payload=b"", channel=0):
    body = described(code, *fields) + payload
    return struct.pack(">IBBH", len(body) + 8, 2, code >= 0x40, channel) + body


def begin(window=100, channel=0):
    return frame(0x11, NULL, uint(0), uint(window), uint(100), channel=channel)


def attach(handle, receives, address=b"q"):
    return frame(0x12, text(b"%d" % handle), uint(handle), TRUE if receives else FALSE, NULL, NULL,
                 described(0x28, text(address)), described(0x29, text(address)), NULL, NULL, uint(0))


def transfer(number, payload=b"\0\x53\x77" + text(b"hello"), handle=0, more=FALSE, aborted=FALSE):
    return frame(TRANSFER, uint(handle), NULL if number is None else uint(number), text(b"t", 0xa0),
                 uint(0), FALSE, more, NULL, NULL, NULL, aborted, payload=payload)


def flow(handle, window=100):
    return frame(FLOW, uint(0), uint(window), uint(0), uint(100), uint(handle), uint(0), uint(9))


def durable_message(body):
    return described(0x70, TRUE) + b"\0\x53\x75" + struct.pack(">BI", 0xb0, len(body)) + body


OPEN, CLOSE = HEADER + frame(0x10, text(b"")), frame(CLOSED)


def read_until(stream, wanted=None):
    said = b""
    while not (wanted and wanted in said) and (more := stream.recv(1 << 16)):
        said += more
    return said


class Client:
    """One session with a sending and a receiving link to a queue. A message fits one frame."""

    def __init__(self, port, queue):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=20)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.input = self.socket.makefile("rb")
        self.sent = self.received = 0
        self.socket.sendall(OPEN + begin() + attach(0, False, queue.encode())
                            + attach(1, True, queue.encode()))
        assert self.input.read(8) == HEADER

    def wait_for(self, *performatives):
        """The body of the next such frame, or None at the end of the stream."""
        while head := self.input.read(8):
            body = self.input.read(int.from_bytes(head[:4], "big") - 8)
            if body and body[2] in performatives:
                return body
        return None

    def send(self, body):
        """Returns the broker's answer."""
        self.socket.sendall(transfer(self.sent, durable_message(body)))
        self.sent += 1
        return self.wait_for(DISPOSITION, DETACH, CLOSED)

    def receive(self):
        """Accepts one message, and returns its frame."""
        number = uint(self.received)
        self.socket.sendall(frame(FLOW, number, uint(100), uint(self.sent), uint(100), uint(1),
                                  number, uint(1)))
        delivery = self.wait_for(TRANSFER)
        self.socket.sendall(frame(DISPOSITION, TRUE, number, number, TRUE, described(0x24)))
        self.received += 1
        return delivery

    def close(self):
        self.input.close()
        self.socket.close()
