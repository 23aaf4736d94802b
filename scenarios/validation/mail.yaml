about: Persistent messages of very different sizes.
params: {protocol: stomp, rate: max, for: 1s}
defaults:
  protocol: $protocol
  send: {rate: $rate, for: $for, arrivals: poisson}
clients:
  office:
    count: 2
    send: {to: queue/mail, size: {lognormal: {mean: 3KiB, deviation: 4KiB}}, window: 10}
  carrier:
    receive: {from: queue/mail, prefetch: 40}
