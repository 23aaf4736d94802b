about: How long do jobs wait for a worker that is half idle?
params: {rate: 50/s}

clients:
  website:
    send: {to: queue/jobs, rate: $rate, arrivals: poisson, messages: 5000}
  worker:
    receive: {from: queue/jobs, work: {exponential: 10ms}}

expect:
  - {latency: {to: worker, mean: 7ms..14ms}, as: mean}
  - {latency: {to: worker, p99: 50ms..130ms}, as: p99}

lesson:
  title: Utilisation and latency
  scene: |
    *Latency* is how long a message takes from being sent until work on it begins. *Utilisation* is
    the share of its time that a consumer is busy.

    Jobs arrive at random moments (`poisson`), $rate on average. Their length is random too
    (`exponential`), 10 ms on average, so the worker could do a hundred a second. The network and
    the disk add less than a millisecond.
  question: The worker is idle half of the time. How long does a job wait, on average?
  choices:
    - Under a millisecond, since the worker has time to spare.
    - About 10 ms, as long as a job takes.
    - About 100 ms.
  answer: b
  because: |
    The mean wait was {mean}, and one job in a hundred waited {p99} or more. Random arrivals come in
    clumps, and idle time cannot be saved up for them. Queueing theory gives the mean wait as the
    length of a job times u / (1 - u), where u is the utilisation.
  change:
    try: Keep the worker busy nine tenths of the time.
    set: rate=90/s
    expect:
      - {latency: {to: worker, mean: 60ms..140ms}, as: mean}
      - {latency: {to: worker, p99: 250ms..900ms}, as: p99}
    because: |
      The load did not even double, but the mean wait rose to {mean}, and one job in a hundred
      waited {p99} or more. As u nears 1 the wait grows without limit. Spare capacity is what keeps
      latency low.
