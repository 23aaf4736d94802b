# What a group's owner does not select stays on its broker, though another has a taker.
clients:
  sender1:
    broker: fourth
    send:
      to: queue/in1
      messages: 2
      groups: 1
      properties:
        n: [1, 2]
  worker1:
    receive: {from: queue/in1}
  other_worker1:
    broker: fourth
    receive: {from: queue/in1, selector: n > 1}
brokers:
  main: {}
  third:
    links:
    - {to: main}
    - {to: fourth, duplex: true}
  fourth: {}
seed: 164
