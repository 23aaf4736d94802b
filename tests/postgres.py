"""A PostgreSQL server of the tests' own, from Debian's package, on a loopback port."""
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support import reserve_port, wait_until

# The server refuses to run as root.
UNPRIVILEGED = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.getuid() == 0 else {}
SHUTDOWNS = {"fast": signal.SIGINT, "immediate": signal.SIGQUIT}


def program(name):
    return max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), key=lambda path: int(path.parts[4]))


class Postgres:
    """It has the user mqlab, with `password`. A restart keeps the port."""

    def __init__(self, folder, settings):
        self.folder = folder
        self.process = None
        self.reservation = reserve_port()
        self.port = self.reservation.getsockname()[1]
        self.password = secrets.token_hex(12)
        self.settings = {"listen_addresses": "127.0.0.1", "port": self.port,
                         "unix_socket_directories": "", **settings}
        (folder / "password").write_text(self.password)
        if UNPRIVILEGED:
            for path in (folder, folder / "password"):
                shutil.chown(path, UNPRIVILEGED["user"])
        subprocess.run([program("initdb"), "--pgdata=data", "--username=mqlab", "--pwfile=password",
                        "--auth=scram-sha-256", "--no-sync", "--no-locale", "--encoding=UTF8"],
                       cwd=folder, check=True, stdout=subprocess.DEVNULL, **UNPRIVILEGED)

    def url(self, schema=None, port=None):
        return (f"postgresql://mqlab:{self.password}@127.0.0.1:{port or self.port}/postgres"
                + (f"?schema={schema}" if schema else ""))

    def sql(self, text):
        """The rows as text, with | between columns."""
        return subprocess.run([program("psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", self.url()],
                              input=text, stdout=subprocess.PIPE, text=True, check=True,
                              timeout=60).stdout.strip()

    def log(self):
        return (self.folder / "log").read_text()

    def start(self):
        with (self.folder / "log").open("w") as output:
            self.process = subprocess.Popen(
                [program("postgres"), "-D", "data",
                 *(f"--{name}={value}" for name, value in self.settings.items())],
                cwd=self.folder, stdout=output, stderr=output, **UNPRIVILEGED)

        def ready():
            assert self.process.poll() is None, self.log()
            return "ready to accept connections" in self.log()
        wait_until(ready, 120)
        return self

    def stop(self, how="fast"):
        """"immediate" is a crash: the next start recovers from the write-ahead log."""
        if self.process:
            process, self.process = self.process, None
            process.send_signal(SHUTDOWNS[how])
            process.wait(120)

    def restart(self, how="fast"):
        self.stop(how)
        return self.start()


@contextmanager
def postgres(**settings):
    """Yields it started. Its folder is not the test's, which only the test's user may enter."""
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        server = Postgres(Path(folder), settings)
        try:
            yield server.start()
        finally:
            server.stop("immediate")
