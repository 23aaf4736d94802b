about: The line between two sites is cut.
params: {uses: branch}

brokers:
  branch:
    links: [{to: head_office}]
  head_office: {}

clients:
  shop:
    broker: $uses
    send: {to: queue/orders, messages: 4, rate: 1/s}
  warehouse:
    broker: head_office
    receive: {from: queue/orders}

timeline:
  - {at: 0.5s, partition: [branch, head_office], for: 4s}

expect:
  - {received: {by: warehouse, exactly: 4}, as: received}
  - throughput: {by: shop, at_least: 1/s, during: 0s..4s}
  - {latency: {to: warehouse, max: 3s..5s}, as: wait}
  - repeated: {exactly: 0}

lesson:
  title: Networks of brokers
  scene: |
    Each site can have a broker of its own, with a *link* to the others. A link forwards a queue's
    messages to wherever a consumer wants them.

    The shop uses the broker `$uses`, and the warehouse the one at head office. After the first of
    four orders, the line between the two brokers is cut for four seconds: a *partition*.
  question: What happens to the orders that are sent while the line is cut?
  choices:
    - The shop cannot send them until the line is back.
    - The branch's broker takes them, and forwards them when the line is back.
    - The branch's broker takes them, and they are lost.
  answer: b
  because: |
    The shop noticed nothing, and had its orders confirmed at the usual pace. They waited at the
    branch for up to {wait}, and then all {received} arrived, once each. This is *store and forward*.
    It is not a backup: while a message waits, the branch has the only copy.
  change:
    try: Connect the shop straight to head office, over a line of its own that stays up.
    set: uses=head_office
    expect:
      - {received: {by: warehouse, exactly: 4}, as: received}
      - {latency: {to: warehouse, max: 10ms}, as: wait}
    because: |
      All {received} orders arrived within {wait}, since none had to cross the link. But now the shop
      can sell only while it can reach head office. A broker nearby trades prompt delivery for being
      able to carry on alone.
