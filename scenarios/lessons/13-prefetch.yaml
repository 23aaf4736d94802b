about: Three long jobs, and three workers to do them.
params: {prefetch: 100}

clients:
  studio:
    send: {to: queue/videos, messages: 3}
  ann:
    receive: {from: queue/videos, prefetch: $prefetch, work: 10s}
  bob:
    start: 1s
    receive: {from: queue/videos, prefetch: $prefetch, work: 10s}
  cat:
    start: 2s
    receive: {from: queue/videos, prefetch: $prefetch, work: 10s}

expect:
  - {received: {by: ann, exactly: 3}, as: ann}
  - received: {by: bob, exactly: 0}
  - received: {by: cat, exactly: 0}
  - {latency: {to: ann, max: 20s..21s}, as: wait}

lesson:
  title: Prefetch
  scene: |
    To save a trip over the network for each message, the broker sends a consumer messages before it
    is ready for them. Its *prefetch* is the most that it may hold unacknowledged.

    Three videos are waiting, and each takes ten seconds to convert. Three workers start a second
    apart, each with `prefetch: $prefetch`.
  question: How is the work shared?
  choices:
    - Each worker converts one video.
    - Ann converts two, and Bob one.
    - Ann converts all three, while the others do nothing.
  answer: c
  because: |
    Ann was alone when the videos came, and had room, so she was sent all {ann}. The broker does not
    take back what it has sent. The last video waited {wait} in her buffer, beside two idle workers.
  change:
    try: Let each worker hold only the video that it is working on.
    set: prefetch=1
    expect:
      - {received: {by: ann, exactly: 1}, as: each}
      - received: {by: bob, exactly: 1}
      - received: {by: cat, exactly: 1}
      - {latency: {to: cat, max: 2s..3s}, as: wait}
    because: |
      Each worker got {each}, and the last video was begun after {wait}. Use a small prefetch for slow
      jobs, and a large one for quick messages, where the trip over the network is most of the cost.
