about: One order fails however often it is tried.
seed: 1
params: {tries: 3}

brokers:
  main:
    queues:
      orders: {max_deliveries: $tries, dead_letter: orders.dead}

clients:
  shop:
    send: {to: queue/orders, messages: 4, rate: 1/s}
  packer:
    receive: {from: queue/orders, work: 100ms, reject: 25%}
  support:
    receive: {from: queue/orders.dead}

expect:
  - {dead_lettered: {exactly: 1}, as: dead}
  - {repeated: {by: packer, exactly: 2}, as: retries}
  - received: {by: support, exactly: 1}
  - lost: {exactly: 0}

lesson:
  title: Redelivery and dead letters
  scene: |
    A consumer that cannot handle a message *rejects* it, and the broker delivers it again. That
    cures a passing fault. But a *poison* message, such as an order for a product that does not
    exist, fails every time.

    One of these four orders is poison. The queue has `max_deliveries: $tries`, and names another
    queue as its *dead-letter queue*, which the support desk reads.
  question: What happens to the poison order?
  choices:
    - It comes back for ever, and the packer does nothing else.
    - It is tried three times, and then deleted.
    - It is tried three times, and then goes to the support desk.
  answer: c
  because: |
    After its first failure it came back {retries} more times. Then the broker moved it to the
    dead-letter queue, so support got {dead} order and nothing was lost. A dead-letter queue that
    nobody watches is only a slower way to lose messages.
  change:
    try: Allow no second chance.
    set: tries=1
    expect:
      - {dead_lettered: {exactly: 1}, as: dead}
      - repeated: {by: packer, exactly: 0}
    because: |
      Again {dead} order went to support, this time at its first failure. No work was wasted on it,
      but an order that failed only because a database blinked would have gone there too.
