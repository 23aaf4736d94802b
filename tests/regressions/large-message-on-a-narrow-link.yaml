# Each message takes seconds to cross a link, during which nothing arrives anywhere.
brokers:
  east: {}
  middle: {bandwidth: 200kbit/s, links: [{to: east, duplex: true}, {to: west, duplex: true}]}
  west: {}
clients:
  shop: {broker: east, send: {to: queue/o, messages: 3, size: 50KiB}}
  bill: {broker: west, receive: {from: queue/o}}
