about: Workers that take their time, and so set the pace.
params: {protocol: stomp, rate: max, for: 1s}
defaults:
  protocol: $protocol
  request: {rate: $rate, for: $for, arrivals: poisson}
clients:
  caller:
    count: 8
    request: {to: queue/jobs, size: 1KiB, persistent: false, window: 1}
  worker:
    count: 4
    reply: {from: queue/jobs, prefetch: 1, work: {exponential: 1ms}}
