"""The replay in report.html, watched in Chromium."""
import json
import shlex

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

from tests.support import mqlab, run_scenario

# slow holds shop#2 and shop#4 when it crashes. Nobody can stomach what picky gets.
SMALL = """
about: Two workers share a queue, and one of them crashes.
brokers: {main: {queues: {bad: {max_deliveries: 2}}}}
clients:
  shop: {send: {to: queue/orders, messages: 6, rate: 10/s}}
  fast: {receive: {from: queue/orders, work: 150ms, prefetch: 2}}
  slow: {receive: {from: queue/orders, work: 5s, prefetch: 2}}
  prankster: {start: 3s, send: {to: queue/bad, messages: 1}}
  picky: {receive: {from: queue/bad, work: 10ms, reject: 100%}}
timeline: [{at: 2s, crash: slow, for: 500ms}]
"""
HOSTILE = "</script><!--<script><img src=x onerror=alert(1)>'\"&amp;$(x)\u2028"


@pytest.fixture(scope="module")
def small_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("it's 100% small")
    run_scenario(folder, SMALL)
    return folder


@pytest.fixture
def small(browser, small_run):
    return watch(browser, small_run)


def watch(browser, folder, fragment=""):
    return browser.open((folder / "out/report.html").as_uri() + fragment)


def caption(browser):
    return browser.texts(".r-sentence")[0]


def position(browser):
    return int(browser.find(".r-slider").get_property("value"))


def tray(browser, card, role):
    """The names of the messages in a tray of the card with that title."""
    return browser.run("""
        return [...document.querySelectorAll(".r-card")]
            .filter(card => card.querySelector(".r-name").textContent === arguments[0])
            .flatMap(card => [...card.querySelectorAll(`.r-${arguments[1]} .r-chip`)])
            .map(chip => chip.ariaLabel)""", card, role)


def set_speed(browser, text):
    Select(browser.find(".r-speed")).select_by_visible_text(text)


def test_stepping_takes_a_message_from_its_sender_to_its_ack(small):
    assert "Nothing has been sent" in caption(small) and not small.all(".r-overview")
    for sentence, card, role in [
            ("shop sent shop#1 to queue/orders.", "shop", "sending"),
            ("The broker confirmed shop#1 to shop.", "queue/orders", "waiting"),
            ("fast received shop#1 from queue/orders, and began work.", "fast", "working")]:
        small.press("Step forward")
        assert caption(small) == sentence and tray(small, card, role) == ["shop#1"]
        assert len(small.all(".r-chip")) == 1
        assert small.find(".r-row[aria-current]").accessible_name.endswith(sentence)
    small.press("Step back")
    assert tray(small, "queue/orders", "waiting") == ["shop#1"]
    small.press("To the end")
    assert small.texts(".r-done .r-label") == ["acked 6", "acked 0", "acked 0"]
    assert tray(small, "queue/ActiveMQ.DLQ", "waiting") == ["prankster#1, delivered again"]
    assert position(small.press("To the start")) == 0 and not small.all(".r-chip")


def test_a_fault_is_marked_and_what_its_victim_held_comes_again(small):
    small.press("crash of slow", within=".r-marks")
    assert caption(small) == "Fault: crash of slow, for 500 ms."
    assert small.texts(".r-clock") == ["2.000000 s"]
    assert small.texts(".r-struck .r-name") == ["slow"]
    assert (tray(small, "slow", "working"), tray(small, "slow", "held")) == (["shop#2"], ["shop#4"])
    small.press("Step forward").press("Step forward")
    assert caption(small) == (
        "shop#2 and shop#4 went back to queue/orders, never acknowledged by slow.")
    assert "inferred" in small.texts(".r-note")[0]
    small.press("Step forward").press("Step forward")
    assert tray(small, "fast", "held") == ["shop#4, delivered again"]
    small.press("shop#4, delivered again").photograph("replay-small")
    small.prefer("dark").photograph("replay-small-dark")
    assert not small.press("To the end").all(".r-struck")


def test_a_topic_copies_first_and_an_ack_that_went_nowhere_is_shown_up(browser, tmp_path):
    run_scenario(tmp_path, """
clients:
  feed: {send: {to: topic/t, messages: 1}}
  reader: {count: 2, receive: {from: topic/t, durable: true, work: 100ms}}
timeline: [{at: 50ms, isolate: reader.2, for: 200ms}, {at: 200ms, crash: reader.2, for: 1s}]
""")
    watch(browser, tmp_path).press("Step forward").press("Step forward")
    assert caption(browser).endswith("a copy is kept for reader.1 and reader.2.")
    assert tray(browser, "topic/t", "waiting") == ["feed#1", "feed#1"]
    assert browser.keys("f").texts(".r-event.r-inferred")[-1].endswith(
        "feed#1 was still in topic/t: the ack of reader.2 cannot have taken effect.")
    assert browser.press("To the end").texts(".r-done .r-label") == ["acked 1", "acked 1"]


