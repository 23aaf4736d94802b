"""Every command explains itself."""
import re
import subprocess

import pytest

from tests.support import BUILD, mqlab


def commands():
    listed = mqlab("--help", cwd=BUILD).stdout.split("Commands:\n")[1].split("\n\n")[0]
    return re.findall(r"^  (\w+)", listed, re.MULTILINE)


def test_every_command_has_help_with_examples_and_a_version(tmp_path):
    assert {"run", "learn", "new"} <= set(commands())
    for program, *command in [["mqlab"], ["mqlabd"], *(["mqlab", name] for name in commands())]:
        def ask(option):
            return subprocess.check_output([BUILD / program, *command, option], cwd=tmp_path,
                                           text=True, timeout=60)
        name = " ".join([program, *command])
        usage, examples = ask("--help").split("\nExamples:\n")
        assert usage.startswith(f"Usage: {name}") and f"\n  {name}" in examples
        assert max(map(len, usage.splitlines())) <= 80
        assert re.fullmatch(program + r" \d+\.\d+\.\d+\n", ask("--version"))
    assert not list(tmp_path.iterdir())


def test_help_may_be_asked_for_in_other_ways(tmp_path):
    for ways in (["--help", "-h", "help"], ["run --help", "run x -h", "help run"]):
        answers = {mqlab(*way.split(), cwd=tmp_path).stdout for way in ways}
        assert len(answers) == 1 and "Usage" in answers.pop()


@pytest.mark.parametrize("line, complaint", [
    ("", "Commands:"), ("run", "mqlab run --help"), ("--verison", "did you mean '--version'"),
    ("run x -seed 3", "'-seed'; did you mean '--seed'"), ("run x --seed", "--seed needs a value"),
    ("run x --json=1", "--json takes no value"), ("help rum", "did you mean 'run'")])
def test_a_wrong_command_line_is_told_what_to_try(tmp_path, line, complaint):
    done = mqlab(*line.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "") and complaint in done.stderr
