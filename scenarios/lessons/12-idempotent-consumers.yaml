about: Billing keeps a record of what it has charged.
params: {idempotent: true}

clients:
  shop:
    send: {to: queue/orders, messages: 3}
  billing:
    receive: {from: queue/orders, ack: client, work: 1s, idempotent: $idempotent}
    forward: {to: queue/charges}
  bank:
    receive: {from: queue/charges}

timeline:
  - {at: 2.5s, crash: billing, for: 1s}

expect:
  - {repeated: {by: billing, exactly: 3}, as: repeats}
  - {received: {by: bank, exactly: 3}, as: charges}
  - repeated: {by: bank, exactly: 0}

lesson:
  title: Idempotent consumers
  scene: |
    Often no transaction can cover the work, and repeats will come. An *idempotent* consumer makes
    them harmless: doing a thing twice has the effect of doing it once. The usual way is to record
    the id of each finished message in a database, and to skip any id that is already there.

    Billing has `idempotent: $idempotent`, and acknowledges in batches. It charges two of three
    orders, and crashes before it has acknowledged any.
  question: What happens when billing is back?
  choices:
    - It gets all three orders again, but the bank gets no charge twice.
    - The broker knows which orders were charged, and sends only the third.
    - It gets all three orders again, and the bank gets two charges twice.
  answer: a
  because: |
    Billing got {repeats} orders a second time, since the broker knows nothing of its records. It
    did not charge again those that it had charged, so the bank got exactly {charges} charges.
    What is sold as *exactly once* is usually this: at least once, and a consumer with a memory.
  change:
    try: Take its memory away.
    set: idempotent=false
    expect:
      - {received: {by: bank, exactly: 5}, as: charges}
      - {repeated: {by: bank, exactly: 2}, as: twice}
      - redelivered: {by: bank, exactly: 0}
    because: |
      The bank got {charges} charges, and {twice} of them were repeats. None was marked as
      redelivered, because to the broker each was a new message. Only the order's own id gives them away.
