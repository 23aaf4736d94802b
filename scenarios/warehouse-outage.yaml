# The warehouse is down for a while, and its orders wait in the broker. How much disk do they take,
# and how long until it has caught up? Ask with:
#
#   mqlab plan warehouse-outage --vary outage=30min..3h
about: Orders pile up while their consumers are away, and are worked off afterwards.

params:
  rate: 2/s
  size: 4KiB
  workers: 2
  prefetch: 10
  outage: 2h

clients:
  shop:
    send: {to: queue/shipping, rate: $rate, arrivals: poisson, for: 4h, size: $size}

  warehouse:
    count: $workers
    receive: {from: queue/shipping, prefetch: $prefetch, work: {exponential: 375ms}}

timeline:
  - {at: 10min, stop: warehouse, for: $outage}

expect:
  - backlog: {of: queue/shipping, at_most: 50, during: 235min..4h}   # caught up by the shift's end
