about: A broker that is full of what its exclusive consumer does not select holds up its link.
clients:
  device1:
    send:
      to: topic/VirtualTopic.in1
      messages: 94
      rate: 300/s
      properties:
        n: [1]
        kind: [a]
    protocol: mqtt
  display1:
    broker: second
    receive: {from: topic/VirtualTopic.in1}
  analyst1:
    broker: second
    receive: {from: queue/Consumer.a.VirtualTopic.in1, exclusive: true, selector: n > 1}
    protocol: openwire
  other_analyst1:
    broker: second
    receive: {from: queue/Consumer.a.VirtualTopic.in1}
brokers:
  main: {}
  second: {memory: 64KiB}
  third:
    links:
    - {to: main, duplex: true}
    - {to: second}
seed: 19147
