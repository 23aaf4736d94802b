"""What every command does on Ctrl-C or SIGTERM, without gnuplot, and under NO_COLOR."""
import json
import os
import pty
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import BUILD, ROOT, mqlab, wait_until

SMALL = """params: {rate: 100/s, messages: 20}
clients:
  shop: {send: {to: queue/q, rate: $rate, messages: $messages}}
  worker: {receive: {from: queue/q}}
expect: {latency: {to: worker, p99: 1h}}
"""
LONG = SMALL.replace("messages: 20", "messages: 2000000")
LESSON = (ROOT / "scenarios/lessons/04-durable-subscribers.yaml").read_text()
NO_GNUPLOT = {**os.environ, "PATH": ""}


def status_of(process):
    with suppress(OSError):
        return dict(line.split(":", 1) for line in Path(f"/proc/{process}/status").open())
    return {}


def descendants(process):
    with suppress(OSError):
        children = Path(f"/proc/{process}/task/{process}/children").read_text().split()
        return children + [each for child in children for each in descendants(child)]
    return []


def at_work_in(folder):
    """Whatever mqlab starts keeps its working directory, even as an orphan."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            found += [link.parent.name] * link.readlink().is_relative_to(folder)
    return found


def listens(process):
    return int(status_of(process).get("SigCgt", "0"), 16) >> signal.SIGTERM - 1 & 1


@pytest.mark.parametrize("how, send", [(signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill)])
@pytest.mark.parametrize("command, depth, report", [
    ("run long.yaml", 0, "report.html"),
    ("run long.yaml --on native", 1, "report.html"),
    ("compare long.yaml --on sim --on native", 0, "report.html"),
    ("conform --on native", 1, "report.html"),
    ("plan long.yaml --vary rate=10..20", 1, "report.html"),
    ("explore long.yaml --messages 1000000 --jobs 2", 1, "explore.json"),
    ("validate long.yaml --profile costs.yaml", 2, "result.json"),
    ("learn lesson.yaml --answer a", 1, "report.html"),
    ("calibrate --for 1h", 2, None)])
def test_an_interrupt_leaves_a_report_and_no_process(tmp_path, command, depth, report, how, send):
    (tmp_path / "long.yaml").write_text(LONG)
    (tmp_path / "costs.yaml").write_text("name: none")
    (tmp_path / "lesson.yaml").write_text(LESSON.replace("messages: 5", "messages: 2000000"))
    process = subprocess.Popen([BUILD / "mqlab", *command.split(), "--out", "out"], cwd=tmp_path,
                               env=NO_GNUPLOT, start_new_session=True, text=True,
                               stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                               stderr=subprocess.STDOUT)
    try:
        wait_until(lambda: len(descendants(process.pid)) >= depth if depth
                   else listens(process.pid), seconds=100)
        send(process.pid, how)
        said = process.communicate(timeout=100)[0]
    finally:
        process.kill()
    assert process.returncode == 3 and "Sanitizer" not in said, said
    assert "interrupted" in said or "cut short" in said, said
    assert at_work_in(tmp_path) == [] and not list(tmp_path.rglob("brokers-*"))
    if report:
        assert (tmp_path / "out" / report).stat().st_size > 0
    else:
        assert "No profile was written" in said and not (tmp_path / "out").exists()
    if report == "explore.json":
        assert json.loads((tmp_path / "out/explore.json").read_text())["failed"] == 0


@pytest.mark.parametrize("command", [
    "compare s.yaml --on sim --on native", "plan s.yaml --vary rate=10..20 --seeds 1",
    "learn 2 --answer a", "check history/history.jsonl"])
def test_a_missing_gnuplot_costs_only_the_plots(tmp_path, command):
    (tmp_path / "s.yaml").write_text(SMALL)
    if "history" in command:
        mqlab("run", "s.yaml", "--history", "--out", "history", cwd=tmp_path, env=NO_GNUPLOT)
    done = mqlab(*command.split(), "--out", "out", cwd=tmp_path, env=NO_GNUPLOT,
                 stdin=subprocess.DEVNULL)
    assert done.returncode == 0 and "no plots, because gnuplot" in done.stderr, done.stderr
    assert "</html>" in (tmp_path / "out/report.html").read_text()


def on_a_terminal(folder, command, no_color):
    ours, theirs = pty.openpty()
    process = subprocess.Popen([BUILD / "mqlab", *command.split()], cwd=folder, stdout=theirs,
                               stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                               env={**NO_GNUPLOT, "NO_COLOR": no_color})
    os.close(theirs)
    screen = b""
    with suppress(OSError):
        while part := os.read(ours, 65536):
            screen += part
    os.close(ours)
    assert process.wait() == 0 and screen, command
    return screen


def test_no_color_is_honoured_unless_it_is_empty(tmp_path):
    (tmp_path / "s.yaml").write_text(SMALL)
    coloured = ["run s.yaml --history --out out", "check out/history.jsonl", "learn"]
    for command in coloured:
        assert b"\x1b[" in on_a_terminal(tmp_path, command, "")
    for command in [*coloured, "why out --story", "explore s.yaml --seeds 1", "list",
                    "plan s.yaml --vary rate=10..20 --seeds 1",
                    "compare s.yaml --on sim --on native"]:
        assert b"\x1b" not in on_a_terminal(tmp_path, command, "1"), command
