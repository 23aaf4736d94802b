about: Two ledgers each ask for the whole queue.
params: {exclusive: true}

clients:
  till:
    send: {to: queue/payments, messages: 6, rate: 1/s}
  ledger:
    receive: {from: queue/payments, exclusive: $exclusive}
  spare:
    start: 500ms
    receive: {from: queue/payments, exclusive: $exclusive}

timeline:
  - {at: 3.5s, crash: ledger}

expect:
  - {received: {by: ledger, exactly: 4}, as: ledger}
  - {received: {by: spare, exactly: 2}, as: spare}
  - out_of_order: {exactly: 0}
  - witnessed: exclusive_handover

lesson:
  title: Exclusive consumers
  scene: |
    If every message must be handled in order, only one consumer may work at a time. But a lone
    consumer can die. So run two, and have both ask to be the queue's *exclusive* consumer.

    The till sends six payments, one each second. The ledger subscribes first, and a spare just
    after it. After the fourth payment the ledger crashes for good.
  question: What does the spare get?
  choices:
    - Every other payment until the crash, and then all of them.
    - Nothing. The queue belongs to the ledger.
    - Nothing until the crash, and then the rest.
  answer: c
  because: |
    The ledger got all {ledger} payments while it lived. Then the broker picked the spare, which got
    the other {spare}, in order. The two needed no lock and no election of their own. The price is
    that the queue goes no faster than one consumer.
  change:
    try: Make them ordinary consumers.
    set: exclusive=false
    expect:
      - {received: {by: ledger, at_most: 3}, as: ledger}
      - {received: {by: spare, at_least: 3}, as: spare}
    because: |
      The spare took its turns from the start: it got {spare} payments and the ledger {ledger}. Two
      ledgers were booking at once, and nothing but luck kept them in order.
