# Each site has its own broker, so it can take orders while it is cut off. Links carry messages to
# wherever somebody wants them.
about: Two shops and a head office on three continents, through a cut cable and a crash.

params:
  rate: 50/s
  outage: 3s                      # of the cable to Singapore
  protocol: stomp                 # or openwire, or mixed

defaults: {protocol: $protocol}

network: {platform: platforms/sites.xml}      # one way: 40 ms to New York, 80 ms to Singapore

brokers:
  london: {host: london-broker}
  new_york:
    host: new-york-broker
    links: [{to: london, duplex: true}]
  singapore:
    host: singapore-broker
    links: [{to: london, duplex: true}]

clients:
  us_shop:
    broker: new_york
    host: new-york-office
    start: 1s
    send: {to: queue/orders, rate: $rate, for: 14s, size: 1KiB}
    receive: {from: topic/prices, durable: true}
  asia_shop:
    broker: singapore
    host: singapore-office
    start: 1s
    send: {to: queue/orders, rate: $rate, for: 14s, size: 1KiB}
    receive: {from: topic/prices, durable: true}
  fulfilment:
    count: 2
    broker: london
    host: london-office
    receive: {from: queue/orders, work: {exponential: 3ms}}
  pricing:
    broker: london
    host: london-office
    start: 3s
    send: {to: topic/prices, rate: 10/s, for: 12s}

timeline:
  # Orders wait on Singapore's disk and prices on London's, and both flow again afterwards.
  - {at: 5s, partition: [singapore, london], for: $outage}
  - {at: 11s, crash: london, for: 1s}

expect:
  - recovery: {by: fulfilment, at_most: 3s}
  - latency: {from: us_shop, to: fulfilment, p50: 250ms, during: 2s..10s}
  - received: {by: asia_shop, at_least: 120}
