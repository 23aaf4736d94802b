about: Dead letters filled the far broker's memory, and it took nothing more for an idle consumer.
defaults: {protocol: mixed}
clients:
  sender1:
    count: 2
    send: {to: queue/in1, messages: 95, size: 700B}
  worker1:
    broker: third
    receive: {from: queue/in1, reject: 30%}
brokers:
  main: {}
  second:
    links:
    - {to: main, duplex: true}
    - {to: third}
  third: {memory: 64KiB}
seed: 9
