# A durable subscriber fails over to another broker, and its backlog must follow it, once.
brokers:
  east: {}
  middle: {links: [{to: east, duplex: true}, {to: west, duplex: true}]}
  west: {}
clients:
  prices:
    broker: middle
    send: {to: topic/prices, rate: 100/s, for: 3s}
  shop:
    broker: [east, west]
    receive: {from: topic/prices, durable: true, work: 20ms}
timeline:
- {at: 1s, crash: east, for: 1s}
expect:
- received: {by: shop, at_least: 300}
