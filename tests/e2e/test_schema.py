"""mqlab schema: it takes what the loader takes, and refuses the keys that the loader refuses."""
import copy
import json
import re

import pytest
import yaml
from jsonschema import Draft7Validator

from tests.support import ROOT, mqlab

LESSONS = sorted(ROOT.glob("scenarios/lessons/*.yaml"))
SCENARIOS = [path for folder in ("scenarios", "scenarios/templates", "scenarios/validation",
                                 "tests/regressions") for path in ROOT.glob(f"{folder}/*.yaml")]

# Every kind of map whose keys are the language's own. Names that are the user's are in capitals.
EVERYTHING = """
params: {N: 2}
network: {latency: 1 MS, split: yes}
brokers:
  A:
    links: [{to: B, duplex: true}]
    queues: {Q: {max_deliveries: 3}}
    topics: {T: {keep_last: 1}}
    disk: {fsync: 1ms}
    http: {max_sessions: 5}
  B: {links: {to: D}}
  C: {standby_of: B}
  D:
defaults: {mqtt: {version: 5}, openwire: {tight: false}}
clients:
  SHOP:
    count: $N
    protocol: [stomp, mixed]
    send: &sending
      to: queue/Q
      for: ${N}s
      rate: {spikes: {to: 5/s, every: 2s, for: 1s}, scale: 1.5}
      size: {lognormal: {mean: 1KiB, deviation: 1KiB}, at_most: 1MB}
      groups: {count: 5, zipf: 1}
      priority: [1, 9]
      properties: {P: [1, x]}
  CALLER:
    request: {<<: *sending, rate: {replay: {file: log.csv}}, timeout: 1s, size: [20B, 1KB]}
  RELAY:
    receive: {from: queue/Q, work: {pareto: {mean: 1ms, shape: 2}}}
    forward: {to: queue/R, size: {uniform: [20B, 30B]}}
  DESK: {reply: {from: queue/R, work: 0}}
timeline: [{at: 1s, partition: [A, B], for: 1s}, {at: 0, crash: A, for: 1s}]
expect:
  - {latency: {to: DESK, p99: 0s..9s, during: [0s, 1s]}, as: wait}
  - backlog: {of: queue/Q, at_most: 1e6}
  - throughput: {by: DESK, at_most: max}
  - received: {by: DESK, at_least: 0}
  - recovery: {at_most: 1min}
  - sent: {at_least: 1_0}
  - witnessed: reconnect
"""


@pytest.fixture(scope="module")
def validators():
    schemas = {kind: json.loads(mqlab("schema", kind, cwd=ROOT).stdout)
               for kind in ("scenario", "lesson")}
    for schema in schemas.values():
        Draft7Validator.check_schema(schema)
    return {kind: Draft7Validator(schema) for kind, schema in schemas.items()}


def complaints(validator, document):
    return [error.message for error in validator.iter_errors(document)]


def misspellings(node, path=()):
    """The path of one key in each map of the language."""
    if isinstance(node, dict):
        yield from [(*path, key) for key in node if key.islower()][-1:]
    if isinstance(node, (dict, list)):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield from misspellings(node[key], (*path, key))


def misspell(document, path):
    changed = node = copy.deepcopy(document)
    for step in path[:-1]:
        node = node[step]
    node[path[-1] + "x"] = node.pop(path[-1])
    return changed


def test_all_that_is_bundled_is_valid(validators):
    assert len(SCENARIOS) > 80 and len(LESSONS) > 20
    for path in SCENARIOS + LESSONS:
        document = yaml.safe_load(path.read_text())
        assert complaints(validators["scenario"], document) == [], path
        assert validators["lesson"].is_valid(document) == (path in LESSONS), path


def test_the_manuals_fragments_are_valid(validators):
    blocks = re.findall(r"```yaml\n((?:brokers|expect|clients):.*?)```",
                        (ROOT / "docs/scenarios.md").read_text(), re.DOTALL)
    assert blocks
    for block in blocks:
        assert complaints(validators["scenario"], {"clients": {}, **yaml.safe_load(block)}) == []


def test_it_agrees_with_the_loader_on_a_misspelt_key_in_any_map(validators, tmp_path):
    (tmp_path / "log.csv").write_text("time\n0\n1\n")
    (tmp_path / "s.yaml").write_text(EVERYTHING)
    done = mqlab("run", "s.yaml", cwd=tmp_path, env={"PATH": ""})
    assert done.returncode in (0, 1), done.stderr
    document = yaml.safe_load(EVERYTHING)
    assert complaints(validators["scenario"], document) == []
    paths = list(misspellings(document))
    assert len(paths) > 40
    for path in paths:
        changed, typo = misspell(document, path), f"'{path[-1]}x'"
        assert typo in str(complaints(validators["scenario"], changed)), path
        (tmp_path / "s.yaml").write_text(yaml.safe_dump(changed, sort_keys=False))
        assert mqlab("run", "s.yaml", cwd=tmp_path).returncode == 2, path


def test_a_misspelt_key_of_a_lesson_is_named(validators):
    document = yaml.safe_load(LESSONS[3].read_text())
    for path in misspellings(document["lesson"], ("lesson",)):
        assert f"'{path[-1]}x'" in str(complaints(validators["lesson"], misspell(document, path)))


@pytest.mark.parametrize("right, wrong", [
    ("count: $N", "count: 0"), ("count: $N", "count: many"), ("split: yes", "split: maybe"),
    ("stomp, mixed", "stomp, mxied"), ("fsync: 1ms", "fsync: 1"), ("[1, 9]", "[1, 10]"),
    ("witnessed: reconnect", "witnessed: [reconect]"), ("at: 1s, ", ""), ("version: 5", "qos: 3"),
    ("standby_of: B", "users: {}"), ("{reply: {from: queue/R, work: 0}}", "{reply: queue/R}"),
    ("      to: queue/Q", "      timeout: 1s")])
def test_a_wrong_value_is_refused(validators, right, wrong):
    assert right in EVERYTHING
    assert not validators["scenario"].is_valid(yaml.safe_load(EVERYTHING.replace(right, wrong)))


def test_only_the_two_kinds_are_known(tmp_path):
    assert mqlab("schema", cwd=tmp_path).stdout == mqlab("schema", "scenario", cwd=tmp_path).stdout
    done = mqlab("schema", "leson", cwd=tmp_path)
    assert done.returncode == 2 and "did you mean 'lesson'" in done.stderr
