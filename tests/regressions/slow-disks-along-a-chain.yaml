about: Slow disks on the way leave gaps between batches, which the drain took for the end.
clients:
  device1:
    count: 2
    send: {to: topic/VirtualTopic.in1, messages: 211}
    protocol: mqtt
  display1:
    broker: fourth
    receive: {from: topic/VirtualTopic.in1}
  analyst1:
    broker: fourth
    receive: {from: queue/Consumer.a.VirtualTopic.in1, prefetch: 5}
  other_analyst1:
    broker: fourth
    receive: {from: queue/Consumer.a.VirtualTopic.in1, prefetch: 20}
brokers:
  main:
    disk: {fsync: 150ms}
    links:
    - {to: second}
    segment_size: 16KiB
  second:
    disk: {fsync: 150ms}
    links:
    - {to: third}
    segment_size: 16KiB
  third: {}
  fourth:
    links:
    - {to: third, duplex: true}
seed: 16623
