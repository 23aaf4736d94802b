"""Raw AMQP bytes: each mistake gets its own condition, and the broker goes on."""
import random
import socket

import pytest

from tests.amqp import (CLOSE, FALSE, HEADER, NULL, OPEN, SASL, TRUE, attach, begin, described, flow,
                        frame, read_until, text, transfer, uint)
from tests.support import Broker, mqlab

LINKED = OPEN + begin() + attach(0, False) + attach(1, True)


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    broker = Broker(tmp_path_factory.mktemp("amqp"), ["amqp", "stomp"]).start()
    yield broker
    broker.stop()


def dial(broker):
    return socket.create_connection(("127.0.0.1", broker.ports["amqp"]), timeout=20)


def exchange(broker, sent):
    with dial(broker) as stream:
        stream.sendall(sent)
        return read_until(stream)


CASES = {
    "short frame": (OPEN + b"\0\0\0\4\2\0\0\0", "connection:framing-error"),
    "huge frame": (OPEN + b"\x7f\0\0\0\2\0\0\0", "connection:framing-error"),
    "unknown performative": (OPEN + frame(0x19), "decode-error"),
    "endless descriptors": (HEADER + frame(0x10, b"\0" * 60_000), "decode-error"),
    "no container": (HEADER + frame(0x10), "invalid-field"),
    "begin before open": (HEADER + begin(), "illegal-state"),
    "two begins": (OPEN + begin() * 2, "illegal-state"),
    "no session": (OPEN + attach(0, True), "illegal-state"),
    "channel too high": (OPEN + begin(channel=5000), "connection:framing-error"),
    "handle in use": (LINKED + attach(0, True), "session:handle-in-use"),
    "negative handle": (LINKED + attach(2**32 - 2, True), "connection:framing-error"),
    "no such handle": (LINKED + flow(7) + CLOSE, "session:unattached-handle"),
    "no delivery id": (LINKED + transfer(None, more=TRUE), "invalid-field"),
    "skipped delivery id": (LINKED + transfer(0, b"") + transfer(5), "session:invalid-field"),
    "transfer from a receiver": (LINKED + transfer(0, handle=1), "not-allowed"),
    "bad message": (LINKED + transfer(0, b"junk") + CLOSE, "decode-error"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_mistake_gets_its_condition(broker, case):
    sent, condition = CASES[case]
    assert f"amqp:{condition}".encode() in exchange(broker, sent)


SILENCE = """
protocol: amqp
cases:
  - id: ours/silence
    level: SHOULD
    rule: A client is closed after twice the announced silence, counted from its last frame.
    steps:
      - open
      - {check: "${opened.idle-time-out}", is: 30000}
      - wait: 45s
      - send: {type: empty}
      - {never: {}, for: 59s}
      - await: {type: close, error: {condition: "amqp:resource-limit-exceeded"}}
"""


def test_a_silent_client_is_closed_after_a_minute(tmp_path):
    """Not a bundled case, since only in simulation does the wait cost nothing."""
    (tmp_path / "ours.yaml").write_text(SILENCE)
    done = mqlab("conform", "--cases", "ours.yaml", "ours", cwd=tmp_path)
    assert "1 passed, 0 failed" in done.stdout, done.stdout + done.stderr


def test_another_protocol_is_told_ours(broker):
    assert exchange(broker, b"AMQP\0\0\x09\1") == HEADER
    assert exchange(broker, b"AMQP\3\2\0\0") == SASL


def test_sasl_cannot_be_skipped_or_failed(broker):
    for sent in (OPEN[8:], frame(0x41, text(b"EXTERNAL", 0xa3)) + OPEN):
        assert HEADER not in exchange(broker, SASL + sent)
    asked = frame(0x41, text(b"PLAIN", 0xa3)) + frame(0x43, text(b"\0a\0b", 0xa0))
    assert b"ANONYMOUS-RELAY" in exchange(broker, SASL + asked + OPEN + CLOSE)


def test_heart_beats_are_sent(broker):
    with dial(broker) as stream:
        stream.sendall(HEADER + frame(0x10, text(b""), NULL, NULL, NULL, uint(20)))
        assert b"\0\0\0\x08\2\0\0\0" * 2 in read_until(stream, b"\0\0\0\x08\2\0\0\0" * 2)


def test_an_aborted_message_vanishes_and_a_shut_window_holds_the_next(broker):
    with dial(broker) as stream:
        stream.sendall(OPEN + begin(0) + attach(0, False) + attach(1, True) + flow(1, window=0)
                       + transfer(0, b"ghost", more=TRUE) + transfer(0, b"", aborted=TRUE)
                       + transfer(1))
        assert b"hello" not in read_until(stream, b"\0\x53\x24")
        stream.sendall(frame(0x13, uint(0), uint(100), uint(0), uint(100)))
        said = read_until(stream, b"hello")
        assert b"hello" in said and b"ghost" not in said


def test_damaged_conversations_harm_nobody(broker):
    whole = (LINKED + flow(1) + transfer(0, b"", more=TRUE) + transfer(0, more=FALSE) + transfer(1)
             + frame(0x15, TRUE, uint(0), uint(1), TRUE, described(0x24))
             + frame(0x16, uint(1), TRUE) + frame(0x17) + CLOSE)
    dice = random.Random(1)
    for _ in range(1500):
        damaged = bytearray(whole)
        for _ in range(dice.randint(1, 3)):
            damaged[dice.randrange(8, len(whole))] = dice.choice([0, 1, 0x41, dice.randrange(256)])
        with dial(broker) as stream:
            stream.sendall(damaged)
            stream.shutdown(socket.SHUT_WR)
            read_until(stream)
    assert b"ANONYMOUS-RELAY" in exchange(broker, whole)
