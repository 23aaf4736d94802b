"""`make bench`: the figures of docs/performance.md. Run it on an otherwise idle machine.

Arguments select parts by name.
"""
import sys
import tempfile
from pathlib import Path

from tests.bench import brokers, capacity, console, database, harness, network, scaling, takeover
from tests.support import BUILD

PARTS = [brokers.transient, brokers.synced, brokers.jms, brokers.other_protocols, brokers.idle,
         brokers.backlog, takeover.takeover, database.database, network.hop, console.console,
         harness.simulation, harness.exploration, harness.driving, harness.memory, scaling.scaling,
         capacity.accuracy, capacity.accuracy_activemq]

if __name__ == "__main__":
    by_name = {part.__name__: part for part in PARTS}
    for part in [by_name[name] for name in sys.argv[1:]] or PARTS:
        with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
            part(Path(scratch))
