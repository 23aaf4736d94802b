about: Persistent messages in groups.
params: {protocol: stomp, rate: max, for: 1s}
defaults:
  protocol: $protocol
  send: {rate: $rate, for: $for, arrivals: poisson}
clients:
  source:
    count: 3
    send: {to: queue/accounts, size: 700B, window: 6, groups: 50}
  worker:
    count: 3
    receive: {from: queue/accounts, prefetch: 30}
