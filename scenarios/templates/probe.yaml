about: The load with which `mqlab calibrate` measures a broker. Each probe sets some of the params.
params:
  protocol: stomp
  to: queue/probe
  senders: 1
  receivers: 1
  rate: max
  arrivals: steady
  for: 1s
  messages: 20000000
  size: 100B
  persistent: false
  durable: false
  window: 100
  prefetch: 100
  ack: individual
defaults: {protocol: $protocol}
clients:
  sender:
    count: $senders
    send:
      to: $to
      rate: $rate
      arrivals: $arrivals
      for: $for
      messages: $messages
      size: $size
      persistent: $persistent
      window: $window
  receiver:
    count: $receivers
    receive: {from: $to, ack: $ack, prefetch: $prefetch, durable: $durable}
