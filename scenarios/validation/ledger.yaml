about: A persistent stream with a window of 32.
params: {protocol: stomp, rate: max, for: 1s}
defaults:
  protocol: $protocol
  send: {rate: $rate, for: $for, arrivals: poisson}
clients:
  source:
    send: {to: queue/ledger, size: 500B, window: 32}
  worker:
    receive: {from: queue/ledger, prefetch: 64}
