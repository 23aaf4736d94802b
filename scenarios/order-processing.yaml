# Orders pass through three stages, each a queue with its own workers:
#
#   shop -> queue/orders -> validator -> queue/payments -> billing -> queue/shipping -> warehouse
#                               `-> queue/orders.dead -> support
about: Orders are validated, paid and shipped, in sequence for each customer; poison ones are set aside.

params:                           # use them as $name; change them with --set name=value
  rate: 75/s
  length: 8s
  size: 1KiB
  validators: 3
  workers: 4                      # in billing, the slowest stage
  prefetch: 20
  outage: 1s                      # of one billing worker
  p99: 2s                         # try: mqlab plan order-processing --vary rate=10/s..1000/s
  protocol: stomp                 # or openwire, or mixed

defaults: {protocol: $protocol}

network: {latency: 500us, bandwidth: 1Gbit/s}   # each client's own link to the broker, one way

brokers:
  main:
    disk: {fsync: 1ms}
    queues:
      # An order that is rejected three times moves to orders.dead, and stops holding up the rest.
      orders: {max_deliveries: 3, dead_letter: orders.dead}

clients:
  shop:
    count: 4                      # shop.1 to shop.4; the rate below is for each
    send:
      to: queue/orders
      rate: $rate
      arrivals: poisson           # customers do not arrive in step
      for: $length
      size: $size
      # Each order belongs to one of 200 customers. A group goes to one worker at a time, so
      # customers are served in parallel and each customer's orders in sequence.
      groups: 200

  validator:
    count: $validators
    receive:
      from: queue/orders
      ack: transacted             # the ack and the forward are one commit: never both or neither
      prefetch: $prefetch
      work: {exponential: 2ms}
      reject: 1%                  # these orders fail every time they are tried
    forward: {to: queue/payments} # keeps the order's group

  billing:
    count: $workers
    receive:
      from: queue/payments
      ack: transacted
      prefetch: $prefetch
      work: {lognormal: {mean: 4ms, deviation: 2ms}}
    forward: {to: queue/shipping}

  warehouse:
    count: 2
    receive: {from: queue/shipping, work: 1ms}

  support:
    receive: {from: queue/orders.dead}

timeline:
  # A billing worker dies. Its customers, and the orders it had not committed, go to the others.
  - {at: 4s, crash: billing.1, for: $outage}

expect:
  # Latency is measured from the shop, through every stage.
  - latency: {from: shop, to: warehouse, p50: 1s, p99: $p99}
  - backlog: {of: queue/orders, at_most: 500}
  - witnessed: [rollback, redelivery, dead_letter, group_handover]
