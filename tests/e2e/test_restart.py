"""What a real mqlabd keeps on its disk."""
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support import BUILD


def start_another(folder):
    return subprocess.run([BUILD / "mqlabd", "--data", "data", "--listen", "stomp://127.0.0.1:0"],
                          cwd=folder, capture_output=True, text=True, timeout=20)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_what_was_confirmed_survives_and_what_was_acknowledged_stays_gone(broker, how):
    client = broker.connect(headers={"client-id": "c"}).subscribe("/topic/t", id="t", durable="d")
    client.must("UNSUBSCRIBE", {"id": "t"}).send("/topic/t", "news", persistent="true")
    client.send("/queue/q", "done", "seen", "unseen", persistent="true", note="kept")
    client.send("/queue/q", "fleeting").subscribe("/queue/q", prefetch=1)
    client.settle(client.receive())
    seen = client.receive()
    client.send("/queue/later", "due", persistent="true", delay=1500)
    client.must("BEGIN", {"transaction": "t"})
    client.send("/queue/q", "uncommitted", persistent="true", transaction="t")

    client = broker.restart(how).connect(headers={"client-id": "c"})
    first, second = client.subscribe("/queue/q").messages()
    assert (first.body, first["redelivered"], second.body) == (b"seen", "true", b"unseen")
    assert (first["message-id"], first["note"]) == (seen["message-id"], "kept")
    assert how == signal.SIGKILL or "redelivered" not in second
    assert client.subscribe("/topic/t", id="t", durable="d").bodies() == ["news"]
    assert client.subscribe("/queue/later", id="l").receive().body == b"due"


def test_a_resend_is_stored_once_even_after_consumption_and_a_crash(broker):
    client = broker.connect().send("/queue/q", "a", "again", dedup_id="1", persistent="true")
    client.send("/queue/other", "b", dedup_id="1", persistent="true")
    [frame] = client.subscribe("/queue/q").messages()
    assert "dedup-id" not in frame
    client.settle(frame)
    client = broker.restart().connect().send("/queue/q", "and again", dedup_id="1")
    assert client.subscribe("/queue/q").subscribe("/queue/other", id="2").bodies() == ["b"]


def test_the_journal_is_synced_before_each_confirm(stopped_broker, tmp_path):
    strace = ["strace", "-f", "-y", "-s", "400", "-o", "trace", "-e",
              "trace=write,writev,sendmsg,pwrite64,fdatasync,fsync"]
    broker = stopped_broker.start(wrapper=strace,
                                  env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"})
    client = broker.connect()
    for n in range(20):
        client.write("SEND", {"destination": "q", "persistent": "true", "receipt": n}, f"body-{n}.")
        assert client.read()["receipt-id"] == str(n)
    tracer = broker.process.pid
    os.kill(int(Path(f"/proc/{tracer}/task/{tracer}/children").read_text()), signal.SIGTERM)
    broker.process.wait(30)

    written, syncing, synced, confirmed = set(), set(), set(), []
    for line in (tmp_path / "trace").read_text().splitlines():
        if "pwrite64" in line and ".log>" in line:
            written.update(re.findall(r"body-(\d+)\.", line))
        if re.search(r"fdatasync\(\d+<.*\.log>", line):
            syncing = set(written)
        if re.search(r"fdatasync.*= 0$", line):
            synced |= syncing
        for number in re.findall(r"receipt-id:(\d+)", line):
            assert number in synced
            confirmed.append(number)
    assert len(confirmed) == 20


def test_the_data_folder_is_private(broker, tmp_path):
    assert (tmp_path / "data").stat().st_mode & 0o077 == 0


def test_a_damaged_store_is_refused_and_left_as_it_is(broker, tmp_path):
    broker.connect().send("/queue/q", "precious", persistent="true")
    broker.stop()
    segment = tmp_path / "data/0000000001.log"
    damaged = segment.read_bytes().replace(b"precious", b"precioux")
    segment.write_bytes(damaged)
    refusal = start_another(tmp_path)
    assert refusal.returncode == 3 and "0000000001.log is damaged at offset 56" in refusal.stderr
    assert segment.read_bytes() == damaged


def examine(folder, *arguments):
    return subprocess.run([BUILD / "mqlabd", "--data", "data", *arguments], cwd=folder,
                          capture_output=True, text=True, timeout=60)


def test_a_damaged_store_is_inspected_and_salvaged_into_a_copy(broker, tmp_path):
    client = broker.connect(headers={"client-id": "c"}).subscribe("/topic/t", durable="d")
    client.send("/queue/q", "before", "doomed", "after", persistent="true")
    client.send("/topic/t", "news", persistent="true")
    assert "another mqlabd" in examine(tmp_path, "--inspect").stderr
    broker.stop()
    assert re.search(r" 3 .* queue q\n +1 .* topic t, subscription d of c\n",
                     examine(tmp_path, "--inspect").stdout)
    segment = tmp_path / "data/0000000001.log"
    damaged = segment.read_bytes().replace(b"doomed", b"doomex")
    segment.write_bytes(damaged)
    inspection = examine(tmp_path, "--inspect")
    assert inspection.returncode == 1 and "is damaged at offset" in inspection.stderr

    salvage = examine(tmp_path, "--salvage", "copy")
    assert salvage.returncode == 0 and re.search(r"Lost:\n0000000001.log, bytes \d+", salvage.stdout)
    assert segment.read_bytes() == damaged and examine(tmp_path, "--salvage", "copy").returncode == 2
    (tmp_path / "data").rename(tmp_path / "old")
    (tmp_path / "copy").rename(tmp_path / "data")
    client = broker.start().connect(headers={"client-id": "c"})
    assert client.send("/queue/q", "new", persistent="true").subscribe("/queue/q").bodies() == [
        "before", "after", "new"]
    assert client.subscribe("/topic/t", id="2", durable="d").bodies() == ["news"]
