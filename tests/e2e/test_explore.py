"""mqlab explore and merge, and the scenarios that once went wrong here or elsewhere."""
import json
import os
import re
import subprocess

import pytest

from tests.mutants.hunt import patch
from tests.support import BUILD, BUNDLED, PROTOCOLS, ROOT, mqlab

REGRESSIONS = ROOT / "tests/regressions"


def explore(folder, *arguments, status=0):
    done = mqlab("explore", *arguments, "--json", cwd=folder)
    assert done.returncode == status, done.stdout + done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", sorted(path.name for path in REGRESSIONS.glob("*.yaml")))
def test_regression(run, name):
    assert run(str(REGRESSIONS / name))["checks"]["delivery"]["verdict"] == "pass"


def test_generated_scenarios_pass_and_reach_every_fault_and_moment(tmp_path):
    result = explore(tmp_path, "--seeds", "1..200", "--messages", "200")
    assert (result["seeds"], result["failed"], result["failures"]) == (200, 0, [])
    for group in ("faults", "moments", "situations"):
        assert all(result["reached"][group].values()), result["reached"]


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("name", BUNDLED)
def test_bundled_scenarios_pass_scaled_down(tmp_path, name, protocol):
    result = explore(tmp_path, name, "--set", f"protocol={protocol}", "--seeds", "1..15")
    assert result["failed"] == 0 and 450 < result["messages"] / 15 < 1700


def test_a_failure_shrinks_to_a_small_file_that_fails_again(tmp_path):
    result = explore(tmp_path, REGRESSIONS / "power-cut-just-after-a-confirm.yaml", "--set",
                     "sync=never", "--seeds", "7..12", "--shrink", "1", status=1)
    [failure] = [failure for failure in result["failures"] if failure["check"] == "durability"]
    text = (tmp_path / failure["scenario"]).read_text()
    assert text.count("power_cut") == 1 and "sync: never" in text and len(text.splitlines()) < 25
    assert int(re.search(r"messages: (\d+)", text)[1]) < 20
    again = mqlab("run", failure["scenario"], "--json", cwd=tmp_path)
    assert again.returncode == 1
    assert json.loads(again.stdout)["checks"]["durability"]["happened"] == failure["happened"]


def test_the_recipe_for_gnu_parallel_adds_up_to_the_whole(tmp_path):
    [recipe] = re.findall(r"```sh\n(parallel .*?)```", (ROOT / "docs/explore.md").read_text(), re.S)
    path = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}", "HOME": str(tmp_path)}
    subprocess.run(["sh", "-ec", recipe.replace("1..100000", "1..20")], cwd=tmp_path, env=path,
                   check=True, timeout=170, stdout=subprocess.DEVNULL)
    merged = json.loads((tmp_path / "results/merged/explore.json").read_text())
    whole = explore(tmp_path, "broker-outage", "--seeds", "1..20")
    assert {**merged, "parts": None} == {**whole, "parts": None}
    assert mqlab("merge", "shards/1", "shards/2", cwd=tmp_path).returncode == 3
    twice = mqlab("merge", "shards/1", "shards/1", cwd=tmp_path)
    assert twice.returncode == 2 and "another result has too" in twice.stderr


def test_every_mutant_still_applies():
    patches = sorted((ROOT / "tests/mutants").glob("*.patch"))
    stale = [path.name for path in patches if not patch(path, "--dry-run", tree=ROOT)]
    assert len(patches) >= 30 and stale == []


@pytest.mark.parametrize("arguments", [["--seeds", "9..1"], ["--shard", "3/2"], ["--jobs", "0"],
                                       ["--set", "a=1"], ["no-such-scenario"]])
def test_bad_usage(tmp_path, arguments):
    done = mqlab("explore", *arguments, cwd=tmp_path)
    assert done.returncode == 2 and done.stderr.count("\n") == 1