def test_playing_pausing_and_the_speeds(small):
    last = int(small.find(".r-slider").get_property("max"))
    set_speed(small, "½×")
    small.press("Play").wait(lambda: position(small) > 0)
    assert small.find(".r-caption").get_attribute("aria-live") == "off"
    paused_at = position(small.press("Pause"))
    small.driver.execute_async_script("setTimeout(requestAnimationFrame, 0, arguments[0])")
    assert position(small) == paused_at < last
    assert small.find(".r-caption").get_attribute("aria-live") == "polite"
    for speed in ["16×", "real time"]:
        set_speed(small, speed)
        small.press("crash of slow", within=".r-marks").press("Play")
        small.wait(lambda: position(small) == last and small.texts(".r-play") == ["Play"])


def test_the_slider_and_the_diagram_move_through_time(small):
    small.click(".r-slider")
    middle = position(small)
    assert middle > 10 and small.texts(".r-clock")[0] in small.find(".r-slider").get_attribute(
        "aria-valuetext")
    small.press("To the start").all(".r-row")[4].click()
    assert position(small) == 4 and caption(small) == "shop sent shop#2 to queue/orders."
    assert small.texts(".r-chip.r-followed") == ["2"]


def test_following_lists_a_life_and_a_command_that_works(small, small_run):
    Select(small.find(".r-choice")).select_by_visible_text("prankster#1")
    events = small.texts(".r-event > :last-child")
    assert [text for text in events if "reject" in text] == [
        "picky rejected prankster#1.", "picky rejected prankster#1.",
        "prankster#1 went to queue/ActiveMQ.DLQ, having been rejected."]
    assert "dead" in small.texts(".r-story")[0]
    small.click(".r-event.r-inferred")
    assert "went to queue/ActiveMQ.DLQ" in caption(small)
    program, *words = shlex.split(small.texts(".r-why")[0])
    assert program == "mqlab" and words == ["why", f"{small_run}/out/", "prankster#1"]
    assert "picky rejected prankster#1" in mqlab(*words, cwd=small_run / "out").stdout
    assert not small.click(".r-chip.r-followed").all(".r-event")


def test_the_keyboard_is_enough(small):
    small.keys(Keys.TAB * 4, Keys.ENTER, Keys.RIGHT * 4, Keys.LEFT, "f")
    assert small.driver.switch_to.active_element.accessible_name == "Step forward"
    assert position(small) == 4 and small.texts(".r-chip.r-followed") == ["2"]
    assert caption(small.keys("]]]")).startswith("shop#2 and shop#4 went back")
    assert caption(small.keys("[")).startswith("slow received shop#2")
    assert not small.keys(Keys.ESCAPE).all(".r-followed")
    assert "the end" in small.keys(Keys.END).texts(".r-note")[0]
    assert small.keys(Keys.HOME, "k").texts(".r-play") == ["Pause"]
    assert small.keys("k").texts(".r-play") == ["Play"]
    assert all(each.accessible_name for each in small.all(".replay :is(button, select, input)"))


@pytest.mark.parametrize("motion, flights", [("no-preference", 1), ("reduce", 0)])
def test_messages_fly_unless_the_reader_prefers_not(small, motion, flights):
    small.devtools("Emulation.setEmulatedMedia",
                   features=[{"name": "prefers-reduced-motion", "value": motion}])
    assert small.run("document.querySelector('[aria-label=\"Step forward\"]').click();"
                     "return document.getAnimations().length") == flights


def test_a_failed_check_opens_at_its_witness(browser, tmp_path):
    result = run_scenario(tmp_path, "broker-outage", "--set", "sync=never", status=1)
    check = result["checks"]["durability"]

    def is_at_witness():
        return (caption(browser) == f"The durability check fails: {check['happened']}"
                and browser.find(".r-lost .r-followed").accessible_name == check["messages"][0]
                and browser.texts(".r-lost .r-label") == [f"lost {check['violations']}"])
    assert watch(browser, tmp_path) and is_at_witness()
    assert "presumably" in browser.texts(".r-event.r-inferred")[0]
    browser.photograph("replay-failing")
    for link in ["Watch it in the replay", "Watch it break", "Watch it break"]:
        browser.click(".r-window")
        assert position(browser) == 0 and browser.press(link) and is_at_witness()
    browser.click(".r-event")
    assert f"sent {check['messages'][0]} to" in caption(browser)
    browser.click(".r-window.r-bad").press("To the start")
    assert browser.press("durability fails", within=".r-marks") and is_at_witness()


