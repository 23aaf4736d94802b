about: A camera sends faster than the recorder can store.
params: {memory: 4MiB}

brokers:
  main: {memory: $memory}

clients:
  camera:
    send: {to: queue/frames, messages: 200, rate: 50/s, size: 100KiB, persistent: false, window: 1}
  recorder:
    receive: {from: queue/frames, prefetch: 1, work: 100ms}

expect:
  - {throughput: {by: camera, at_most: 15/s, during: 2s..4s}, as: camera}
  - {received: {by: recorder, exactly: 200}, as: received}

lesson:
  title: Slow consumers and back-pressure
  scene: |
    A queue smooths out a burst. But if the consumer is always slower than the producer, the
    *backlog* grows until something gives.

    A camera sends fifty large frames a second, each when the last is confirmed. The recorder can
    store ten a second. The broker has `memory: $memory`, which is room for a few dozen frames.
  question: What happens when the broker is full?
  choices:
    - It drops the oldest frames.
    - It holds back its confirms, which slows the camera to the recorder's pace.
    - It runs out of memory and crashes.
  answer: b
  because: |
    Once the broker was full, the camera could send only {camera}. All {received} frames arrived.
    This is *back-pressure*: the slowness travels upstream instead of turning into loss. So when a
    producer hangs, look for a slow consumer.
  change:
    try: Give the broker plenty of memory.
    set: memory=1GiB
    expect:
      - {throughput: {by: camera, at_least: 49/s, during: 2s..4s}, as: camera}
      - {backlog: {of: queue/frames, at_least: 150}, as: backlog}
      - {latency: {to: recorder, max: 15s..17s}, as: wait}
    because: |
      The camera kept up {camera}, but the recorder was no quicker. The backlog grew to {backlog}
      frames, and the last one waited {wait}. Memory only buys time. The cure is to consume faster,
      or to send less.
