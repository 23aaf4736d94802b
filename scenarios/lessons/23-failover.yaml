about: A broker dies, with a standby beside it.
params: {fault: crash}

brokers:
  first: {lease: 3s}
  second: {standby_of: first}

clients:
  shop:
    send: {to: queue/orders, messages: 4, rate: 1/s}
  warehouse:
    start: 3s
    receive: {from: queue/orders}

timeline:
  - {at: 1.9s, $fault: first}

expect:
  - {received: {by: warehouse, exactly: 4}, as: received}
  - repeated: {exactly: 0}
  - {recovery: {by: shop, at_most: 1s}, as: gap}

lesson:
  title: Failover
  scene: |
    To outlive a broker, run two on one *store*, such as a shared disk. The *primary* serves, and
    keeps renewing a *lease* on the store. The *standby* waits for its turn. Clients know both
    addresses, and try the other when one fails, which is called *failover*.

    The shop sends four orders. The first two are still queued when the primary suffers a `$fault`,
    from which it never recovers.
  question: Which orders does the warehouse get?
  choices:
    - The last two. The others died with the primary.
    - The first two. The shop has lost its broker.
    - All four, once each.
  answer: c
  because: |
    The warehouse got all {received}. The orders were in the store, not in the primary, and the
    standby read them from there. A death is noticed at once: within {gap} of the crash, the shop
    had its next order confirmed.
  change:
    try: Let the primary freeze instead of dying.
    set: fault=pause
    expect:
      - {received: {by: warehouse, exactly: 4}, as: received}
      - repeated: {exactly: 0}
      - {recovery: {by: shop, at_least: 2s}, as: gap}
    because: |
      Again all {received} arrived, but the shop went {gap} without a confirm. A frozen broker looks
      just like a slow one, so the standby must wait for the lease to run out, and each client
      until it gives up on the silence. A hang costs more than a crash.
