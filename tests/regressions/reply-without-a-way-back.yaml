# A reply that no link can carry is refused, and the server must not try it for ever.
clients:
  sender2:
    request: {to: queue/in2, messages: 1}
  server2:
    broker: second
    reply: {from: queue/in2}
    protocol: amqp
brokers:
  main:
    links:
    - {to: second}
  second: {}
seed: 336
