about: A topic with four subscribers that acknowledge.
params: {protocol: stomp, rate: max, for: 1s}
defaults:
  protocol: $protocol
  send: {rate: $rate, for: $for, arrivals: poisson}
clients:
  feed:
    send: {to: topic/prices, size: 200B, persistent: false, window: 8}
  screen:
    count: 4
    receive: {from: topic/prices, ack: auto}
