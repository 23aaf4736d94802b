about: A website and a till both want the new prices.
params: {joins: 0s}

clients:
  pricing:
    send: {to: topic/prices, messages: 4, rate: 1/s}
  website:
    receive: {from: topic/prices}
  till:
    start: $joins
    receive: {from: topic/prices}

expect:
  - {received: {by: website, exactly: 4}, as: website}
  - {received: {by: till, exactly: 4}, as: till}

lesson:
  title: Topics
  scene: |
    An order should be packed once, but some news is for everybody. For that a broker has a second
    kind of *destination* besides the queue: the *topic*. Sending to a topic is called *publishing*,
    and its consumers are *subscribers*.

    The pricing service publishes four new prices to the topic `prices`. The website and a till
    both subscribe to it.
  question: Who gets the four prices?
  choices:
    - The website and the till get all four each.
    - They take turns, and get two each.
    - Whichever subscribed first gets all four.
  answer: a
  because: |
    A topic copies each message to every subscriber: the website got {website} and the till got
    {till}. Use a queue for work that must be done once, and a topic for news.
  change:
    try: Switch the till on late, when some prices have already been published.
    set: joins=1.5s
    expect:
      - {received: {by: website, exactly: 4}, as: website}
      - {received: {by: till, exactly: 2}, as: till}
    because: |
      The website still got {website}, but the till got only {till}. A topic is like radio: unlike a
      queue, it keeps nothing for those who are not listening.
