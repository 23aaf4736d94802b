about: A depot wants the orders of only one country.
params: {wanted: uk}

clients:
  uk_shop:
    send: {to: queue/orders, messages: 2, rate: 1/s, properties: {country: uk}}
  fr_shop:
    send: {to: queue/orders, messages: 3, rate: 1/s, properties: {country: fr}}
  depot:
    receive: {from: queue/orders, selector: "country = '${wanted}'"}

expect:
  - {received: {by: depot, exactly: 2}, as: received}
  - {left: {exactly: 3}, as: left}
  - lost: {exactly: 0}

lesson:
  title: Headers, properties and selectors
  scene: |
    A message is like a parcel. Its *body* is the contents, which the broker never reads. Its
    *headers* are the standard fields on the label, such as its id and where it is going. Its
    *properties* are fields that you add to the label yourself.

    A consumer can give a *selector*, a condition on the label, and is then sent only the messages
    that meet it. Here two shops send to one queue, and mark each order with a `country`. The only
    consumer is a depot that selects the country `$wanted`.
  question: What becomes of the three orders from France, marked `fr`?
  choices:
    - The broker throws them away.
    - They stay in the queue, and the UK orders go past them.
    - They block the queue, so that the UK orders behind them are stuck.
    - The depot gets them last, since nobody else wants them.
  answer: b
  because: |
    The depot got its {received} orders, and {left} were still in the queue at the end. They wait for
    a consumer that wants them, and nobody is warned. If a queue grows while its consumers are
    idle, look at the selectors.
  change:
    try: Let the depot ask for its country in capitals.
    set: wanted=UK
    expect:
      - received: {by: depot, exactly: 0}
      - {left: {exactly: 5}, as: left}
    because: |
      The depot got nothing, and all {left} orders stayed in the queue. To a selector `UK` is not
      `uk`, and a selector that matches nothing is not an error.
