about: A disk with room for a segment and none for a page made the pager try again without a pause.
network: {latency: 30ms, bandwidth: 1Gbit/s}
defaults: {protocol: mixed}
clients:
  sender1:
    count: 3
    broker: second
    send:
      to: queue/in1
      messages: 166
      rate: 1000/s
      arrivals: bursts
      size: 16B
      persistent: false
      priority: [0, 4, 4, 9]
      delay: 400ms
      transaction: 17
      in_doubt: give_up
      properties:
        n: [1, 2, 3]
        kind: [a, b]
    protocol: stomp
  worker1:
    count: 1
    broker: fourth
    receive:
      from: queue/in1
      ack: xa
      priority: 1
      work: {exponential: 3ms}
      selector: n <> 2 OR JMSPriority > 4
      prefetch: 1
    protocol: openwire
    openwire: {tight: true, cache: true, size_prefix: false, compress: false, version: 11}
    heartbeat: 300ms
brokers:
  main:
    disk: {fsync: 8ms}
    queues: {}
    links:
    - {to: third}
    - {to: fourth}
    page_after: 0B
    page_file_size: 8KiB
    segment_size: 4KiB
  second:
    disk: {fsync: 150ms}
    queues: {}
    links:
    - {to: main, duplex: true}
    - {to: third, duplex: true}
    - {to: fourth, duplex: true}
    page_after: 0B
    page_file_size: 8KiB
    segment_size: 4KiB
    memory: 256KiB
  third:
    disk: {fsync: 40ms}
    queues: {}
    links:
    - {to: fourth}
    segment_size: 4KiB
  fourth:
    disk: {fsync: 8ms}
    queues: {}
    links:
    - {to: main}
    - {to: third}
    segment_size: 128KiB
patience: 1min
seed: 1119
timeline:
- {at: 26835us, isolate: fourth, for: 0ms, direction: out}
- {at: 84911us, disk_full: second, for: 20ms}
- {at: 117008us, disk_full: second, for: 4000ms}
- {at: 7264us, disk_full: second, for: 100ms}
- {at: 104707us, sync_error: main, for: 300ms}
- at: 62736us
  partition: [third, fourth]
  for: 4000ms
- at: 24777us
  partition: [second, main]
  for: 100ms
  when: before_confirm
- at: 154855us
  partition: [second, third]
  for: 0ms
  direction: in
