about: Consumers that leave at the end hand a closed group's messages to each other, in any order.
network: {latency: 30ms}
defaults: {protocol: mixed}
clients:
  sender1:
    count: 2
    send: {to: queue/in1, messages: 40}
    protocol: amqp
  worker1:
    count: 2
    start: 2251ms
    receive:
      from: queue/in1
      work: {exponential: 15ms}
  sender2:
    count: 3
    send:
      to: queue/in2
      messages: 83
      window: 5
      groups: 40
      close_groups: 30%
      transaction: 2
      properties:
        n: [1, 2, 3]
        kind: [a, b]
    receive: {from: queue/in2}
  worker2:
    receive: {from: queue/in2, selector: n <> 2 OR JMSPriority > 4}
brokers:
  main:
    disk: {fsync: 40ms}
    segment_size: 4KiB
seed: 65548
