about: Persistent messages that a second stage passes on.
params: {protocol: stomp, rate: max, for: 1s}
defaults:
  protocol: $protocol
  send: {rate: $rate, for: $for, arrivals: poisson}
clients:
  source:
    count: 2
    send: {to: queue/raw, size: 1KiB, window: 4}
  cleaner:
    count: 2
    receive: {from: queue/raw, prefetch: 16}
    forward: {to: queue/clean}
  sink:
    receive: {from: queue/clean, prefetch: 32}
