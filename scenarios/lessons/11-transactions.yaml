about: Billing crashes at the worst possible moment.
params: {ack: transacted}

clients:
  shop:
    send: {to: queue/orders, messages: 3}
  billing:
    receive: {from: queue/orders, ack: $ack, work: 1s}
    forward: {to: queue/charges}
  bank:
    receive: {from: queue/charges}

timeline:
  - {at: 1.5s, isolate: billing, direction: in, for: 1s}
  - {at: 2.4s, crash: billing, for: 1s}

expect:
  - {received: {by: bank, exactly: 3}, as: charges}
  - repeated: {by: bank, exactly: 0}

lesson:
  title: Transactions
  scene: |
    Billing takes an order, sends (`forward`) a charge to the bank, and acknowledges the order. That
    is two steps, and a crash can fall between them. A *transaction* joins them: nothing counts until
    the client *commits*, and then all of it does. Without a commit it is all *rolled back*.

    Billing has `ack: $ack`, and we pick the worst moment. It stops hearing from the broker
    (`isolate`), sends its second charge, and crashes without learning whether that arrived.
  question: How many charges does the bank get for the three orders?
  choices:
    - Two. One is lost in the crash.
    - Three, one for each order.
    - Four. One order is charged twice.
  answer: b
  because: |
    The bank got {charges} charges. The second charge and the ack of its order were one commit, so
    billing did not need to know whether it had arrived: either the order was gone and charged, or
    it would come back uncharged. This covers only what is in the broker. To join a database in,
    there is the ack mode `xa`, which commits in two phases.
  change:
    try: Do the two steps without a transaction.
    set: ack=individual
    expect:
      - {received: {by: bank, exactly: 4}, as: charges}
      - {repeated: {by: bank, exactly: 1}, as: twice}
    because: |
      The bank got {charges} charges, so {twice} customer paid twice. The charge had reached the
      broker but the order was never acknowledged, so it came back and was billed again.
