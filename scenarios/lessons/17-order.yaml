about: A slow consumer and a quick one share a queue.
params: {slow: 2.5s}

clients:
  account:
    send: {to: queue/changes, messages: 4, rate: 1/s}
  ann:
    receive: {from: queue/changes, work: $slow}
    forward: {to: queue/done}
  bob:
    receive: {from: queue/changes, work: 100ms}
    forward: {to: queue/done}
  ledger:
    receive: {from: queue/done}

expect:
  - {out_of_order: {by: ledger, exactly: 2}, as: late}
  - out_of_order: {by: ann, exactly: 0}
  - {received: {by: ledger, exactly: 4}, as: received}

lesson:
  title: Competing consumers break order
  scene: |
    "Open the account, pay in, pay out, close it" makes sense in that order only. A queue keeps the
    order of a sender's messages.

    Two consumers *compete* for four such changes, and pass each to a ledger when they have dealt
    with it. Bob needs a tenth of a second for one. Ann is having a bad day, and needs $slow.
  question: In what order does the ledger get the changes?
  choices:
    - As they were sent, since a queue keeps order.
    - Out of order. Bob's overtake Ann's.
    - As they were sent, since the broker waits for Ann's ack before it serves Bob.
  answer: b
  because: |
    All {received} arrived, but {late} of them after a change that was sent later. The broker did
    nothing wrong: it handed them out in order. Work that is done side by side finishes in any order.
  change:
    try: Make Ann as quick as Bob.
    set: slow=100ms
    expect:
      - out_of_order: {by: ledger, exactly: 0}
      - {received: {by: ledger, exactly: 4}, as: received}
    because: |
      All {received} came in order, but only by luck: each was finished before the next was sent.
      That is why this bug passes every test and appears on the busiest day. The next two lessons
      show real cures.
