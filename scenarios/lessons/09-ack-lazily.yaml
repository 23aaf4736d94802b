about: A display crashes just after its work, with dups_ok.
params: {ack: dups_ok}

clients:
  sensor:
    send: {to: queue/readings, messages: 4, rate: 50/s}
  display:
    receive: {from: queue/readings, ack: $ack, work: 1ms}

timeline:
  - {at: 80ms, crash: display, for: 1s}

expect:
  - {repeated: {exactly: 4}, as: repeated}
  - lost: {exactly: 0}

lesson:
  title: Acknowledging lazily
  scene: |
    `dups_ok` says "duplicates are fine". The client acknowledges after the work, but in no hurry:
    it waits up to a tenth of a second, so that one ack can cover many messages.

    A display with `ack: $ack` shows four readings in quick succession. It has finished them all,
    and is idle, when it crashes a few hundredths of a second later.
  question: What does the display get when it is back?
  choices:
    - All four readings again.
    - The last reading again.
    - Nothing, since it had finished them.
  answer: a
  because: |
    All {repeated} came again. The work was done, but the ack had not left yet, and the ack is all
    that the broker goes by. For a display that is harmless. For payments it would not be.
  change:
    try: Acknowledge each reading as soon as it is shown.
    set: ack=individual
    expect:
      - repeated: {exactly: 0}
      - {received: {by: display, exactly: 4}, as: received}
    because: |
      Each of the {received} readings was shown once. The gap between the work and its ack is now
      tiny, and this crash missed it. No ack mode closes that gap: it takes a transaction, or a
      consumer that recognises repeats. Both have a lesson.
