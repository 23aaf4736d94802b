about: Persistent messages from four senders that wait for each confirm.
params: {protocol: stomp, rate: max, for: 1s}
defaults:
  protocol: $protocol
  send: {rate: $rate, for: $for, arrivals: poisson}
clients:
  shop:
    count: 4
    send: {to: queue/orders, size: 2KiB, window: 1}
  worker:
    count: 2
    receive: {from: queue/orders, prefetch: 20}
