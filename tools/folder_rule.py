"""Fails if a C file includes from a folder that its own may not depend on."""
import re
import sys
from pathlib import Path

BASE = ["broker/base"]
CORE = [*BASE, "broker/selector", "broker/core"]
CONFORMANCE = [*BASE, "broker/selector", "broker/wire", "conformance"]
# Each folder may also include from itself. The longest name that matches a file applies.
MAY_INCLUDE: dict[str, list[str]] = {
    "broker/base": [],
    "broker/selector": BASE,
    "broker/wire": BASE,
    "broker/store": BASE,
    "broker/native": BASE,
    "broker/core": CORE,
    "broker/protocol": [*CORE, "broker/wire"],
    "broker/network": [*CORE, "broker/wire", "broker/protocol"],
    "broker/postgres": [*BASE, "broker/native", "broker/wire/big_endian.h"],
    "broker/admin": [*CORE, "broker/protocol", "broker/network"],
    "broker/server": [*CORE, "broker/protocol", "broker/network", "broker/store", "broker/admin"],
    "sim": BASE,
    "conformance": CONFORMANCE,
    "conformance/check": [*BASE, "conformance/history"],
    "scenarios": CONFORMANCE,
    "reports": [*CONFORMANCE, "scenarios/plan/plan.h", "scenarios/engine/scenario.h",
                "scenarios/course/lesson.h"],
    "library": ["broker", "conformance/client"],
    "cli/mqlabd.c": ["broker", "library/host.h",
                     "cli/options.h", "cli/examine_store.h", "cli/hash_password.h",
                     "cli/copy_store.h"],
    "cli": ["broker", "sim", "conformance", "scenarios", "reports"],
    "packaging": [*BASE, "cli/manual.h"],
}


def violations(path: Path) -> list[str]:
    homes = [folder for folder in MAY_INCLUDE if path.is_relative_to(folder)]
    if not homes:
        return [f"{path}: its folder has no rule in {__file__}"]
    home = max(homes, key=len)
    return [
        f"{path}: {home} may not include {included}"
        for included in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE)
        if not any(Path(included).is_relative_to(folder) for folder in [home, *MAY_INCLUDE[home]])
    ]


def main() -> int:
    tops = sorted({Path(folder).parts[0] for folder in MAY_INCLUDE})
    sources = [path for top in tops for path in sorted(Path(top).rglob("*"))
               if path.suffix in (".c", ".h", ".cpp")]
    found = [line for path in sources for line in violations(path)]
    print("\n".join(found) or f"The folder rule holds for {len(sources)} files.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
