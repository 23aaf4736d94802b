about: Messages that a group's owner does not select fill a broker, and its consumers still get the rest.
clients:
  sender1:
    broker: second
    send:
      to: queue/in1
      messages: 304
      groups: 1
      properties:
        n: [1, 2]
  worker1:
    receive: {from: queue/in1, selector: n > 1}
  other_worker1:
    receive: {from: queue/in1}
brokers:
  main: {memory: 64KiB}
  second:
    links:
    - {to: third}
  third:
    links:
    - {to: main}
seed: 33179
