about: Twenty senders that each wait for their confirm.
params: {protocol: stomp, rate: max, for: 1s}
defaults:
  protocol: $protocol
  send: {rate: $rate, for: $for, arrivals: poisson}
clients:
  source:
    count: 20
    send: {to: queue/many, size: 300B, persistent: false, window: 1}
  worker:
    receive: {from: queue/many, prefetch: 50}
