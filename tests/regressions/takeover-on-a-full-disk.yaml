about: With no room for files of its own, a successor waits until the hung primary has let go.

defaults: {heartbeat: 300ms}

brokers:
  main: {lease: 250ms, segment_size: 64KiB}
  spare: {standby_of: main}

clients:
  sender:
    send: {to: queue/q, messages: 50, rate: 200/s}
  receiver:
    start: 600ms
    receive: {from: queue/q}

timeline:
  - {at: 400ms, disk_full: main}
  - {at: 500ms, pause: main, for: 1s}
