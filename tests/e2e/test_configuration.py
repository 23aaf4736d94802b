"""A broker's configuration file, as people save and type it."""
import subprocess

import pytest

from tests.admin import Admin
from tests.support import BUILD, Broker

CONFIG = "# Réglages\nmemory: 64MiB\nqueues:\n  Consumer.café.VirtualTopic.prix: {}\n"
ALIASES = "links:\n- &a0 [x, x]\n" + "".join(f"- &a{n + 1} [*a{n}, *a{n}]\n" for n in range(28))
SAME = {
    "BOM and CRLF": CONFIG.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": CONFIG.replace("\n", "\r\n").encode("utf-16"),
    "spaced unit": CONFIG.replace("64MiB", "64 mib ").encode(),
    "no-break space": CONFIG.replace("64MiB", "64\u00a0MIB").encode(),
}
REFUSED = {
    "Latin-1": (CONFIG.encode("latin-1"), "save the file as UTF-8"),
    "no unit": (b"memory: 64", "c.yaml:1:9: '64' needs a unit"),
    "aliases": (ALIASES.encode(), "expands to more than"),
    "nesting": (b"queues: " + b"[" * 100_000, "levels deep"),
    "unfinished": (b"queues: {a: {", "not valid YAML"),
    "size": (b"#" * (17 << 20), "larger than the limit"),
}


@pytest.mark.parametrize("form", SAME)
def test_another_form_of_the_file_means_the_same(tmp_path, form):
    (tmp_path / "saved.yaml").write_bytes(SAME[form])
    broker = Broker(tmp_path, ["http"])
    try:
        admin = Admin(broker.start(wrapper=["sh", "-c", 'cp saved.yaml broker.yaml; exec "$@"', "-"]))
        assert admin.look("overview")["memory_limit_bytes"] == 64 << 20
        assert admin.names("queues") == ["Consumer.café.VirtualTopic.prix"]
    finally:
        broker.stop()


@pytest.mark.parametrize("fault", REFUSED)
def test_a_file_that_cannot_be_taken_is_refused_with_the_cause(tmp_path, fault):
    content, cause = REFUSED[fault]
    (tmp_path / "c.yaml").write_bytes(content)
    done = subprocess.run([BUILD / "mqlabd", "--config", "c.yaml", "--listen", "stomp://127.0.0.1:0"],
                          cwd=tmp_path, capture_output=True, text=True, timeout=30)
    assert done.returncode == 2 and "c.yaml" in done.stderr and cause in done.stderr, done.stderr
