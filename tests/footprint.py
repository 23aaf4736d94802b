"""The peak memory of a run of mqlab."""
import os
import subprocess
import sys

from tests.support import BUILD

# A child's peak starts at its parent's size, so the parent must be a small one.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def peak_megabytes(folder, *arguments, **environment):
    """The command must succeed. ASan is told not to hoard what is freed."""
    environment = {**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=0", **environment}
    kibibytes = subprocess.check_output(
        [sys.executable, "-c", LAUNCHER, BUILD / "mqlab", *map(str, arguments)], cwd=folder,
        env=environment)
    return int(kibibytes) * 1024 / 1e6
