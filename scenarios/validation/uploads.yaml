about: Persistent messages of 8 KiB.
params: {protocol: stomp, rate: max, for: 1s}
defaults:
  protocol: $protocol
  send: {rate: $rate, for: $for, arrivals: poisson}
clients:
  source:
    count: 2
    send: {to: queue/uploads, size: 8KiB, window: 8}
  worker:
    count: 2
    receive: {from: queue/uploads, prefetch: 16}
