about: A persistent topic with two durable subscribers.
params: {protocol: stomp, rate: max, for: 1s}
defaults:
  protocol: $protocol
  send: {rate: $rate, for: $for, arrivals: poisson}
clients:
  source:
    count: 2
    send: {to: topic/audit, size: 600B, window: 3}
  archive:
    count: 2
    receive: {from: topic/audit, durable: true}