def test_a_large_run_shows_windows_and_folds_its_clients(browser, tmp_path):
    run_scenario(tmp_path, """
about: Forty shops and twenty workers, and a crash.
clients:
  shop: {count: 40, send: {to: queue/orders, rate: 100/s, arrivals: poisson, for: 4s}}
  worker: {count: 20, receive: {from: queue/orders, prefetch: 5, work: {exponential: 6ms}}}
timeline: [{at: 2s, crash: main, for: 500ms}]
""")
    watch(browser, tmp_path).wait_for_text(".r-overview", "too large to replay whole")
    assert browser.texts(".r-card .r-name") == ["shop ×40", "queue/orders", "worker ×20"]
    browser.press("crash of main 2 s")
    assert browser.texts(".r-struck .r-name") == ["main"]
    assert int(browser.texts(".r-sent b")[0].replace(",", "")) > 7000
    browser.click(".r-held .r-chip").photograph("replay-large")
    assert "sent" in browser.texts(".r-event:disabled")[0]


def test_a_network_shows_its_links_and_where_clients_are(browser, tmp_path):
    run_scenario(tmp_path, "multi-site")
    watch(browser, tmp_path).press("partition of singapore from london is over 8 s")
    browser.press("Step back")
    assert browser.texts(".r-struck .r-name") == ["london", "singapore"]
    assert "⇄ singapore" in browser.texts(".r-broker .r-traits")
    assert "at new_york" in browser.texts(".r-sender .r-status")
    browser.photograph("replay-network")


@pytest.mark.parametrize("is_ours", [True, False])
def test_a_run_on_a_real_broker_replays(browser, stopped_broker, tmp_path, is_ours):
    target = "native" if is_ours else stopped_broker.start().url("stomp")
    run_scenario(tmp_path, "clients: {shop: {send: {to: queue/q, messages: 3}},"
                           " worker: {receive: {from: queue/q}}}", "--on", target)
    assert watch(browser, tmp_path).press("To the end").texts(".r-done .r-label") == ["acked 3"]


def test_names_stay_text(browser, tmp_path):
    name, queue = json.dumps(HOSTILE), json.dumps("queue/" + HOSTILE)
    run_scenario(tmp_path, f"""
clients:
  {name}:
    send: {{to: {queue}, messages: 2, properties: {{note: {name}}}}}
    receive: {{from: {queue}, work: 1ms}}
timeline: [{{at: 1ms, pause: {name}, for: 1ms}}]
""")
    watch(browser, tmp_path).press("Step forward").keys("f")
    assert browser.texts(".r-card .r-name") == [HOSTILE, "queue/" + HOSTILE, HOSTILE]
    assert shlex.split(browser.texts(".r-why")[0])[-1].startswith(HOSTILE + "#")
    browser.press("To the end").photograph("replay-names")
    assert browser.run("return [document.scripts.length, document.images.length]") == [2, 0]


def test_a_log_replays_and_claims_no_loss_that_it_cannot_know(browser, tmp_path):
    def check(swept):
        lines = [{"type": "run", "swept": swept},
                 {"type": "subscribe", "id": 1, "at": 10, "client": "billing", "from": "queue/q"},
                 {"type": "send", "id": "order-1", "at": 11, "client": "shop", "to": "queue/q"},
                 {"type": "send", "id": "order-2", "at": 12, "client": "shop", "to": "queue/q"},
                 {"type": "receive", "at": 11.5, "subscription": 1, "send": "order-1"}]
        (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, lines)))
        mqlab("check", "log.jsonl", "--out", "out", cwd=tmp_path)
        return watch(browser.open("about:blank"), tmp_path, "#replay-delivery")
    assert "order-2 was confirmed and then lost" in caption(check(swept=True))
    assert browser.texts(".r-lost .r-label") == ["lost 1"]
    check(swept=False).press("To the end")
    assert caption(browser) == "order-2 was never seen again, and may still be in queue/q."
    assert tray(browser, "queue/q", "waiting") == ["order-2"] and not browser.all(".r-lost")
