"""`make mutants`: plants each patch's bug in a copy of the broker, for `mqlab explore` to find.

A mutant counts as caught only when a checker fails, from the clients' view alone, on a seed that
the unchanged broker passes. Those in conform/ are for `mqlab conform`: some case must fail
that the unchanged broker passes. Any other folder names the topology that its mutants need.
Arguments select mutants by name or folder.
"""
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from tests.support import BUILD, ROOT

SECONDS = 60
TREE = BUILD / "mutants"
UNCHANGED = TREE / "build/unchanged"
SOURCES = ["broker", "sim", "conformance", "scenarios", "reports", "library", "examples", "cli",
           "packaging"]
NOT_CHECKERS = {"broker", "drain", "crash"}


def build():
    return subprocess.run(["make", f"-j{os.cpu_count()}", "build/mqlab", "build/share",
                           "OPTIMIZE=-O2", "WARNINGS=-w"], cwd=TREE,
                          stdout=subprocess.DEVNULL).returncode == 0


def patch(path, *options, tree=TREE):
    return subprocess.run(["patch", "-p1", "--silent", "--force", "--fuzz=0", "-i", path, *options,
                           "--no-backup-if-mismatch"], cwd=tree).returncode == 0


def failed_checks(program, topology, first, last):
    done = subprocess.run([program, "explore", "--seeds", f"{first}..{last}", "--shrink", "0",
                           "--topology", topology, "--json"],
                          cwd=TREE, capture_output=True, text=True)
    return set(json.loads(done.stdout)["failed_by_check"])


def hunt(topology):
    """Returns whether a checker caught it, and how it went."""
    began = time.monotonic()
    first, others = 1, set()
    while time.monotonic() - began < SECONDS:
        last = first + min(first + 10, 200)
        failed = failed_checks(TREE / "build/mqlab", topology, first, last)
        seconds = time.monotonic() - began
        if failed - NOT_CHECKERS:
            if failed_checks(UNCHANGED, topology, first, last):
                return False, f"the unchanged broker fails seeds {first}..{last} too"
            checks = ", ".join(sorted(failed - NOT_CHECKERS))
            return seconds <= SECONDS, f"{checks}, within {last} seeds and {seconds:.1f} s"
        first, others = last + 1, others | failed
    return False, f"survived {first - 1} seeds" + "".join(f"; only '{name}'" for name in others)


def cases_with(verdict, program):
    """None if the program crashed, which is no case's doing."""
    done = subprocess.run([program, "conform", "--json"], cwd=TREE, capture_output=True, text=True)
    if done.returncode in (0, 1):
        return {case["id"] for case in json.loads(done.stdout)["cases"] if case["verdict"] == verdict}


def examine():
    """Returns whether a case caught it, and how it went."""
    failed = cases_with("fail", TREE / "build/mqlab")
    if failed is None:
        return False, "the suite did not conclude"
    failed = sorted(failed & cases_with("pass", UNCHANGED))
    more = f" and {len(failed) - 1} more" if failed[1:] else ""
    return bool(failed), failed[0] + more if failed else "passes every case"


def trial(path):
    if not patch(path, "--dry-run"):
        return False, "no longer applies"
    patch(path)
    if not build():
        outcome = False, "does not compile"
    else:
        folder = path.parent.name
        outcome = examine() if folder == "conform" else hunt(folder.replace("mutants", "single"))
    patch(path, "--reverse")
    return outcome


def main():
    shutil.rmtree(TREE, ignore_errors=True)
    for folder in [*SOURCES, "tools"]:
        shutil.copytree(ROOT / folder, TREE / folder)
    (TREE / "tests").mkdir()
    shutil.copy(ROOT / "Makefile", TREE)
    assert build()
    shutil.copy(TREE / "build/mqlab", UNCHANGED)
    paths = [path for path in sorted(Path(__file__).parent.rglob("*.patch"))
             if {path.stem, path.parent.name} & set(sys.argv[1:]) or len(sys.argv) == 1]
    caught = 0
    for path in paths:
        success, how = trial(path)
        caught += success
        print(f"{'caught' if success else 'FAILED'}  {path.stem:<39} {how}", flush=True)
    print(f"mutants: {caught} passed, {len(paths) - caught} failed")
    return 0 if paths and caught == len(paths) else 1


if __name__ == "__main__":
    sys.exit(main())
