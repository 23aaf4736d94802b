"""Wildcards, lists, virtual topics, browsers, schedules and advisories, seen over STOMP."""
import json

from tests.support import wait_until


def options(**given):
    return {f"activemq.{name}": value for name, value in given.items()}


def test_a_wildcard_reaches_old_and_new_queues_and_shares_its_room_among_them(broker):
    sender = broker.connect().send("/queue/w.a", "a1", "a2", "a3").send("/queue/x.a", "other")
    client = broker.connect().subscribe("/queue/w.>", prefetch=1)
    sender.send("/queue/w.b.c", "b1", "b2")
    seen = []
    while frames := client.messages():
        seen.append(frames[0].body.decode())
        client.settle(frames[0])
    assert sorted(seen) == ["a1", "a2", "a3", "b1", "b2"] and seen.index("b1") < seen.index("a3")


def test_overlapping_patterns_give_one_copy(broker):
    client = broker.connect().subscribe("/topic/t.*,/topic/t.>,/queue/q.>,/queue/q.a")
    assert client.send("/topic/t.a", "t").send("/queue/q.a", "q").bodies() == ["t", "q"]


def test_a_list_is_sent_whole_and_survives_a_crash(broker):
    listener = broker.connect().subscribe("/topic/t")
    listener.send("/queue/a,/queue/b,/topic/t", "x", persistent="true")
    assert listener.bodies() == ["x"]
    frames = broker.restart().connect().subscribe("/queue/a,/queue/b").messages()
    assert sorted(frame["destination"] for frame in frames) == ["/queue/a", "/queue/b"]
    assert frames[0]["message-id"] == frames[1]["message-id"]


def test_a_virtual_topic_feeds_its_queues_while_their_consumers_are_away(broker):
    broker.connect().subscribe("/queue/Consumer.a.VirtualTopic.x").must("DISCONNECT")
    broker.restart().connect().send("/topic/VirtualTopic.x", "kept", persistent="true")
    [frame] = broker.restart().connect().subscribe("/queue/Consumer.a.VirtualTopic.x").messages()
    assert (frame.body, frame["original-destination"]) == (b"kept", "/topic/VirtualTopic.x")


def test_a_browser_sees_what_its_selector_picks_and_takes_nothing(broker):
    client = broker.connect()
    for number in range(4):
        client.send("/queue/q", number, n=number)
    *shown, end = client.subscribe("/queue/q", browser="true", selector="n > 1").messages()
    assert [frame.body for frame in shown] == [b"2", b"3"] and end["browser"] == "end"
    frames = broker.connect().subscribe("/queue/q").messages()
    assert [frame.get("redelivered") for frame in frames] == [None] * 4


def test_a_lower_priority_gets_only_what_the_higher_has_no_room_for(broker):
    low = broker.connect().subscribe("/queue/q")
    high = broker.connect().subscribe("/queue/q", prefetch=2, **options(priority=5))
    broker.connect().send("/queue/q", *range(3))
    assert (high.bodies(), low.bodies()) == (["0", "1"], ["2"])


def test_a_higher_exclusive_consumer_takes_over_once_the_owner_holds_nothing(broker):
    old = broker.connect().subscribe("/queue/q", exclusive="true", prefetch=1)
    old.send("/queue/q", "first", "second")
    new = broker.connect().subscribe("/queue/q", exclusive="true", **options(priority=1))
    assert new.bodies() == []
    old.settle(old.receive())
    assert (new.bodies(), old.bodies()) == (["second"], [])


def test_a_closed_group_finds_a_new_owner(broker):
    first, second = (broker.connect().subscribe("/queue/q") for _ in range(2))
    sender = broker.connect().send("/queue/q", "a", "b", group="g")
    sender.send("/queue/q", "last", group="g", JMSXGroupSeq=-1).send("/queue/q", "c", group="g")
    assert first.bodies() == ["a", "b", "last"]
    assert second.receive()["JMSXGroupFirstForConsumer"] == "true"


def test_no_local_leaves_out_only_the_connections_own(broker):
    client = broker.connect().subscribe("/topic/t", **options(noLocal="true"))
    client.send("/topic/t", "own")
    broker.connect().send("/topic/t", "other")
    assert client.bodies() == ["other"]


