"""What the console shows: live, by address, as text, and when things go wrong."""
import json

from selenium.webdriver.common.keys import Keys

from tests.e2e.test_security import users
from tests.support import Broker, wait_until

MARKUP = "<img src=x onerror=alert(1)>\"'&amp;#?%41/+"


def test_a_new_broker_says_what_to_do_in_each_view(console):
    page = console.browser.wait_for_text(".empty", "send a message").photograph("console-empty")
    for section, advice in {"Topics": "No topics yet", "Subscribers": "No subscribers",
                            "Scheduled": "with a delay", "Network": "links: [{to:"}.items():
        page.press(section, "nav").wait_for_text(".empty", advice)
    console.visit("nowhere").wait_for_text("h1", "No such page")
    console.visit("queue", name="gone").wait_for_text(".notice", "no such queue")
    assert page.all(".heading button") == []
    assert console.admin().names("queues") == []


def test_lists_are_filtered_sorted_and_paged_and_the_address_remembers(console):
    client = console.broker.connect()
    names = [f"q{number:02}" for number in range(53)]
    client.send(",".join(names), "x").send("q17", "y", "z").send("q11", "y")
    page = console.visit("queues").wait_for_text("footer", "1–50 of 53").press("Next")
    console.wait_for_column("queues", "Name", names[50:])
    page.press("Previous").wait_for_text("footer", "1–50").press("Name")
    console.wait_for_column("queues", "Name", names[:2:-1])
    page.fill("[name=search]", "Q1").press("Messages")
    page.wait(lambda: "sort=-messages" in page.driver.current_url)
    page.driver.refresh()
    console.wait_for_column("queues", "Messages", ["3", "2"] + ["1"] * 8)
    assert page.find("[name=search]").get_property("value") == "Q1"
    page.fill("[name=search]", "nothing").wait_for_text(".empty", "No name contains that")


def test_browsing_pages_through_messages_and_takes_none(console):
    client = console.broker.connect()
    bodies = [str(number) for number in range(60)]
    for body in bodies:
        client.send("orders", body, n=body, correlation_id=f"c-{body}", reply_to="/queue/replies")
    page = console.visit("queue", name="orders")
    console.wait_for_bodies(bodies[:25])
    assert console.rows("messages")[3].items() >= {
        "Correlation id": "c-3", "Reply to": "queue://replies"}.items()
    for name, shown in [("Next", bodies[25:50]), ("Next", bodies[50:]), ("Previous", bodies[25:50])]:
        page.press(name)
        console.wait_for_bodies(shown)
    page.driver.refresh()
    console.wait_for_bodies(bodies[25:50])
    page.tolerate("status of 400").fill("[name=selector]", "n >" + Keys.ENTER).find(".list .notice")
    assert page.texts(".preview") == page.texts(".list .actions button") == []
    page.keys(" 57", Keys.ENTER)
    console.wait_for_bodies(["58", "59"])
    assert client.subscribe("orders").bodies() == bodies


def test_a_search_goes_on_past_what_one_request_examines(console):
    client = console.broker.connect()
    client.socket.sendall(b"SEND\ndestination:deep\n\nhay\0" * 60_000)
    client.send("deep", "needle", sharp="yes")
    console.visit("queue", name="deep", selector="sharp = 'yes'")
    console.wait_for_bodies(["needle"])


def test_a_refresh_shows_counts_and_rates_and_disturbs_nothing(console):
    client = console.broker.connect().send("one", "a", "b").send("two", "a")
    page = console.visit("queues", sort="-messages").fill("[name=search]", "o")
    client.send("one", "c")
    console.wait_for_column("queues", "Messages", ["3", "1"])
    page.keys("n")
    console.wait_for_column("queues", "Name", ["one"])
    page.keys(Keys.BACKSPACE)
    console.wait_for_column("queues", "Name", ["one", "two"])

    page.run("arguments[0].focus()", page.all("tbody a")[1])
    client.send("two", "b", "c", "d")
    console.wait_for_column("queues", "Name", ["two", "one"])
    assert page.run("return document.activeElement.textContent") == "two"

    page.run("getSelection().selectAllChildren(arguments[0])", page.all("tbody a")[1])
    client.send("one", "d", "e")
    console.wait_for_column("queues", "Messages", ["4", "5"])
    assert page.run("return String(getSelection())") == "one"

    page.press("Overview", "nav")
    page.wait(lambda: client.send("one", "x") and page.all("polyline")
              and page.texts(".legend b")[0] not in ("–", "0/s"))


def test_rates_come_from_the_brokers_clock_and_start_again_with_its_totals(console):
    assert console.browser.run("""
        const meter = new (await import("./meter.js")).Meter(["sent"]);
        return [[0, 10], [2000, 110], [4000, 410], [7000, 410], [8000, 5], [9000, 12]].map(
            ([time, sent]) => (meter.record(time, {sent}), meter.rate("sent")));
        """) == [None, 50, 100, 0, None, 7]


