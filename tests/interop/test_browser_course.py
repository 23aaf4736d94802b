"""The exported course, in Chromium."""
from selenium.webdriver.common.keys import Keys

from tests.support import mqlab


def test_a_learner_predicts_before_the_answer_shows(browser, tmp_path):
    assert mqlab("learn", "--export", "site", cwd=tmp_path).returncode == 0
    browser.open((tmp_path / "site/index.html").as_uri()).photograph("lessons-index")
    browser.click(".contents a").wait_for_text("h1", "Why a broker?")
    assert not browser.all(".conclusion, .replay, .story")
    browser.click(".choices .wrong").photograph("lessons-question").press("Show what happens")
    browser.wait_for_text(".conclusion", "The answer is b.").wait_for_text(".story", "shop#3")
    assert browser.all(".if-wrong") and not browser.all(".if-right")
    assert len(browser.all(".replay svg")) >= 1
    browser.photograph("lessons-answer")

    browser.click("[rel=next]").wait_for_text("h1", "Queues and round robin")
    browser.prefer("dark").keys(Keys.TAB, Keys.TAB, Keys.DOWN, Keys.DOWN, Keys.TAB, Keys.ENTER)
    browser.find(".if-right")
    browser.press("Show the changed run").wait_for_text("#change .conclusion", "each packer got 2")
    browser.find("#change .replay svg")
    browser.photograph("lessons-changed-dark")
