"""Raw OpenWire 12 in its loose encoding, sharing nothing with the product.

It writes what the Java client would not, and reads only as much as tells a refusal from a success.
"""
import socket
import struct
from itertools import count

WIRE_FORMAT, CONNECTION, SESSION, CONSUMER, PRODUCER, TRANSACTION = 1, 3, 4, 5, 6, 7
KEEP_ALIVE, REMOVE, DISPATCH, ACK, TEXT, RESPONSE, EXCEPTION = 10, 12, 21, 22, 28, 30, 31
FAILURE = 16  # of the whole connection
NULL = FALSE = b"\0"
TRUE = b"\1"


def int32(number):
    return struct.pack(">i", number)


def int64(number):
    return struct.pack(">q", number)


def utf(text):
    return struct.pack(">H", len(text)) + text.encode()


def string(text):
    return NULL if text is None else TRUE + utf(text)


def blob(content):
    return NULL if content is None else TRUE + int32(len(content)) + content


def nested(kind, *fields):
    return TRUE + bytes([kind]) + b"".join(fields)


def frame(kind, *fields):
    content = bytes([kind]) + b"".join(fields)
    return int32(len(content)) + content


def command(kind, *fields):
    """One that asks for an answer."""
    return frame(kind, int32(1), TRUE, *fields)


def offer(magic=b"ActiveMQ", **options):
    """With no options, it turns every optional feature off."""
    values = [utf(name) + (b"\1\1" if value is True else b"\5" + int32(value))
              for name, value in options.items()]
    return frame(WIRE_FORMAT, magic, int32(12), blob(int32(len(values)) + b"".join(values)))


def queue(name):
    return nested(100, string(name))


class Peer:
    """Its methods return commands in its own name, in which any field can be replaced."""
    numbers = count(1)

    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=20)
        self.input = self.socket.makefile("rb")
        self.name = f"ID:raw-{next(self.numbers)}"
        own = string(self.name)
        self.connection_id = nested(120, own)
        self.session_id = nested(121, own, int64(1))
        self.consumer_id = nested(122, own, int64(1), int64(1))
        self.producer_id = nested(123, own, int64(1), int64(1))
        self.transaction_id = nested(111, int64(1), self.connection_id)

    def connection(self, id=None):
        return command(CONNECTION, id or self.connection_id, string(self.name), NULL * 3, FALSE * 5,
                       NULL)

    def session(self):
        return command(SESSION, self.session_id)

    def consumer(self, source, selector=None, durable=None, prefetch=10):
        return command(CONSUMER, self.consumer_id, FALSE, source, int32(prefetch), int32(0), FALSE,
                       string(selector), NULL, string(durable), bytes(10))

    def producer(self):
        return command(PRODUCER, self.producer_id, NULL, NULL, FALSE, int32(0))

    def message_id(self):
        return nested(110, NULL, self.producer_id, int64(1), int64(0))

    def message(self, to, content=b"\0\0\0\1x", properties=None, compressed=FALSE,
                transaction=NULL, id=None):
        return command(TEXT, self.producer_id, to, transaction, NULL, id or self.message_id(), NULL,
                       NULL, int32(0), NULL, TRUE, int64(0), b"\4", NULL, int64(0), NULL,
                       blob(content), blob(properties), NULL, NULL, compressed, bytes(34))

    def ack(self, kind, cause=NULL):
        return command(ACK, NULL, NULL, self.consumer_id, bytes([kind]), self.message_id(),
                       self.message_id(), int32(1), cause)

    def transaction(self, step):
        return command(TRANSACTION, self.connection_id, self.transaction_id, bytes([step]))

    def open(self):
        self.socket.sendall(offer())
        return self.must(self.connection(), self.session(), self.producer())

    def read(self):
        """The next frame without its size, or None once the broker has hung up."""
        try:
            size = self.input.read(4)
            return self.input.read(int.from_bytes(size, "big")) if size else None
        except ConnectionResetError:
            return None

    def wait_for(self, *kinds):
        while (got := self.read()) and got[0] not in kinds:
            pass
        return got

    def call(self, request):
        """None for a success, or the exception as "class: text"."""
        self.socket.sendall(request)
        answer = self.wait_for(RESPONSE, EXCEPTION)
        assert answer, "the broker hung up"
        if answer[0] == RESPONSE:
            return None
        size = int.from_bytes(answer[12:14], "big")
        return f"{answer[14:14 + size].decode()}: {answer[17 + size:].decode(errors='replace')}"

    def must(self, *requests):
        for request in requests:
            assert self.call(request) is None
        return self

    def close(self):
        self.input.close()
        self.socket.close()
