about: A shop sends orders while the warehouse is closed.
params: {opens: 10s}

clients:
  shop:
    send: {to: queue/orders, messages: 3, rate: 1/s}
  warehouse:
    start: $opens
    receive: {from: queue/orders}

expect:
  - {received: {by: warehouse, exactly: 3}, as: received}
  - {backlog: {of: queue/orders, at_least: 3}, as: waiting}
  - {latency: {to: warehouse, max: 10s..11s}, as: wait}
  - throughput: {by: shop, at_least: 1/s, during: 0s..2.5s}

lesson:
  title: Why a broker?
  scene: |
    A shop has to tell a warehouse about each order. It could write files for the warehouse to look
    for, or share a database with it, but then both must agree on locking, checking for news and
    clearing up. It could call the warehouse directly, but a call fails when nobody answers.

    Or it can hand each order, as a *message*, to a *broker*: a program that does for programs what
    a post office does for people. The broker keeps messages in a named waiting line, a *queue*.
    Programs that talk to a broker are its *clients*.

    Below are our two clients. The shop sends an order each second to the queue called `orders`.
    The warehouse receives from that queue, but it does not `start` until $opens have passed.
  question: What becomes of the orders that are sent before the warehouse starts?
  choices:
    - The shop gets an error for each, as it would from a call.
    - They wait in the broker, and the warehouse gets them all when it starts.
    - The shop is held up until the warehouse starts.
  answer: b
  because: |
    The broker took each order at once and *confirmed* it, which tells the shop "I have it, carry
    on". All {waiting} lay in the queue, the oldest for {wait}. Then the warehouse *subscribed*, which
    means that it asked for the queue's messages. It received all {received} and *acknowledged* each,
    which tells the broker "done, you may forget it".

    Neither program knew where the other was, or whether it was running.
  change:
    try: Keep the warehouse closed for much longer.
    set: opens=5min
    expect:
      - {received: {by: warehouse, exactly: 3}, as: received}
      - {latency: {to: warehouse, max: 5min..301s}, as: wait}
      - throughput: {by: shop, at_least: 1/s, during: 0s..2.5s}
    because: |
      For the shop nothing changed. The oldest order waited {wait}, and still all {received}
      arrived. You did not have to wait that long, because the clock, network and disk here are
      simulated. The broker's code is real.
