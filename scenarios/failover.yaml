# Two brokers share one store. Whichever holds the lease serves, and the other waits.
about: A primary crashes, and then its successor hangs. Each time the standby takes over.

params:
  rate: 100/s
  lease: 1s                       # how long a broker that hangs keeps its place
  recovery: 4s                    # the longest that the shops may go without a confirm
  protocol: stomp                 # or openwire, or mixed

defaults:
  protocol: $protocol
  heartbeat: 1s                   # a client leaves a broker that is silent for 1.5 of these

network: {latency: 500us, bandwidth: 1Gbit/s}

brokers:
  first:
    disk: {fsync: 1ms}
    lease: $lease
  second:
    standby_of: first             # the same store and settings; clients try both by themselves

clients:
  shop:
    count: 2
    send: {to: queue/orders, rate: $rate, for: 14s, size: 512B, groups: 20}
  billing:
    count: 2
    receive: {from: queue/orders, ack: transacted, prefetch: 20, work: {exponential: 2ms}}
    forward: {to: queue/invoices}
  ledger:
    receive: {from: queue/invoices, exclusive: true}

timeline:
  # A death is noticed at once. The broker comes back as the standby.
  - {at: 2s, crash: first, for: 2s}
  # A hang is noticed when the lease runs out. On waking, the broker finds itself replaced, confirms
  # nothing and steps down.
  - {at: 6s, pause: second, for: 5s}

expect:
  - recovery: {by: shop, at_most: 1s, during: 0s..5s}
  - recovery: {by: shop, at_most: $recovery}
  - witnessed: [reconnect, resend]
