about: Transient messages that are acknowledged in batches.
params: {protocol: stomp, rate: max, for: 1s}
defaults:
  protocol: $protocol
  send: {rate: $rate, for: $for, arrivals: poisson}
clients:
  source:
    send: {to: queue/lazy, size: 512B, persistent: false, window: 64}
  worker:
    receive: {from: queue/lazy, ack: auto, prefetch: 200}
