"""mqlab learn, and every claim of the course."""
import os
import pty
import re
import subprocess

import pytest

from tests.support import BUILD, ROOT, mqlab

LESSONS = sorted((ROOT / "scenarios/lessons").glob("*.yaml"))
EXAMPLE = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/learn.md").read_text(), re.DOTALL)[1]
# Without gnuplot, a report costs little.
QUICK = {**os.environ, "PATH": "", "COLUMNS": "80"}


def learn(folder, *arguments, status=0, env=QUICK, **options):
    options = options or {"stdin": subprocess.DEVNULL}
    done = mqlab("learn", *arguments, cwd=folder, env=env, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status == 2 else done.stdout


def flat(text):
    return " ".join(text.split())


def converse(folder, typed, **environment):
    """Gives lesson 2 at a terminal, and returns all that was on the screen."""
    ours, theirs = pty.openpty()
    os.write(ours, typed)
    process = subprocess.Popen([BUILD / "mqlab", "learn", "2"], cwd=folder, stdin=theirs,
                               stdout=theirs, env={"PATH": "", **environment})
    os.close(theirs)
    screen = b""
    with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):
        while True:
            screen += terminal.read(4096)
    assert process.wait(60) == 0
    return screen.decode()


def test_every_claim_of_the_course_holds(tmp_path):
    learn(tmp_path, "--export", "site")
    pages = [tmp_path / "site" / f"{lesson.stem}.html" for lesson in LESSONS]
    assert sorted(tmp_path.glob("*/*")) == [*pages, tmp_path / "site/index.html"]
    index = (tmp_path / "site/index.html").read_text()
    assert re.findall(r'<li><a href="(.*?)"', index) == [page.name for page in pages]
    for page in pages:
        conclusions = re.findall(r'class="conclusion">(.*?)</section>', page.read_text(), re.DOTALL)
        assert len(conclusions) == 2 and not re.search(r"[{$*`]", "".join(conclusions))


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.stem)
def test_the_change_makes_a_claim_of_the_answer_fail(tmp_path, lesson):
    scenario, text = lesson.read_text().split("\nlesson:\n")
    (tmp_path / "bare.yaml").write_text(scenario)
    setting = re.search(r"^    set: (.*)", text, re.MULTILINE)[1]
    done = mqlab("run", "bare.yaml", "--set", setting, cwd=tmp_path, env=QUICK)
    assert done.returncode == 1 and re.search("^  FAIL .*: ", done.stdout, re.MULTILINE)


def test_a_lesson_is_a_plain_scenario_with_its_change_too(run):
    for arguments, share in ([], "3"), (["--set", "workers=3"], "2"):
        assert run("lessons/02-queues", *arguments)["expectations"][0]["observed"] == share


def test_the_list_names_every_lesson_and_how_to_start(tmp_path):
    listed = learn(tmp_path)
    rows = re.findall(r"^ +(\d+)  (\S+)", listed, re.MULTILINE)
    assert [f"{int(number):02}-{name}" for number, name in rows] == [each.stem for each in LESSONS]
    assert listed.endswith("mqlab learn 1\n")


def test_a_lesson_tells_its_run_and_leads_on(tmp_path):
    told = flat(learn(tmp_path, "2", "--answer", "C"))
    parts = ["Lesson 2 of", "count: 2", "c) They take turns", "shop#6", "You were right",
             "packer.1 got 3 and packer.2 got 3", "mqlab learn 2 --set workers=3",
             "results/02-queues-lesson/report.html", "lesson 3: Topics", "mqlab learn 3"]
    assert re.search(".*".join(map(re.escape, parts)), told), told
    assert "exactly" not in told and "\x1b" not in told
    assert (tmp_path / "results/02-queues-lesson/report.html").exists()
    changed = flat(learn(tmp_path, "2", "--set", "workers=3"))
    assert "packer.3" in changed and "each packer got 2." in changed and "Predict" not in changed


def test_a_setting_that_breaks_a_claim_gets_no_stock_conclusion(tmp_path):
    told = flat(learn(tmp_path, "2", "--set", "workers=6", "--answer", "c"))
    assert "expects: packer.1 receives exactly 3. This run: 1." in told
    assert "round robin:" not in told and "You were right" not in told


def test_figures_come_from_the_run(tmp_path):
    assert "the oldest for 10.5 s" in flat(learn(tmp_path, "1", "--set", "opens=10.5s"))


def test_a_large_run_is_summed_up(tmp_path):
    told = learn(tmp_path, "back-pressure")
    story = flat(told).split("What happened")[1].split("What it means")[0]
    assert "In all, recorder received 200." in story and "back-pressure" in story
    assert len(told.splitlines()) < 100


def test_individual_acks_repeat_what_auto_does(tmp_path):
    assert "holds with your settings too" in learn(tmp_path, "ack-after", "--set", "ack=individual")


