about: Transient messages of 16 KiB.
params: {protocol: stomp, rate: max, for: 1s}
defaults:
  protocol: $protocol
  send: {rate: $rate, for: $for, arrivals: poisson}
clients:
  source:
    send: {to: queue/documents, size: 16KiB, persistent: false, window: 20}
  worker:
    count: 2
    receive: {from: queue/documents, prefetch: 10}
