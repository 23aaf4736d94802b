about: Small transient messages to two workers.
params: {protocol: stomp, rate: max, for: 1s}
defaults:
  protocol: $protocol
  send: {rate: $rate, for: $for, arrivals: poisson}
clients:
  source:
    count: 2
    send: {to: queue/events, size: 256B, persistent: false, window: 32}
  worker:
    count: 2
    receive: {from: queue/events, prefetch: 32}
