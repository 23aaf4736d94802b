"""The files that a run leaves, and what it prints."""
import json
import os
import pty
import re
import subprocess
from xml.etree import ElementTree

import pytest

from tests.support import BUILD, ROOT, mqlab

PLOTS = ["latency", "percentiles", "throughput", "backlog", "shares"]
LOAD = """
params: {count: 2000}
clients:
  shop: {send: {to: queue/q, rate: 1000/s, messages: $count}}
  worker: {count: 3, receive: {from: queue/q}}
"""


def test_the_page_stands_alone_and_does_not_grow_with_the_run(run, tmp_path):
    sizes = []
    for count in (2000, 40000):
        run(LOAD + "timeline: [{at: 1s, crash: main, for: 100ms}]", "--set", f"count={count}")
        page = (tmp_path / "out/report.html").read_text()
        sizes.append(len(page))
    assert page.count("<svg") == len(PLOTS) and "crash: main" in page
    assert not re.search(r"<link|<img|src=|href=.http|fetch\(|import", page)
    assert sizes[1] < sizes[0] * 1.2
    for name in PLOTS:
        ElementTree.parse(tmp_path / f"out/{name}.svg")
        assert (tmp_path / f"out/{name}.gp").exists() and (tmp_path / f"out/{name}.dat").exists()


def test_a_rerun_replaces_only_its_own_files(run, tmp_path):
    run(LOAD)
    (tmp_path / "out/notes.txt").write_text("mine")
    run("clients: {shop: {send: {to: queue/q, messages: 5}}}")
    assert (tmp_path / "out/notes.txt").read_text() == "mine"
    assert not (tmp_path / "out/latency.svg").exists()


def test_the_users_text_stays_text(run, tmp_path):
    hostile = "<b>&lt;'\"`touch x`\\'@a%s"
    name = json.dumps(hostile)
    result = run(f"""
name: {name}
about: <script>alert(1)</script>
clients:
  shop: {{send: {{to: {json.dumps("queue/" + hostile)}, messages: 50}}}}
  {name}: {{receive: {{from: {json.dumps("queue/" + hostile)}, work: 1ms}}}}
timeline: [{{at: 10ms, pause: {name}, for: 1ms}}]
""")
    assert result["scenario"] == hostile and hostile in result["clients"]
    page = (tmp_path / "out/report.html").read_text()
    assert "<script>" not in page and "<b>&lt;" not in page and page.count("<svg") == len(PLOTS)
    assert not (tmp_path / "out/x").exists()
    assert "<b>" in "".join(ElementTree.parse(tmp_path / "out/backlog.svg").getroot().itertext())
    assert ElementTree.parse(tmp_path / "out/junit.xml").find("testsuite").get("name") == hostile


def test_a_failure_is_explained_in_every_form(tmp_path):
    done = mqlab("run", "broker-outage", "--set", "sync=never", "--out", "out", cwd=tmp_path)
    assert done.returncode == 1
    suite = ElementTree.parse(tmp_path / "out/junit.xml").find("testsuite")
    assert suite.get("failures") == "1" and int(suite.get("tests")) == len(suite)
    for text in (done.stdout, (tmp_path / "out/report.html").read_text(),
                 suite.find("testcase[@name='durability']/failure").text):
        assert "Promised" in text and re.search(r"till\.\d#\d+ was confirmed and then lost", text)


def test_json_is_printed_alone_and_a_missing_gnuplot_costs_only_the_plots(tmp_path):
    done = mqlab("run", "partner-broadcast", "--json", "--out", "out", cwd=tmp_path,
                 env={"PATH": str(tmp_path)})
    assert done.returncode == 0 and "gnuplot" in done.stderr
    assert done.stdout == (tmp_path / "out/result.json").read_text()
    assert "Guarantees" in (tmp_path / "out/report.html").read_text()


def test_gnuplot_says_nothing_of_a_backlog_after_the_end_or_of_a_bare_locale(tmp_path):
    (tmp_path / "s.yaml").write_text("clients: {a: {send: {to: queue/q, messages: 9, delay: 1s}}}")
    done = mqlab("run", "s.yaml", "--out", "out", cwd=tmp_path, env={**os.environ, "LC_ALL": "C"})
    assert (done.returncode, done.stderr) == (0, "") and (tmp_path / "out/backlog.svg").exists()


@pytest.mark.parametrize("name, left", [
    ("exclusive-selector-fills-a-linked-broker", {"queue/Consumer.a.VirtualTopic.in1": 94}),
    ("durable-subscriber-behind-dead-letters", {"queue/ActiveMQ.DLQ": 172}),
    ("restart-behind-a-partition", {}),
])
def test_what_is_left_is_what_the_sweep_found(run, name, left):
    places = run(str(ROOT / f"tests/regressions/{name}.yaml"))["destinations"]
    assert {place: figures["left"] for place, figures in places.items() if figures["left"]} == left


def test_a_long_run_shows_progress_on_a_terminal(tmp_path):
    (tmp_path / "s.yaml").write_text(LOAD)
    ours, theirs = pty.openpty()
    subprocess.run([BUILD / "mqlab", "run", "s.yaml", "--on", "native"], cwd=tmp_path, check=True,
                   stdout=subprocess.DEVNULL, stderr=theirs, timeout=60)
    assert re.search(rb"\[#+\.+\] +\d+%", os.read(ours, 4096))