def test_input_that_is_no_terminal_never_holds_it_up(tmp_path):
    silent, held_open = os.pipe()
    assert "The answer is c." in learn(tmp_path, "2", stdin=silent)
    os.write(held_open, b"a\r\n")
    assert "you chose a, and the answer is c" in learn(tmp_path, "2", stdin=silent)
    os.close(silent)
    os.close(held_open)
    assert "The answer is c." in learn(tmp_path, "2", preexec_fn=lambda: os.close(0))


def test_a_terminal_is_asked_and_offered_the_change(tmp_path):
    screen = converse(tmp_path, b"z\nc\n\n")
    assert re.search("Try again.*You were right.*Run it now.*each packer got 2", flat(screen))
    assert "\x1b[1m" in screen and (tmp_path / "results/02-queues-changed/report.html").exists()
    screen = converse(tmp_path, b"\x04n\n", NO_COLOR="1")
    assert "The answer is c." in screen and "each packer got" not in screen and "\x1b" not in screen


def test_text_wraps_to_the_width(tmp_path):
    lines = learn(tmp_path, "5", env={**QUICK, "COLUMNS": "40"}).splitlines()
    assert 36 < max(len(line) for line in lines if not re.search("mqlab learn|results/", line)) <= 40


@pytest.mark.parametrize("name", ["04", "Durable", "04-durable-subscribers", LESSONS[3]])
def test_a_lesson_is_found_in_many_ways(tmp_path, name):
    assert "Lesson 4 of" in learn(tmp_path, name)


@pytest.mark.parametrize("arguments, message", [
    (["topcis"], "did you mean 'topics'"), (["99"], "they go from 1 to"), (["0"], "no lesson 0"),
    (["ack"], "ack-first, ack-after"), (["no.yaml"], "no file no.yaml"), (["1", "2"], "Usage"),
    (["1", "--answer", "d"], "from a to c"), (["1", "--set", "open=1s"], "did you mean 'opens'")])
def test_bad_usage_is_explained(tmp_path, arguments, message):
    assert message in learn(tmp_path, *arguments, status=2)


@pytest.mark.parametrize("old, new, line, message", [
    ("  question:", "  questoin:", 11, "did you mean 'question'"),
    ("answer: b", "answer: c", 13, "from a to b"),
    ("[Six., Three.]", "[Six.]", 12, "a list of 2 to"),
    ("so it got {share}", "so it got {shar}", 14, "did you mean 'share'"),
    ("Now it got {share}", "Now it got {shar}", 20, "did you mean 'share'"),
    ("workers=3", "wrokers=3", 17, "did you mean 'workers'"),
    ("workers=3", "workers=many", 17, "many"),
    ("workers=3", "workers=2", 17, "another value"),
    ("exactly: 2", "exatcly: 2", 19, "did you mean 'exactly'"),
    ("expect:\n  - {received: {by: packer.1, exactly: 3}, as: share}", "\n", 14, "nothing checks"),
    (EXAMPLE[EXAMPLE.index("lesson:"):], "", 1, "no 'lesson' section")], ids=range(11))
def test_a_bad_lesson_gets_file_line_and_cause(tmp_path, old, new, line, message):
    (tmp_path / "mine.yaml").write_text(EXAMPLE.replace(old, new))
    error = learn(tmp_path, "mine.yaml", status=2)
    assert f"mine.yaml:{line}:" in error and message in error


def test_a_lesson_that_is_untrue_is_neither_taught_nor_exported(tmp_path):
    (tmp_path / "mine.yaml").write_text(EXAMPLE.replace("exactly: 3", "exactly: 6"))
    told = learn(tmp_path, "mine", status=1)
    assert "did not go as the lesson says" in told and "The answer is" not in told
    learn(tmp_path, "--export", "site", "mine.yaml", status=1)
    assert not (tmp_path / "site").exists()


def test_a_teachers_text_stays_text(tmp_path):
    text = EXAMPLE.replace("Taking turns", r'"<img src=x> \e[31m %s"')
    text = text.replace("Six.", "'`</pre><i>`'")
    (tmp_path / "it's #1.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    told = learn(tmp_path, "it's #1.yaml")
    assert "<img src=x> ?[31m %s" in told and r"learn 'it'\''s #1.yaml' --set workers=3" in told
    learn(tmp_path, "--export", "site", "it's #1.yaml")
    pages = "".join((tmp_path / "site" / name).read_text()
                    for name in ["index.html", "01-it-s--1.html"])
    assert "<img src=x" not in pages and "</pre><i>" not in pages and "&#60;img src=x" in pages


def test_an_export_replaces_only_its_own_files(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "index.html").write_text("mine")
    assert "index.html is not a page of an" in learn(tmp_path, "--export", ".", "1", status=2)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["mine", "mine"]
    (tmp_path / "index.html").unlink()
    learn(tmp_path, "--export", ".", "1")
    learn(tmp_path, "--export", ".", "1", "2")
    assert "02-queues.html" in (tmp_path / "index.html").read_text()
    assert (tmp_path / "notes.txt").read_text() == "mine"
