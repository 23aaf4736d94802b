"""libmqlab, through the programs in tests/library and the example."""
import os
import re
import signal
import socket
import subprocess

import pytest

from tests.certificates import issue
from tests.support import BUILD, ROOT, Broker

LIBRARY = BUILD / "libmqlab.so.0"
PLAIN = ["tcp", "stomp", "amqp", "mqtt", "http", "ws", "mqtt+ws"]
SECURE = ["ssl", "stomp+ssl", "amqp+ssl", "mqtt+ssl", "https", "wss", "mqtt+wss"]


def run(program, folder, *arguments, status=0, **environment):
    done = subprocess.run([BUILD / program, *arguments], cwd=folder, capture_output=True, text=True,
                          env={**os.environ, "TMPDIR": str(folder), **environment}, timeout=170,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert done.returncode == status and (status or not done.stderr), done.stdout + done.stderr
    return done


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def everywhere(tmp_path):
    issue(tmp_path, "server")
    broker = Broker(tmp_path, PLAIN + SECURE)
    yield broker.start("{sync: never, tls: {certificate: server.pem, key: server.key}}")
    broker.stop()


@pytest.mark.parametrize("program", ["library_brokers", "library_clients"])
def test_in_process(tmp_path, program):
    run(program, tmp_path)


@pytest.mark.parametrize("scheme", PLAIN + SECURE)
def test_the_same_calls_over(everywhere, tmp_path, scheme):
    options = "?ca=authority.pem" if scheme in SECURE else ""
    run("library_clients", tmp_path, MQLAB_URL=everywhere.url(scheme) + options)


def test_the_example_prints_only_its_own_lines(everywhere, tmp_path):
    for urls in [], [everywhere.url("stomp")]:
        assert run("embed_example", tmp_path, *urls).stdout == (
            "ordered: a piano, for 4200\norder-1: approved\ndone\n")
    untrusted = run("embed_example", tmp_path, everywhere.url("ssl"), status=1)
    assert "cannot connect to ssl://127.0.0.1" in untrusted.stderr
    assert "TLS failed" in untrusted.stderr


def test_the_header_serves_cpp(tmp_path):
    assert run("library_from_cpp", tmp_path).stdout.startswith("hello from 0.")


def test_it_exports_what_its_header_declares_and_no_more():
    declared = re.findall(r"^\w.*\b(mqlab_\w+)\(", (ROOT / "library/mqlab.h").read_text(), re.M)
    exported = output_of("nm", "-D", "--defined-only", "--format=just-symbols", LIBRARY).split()
    assert sorted(exported) == sorted(declared)
    dynamic = output_of("readelf", "-d", LIBRARY)
    assert "[libmqlab.so.0]" in dynamic and "simgrid" not in dynamic and "mimalloc" not in dynamic


@pytest.fixture
def mock_broker():
    """Gives an idle client and the socket that it has connected to, past STOMP's greeting."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        url = f"stomp://127.0.0.1:{listener.getsockname()[1]}"
        with subprocess.Popen([BUILD / "library_idler", url], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, text=True) as idler:
            with listener.accept()[0] as peer:
                peer.settimeout(60)
                while peer.recv(1) not in (b"\0", b""):
                    pass
                peer.sendall(b"CONNECTED\nversion:1.2\nheart-beat:0,100\n\n\0")
                yield idler, peer


def test_heart_beats_go_on_while_the_program_is_busy(mock_broker):
    idler, peer = mock_broker
    assert [peer.recv(1) for _ in range(5)] == [b"\n"] * 5
    idler.stdin.close()
    while peer.recv(1) not in (b"\0", b""):
        pass
    peer.sendall(b"ERROR\nmessage:not today\n\n\0")
    assert idler.stdout.read() == "the broker said: not today\n" and idler.wait(60) == 0


def test_a_broker_that_hangs_up_fails_the_next_call(mock_broker):
    idler, peer = mock_broker
    assert peer.recv(1) == b"\n"
    peer.close()
    idler.stdin.close()
    assert re.search("closed|reset|broken pipe", idler.stdout.read()) and idler.wait(60) == 0
