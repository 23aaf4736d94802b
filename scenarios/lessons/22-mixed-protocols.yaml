about: MQTT, STOMP, OpenWire and AMQP meet on one topic.
params: {selector: ""}

clients:
  sensor:
    protocol: mqtt
    mqtt: {version: 5}
    send: {to: topic/heat, messages: 3, rate: 1/s, properties: {floor: 2}}
  script:
    protocol: stomp
    receive: {from: topic/heat, selector: $selector}
  java_app:
    protocol: openwire
    receive: {from: topic/heat, selector: $selector}
  cloud:
    protocol: amqp
    receive: {from: topic/heat}

expect:
  - {received: {by: script, exactly: 3}, as: each}
  - received: {by: java_app, exactly: 3}
  - received: {by: cloud, exactly: 3}

lesson:
  title: Mixed protocols
  scene: |
    A *protocol* is the language that a client and the broker speak over the network. Small devices
    like MQTT, scripts like STOMP, which is plain text, ActiveMQ's Java clients speak OpenWire, and
    many cloud services AMQP.

    A sensor publishes three readings over MQTT, each with the property `floor`. Three subscribers
    listen, and none of them speaks MQTT.
  question: Who gets the readings?
  choices:
    - All three subscribers.
    - Nobody. Each protocol has its own topics.
    - Only the script, since the others cannot read text.
  answer: a
  because: |
    Each subscriber got all {each}. The broker turns whatever arrives into a message of its own,
    and writes that out in each subscriber's protocol. So every program can use the library that
    suits it.
  change:
    try: Let the script and the Java application select the readings of the second floor.
    set: selector=floor = 2
    expect:
      - {received: {by: script, exactly: 3}, as: script}
      - received: {by: java_app, exactly: 0}
    because: |
      With the very same selector, the script got {script} readings and the Java application none.
      MQTT's properties are always text. A STOMP selector reads "2" as a number, but over OpenWire
      text never equals a number. Messages cross protocols well, and their types less well.