def test_names_headers_and_bodies_stay_text(console):
    name = MARKUP.replace(">", "") + "w" * 900
    client = console.broker.connect(headers={"client-id": MARKUP})
    client.subscribe(f"/topic/{name}", durable=MARKUP, selector="a = '<b>'")
    client.send(f"/queue/{name}", f"</pre><script>{MARKUP}\u202e" + "W" * 9000,
                correlation_id=MARKUP + "W" * 3000, type=MARKUP, **{"<i>": MARKUP})

    def shows(selector, text):
        page.wait_for_text(selector, text).photograph("console-hostile-" + page.run(
            "return location.hash.match(/[a-z]+/)[0]"))
        assert not page.run("return document.querySelector(':is(main, dialog) :is(img, script, i)')")

    for view, text in {"topics": name, "subscribers": MARKUP, "connections": MARKUP,
                       "queues": name}.items():
        page = console.visit(view)
        shows("td", text)
    page.click("tbody a")
    shows(".preview", "</pre><script>")
    assert page.texts("h1") == [name]
    page.click("tbody a")
    shows("pre", f"</pre><script>{MARKUP}\\u202eWW")
    assert "<i>" in page.texts("dt") and MARKUP in page.texts("dd")
    console.visit("queues").press("Delete")
    shows("dialog", name[:80])
    console.agree("Delete queue", "Deleted")
    assert console.admin().names("queues") == []


def test_bodies_are_shown_as_json_or_hex_and_downloaded_whole(console, tmp_path):
    binary = bytes(range(256)) * 100
    client = console.broker.connect()
    client.send("orders", '{"id":12345678901234567890,"note":"a, {b}","lines":[]}', region="north",
                correlation_id="c-17", reply_to="/queue/replies", persistent="true")
    client.must("SEND", {"destination": "orders", "content-length": len(binary)}, binary)
    page = console.visit("queue", name="orders").click("tbody a").press("JSON")
    assert page.texts("pre") == [json.dumps(
        {"id": 12345678901234567890, "note": "a, {b}", "lines": []}, indent=2)]
    page.photograph("console-message").driver.back()
    page.wait_for_text("td", "25 KiB of binary data").click("tbody tr:nth-child(2) a")
    page.wait_for_text("pre", "000040  40 41 42 43 44 45 46 47 48 49 4a 4b 4c 4d 4e 4f  @ABCDEFGHIJ")
    page.wait_for_text(".notice", "first 16 KiB").photograph("console-binary")
    page.devtools("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(tmp_path))
    page.press("Download")
    saved = tmp_path / "message-body.bin"
    wait_until(lambda: saved.exists() and saved.read_bytes() == binary)


def test_a_temporary_queue_can_be_browsed(console):
    client = console.broker.connect().subscribe("/temp-queue/r").send("/temp-queue/r", "answer")
    console.visit("queues").wait_for_text("td", "temporary").click("tbody a")
    console.wait_for_bodies(["answer"])
    console.wait_for_column("consumers", "Held", ["1"])
    client.close()
    console.browser.tolerate("status of 404").wait_for_text(".notice", "no such queue")


def test_links_are_shown_up_and_down(stopped_console, tmp_path):
    console = stopped_console
    (tmp_path / "west").mkdir()
    west = Broker(tmp_path / "west", ("tcp",)).start("name: west")
    try:
        console.broker.start(f"name: east\nlinks: [{{to: '{west.url('tcp')}', duplex: true}}]")
        page = console.visit("links")
        console.log_in().wait_for_column("links", "Direction", ["both ways"])
        console.wait_for_column("links", "Broker", ["west"])
        page.wait_for_text(".badge", "up").photograph("console-links")
    finally:
        west.stop()
    page.wait_for_text(".badge", "down")


def test_a_login_is_asked_for_and_its_rights_hold(stopped_console):
    console = stopped_console
    client = console.broker.start(users("read: queue/orders")).connect(
        headers={"login": "root", "passcode": "r"})
    client.send("orders", "a").send("secret", "b")
    page = console.visit("queues").tolerate("status of 40[13]")
    page.find("#login")
    page.photograph("console-login")
    console.log_in("ann", "wrong").browser.wait_for_text("#login .notice", "did not accept")
    console.log_in("ann", "sésame").wait_for_column("queues", "Name", ["orders"])
    assert page.texts("td button:disabled") == ["Send", "Purge", "Delete"]
    page.press("Create queue").fill("dialog input", "mine").press("Create", "dialog")
    page.wait_for_text("dialog .notice", "mine")
    console.visit("send", queue="orders").press("Send", "form")
    page.wait_for_text("#outcome.bad", "orders")
    assert console.admin("root:r").names("queues") == ["orders", "secret"]
    assert console.admin("root:r").bodies(queue="orders") == ["a"]
    page.press("Log out").find("#login")
    assert page.run("return sessionStorage.length") == 0


def test_a_lost_broker_is_reported_and_found_again(console):
    console.broker.connect().send("orders", "a", persistent="true")
    page = console.visit("queues").tolerate("net::ERR_").press("Purge")
    page.find("dialog")
    console.broker.stop()
    page.press("Purge", "dialog").wait_for_text("dialog .notice", "may or may not")
    console.cancel()
    page.wait_for_text("#alerts", "does not answer").photograph("console-offline")
    console.broker.start().connect().send("orders", "b")
    console.wait_for_column("queues", "Messages", ["2"])
    assert page.texts("#alerts p") == []


def test_addresses_from_before_a_restart_show_nothing_wrong(console):
    console.broker.connect().send("orders", "a", "b", persistent="true")
    ref = console.admin().items("messages", queue="orders")[1]["ref"]
    console.browser.tolerate("net::ERR_|status of 410")
    console.broker.restart()
    console.visit("message", queue="orders", ref=ref).wait_for_text("#view .notice", "has restarted")
    console.visit("queue", name="orders", cursor=ref).wait_for_text("#toast", "the first page again")
    console.wait_for_bodies(["a", "b"])
