# What an exclusive consumer does not select stays on its broker, though another has a taker.
clients:
  sender1:
    broker: [third]
    send: {to: queue/in1, messages: 1}
  worker1:
    broker: [third]
    receive: {from: queue/in1, exclusive: true, selector: kind = 'b'}
  other_worker1:
    receive: {from: queue/in1}
brokers:
  main:
    queues:
      in1: {dead_letter: dead1}
  third:
    queues:
      in1: {dead_letter: dead1}
    links:
    - {to: main}
seed: 149
