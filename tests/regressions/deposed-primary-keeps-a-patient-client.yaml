# One sender sits out the primary's pause while the others move on, so two brokers could confirm.
brokers:
  main: {lease: 250ms}
  spare: {standby_of: main}
clients:
  patient:
    heartbeat: 10s
    send: {to: queue/orders, rate: 50/s, for: 3s}
  hasty:
    heartbeat: 200ms
    send: {to: queue/orders, rate: 50/s, for: 3s}
  worker:
    heartbeat: 200ms
    receive: {from: queue/orders}
timeline:
- {at: 500ms, pause: main, for: 1500ms}
