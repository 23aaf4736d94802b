about: Persistent messages that are sent in transactions.
params: {protocol: stomp, rate: max, for: 1s}
defaults:
  protocol: $protocol
  send: {rate: $rate, for: $for, arrivals: poisson}
clients:
  till:
    count: 3
    send: {to: queue/payments, size: 400B, window: 5, transaction: 5}
  bank:
    count: 2
    receive: {from: queue/payments, prefetch: 40}
