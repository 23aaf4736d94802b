"""Every action of the console, done in Chromium and checked at the broker."""
from selenium.webdriver.common.keys import Keys

from tests.support import wait_until

DLQ = "ActiveMQ.DLQ"
GONE = "/admin/api/.*status of 404"  # a refresh may cross the deleting of what it shows


def row(number):
    return f"tbody tr:nth-child({number})"


def test_queues_and_topics_are_created_and_deleted(console):
    for kind in ("queue", "topic"):
        page = console.visit(f"{kind}s").wait_for_text(".empty", f"No {kind}s yet")
        page.press(f"Create {kind}").fill("dialog input", "unwanted")
        console.cancel()
        page.press(f"Create {kind}").fill("dialog input", " orders ")
        console.agree("Create", f"Created the {kind}")
        assert console.admin().names(f"{kind}s") == ["orders"]

        page.press("Delete")
        console.cancel("orders", "cannot be undone")
        assert console.admin().names(f"{kind}s") == ["orders"]
        page.tolerate(GONE).press("orders").wait_for_text("h1", "orders").press("Delete")
        console.agree(f"Delete {kind}", f"Deleted the {kind}")
        page.wait_for_text(".empty", f"No {kind}s yet")
        assert console.admin().names(f"{kind}s") == []


def test_a_purge_asks_with_the_present_count_and_spares_what_is_held(console):
    client = console.broker.connect().send("orders", "a", "b")
    page = console.visit("queues")
    console.wait_for_column("queues", "Messages", ["2"])
    page.press("Pause").wait_for_text("#status", "Paused")
    client.send("orders", "c", "d").subscribe("orders", prefetch=1).receive()
    page.press("Purge").wait_for_text("dialog", "3 messages").photograph("console-question")
    page.keys(Keys.ENTER).wait(lambda: not page.all("dialog"))  # the focus starts on Cancel
    assert console.admin().bodies(queue="orders") == ["a", "b", "c", "d"]
    page.press("Purge")
    console.agree("Purge", "Deleted 3 messages, and left 1 other")
    assert console.admin().bodies(queue="orders") == ["a"]


def test_a_queue_in_use_is_not_deleted_and_the_dialog_says_why(console):
    client = console.broker.connect().send("orders", "a").subscribe("orders")
    page = console.visit("queues").tolerate("status of 409").press("Delete")
    page.wait_for_text("dialog", "1 message").press("Delete queue")
    page.wait_for_text("dialog .notice", "still in use").wait_for_text("dialog", "1 consumer")
    assert console.admin().names("queues") == ["orders"]
    assert client.bodies() == ["a"]


def test_a_message_is_sent_with_its_headers_and_typed_properties(console):
    page = console.visit("send").fill("[name=destination]", "orders").fill("[name=body]", "é\nb")
    for name, text in {"correlation_id": "c-17", "reply_to": "replies", "type": "order", "group": "g",
                       "group_sequence": "2", "priority": "0", "time_to_live_ms": "3600000"}.items():
        page.fill(f"[name={name}]", text)
    for name, kind, value in [("region", "T", "north"), ("paid", "B", "true"), ("amount", "N", "x")]:
        page.press("Add a property").keys(name, Keys.TAB, kind, Keys.TAB, value)
    page.press("Add a property").keys("region", Keys.TAB, Keys.TAB, "south")
    page.find("[name=property-name]:invalid")
    page.keys(Keys.TAB, Keys.ENTER)  # removes it
    page.press("Send", "form").find("[name=property-value]:invalid")
    assert console.admin().names("queues") == []
    page.fill("[name=property-value]:invalid", "250").press("Send", "form")
    page.wait_for_text("#outcome", "Sent ID:").photograph("console-send")

    [item] = console.admin().items("messages", queue="orders")
    assert {each["name"]: each["type"] for each in item["properties"]}.items() >= {
        "paid": "boolean", "amount": "int"}.items()
    message = console.broker.connect().subscribe("orders").receive()
    assert message.body.decode() == "é\nb"
    assert int(message["expires"]) > int(message["timestamp"])
    assert message.items() >= {
        "correlation-id": "c-17", "reply-to": "/queue/replies", "type": "order", "priority": "0",
        "JMSXGroupID": "g", "JMSXGroupSeq": "2", "persistent": "true", "region": "north",
        "amount": "250", "paid": "true"}.items()


def test_copies_of_bytes_are_published_to_a_topic(console):
    client = console.broker.connect().subscribe("/topic/prices")
    page = console.visit("topic", name="prices").press("Send a message")
    page.fill("[name=body]", "AP8B").fill("[name=copies]", "3")
    page.find("[name=encoding]").send_keys("B")
    page.find("[name=persistent]").send_keys("T")
    page.press("Send", "form").wait_for_text("#outcome", "Sent 3 messages")
    assert [(each.body, each.get("persistent", "false")) for each in client.messages()] == [
        (b"\0\xff\1", "false")] * 3
    page.tolerate("status of 400").fill("[name=body]", "not base 64!").press("Send", "form")
    page.find("#outcome.bad")
    assert client.messages() == []


def test_scheduled_messages_are_sent_listed_and_deleted(console):
    page = console.visit("send", queue="later").fill("[name=body]", "remind")
    for name, text in {"delay_ms": "3600000", "period_ms": "60000", "repeat": "5"}.items():
        page.fill(f"[name={name}]", text)
    page.fill("[name=copies]", "3").press("Send", "form").press("See what is scheduled")
    console.wait_for_column("messages", "To", ["queue://later"] * 3)
    page.wait_for_text("td", "5 repeats, 1 min apart").photograph("console-scheduled").press("Delete")
    console.cancel("queue://later", "any repeat")
    assert len(console.admin().bodies(scheduled="true")) == 3
    page.press("Delete")
    console.agree("Delete message", "Deleted the message")
    assert len(console.admin().bodies(scheduled="true")) == 2
    page.press("Purge all")
    console.agree("Purge", "Deleted 2 messages")
    assert console.admin().bodies(scheduled="true") == []


