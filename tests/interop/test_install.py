"""`make install`, `make uninstall` and `make deb`, and what they leave, in scratch folders."""
import json
import os
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support import BUILD, ROOT, wait_until

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}


def run(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def make(target, status=0, **variables):
    """Takes the programs as they are built."""
    return run("make", "-o", "all", target, f"OUT={BUILD}", "LDCONFIG=:",
               *(f"{name}={value}" for name, value in variables.items()), cwd=ROOT, status=status)


def contents(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


@pytest.fixture(scope="module")
def public():
    """A folder that another user can reach, which pytest's own are not."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(scope="module")
def prefix(public):
    make("install", PREFIX=public / "local")
    return public / "local"


@pytest.fixture(scope="module")
def package(public):
    make("deb", DEB_FOLDER=public)
    [file] = public.glob("mqlab_*.deb")
    run("dpkg-deb", "--raw-extract", file, public / "unpacked")
    return file


def user_of(prefix, public):
    """Runs shell commands as an ordinary user, in an empty folder."""
    home = Path(tempfile.mkdtemp(dir=public))
    home.chmod(0o777)
    environment = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "HOME": str(home)}
    return lambda line: run("sh", "-c", line, cwd=home, env=environment,
                            stdin=subprocess.DEVNULL, **NOBODY).stdout


def do_the_main_job(prefix, public):
    assert all(path.resolve(strict=True).is_relative_to(prefix) for path in prefix.rglob("*"))
    user = user_of(prefix, public)
    assert json.loads(user("mqlab run broker-outage --json"))["target"] == "sim"
    assert "<svg" in user("cat results/broker-outage-sim/report.html")
    # Guarantees hold on any machine, but its expectations need a quick one.
    user("mqlab new shop && sed -i '/^expect:/,$d' shop.yaml")
    assert json.loads(user("mqlab run shop.yaml --on native --json"))["target"] == "native"
    assert "report.html" in user("mqlab learn queues --answer a")
    assert "stomp/1.2/ack" in user("mqlab conform stomp/1.2/ack --json")
    assert "multi-site" in user("mqlab list")
    assert user("mqlab schema") == (prefix / "share/mqlab/schema/scenario.schema.json").read_text()


def test_an_installation_does_the_main_job_for_an_ordinary_user(prefix, public):
    do_the_main_job(prefix, public)


def test_the_package_does_the_main_job_for_an_ordinary_user(package, public):
    do_the_main_job(public / "unpacked/usr", public)


def test_a_program_builds_against_the_installed_library(prefix, public):
    output = user_of(prefix, public)(
        f"export PKG_CONFIG_PATH={prefix}/lib/pkgconfig LD_LIBRARY_PATH={prefix}/lib; "
        f"cc {prefix}/share/doc/mqlab/examples/embed.c $(pkg-config --cflags --libs mqlab) "
        "&& ./a.out")
    assert output.splitlines()[-1] == "done"


def test_the_package_is_well_formed_and_starts_nothing(package, public):
    run("lintian", "--fail-on", "error", package)
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    assert all(name in depends for name in ("libuv1", "libsimgrid", "libmimalloc"))
    assert not list((public / "unpacked").rglob("*.wants"))
    for script in ("postinst", "prerm", "postrm"):
        code = re.sub("#.*", "", (public / "unpacked/DEBIAN" / script).read_text())
        assert not re.search(r" (enable|start|restart) |/var", code)


def test_uninstall_removes_what_was_installed_and_nothing_else(tmp_path):
    places = {"DESTDIR": tmp_path / "it's staged", "PREFIX": "/opt/m & q"}
    prefix = tmp_path / "it's staged/opt/m & q"
    (prefix / "include").mkdir(parents=True)
    (prefix / "bin").mkdir()
    (prefix / "bin/other").touch()
    before = contents(tmp_path)
    for _ in range(2):
        make("install", **places)
    assert "broker-outage" in run(prefix / "bin/mqlab", "list").stdout
    unit = (prefix / "lib/systemd/system/mqlabd.service").read_text()
    assert '"/opt/m & q/bin/mqlabd"' in unit and "staged" not in unit
    make("uninstall", **places)
    assert contents(tmp_path) == before
    assert "nothing was installed" in make("uninstall", status=2, **places).stderr


def test_the_users_own_files_outlast_an_upgrade_and_removal(tmp_path):
    make("install", PREFIX=tmp_path)
    own = [tmp_path / "etc/mqlab/mqlabd.yaml", tmp_path / "share/mqlab/scenarios/mine.yaml"]
    for path in own:
        path.write_text("mine")
    make("install", PREFIX=tmp_path)
    make("uninstall", PREFIX=tmp_path)
    assert {path: path.read_text() for path in tmp_path.rglob("*") if not path.is_dir()} == \
        dict.fromkeys(own, "mine")


def test_a_relative_prefix_is_refused():
    assert "not an absolute path" in make("install", status=2, PREFIX="here").stderr


def test_the_service_is_valid_confined_and_has_settings_that_work(prefix, tmp_path):
    unit = prefix / "lib/systemd/system/mqlabd.service"
    checked = run("systemd-analyze", "verify", unit,
                  env={**os.environ, "MANPATH": str(prefix / "share/man")})
    assert "mqlabd" not in checked.stderr
    run("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)
    command = re.search("^ExecStart=(.*)", unit.read_text(), re.MULTILINE)[1]
    for name, value in {"%d": prefix / "etc/mqlab", "%S": tmp_path,
                        "$MQLABD_OPTIONS": "--listen stomp://127.0.0.1:0"}.items():
        command = command.replace(name, str(value))
    with subprocess.Popen(shlex.split(command), stderr=subprocess.PIPE, text=True) as broker:
        listens = any("listening on" in line for line in broker.stderr)
        broker.terminate()
        assert listens and broker.wait(60) == 0


def help_of(prefix, page):
    program, *command = page.name.removesuffix(".1.gz").split("-")
    return run(prefix / "bin" / program, *command, "--help").stdout


def test_each_man_page_says_all_that_the_help_does(prefix):
    pages = list(prefix.glob("share/man/man1/*"))
    assert {"mqlab.1.gz", "mqlabd.1.gz", "mqlab-run.1.gz"} <= {page.name for page in pages}
    for page in pages:
        shown = run("man", "--warnings", "--local-file", page,
                    env={**os.environ, "MANWIDTH": "500"})
        words = set(help_of(prefix, page).replace("`", "").split())
        headings = {"Usage:", "Commands:", "Options:", "Examples:", "Exit", "status:", "#"}
        assert shown.stderr == ""
        assert {word for word in words - headings if word not in shown.stdout} == set()


def test_the_examples_in_the_help_work(prefix, public):
    """All in one folder, in the order of the commands, but for those that need your broker."""
    user = user_of(prefix, public)
    commands = re.findall(r"^  (\w+)  ", user("mqlab --help"), re.MULTILINE)
    text = user("; ".join(f"mqlab {command} --help" for command in ["", *commands]) +
                "; mqlabd --help")
    examples = [line for line in re.findall("^  (mqlabd? .*)", text, re.MULTILINE)
                if "localhost" not in line]
    assert len(examples) > len(commands)
    fewer_seeds = {"plan": " --seeds 1", "explore": " --seeds 1..2"}
    for line in examples:
        if "--listen" in line:
            line += " 2>log & until grep -qs listening log; do kill -0 $! || exit; sleep 0.1; done"
            line += "; kill $!; wait $!"
        user(line + fewer_seeds.get(line.split()[1], ""))


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_the_shell_completes_what_is_typed(prefix, tmp_path, shell):
    """Types each line and a tab at a real shell, where the programs only note their arguments."""
    lines = {"mqlab expl": "explore", "mqlab run broker-o": "run broker-outage",
             "mqlab run --his": "run --history", "mqlab run --on na": "run --on native",
             "mqlab run --on=na": "run --on=native", "mqlab run --json mi": "run --json mine.yaml",
             "mqlab learn dead": "learn dead-letters", "mqlabd --hash": "--hash-password",
             "mqlabd --config mi": "--config mine.yaml"}
    (tmp_path / "mine.yaml").touch()
    start, load = {
        "bash": (["--norc"], f"source {prefix}/share/bash-completion/completions/mqlab"),
        "zsh": (["-f"], f"fpath+={prefix}/share/zsh/site-functions; autoload compinit; compinit -uD")
    }[shell]
    noted = tmp_path / "noted"
    noted.touch()
    keyboard, terminal = os.openpty()
    with subprocess.Popen([shell, *start], stdin=terminal, stdout=terminal, stderr=terminal,
                          cwd=tmp_path, env={"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)},
                          start_new_session=True) as process:
        try:
            os.write(keyboard, f'{load}; mqlab() {{ echo "$*" >>noted; }}; '
                               'mqlabd() { mqlab "$@"; }\n'.encode())
            for count, line in enumerate(lines, 1):
                os.write(keyboard, f"{line}\t\n".encode())
                wait_until(lambda: noted.read_text().count("\n") == count, 120)
        finally:
            process.kill()
            os.close(keyboard)
            os.close(terminal)
    assert noted.read_text().splitlines() == list(lines.values())
