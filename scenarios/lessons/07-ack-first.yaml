about: A packer crashes, with the ack mode immediate.
params: {ack: immediate}

clients:
  shop:
    send: {to: queue/orders, messages: 4}
  packer:
    receive: {from: queue/orders, ack: $ack, work: 1s}

timeline:
  - {at: 1.5s, crash: packer, for: 1s}

expect:
  - {received: {by: packer, exactly: 2}, as: begun}
  - {lost: {exactly: 2}, as: lost}
  - repeated: {exactly: 0}

lesson:
  title: Acknowledging before the work
  scene: |
    When may the broker forget a message? When the consumer *acknowledges* it, or *acks* it for
    short. The consumer's *ack mode* says when that happens. With `immediate`, a message counts as
    acknowledged as soon as the broker has sent it.

    Four orders arrive together. The packer needs a second of `work` for each, so the others wait in
    its memory, in a buffer called its *prefetch*. It crashes in the middle of the second order, and is restarted.
  question: What happens to the orders that the packer had not finished?
  choices:
    - The broker sends them all again.
    - The one in hand is lost, and the other two are sent again.
    - None of them is ever sent again.
  answer: c
  because: |
    The packer began {begun} orders, and the last of those stayed half done. Another {lost} were
    waiting in its memory and died with it. The broker had already forgotten them all. This is
    *at most once* delivery: never a repeat, sometimes a loss.
  change:
    try: Acknowledge each order only when its work is done.
    set: ack=individual
    expect:
      - {received: {by: packer, exactly: 4}, as: received}
      - lost: {exactly: 0}
      - {repeated: {exactly: 1}, as: repeated}
    because: |
      The broker still had whatever was not acknowledged, and sent it again, so all {received}
      orders were packed. But {repeated} was begun twice. This is *at least once* delivery: never a
      loss, sometimes a repeat.
