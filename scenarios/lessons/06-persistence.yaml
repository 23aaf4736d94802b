about: The broker loses power with orders in its queue.
params: {persistent: false}

clients:
  shop:
    send: {to: queue/orders, messages: 3, rate: 1/s, persistent: $persistent}
  warehouse:
    start: 6s
    receive: {from: queue/orders}

timeline:
  - {at: 3s, power_cut: main, for: 1s}

expect:
  - received: {by: warehouse, exactly: 0}
  - {lost: {exactly: 3}, as: lost}
  - resent: {exactly: 0}

lesson:
  title: Persistence
  scene: |
    Brokers fail too. The sender marks each message as *persistent* or not, and that decides
    whether the broker writes it to disk or only keeps it in memory, which is faster.

    The shop sends three orders with `persistent: $persistent`, and the broker confirms each. Then
    the broker, which is called `main`, loses power. It is running again before the warehouse starts.
  question: How many orders does the warehouse get?
  choices:
    - None.
    - All three, because the broker confirmed them.
    - All three, because the shop sends them again.
  answer: a
  because: |
    All {lost} were lost with the broker's memory. The shop had its confirms, so it had no reason to
    send them again. For a message that is not persistent, a confirm means only "I have it for now".
    That suits a reading that the next one replaces, but not an order.
  change:
    try: Make the orders persistent.
    set: persistent=true
    expect:
      - {received: {by: warehouse, exactly: 3}, as: received}
      - witnessed: recovery
    because: |
      All {received} arrived. The broker had each on its disk before it confirmed it, and read them
      back when the power returned. The price is that a confirm has to wait for the disk.