def test_a_retroactive_subscriber_gets_what_its_topic_keeps(stopped_broker):
    client = stopped_broker.start("topics: {t.>: {keep_last: 2}}").connect()
    client.send("/topic/t.a", 1, 2, 3)
    assert client.subscribe("/topic/t.*", **options(retroactive="true")).bodies() == ["2", "3"]
    assert client.subscribe("/topic/t.*", id="2").bodies() == []


def test_a_temporary_topic_can_be_answered_and_not_overheard(broker):
    asker = broker.connect().subscribe("/temp-topic/r")
    asker.send("/queue/q", "?", reply_to="/temp-topic/r")
    helper = broker.connect().subscribe("/queue/q")
    address = helper.receive()["reply-to"]
    helper.send(address, "!")
    assert asker.receive()["destination"] == "/temp-topic/r"
    assert helper.call("SUBSCRIBE", {"destination": address, "id": "2"}).command == "ERROR"


def test_a_repeating_message_goes_on_after_a_crash(broker):
    broker.connect().must("SEND", {"destination": "/queue/q", "persistent": "true",
                                   "AMQ_SCHEDULED_PERIOD": 100, "AMQ_SCHEDULED_REPEAT": 3})
    client = broker.restart().connect().subscribe("/queue/q")
    frames = [client.receive() for _ in range(4)]
    assert len({frame["message-id"] for frame in frames}) == 4
    assert len({frame["scheduledJobId"] for frame in frames}) == 1
    client.subscribe("/temp-queue/jobs", id="2").must("SEND", {
        "destination": "/topic/ActiveMQ.Scheduler.Management", "reply-to": "/temp-queue/jobs",
        "AMQ_SCHEDULER_ACTION": "BROWSE"})
    assert client.messages() == []


def test_the_scheduler_shows_jobs_and_removes_them_by_id_or_by_date(broker):
    client = broker.connect().subscribe("/temp-queue/jobs", ack="auto")
    hour_ms = 3_600_000

    def ask(action, **more):
        client.must("SEND", {"destination": "/topic/ActiveMQ.Scheduler.Management",
                             "reply-to": "/temp-queue/jobs", "AMQ_SCHEDULER_ACTION": action, **more})
        return {job.body.decode(): job for job in client.messages()}
    for hours in (1, 3, 5):
        client.send("/queue/q", hours, delay=hours * hour_ms)
    jobs = ask("BROWSE")
    assert [(name, job["original-destination"]) for name, job in jobs.items()] == [
        ("1", "/queue/q"), ("3", "/queue/q"), ("5", "/queue/q")]
    sent_ms = int(jobs["1"]["timestamp"])
    assert list(ask("BROWSE", ACTION_END_TIME=sent_ms + 2 * hour_ms)) == ["1"]
    ask("REMOVEALL", ACTION_START_TIME="tomorrow")
    assert "ACTION_START_TIME must be a whole number" in broker.log()
    ask("REMOVE", scheduledJobId=jobs["1"]["scheduledJobId"])
    assert list(ask("BROWSE")) == ["3", "5"]
    ask("REMOVEALL", ACTION_START_TIME=sent_ms + 4 * hour_ms)
    assert list(ask("BROWSE")) == ["3"]


def test_a_selector_sees_the_id_and_the_destination(broker):
    sender = broker.connect().send("/queue/s.a", "first", "second").send("/queue/s.b", "third")
    second = sender.subscribe("/queue/s.a", browser="true").messages()[1]
    selector = f"JMSMessageID = '{second['message-id']}' OR JMSDestination = 'queue://s.b'"
    assert sorted(broker.connect().subscribe("/queue/s.*", selector=selector).bodies()) == [
        "second", "third"]


def test_advisories_count_consumers(broker):
    watcher = broker.connect().subscribe("/topic/ActiveMQ.Advisory.Consumer.Queue.q")
    broker.connect().subscribe("/queue/q", selector="a = 1").close()
    wait_until(lambda: watcher.must("SEND", {"destination": "x"}) and len(watcher.inbox) == 2)
    came, went = watcher.inbox
    assert (came["consumerCount"], went["consumerCount"]) == ("1", "0")
    assert json.loads(came.body)["selector"] == "a = 1" and json.loads(went.body)["removed"]
