about: Transient messages of 200 KiB.
params: {protocol: stomp, rate: max, for: 1s}
defaults:
  protocol: $protocol
  send: {rate: $rate, for: $for, arrivals: poisson}
clients:
  camera:
    count: 2
    send: {to: queue/images, size: 200KiB, persistent: false, window: 2}
  viewer:
    count: 2
    receive: {from: queue/images, prefetch: 4}
