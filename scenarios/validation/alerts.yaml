about: Transient messages that two selectors share out.
params: {protocol: stomp, rate: max, for: 1s}
defaults:
  protocol: $protocol
  send: {rate: $rate, for: $for, arrivals: poisson}
clients:
  sensor:
    count: 4
    send: {to: queue/alerts, size: 150B, persistent: false, window: 8, properties: {level: [low, high]}}
  pager:
    receive: {from: queue/alerts, selector: level = 'high'}
  log:
    receive: {from: queue/alerts, selector: level = 'low'}
