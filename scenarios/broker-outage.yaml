# Payments must be booked in order by one ledger at a time, whatever happens to the broker.
about: A crash and a power cut under load, with an exclusive consumer and its standby.

params:
  rate: 100/s
  size: 512B
  prefetch: 50
  outage: 1s                      # of the power
  sync: always                    # try --set sync=never, and watch `durability` fail
  protocol: stomp                 # or openwire, or mixed

defaults: {protocol: $protocol}

network: {latency: 1ms, bandwidth: 1Gbit/s}

brokers:
  main:
    disk: {fsync: 2ms}
    sync: $sync                   # always: a message is on the disk before it is confirmed

clients:
  till:
    count: 2
    send:
      to: queue/payments
      rate: $rate
      for: 12s
      size: $size
      # Without an answer a sender cannot know whether its message arrived, so it sends it again.
      # The broker recognises the second copy and stores it once.
      in_doubt: resend

  ledger: &ledger
    heartbeat: 1s                 # the broker drops a client that is silent for 1.5 of these
    receive: {from: queue/payments, exclusive: true, prefetch: $prefetch, work: {exponential: 2.5ms}}

  standby:                        # whoever subscribes first gets everything; the next one waits
    <<: *ledger
    start: 200ms

timeline:
  # The ledger's network goes silent. The broker notices, and the standby takes over.
  - {at: 1s, isolate: ledger, for: 2.5s}
  # A crash resets the sockets at once. What the process had written is still in the page cache.
  - {at: 5s, crash: main, for: 1s}
  # The power goes while the ledger is still catching up. That is silent, and keeps only what was
  # synced. Natively it is one more SIGKILL.
  - {at: 6.6s, power_cut: main, for: $outage}

expect:
  - latency: {from: till, to: ledger, p50: 250ms, during: 0s..1s}
  - backlog: {of: queue/payments, at_most: 150, during: 11.5s..12s}   # it has caught up by then
  - witnessed: [exclusive_handover, redelivery, reconnect]
