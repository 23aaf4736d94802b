"""How each kind of command in the manual is run. One of any other kind fails the test."""
import json
import re
import shlex
from contextlib import ExitStack

from tests.outages import outage_commands, words
from tests.support import ROOT

# These are only dry-run.
MAKE_TARGETS = {
    "all": "built what this test runs",
    "test": "CI runs it",
    "interop": "CI runs it",
    "lint": "CI runs it",
    "demo": "writes into the checkout; `make test` plays the same scenarios",
    "format": "rewrites the sources",
    "clean": "removes what this test runs",
    "bench": "takes many minutes",
    "mutants": "takes many minutes",
    "peers": "takes many minutes",
    "fuzz": "takes many minutes",
    "build/library_speed": "is a benchmark",
    "soak": "takes many minutes",
    "coverage": "takes many minutes",
    "install": "tests/interop/test_install.py runs it",
    "uninstall": "tests/interop/test_install.py runs it",
    "deb": "tests/interop/test_install.py runs it",
}
# Options that are added to the commands that match, to make them short. The last of a kind counts.
SHORTER = [
    (r"mqlab explore (?!.*sync=never)", "--seeds 1..4"),
    (r"mqlab explore .*sync=never", "--shrink 1"),
    (r"mqlab plan ", "--seeds 1"),
    (r"mqlab compare order-processing", "--set length=2s"),
    (r"mqlab plan warehouse-outage", "--set rate=2/min"),
    (r"mqlab (run|compare) workloads/", "--set duration=1s"),
    (r"mqlab plan workloads/", "--set duration=20ms"),
    (r"mqlab calibrate", "--for 1s"),
    (r"mqlab validate", f"{ROOT}/scenarios/validation/orders.yaml --rounds 1 --for 200ms"),
    (r"conform .*stomp://", "stomp/1.2/send"),
    (r"conform .*mqtt://(?!.* mqtt/)", "mqtt/3.1.1/publish"),
    (r"conform .*tcp://", "jms/1.1/topics"),
    (r"conform .*amqp://", "amqp/1.0/nodes"),
]
MEANT_TO_FAIL = r"sync=never"
ON_A_REAL_CLOCK = r"native|://|--profile"
STORE_TASK = r"--(inspect|salvage|copy-to|drop-store|hash-password|help|version)"


def is_synopsis(text):
    return bool(re.search(r" \[[\w-]", text))


def check_against_help(desk, text):
    """For a synopsis, or a name in the prose: the command exists, and has those options."""
    name = re.search(r"mqlabd|mqlab( [a-z]+)?", text)[0]
    done = desk.shell(f"{name} --help")
    assert done.returncode == 0, done.stderr
    assert set(re.findall(r"--[a-z-]+", text)) <= {"--help", "--version",
                                                   *re.findall(r"--[a-z-]+", done.stdout)}


