# A day's average says little about the workers it needs. Two could do this day's work with time to
# spare, yet with --set workers=2 the evening leaves a backlog and orders wait for seconds.
about: A shop's day of orders, with its evening peak, a heavy tail and hot customers.

params:
  peak: 100/s                     # scales the whole curve
  day: 4min                       # the same rates in less time; 24h plays the real thing
  workers: 4

clients:
  shop:
    send:
      to: queue/orders
      rate:
        daily: {04:00: 5%, 09:00: 40%, 12:30: 65%, 16:00: 45%, 20:00: 100%, 23:00: 30%}
        peak: $peak
        over: $day
      arrivals: poisson           # at random, as densely as the curve says
      size: {lognormal: {mean: 1KiB, deviation: 1KiB}, at_most: 64KiB}
      groups: {count: 5000, zipf: 0.7}    # a few customers order far more than the rest

  worker:
    count: $workers
    receive:
      from: queue/orders
      prefetch: 5
      work: {pareto: {mean: 25ms, shape: 2.5}, at_most: 500ms}   # most are quick, a few are not

expect:
  - latency: {from: shop, to: worker, p99: 1s}
