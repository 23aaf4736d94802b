about: Requests and their replies.
params: {protocol: stomp, rate: max, for: 1s}
defaults:
  protocol: $protocol
  request: {rate: $rate, for: $for, arrivals: poisson}
clients:
  caller:
    count: 4
    request: {to: queue/calls, size: 400B, persistent: false, window: 2}
  service:
    count: 2
    reply: {from: queue/calls, ack: auto}
