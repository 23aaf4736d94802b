# A customer portal asks, and waits for the answer. A request is screened, then priced by the desk
# for its region, which replies straight to the portal that asked:
#
#   portal -> queue/applications -> screening -> queue/quotes -> europe, americas -> reply
about: A multi-step workflow with request/reply, priority, expiry and selectors.

params:
  rate: 40/s
  length: 8s
  size: 2KiB
  workers: 2                      # in screening
  protocol: stomp                 # or openwire, or mixed

defaults:                         # for every client; a role, for those that have it
  protocol: $protocol
  receive: {prefetch: 1}          # a message that sits in a prefetch buffer cannot be overtaken
  reply: {prefetch: 1, work: {uniform: 2ms..6ms}, size: 300B}

clients:
  portal:
    count: 3
    request:                      # a send that awaits an answer, on a temporary queue of its own
      to: queue/applications
      rate: $rate
      arrivals: poisson
      for: $length
      size: $size
      priority: 7                 # a person is waiting; 0 is lowest, 9 highest, 4 the default
      timeout: 5s
      properties:
        region: [eu, uk, us, br]  # a list means: draw one for each message
        channel: web

  partner_batch:
    start: 2s
    send:                         # bulk work on the same queue, wanted only if it is done soon
      to: queue/applications
      messages: 1500              # with no rate: as fast as the broker confirms
      priority: 1
      expires: 1.5s
      persistent: false           # so what expires is dropped, and not dead-lettered
      properties: {region: [eu, us], channel: batch}

  screening:
    count: $workers
    receive: {from: queue/applications, work: {exponential: 4ms}}
    forward: {to: queue/quotes}   # keeps the reply address, priority and properties

  europe:
    count: 2
    reply: {from: queue/quotes, selector: "region IN ('eu', 'uk')"}

  americas:
    count: 2
    reply: {from: queue/quotes, selector: "region = 'us' OR region = 'br'"}

  reminders:
    send: {to: queue/follow_up, rate: 5/s, for: 4s, delay: 2s}   # the broker holds each for 2s

  mailer:
    receive: {from: queue/follow_up}

expect:
  # For a requester, latency is the whole round trip. It stays low while the batch is queued.
  - latency: {from: portal, to: portal, p50: 250ms, p99: 2s}
  - witnessed: [reply, selection, priority_overtake, expiry, delayed_delivery]
