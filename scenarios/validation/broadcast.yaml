about: A topic with twenty subscribers.
params: {protocol: stomp, rate: max, for: 1s}
defaults:
  protocol: $protocol
  send: {rate: $rate, for: $for, arrivals: poisson}
clients:
  feed:
    send: {to: topic/news, size: 1KiB, persistent: false, window: 4}
  reader:
    count: 20
    receive: {from: topic/news, ack: immediate}
