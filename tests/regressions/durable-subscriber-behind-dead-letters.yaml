about: Dead letters filled the far broker's memory, and it took nothing more for an idle consumer.
clients:
  sender2:
    count: 3
    send: {to: topic/in2, messages: 83}
  partner2:
    count: 2
    broker: second
    receive: {from: topic/in2, durable: true, reject: 30%}
brokers:
  main:
    links:
    - {to: second}
  second: {memory: 64KiB}
seed: 116
