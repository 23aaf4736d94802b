about: The same crash, with auto, individual and client.
params: {ack: auto}

clients:
  shop:
    send: {to: queue/orders, messages: 4}
  packer:
    receive: {from: queue/orders, ack: $ack, work: 1s}

timeline:
  - {at: 2.5s, crash: packer, for: 1s}

expect:
  - {repeated: {exactly: 1}, as: repeated}
  - {received: {by: packer, exactly: 4}, as: received}
  - {redelivered: {exactly: 2}, as: marked}

lesson:
  title: Acknowledging after the work
  scene: |
    With `auto`, the client acknowledges each message when your code has finished with it.
    `individual` does the same, and has the broker confirm the ack as well.

    Four orders arrive together again. This time the packer, with `ack: $ack`, finishes two and
    crashes in the middle of the third.
  question: Which orders does the packer begin a second time?
  choices:
    - None.
    - Only the third, which it had in hand.
    - The first three.
  answer: b
  because: |
    Only {repeated} was begun twice, and all {received} were packed. The broker cannot see how far
    the packer got. It knows only what was not acknowledged, so it sent {marked} orders again, each
    marked as *redelivered*. The mark means "you may have seen this", not "you have".
  change:
    try: Use `client`, where one ack covers every message so far. This packer saves it for the end of a batch.
    set: ack=client
    expect:
      - {repeated: {exactly: 3}, as: repeated}
      - lost: {exactly: 0}
    because: |
      Now {repeated} orders were begun twice, the finished ones too, because the crash came before
      the ack of the batch. Fewer acks are less traffic, and more to do again.
