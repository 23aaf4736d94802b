about: The mark that one broker's crash left on a message outlasts the next broker's restart.
clients:
  sender1:
    broker: [main, third]
    send: {to: queue/in1, messages: 238}
    receive: {from: queue/in1, work: 2ms}
brokers:
  main:
    disk: {fsync: 8ms}
    queues:
      in1: {dead_letter: dead1}
  third:
    queues:
      in1: {dead_letter: dead1}
    links:
    - {to: main, duplex: true}
seed: 30914
timeline:
- {at: 9359us, power_cut: main, for: 2ms}
- {at: 104968us, stop: third, for: 4000ms}