def test_one_message_is_moved_or_deleted(console):
    console.broker.connect().send("orders", "a", "b", "c")
    page = console.visit("queue", name="orders").press("Move", row(2)).fill("dialog input", "parked")
    console.cancel()
    page.press("Delete", row(2))
    console.cancel(console.admin().items("messages", queue="orders")[1]["id"])
    assert console.admin().bodies(queue="orders") == ["a", "b", "c"]

    page.press("Move", row(2)).fill("dialog input", "parked")
    console.agree("Move", "Moved the message")
    console.wait_for_bodies(["a", "c"])
    page.click(f"{row(2)} a").wait_for_text("pre", "c").press("Delete")
    console.agree("Delete message", "Deleted the message")
    console.wait_for_bodies(["a"])
    client = console.broker.connect()
    assert client.subscribe("orders").bodies() == ["a"]
    assert client.subscribe("parked", id="2").bodies() == ["b"]


def test_a_selector_limits_a_move_and_a_purge_of_many(console):
    client = console.broker.connect()
    for number in range(6):
        client.send("orders", number, n=number)
    page = console.visit("queue", name="orders", selector="n < 2").press("Move matching")
    page.fill("dialog input", "small")
    console.agree("Move", "Moved 2 messages")
    page.fill("[name=selector]", "n > 3").press("Apply")
    console.wait_for_bodies(["4", "5"])
    page.press("Purge matching")
    console.cancel("n > 3", "orders")
    page.press("Purge matching")
    console.agree("Purge", "Deleted 2 messages")
    assert console.admin().bodies(queue="small") == ["0", "1"]
    assert console.admin().bodies(queue="orders") == ["2", "3"]
    console.visit("queue", name="orders").press("Move all").fill("dialog input", "small")
    console.agree("Move", "Moved 2 messages")
    assert client.subscribe("small").bodies() == ["0", "1", "2", "3"]


def test_dead_letters_are_retried_singly_and_together(console):
    client = console.broker.connect().send("orders", "a", "b", "c", persistent="true")
    for message in client.subscribe("orders").messages():
        client.settle(message, "NACK")
    page = console.visit("queue", name=DLQ).wait_for_text(".cause", "queue://orders")
    page.photograph("console-dead-letters").press("Retry", row(2))
    console.cancel("queue://orders")
    page.press("Retry all")
    console.cancel("3 messages")
    assert client.bodies() == []
    page.press("Retry", row(2))
    console.agree("Retry", "Sent the message back")
    assert client.bodies() == ["b"]
    page.press("Retry all")
    console.agree("Retry", "Retried 2 messages")
    assert client.bodies() == ["a", "c"]
    assert console.admin().bodies(queue=DLQ) == []


def test_an_offline_subscriber_is_browsed_purged_and_deleted(console):
    client = console.broker.connect(headers={"client-id": "shop"})
    client.subscribe("/topic/prices", durable="audit").must("DISCONNECT")
    publisher = console.broker.connect().send("/topic/prices", "a", "b", persistent="true")
    page = console.visit("subscribers").wait_for_text("td", "offline").press("audit")
    console.wait_for_bodies(["a", "b"])
    page.photograph("console-subscriber").press("Purge all")
    console.agree("Purge", "Deleted 2 messages")
    publisher.send("/topic/prices", "c", persistent="true")
    page.press("Delete", ".heading")
    console.cancel("audit", "1 message")
    assert [each["messages"] for each in console.admin().items("subscribers")] == [1]
    page.tolerate(GONE).press("Delete", ".heading")
    console.agree("Delete subscriber", "Deleted the subscriber")
    page.wait_for_text(".empty", "No subscribers")
    assert console.admin().names("subscribers") == []


def test_a_hoarding_consumer_is_traced_to_its_connection_and_closed(console):
    hoarder = console.broker.connect(headers={"client-id": "packer"}).send("orders", "a", "b", "c")
    assert hoarder.subscribe("orders", prefetch=2).bodies() == ["a", "b"]
    page = console.visit("queue", name="orders").wait_for_text("td", "prefetch full").press("packer")
    console.wait_for_column("consumers", "Reads", ["orders"])
    page.photograph("console-connection").press("Close")
    console.cancel("packer", "2 messages")
    assert "packer" in console.admin().names("connections")
    page.tolerate(GONE).press("Close")
    console.agree("Close connection", "Closed the connection")
    wait_until(lambda: hoarder.read() is None)
    assert console.broker.connect().subscribe("orders").bodies() == ["a", "b", "c"]


def test_a_queue_is_created_and_opened_by_keyboard_alone(console):
    page = console.browser

    def tab_to(text):
        page.wait(lambda: page.keys(Keys.TAB).driver.switch_to.active_element.text == text)

    tab_to("Queues")
    page.keys(Keys.ENTER).wait_for_text("h1", "Queues").keys(Keys.TAB, Keys.ENTER).find("dialog")
    page.keys("typo", Keys.ESCAPE).wait(lambda: page.run("return !document.querySelector('dialog')"))
    page.keys(Keys.ENTER).find("dialog")
    page.keys("orders", Keys.ENTER).wait_for_text("td", "orders")
    tab_to("orders")
    page.keys(Keys.ENTER).wait_for_text("h1", "orders")
    assert console.admin().names("queues") == ["orders"]