def succeed(desk, text, **options):
    done = desk.shell(text, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def results(desk):
    return {(path, path.stat().st_mtime_ns) for path in desk.folder.rglob("result.json")}


def was_only_slow(result):
    """A noisy machine may miss an expectation. It may never break a guarantee."""
    if "targets" in result:
        return all(target["verdict"] == "pass" or was_only_slow(target["result"])
                   for target in result["targets"])
    if "holds" in result:
        return result["holds"] == "nowhere"
    return (all(check["verdict"] != "fail" for check in result["checks"].values())
            and any(expected["verdict"] == "fail" for expected in result["expectations"]))


def run_mqlab(desk, command):
    text = command.text
    if "mine.yaml" in text:
        desk.provide_scenario("mine")
    shorter = " ".join(options for pattern, options in SHORTER if re.search(pattern, text))
    before = results(desk)
    with ExitStack() as stack:
        broker = None
        if "--kill" in text:
            broker = desk.new_broker("killed-broker")
            text = re.sub(r"--(stop|kill|start|pause|resume) '[^']*'", "", text)
            shorter += " " + shlex.join(words(stack.enter_context(outage_commands(broker))))
        head, parallel, tail = desk.localize(text, broker).partition(" ::: ")
        for longer in ("", " --for 4s", " --for 16s", " --for 50s"):
            done = desk.shell(f"{head} {shorter}{longer}{parallel}{tail}")
            # A stall of the machine can swallow the whole of a shortened run of `validate`.
            if "nothing was received" not in done.stdout + done.stderr:
                break
    if done.returncode == 1 and re.search(ON_A_REAL_CLOCK, text):
        path, _ = min(results(desk) - before, key=lambda found: len(found[0].parts))
        assert was_only_slow(json.loads(path.read_text())), done.stdout
    else:
        assert done.returncode == bool(re.search(MEANT_TO_FAIL, text)), done.stdout + done.stderr
    for line in [] if shorter else command.output:
        assert line in done.stdout


def run_mqlabd(desk, command):
    text = re.sub(r"(?<= )/", "./", command.text)
    for folder in re.findall(r" \./(\S+)/", text):
        (desk.folder / folder).mkdir(parents=True, exist_ok=True)
    text = re.sub(r"(--store|--copy-to) URL", r"\1 postgresql://", text)
    if not re.search(STORE_TASK, text):
        log = desk.serve(text)
        for line in command.output:
            assert re.match(r"[a-z ]*", line.partition("://")[0])[0] in log
        return
    data = re.search(r"--data (\S+)", text)
    if data and not (desk.folder / data[1]).exists():
        text = text.replace(data[0], f"--data {desk.store}")
    succeed(desk, desk.localize(text), typed="a password\n")


def run_curl(desk, command):
    text = desk.localize(command.text)
    assert text != command.text, "it has no address that the test can replace"
    succeed(desk, f"{text} --fail-with-body")


def run_mosquitto(desk, command):
    text = re.sub(r" -[hp] \S+", "", desk.localize(command.text))
    once = "-E" if "mosquitto_sub" in text else ""
    succeed(desk, f"{text} -h 127.0.0.1 -p {desk.broker.ports['mqtt']} {once}")


def run_make(desk, command):
    arguments = shlex.split(command.text.removeprefix("sudo "))[1:]
    for target in [word for word in arguments if not re.search("^-|=", word)] or ["all"]:
        assert target in MAKE_TARGETS, "add it to MAKE_TARGETS, with the reason"
    succeed(desk, shlex.join(["make", "--dry-run", *arguments, f"DESTDIR={desk.folder}"]), cwd=ROOT)


def run_pytest(desk, command):
    """`make interop` runs the tests themselves."""
    succeed(desk, f"{command.text} --collect-only -p no:cacheprovider", cwd=ROOT)


def run_as_written(desk, command):
    succeed(desk, desk.localize(command.text))


RUNNERS = [
    (r"cc hello\.c |\./hello$", run_as_written),
    (r"(parallel |build/)?mqlab( |$)", run_mqlab),
    (r"(build/)?mqlabd( |$)", run_mqlabd),
    (r"curl ", run_curl),
    (r"mosquitto_(pub|sub) ", run_mosquitto),
    (r"(sudo )?make( |$)", run_make),
    (r"(MQLAB_\w+=\S+ )*/usr/bin/python3 -m pytest ", run_pytest),
]


def run_command(desk, command):
    print("$", command.text)
    if is_synopsis(command.text):
        return check_against_help(desk, command.text)
    unquoted = re.sub(r"'[^']*'|\"[^\"`(]*\"|\$\(pkg-config [\w -]+\)", "", command.text)
    runners = [runner for pattern, runner in RUNNERS if re.match(pattern, command.text)]
    assert runners and not re.search(r"[|;&`(]", unquoted), (
        f"the test does not know how to run `{command.text}`. If it is no command, fence it as text")
    runners[0](desk, command)
