# A reply that is not persistent goes down a link whose far end has restarted behind a partition.
clients:
  sender1:
    broker: second
    request: {to: queue/in1, messages: 1, persistent: false, reply_to: queue/replies}
  server1:
    reply: {from: queue/in1}
brokers:
  main:
    links:
    - {to: third}
  second:
    links:
    - {to: main}
    - {to: third, duplex: true}
  third: {}
seed: 50350
timeline:
- {at: 1us, stop: second, for: 2ms}
- at: 1us
  partition: [third, second]
  for: 4000ms
