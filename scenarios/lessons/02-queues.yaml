about: Two packers share the work of one shop.
params: {workers: 2}

clients:
  shop:
    send: {to: queue/orders, messages: 6, rate: 1/s}
  packer:
    count: $workers
    receive: {from: queue/orders}

expect:
  - {received: {by: packer.1, exactly: 3}, as: first}
  - {received: {by: packer.2, exactly: 3}, as: second}
  - repeated: {exactly: 0}

lesson:
  title: Queues and round robin
  scene: |
    A client that sends is a *producer*, and one that receives is a *consumer*. When one consumer
    cannot keep up, you start more of them on the same queue.

    The shop sends six orders. `count: $workers` starts that many copies of the packer, named
    packer.1, packer.2 and so on, and all of them receive from the queue `orders`.
  question: Who gets the six orders?
  choices:
    - Each packer gets all six.
    - The first packer gets all six, and the other is a spare.
    - They take turns, and get three each.
  answer: c
  because: |
    A queue gives each message to one consumer only, so no order was packed twice. The broker deals
    them out in turn, like cards, which is called *round robin*: packer.1 got {first} and packer.2
    got {second}.
  change:
    try: Hire a third packer.
    set: workers=3
    expect:
      - {received: {by: packer.1, exactly: 2}, as: each}
      - received: {by: packer.2, exactly: 2}
      - received: {by: packer.3, exactly: 2}
    because: |
      Now each packer got {each}. The shop was not changed, or even told. This is how work is
      spread over more machines: start another consumer.
