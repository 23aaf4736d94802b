about: A trader comes late for short-lived quotes.
params: {lifetime: 2s}

clients:
  exchange:
    send: {to: queue/quotes, messages: 5, rate: 1/s, expires: $lifetime}
  trader:
    start: 4.5s
    receive: {from: queue/quotes}

expect:
  - {received: {by: trader, exactly: 2}, as: received}
  - {expired: {exactly: 3}, as: expired}
  - dead_lettered: {exactly: 3}
  - {latency: {to: trader, max: 2s}, as: age}

lesson:
  title: Expiry
  scene: |
    An old share price is worse than none. A sender can give a message a *time to live*, after which
    it *expires*.

    The exchange sends a quote at 0, 1, 2, 3 and 4 seconds, each with `expires: $lifetime`. The
    trader starts half a second after the last.
  question: Which quotes does the trader get?
  choices:
    - The last two.
    - All five, with the old ones marked as expired.
    - None. When the first expires, the queue is emptied.
  answer: a
  because: |
    The trader got {received} quotes, the older of them {age} old. Each message has its own
    deadline, and {expired} had passed theirs. Because they were persistent, the broker moved them
    to its dead-letter queue instead of dropping them. The sender was not told.
  change:
    try: Let quotes live for a minute.
    set: lifetime=1min
    expect:
      - {received: {by: trader, exactly: 5}, as: received}
      - {latency: {to: trader, max: 4s..5s}, as: age}
    because: |
      The trader got all {received}, and began with a quote that was {age} old. Choose a time to
      live by asking when a message starts to do more harm than good.
