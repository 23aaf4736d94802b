"""A bad frame gets an ERROR, and harms nobody else."""
import subprocess

import pytest

from tests.support import BUILD, Client

BAD_FRAMES = {
    b"FETCH\n\n\0": "not a STOMP command",
    b"SEND\n\nx\0": "'destination' is missing",
    b"SEND\ndestination:/queue/\n\n\0": "bad destination",
    b"SEND\ndestination:/queue/q,\n\n\0": "bad destination",
    b"SEND\ndestination:/queue/q.>\n\n\0": "only for receiving",
    b"SEND\ndestination:" + b"q," * 300 + b"q\n\n\0": "256 destinations",
    b"SEND\ndestination:q\nAMQ_SCHEDULED_DELAY:soon\n\n\0": "whole number",
    b"SEND\ndestination:q\nAMQ_SCHEDULED_CRON:0 0 30 2 *\n\n\0": "names no time",
    b"SEND\ndestination:q\nJMSXGroupSeq:last\n\n\0": "32-bit number",
    b"SEND\ndestination:q\npriority:high\n\n\0": "whole number",
    b"SEND\ndestination:q\npersistent:yes\n\n\0": "true or false",
    b"SEND\ndestination:q\nk:\\t\n\n\0": "undefined escape",
    b"SEND\ndestination:q\ntransaction:none\n\n\0": "no transaction",
    b"SEND\ndestination:q\ncontent-length:99999999999\n\n": "larger than the limit",
    b"SEND\ndestination:q\ncontent-length:1\n\nxx\0": "does not end with NUL",
    b"SEND\n" + b"k:v\n" * 2000 + b"\n\0": "at most 1000 headers",
    b"SEND\nk:" + b"v" * (2 << 20): "headers are longer",
    b"SUBSCRIBE\ndestination:q\n\n\0": "'id' is missing",
    b"SUBSCRIBE\ndestination:q\nid:1\nack:often\n\n\0": "must be auto",
    b"SUBSCRIBE\ndestination:q\nid:1\nselector:a ==1\n\n\0": "bad selector",
    b"SUBSCRIBE\ndestination:/topic/t\nid:1\nbrowser:true\n\n\0": "only a queue",
    b"SUBSCRIBE\ndestination:/remote-temp-queue/x\nid:1\n\n\0": "only the connection that made",
    b"SUBSCRIBE\ndestination:/topic/t\nid:1\nactivemq.subscriptionName:d\n\n\0": "client id",
    b"SUBSCRIBE\ndestination:x\nid:1\n\n\0" * 2: "already exists",
    b"SUBSCRIBE\ndestination:x\nid:" + b"1" * 2000 + b"\n\n\0": "ids of up to 1024 bytes",
    b"UNSUBSCRIBE\nid:9\n\n\0": "no subscription",
    b"ACK\nid:1-1\n\n\0": "not awaiting",
    b"NACK\nid:ID\\c1-1\n\n\0": "not awaiting",
    b"BEGIN\ntransaction:t\n\n\0" * 2: "already begun",
    b"COMMIT\ntransaction:t\n\n\0": "no transaction",
    b"CONNECT\n\n\0": "already connected",
    b"MESSAGE\n\n\0": "only a broker",
}


def test_each_bad_frame_gets_an_error_and_a_close(broker):
    bystander = broker.connect().send("/queue/q", "precious", persistent="true")
    for frame, explanation in BAD_FRAMES.items():
        client = broker.connect()
        client.socket.sendall(frame + b"SEND\ndestination:/queue/q\n\nafter the fault\0")
        error = client.read()
        assert error.command == "ERROR" and explanation in error["message"], frame[:60]
        assert client.read() is None
    assert bystander.subscribe("/queue/q").bodies() == ["precious"]


def test_an_error_follows_the_receipts_of_what_came_before(broker):
    client = broker.connect()
    client.socket.sendall(b"SEND\ndestination:q\npersistent:true\nreceipt:good\n\n\0"
                          b"SEND\nreceipt:bad\n\n\0")
    answers = [(frame.command, frame["receipt-id"]) for frame in (client.read(), client.read())]
    assert answers == [("RECEIPT", "good"), ("ERROR", "bad")]


def test_versions_are_negotiated(broker):
    assert broker.connect("1.0,1.1,2.0").greeting["version"] == "1.1"
    assert broker.connect("1.0").greeting["version"] == "1.0"
    refusal = broker.connect("2.0").greeting
    assert (refusal.command, refusal["version"]) == ("ERROR", "1.0,1.1,1.2")
    assert "must be CONNECT" in Client(broker.port).call("SEND", {"destination": "q"})["message"]


def test_connections_are_limited(stopped_broker):
    broker = stopped_broker.start("max_connections: 1")
    first = broker.connect()
    assert "max_connections" in Client(broker.port).read()["message"]
    first.send("/queue/q", "still served")


@pytest.mark.parametrize("arguments, config, explanation", [
    (["--listen", "stomp://0.0.0.0:0"], "", "not a loopback address"),
    (["--listen", "stmp://127.0.0.1:0"], "", "did you mean 'stomp'"),
    (["--lisen", "x"], "", "did you mean '--listen'"),
    ([], "sync: always\nqueus: {}", "c.yaml:2:1: unknown key 'queus'; did you mean 'queues'?"),
    ([], "sync: nevr", "c.yaml:1:7: unknown sync 'nevr'; did you mean 'never'?"),
])
def test_bad_configuration_is_refused_before_anything_is_made(tmp_path, arguments, config,
                                                              explanation):
    (tmp_path / "c.yaml").write_text(config)
    done = subprocess.run([BUILD / "mqlabd", "--config", "c.yaml", *arguments], cwd=tmp_path,
                          capture_output=True, text=True, timeout=20)
    assert done.returncode == 2 and explanation in done.stderr
    assert not (tmp_path / "mqlab-data").exists()
