about: A till is switched off while the prices change.
params: {durable: true}

clients:
  pricing:
    send: {to: topic/prices, messages: 5, rate: 1/s}
  till:
    receive: {from: topic/prices, durable: $durable}

timeline:
  - {at: 0.5s, stop: till, for: 3s}

expect:
  - {received: {by: till, exactly: 5}, as: received}
  - {latency: {to: till, max: 2s..3s}, as: wait}
  - witnessed: offline_delivery

lesson:
  title: Durable subscribers
  scene: |
    A till that misses a price will charge the wrong amount. So this one subscribes with
    `durable: $durable`. A *durable* subscriber gives the broker a name to remember it by.

    The `timeline` lists the mishaps that we arrange. Five prices are published, one each second.
    After the first, the till is switched off for three seconds.
  question: How many of the five prices does the till get in the end?
  choices:
    - Two. It misses those that were published while it was off.
    - Three. The broker keeps only the latest price for it.
    - All five. The broker keeps every price for it.
  answer: c
  because: |
    The till got all {received}. The broker kept a copy of each price under the till's name, as if
    the till had a queue of its own, and handed them over when it came back, one of them {wait}
    late. The catch: a durable subscriber that never returns fills the broker's disk.
  change:
    try: Make it an ordinary subscriber.
    set: durable=false
    expect:
      - {received: {by: till, exactly: 2}, as: received}
      - {lost: {exactly: 3}, as: lost}
    because: |
      The till got {received} prices, and {lost} reached nobody. The broker forgets an ordinary
      subscriber the moment it leaves. The publisher saw no error either way.
