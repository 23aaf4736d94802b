"""Recovery time as an expectation, and the picture of a topology."""
import pytest

from tests.support import ROOT, mqlab

OUTAGES = """
clients:
  shop: {{send: {{to: queue/q, rate: 100/s, for: 8s}}}}
  worker: {{receive: {{from: queue/q}}}}
timeline:
  - {{at: 1s, pause: main, for: 500ms}}
  - {{at: 3s, pause: main, for: 1s}}
  - {{at: 5s, pause: worker, for: 2s}}
expect:
  - recovery: {}
"""


@pytest.mark.parametrize("expectation, observed, status", [
    ("{at_most: 1.1s}", "1 s", 0),
    ("{by: shop, at_most: 900ms}", "1 s", 1),
    ("{by: worker, at_most: 900ms, during: 0s..2s}", "500 ms", 0),
])
def test_recovery_is_the_longest_wait_after_a_brokers_fault(run, expectation, observed, status):
    (result,) = run(OUTAGES.format(expectation), status=status)["expectations"]
    assert result["observed"].replace("501", "500") == observed


def test_recovery_needs_a_fault_to_recover_from(tmp_path):
    (tmp_path / "s.yaml").write_text(OUTAGES.format("{at_most: 1s, during: 4s..9s}"))
    done = mqlab("run", "s.yaml", cwd=tmp_path)
    assert done.returncode == 2 and "s.yaml:10:" in done.stderr and "no fault" in done.stderr


@pytest.mark.parametrize("name, drawn", [
    ("failover", ["shared store", ">standby<", "shop \u00d72"]),
    ("multi-site", ["singapore-broker", 'marker-start="url(#arrow)"']),
])
def test_the_bundled_topologies_pass_and_are_drawn(run, tmp_path, name, drawn):
    result = run(name)
    assert {expectation["verdict"] for expectation in result["expectations"]} == {"pass"}
    page = (tmp_path / "out/report.html").read_text()
    assert all(part in page for part in drawn)


def test_a_narrow_link_of_a_platform_is_waited_for(run, tmp_path):
    sites = (ROOT / "scenarios/platforms/sites.xml").read_text()
    (tmp_path / "sites.xml").write_text(sites.replace("20Mbps", "400kbps"))
    result = run("""
network: {platform: sites.xml}
brokers:
  london: {host: london-broker}
  singapore: {host: singapore-broker, links: [{to: london}]}
clients:
  shop: {broker: singapore, host: singapore-office, send: {to: queue/q, messages: 3, size: 200KB}}
  worker: {broker: london, host: london-office, receive: {from: queue/q}}
""")
    assert result["clients"]["worker"]["received"] == 3
