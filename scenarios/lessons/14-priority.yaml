about: An alarm joins a queue of newsletters.
params: {prefetch: 1}

clients:
  newsletter:
    send: {to: queue/mail, messages: 4, priority: 1}
  alarm:
    start: 1.5s
    send: {to: queue/mail, messages: 1, priority: 9}
  mailer:
    receive: {from: queue/mail, prefetch: $prefetch, work: 1s}

expect:
  - {latency: {from: alarm, to: mailer, max: 400ms..600ms}, as: wait}
  - witnessed: priority_overtake

lesson:
  title: Priority
  scene: |
    Each message has a *priority* header, from 0 to 9. The higher, the more urgent.

    A mailer with `prefetch: $prefetch` needs a second for each mail. Four newsletters are queued.
    While it is busy with the second, an alarm with the highest priority joins the queue.
  question: When does the mailer begin on the alarm?
  choices:
    - At once. The newsletter in hand is interrupted.
    - As soon as the newsletter in hand is done.
    - After all four newsletters.
  answer: b
  because: |
    The alarm waited {wait}, for the rest of the newsletter in hand, and then went ahead of those in
    the queue. Priority decides what the broker sends next. It never interrupts.
  change:
    try: Give the mailer a large prefetch.
    set: prefetch=100
    expect:
      - {latency: {from: alarm, to: mailer, max: 2.4s..2.6s}, as: wait}
    because: |
      The alarm waited {wait}, behind every newsletter. They had already left the broker for the
      mailer's buffer, so there was nothing in the queue to overtake. Priority needs a small
      prefetch, or a client library that sorts its buffer.
