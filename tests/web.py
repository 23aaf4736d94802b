"""HTTP and WebSocket written from the specifications, sharing nothing with the product."""
import base64
import hashlib
import io
import os
import socket
import struct
from collections import namedtuple
from urllib.parse import quote, urlencode

from tests.support import Client

Response = namedtuple("Response", "status headers body")
CONTINUATION, TEXT, BINARY, CLOSE, PING, PONG = 0, 1, 2, 8, 9, 10


def basic(login):
    return "Basic " + base64.b64encode(login.encode()).decode()


def url_of(destination, **parameters):
    return "/api/message?" + urlencode({"destination": destination, **parameters}, quote_via=quote)


class Http:
    """One connection. A header whose value is None is left out."""

    def __init__(self, port, login="admin:admin"):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=30)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.input = self.socket.makefile("rb")
        self.usual = {"Host": f"127.0.0.1:{port}", "Authorization": login and basic(login)}

    def encode(self, method, target, headers=None, body=None):
        length = None if body is None else len(body)
        headers = {**self.usual, "Content-Length": length, **(headers or {})}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items()
                        if value is not None)
        return f"{method} {target} HTTP/1.1\r\n{lines}\r\n".encode() + (body or b"")

    def write(self, *request, **more):
        self.socket.sendall(self.encode(*request, **more))
        return self

    def read(self, has_body=True):
        """The next response, or None at the end of the stream."""
        if not (line := self.input.readline()):
            return None
        headers = {}
        while header := self.input.readline().decode("ascii").removesuffix("\r\n"):
            name, value = header.split(":", 1)
            assert name not in headers
            headers[name] = value.strip()
        size = int(headers.get("Content-Length", 0)) if has_body else 0
        return Response(int(line.split()[1]), headers, self.input.read(size))

    def call(self, *request, **more):
        return self.write(*request, **more).read()

    def post(self, destination, body, headers=None, **parameters):
        body = body.encode() if isinstance(body, str) else body
        return self.call("POST", url_of(destination, **parameters), headers, body)

    def get(self, destination, headers=None, **parameters):
        return self.call("GET", url_of(destination, **{"readTimeout": 0, **parameters}), headers)

    def close(self):
        self.input.close()
        self.socket.close()


class WebSocket(Http):
    def __init__(self, port, subprotocols=None, headers=None, method="GET"):
        super().__init__(port, login=None)
        key = base64.b64encode(os.urandom(16)).decode()
        self.response = self.call(method, "/any/path", {
            "Upgrade": "WebSocket", "Connection": "keep-alive, Upgrade", "Sec-WebSocket-Key": key,
            "Sec-WebSocket-Version": 13, "Sec-WebSocket-Protocol": subprotocols, **(headers or {})})
        proof = hashlib.sha1(f"{key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11".encode()).digest()
        if self.response.status == 101:
            assert self.response.headers["Sec-WebSocket-Accept"] == base64.b64encode(proof).decode()

    def put(self, opcode, payload, flags=0x80, masked=True):
        size, mark = len(payload), 0x80 * masked
        length = (bytes([mark | size]) if size < 126 else
                  struct.pack("!BH", mark | 126, size) if size < 65536 else
                  struct.pack("!BQ", mark | 127, size))
        mask = os.urandom(4) if masked else b""
        pad = (mask * (size // 4 + 1))[:size]
        payload = (int.from_bytes(payload) ^ int.from_bytes(pad)).to_bytes(size)
        self.socket.sendall(bytes([flags | opcode]) + length + mask + payload)
        return self

    def take(self):
        """The next frame's opcode and payload, or None at the end of the stream."""
        if not (head := self.input.read(2)):
            return None
        assert head[0] & 0xf0 == 0x80 and head[1] < 0x80
        size = int.from_bytes(self.input.read({126: 2, 127: 8}.get(head[1], 0)) or head[1:])
        return head[0] & 15, self.input.read(size)


class WebStomp(Client):
    """STOMP that insists on one frame in each message."""

    def __init__(self, port, subprotocols="v12.stomp"):
        self.link = WebSocket(port, subprotocols)
        self.socket = self
        self.version, self.inbox = "1.0", []

    def sendall(self, frame):
        self.link.put(BINARY, frame)

    def read(self):
        self.opcode, payload = self.link.take()
        self.input = io.BytesIO(payload)
        frame = super().read()
        assert self.input.read() in (b"", b"\n")
        return frame

    def close(self):
        self.link.close()
