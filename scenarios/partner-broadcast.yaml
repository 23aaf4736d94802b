# Price changes go to a topic, and every subscriber gets its own copy. The difference between the
# partners shows when they are away: the broker keeps messages only for a durable subscription.
about: A topic whose durable and non-durable partners go offline and return.

params:
  rate: 200/s
  changes: 1600
  size: 500B
  protocol: stomp                 # or openwire, or mixed

defaults: {protocol: $protocol}

network: {latency: 5ms, bandwidth: 100Mbit/s}

clients:
  catalogue:
    send:
      to: topic/prices
      rate: $rate
      messages: $changes
      size: $size
      properties: {category: [books, music, garden, tools]}

  reseller:                       # must have every change
    count: 3
    receive: &durable {from: topic/prices, durable: true, ack: client, work: 500us}

  bookshop:                       # durable too, for a part of the catalogue
    receive:
      <<: *durable                # YAML anchors and merges work
      selector: "category IN ('books', 'music')"

  ticker:                         # shows the latest price, and does not mind a gap
    count: 2
    receive: {from: topic/prices, ack: auto}

timeline:
  - {at: 1s, stop: reseller.1, for: 2s}     # leaves politely, and catches up afterwards
  - {at: 1s, stop: ticker.1, for: 2s}       # misses these two seconds for good
  - {at: 3.5s, crash: bookshop, for: 1s}    # dies with messages in hand
  - {at: 5s, disconnect: reseller.2, for: 1.5s}

expect:
  - throughput: {by: catalogue, at_least: 100/s}
  - received: {by: reseller.1, exactly: $changes}
  - received: {by: reseller.2, exactly: $changes}
  - received: {by: ticker.2, exactly: $changes}
  - received: {by: ticker.1, at_least: 1}
  - latency: {to: reseller.3, p99: 1s}      # the absent partners hold nobody else up
  - witnessed: [offline_delivery, selection, reconnect]
