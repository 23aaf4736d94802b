"""The manual is true: its commands run, its samples load, and its links lead somewhere.

An indented block, or one fenced as `sh`, holds commands. Fence anything else as its language, or as
`text`. tests/manual says how each kind is run, and gives every address a server of the test's own.
"""
import re
from operator import attrgetter

import pytest

from tests.manual import pages
from tests.manual.commands import check_against_help, run_command
from tests.manual.desk import Desk
from tests.manual.pages import PAGES, Command
from tests.manual.samples import try_sample
from tests.support import ROOT

stem = attrgetter("stem")


@pytest.fixture
def desk(tmp_path):
    with Desk(tmp_path) as desk:
        yield desk


def is_whole(mention):
    """Prose also names a command, as in `mqlab why`, or one of its options."""
    return "make " in mention or (len(mention.split()) > 2 and not re.search(
        r"\.\.\.|…| [A-Z-]+\b(?!=)(?<!-)| --\S+$", mention))


# The commands of install.md change the system, so test_install.py runs them under a prefix.
@pytest.mark.parametrize("page", [page for page in PAGES if page.name != "install.md"], ids=stem)
def test_its_commands_and_samples_work_in_the_order_of_the_page(desk, page):
    for language, text in pages.blocks(page):
        if language == "sh":
            for command in pages.commands(text):
                run_command(desk, command)
        else:
            try_sample(desk, language, text)
        desk.stop_daemons()
    for mention in pages.mentions(page):
        if is_whole(mention):
            run_command(desk, Command(mention))
            desk.stop_daemons()
        else:
            check_against_help(desk, mention)


@pytest.mark.parametrize("page", PAGES, ids=stem)
def test_its_links_and_anchors_resolve(page):
    for link in pages.links(page):
        if "://" not in link:
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            assert target.exists(), link
            assert not anchor or anchor in pages.anchors(target), link


def test_the_readme_leads_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in pages.links(ROOT / "README.md")}
    assert set(ROOT.glob("docs/*.md")) - linked == set()


@pytest.mark.parametrize("text", ["frobnicate", "mqlab list | sort", "make frobnicate", "curl --help",
                                  "mqlab frobnicate", "mqlab list [--frobnicate]"])
def test_a_command_that_is_unknown_or_fails_is_noticed(desk, text):
    with pytest.raises(AssertionError):
        run_command(desk, Command(text))
