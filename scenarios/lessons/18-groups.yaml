about: The same two, with messages that belong together.
seed: 1
params: {accounts: 2}

clients:
  branch:
    send: {to: queue/changes, messages: 5, rate: 2/s, groups: $accounts}
  ann:
    receive: {from: queue/changes, work: 2s}
    forward: {to: queue/done}
  bob:
    receive: {from: queue/changes, work: 100ms}
    forward: {to: queue/done}
  ledger:
    receive: {from: queue/done}

expect:
  - out_of_order: {by: ledger, exactly: 0}
  - {received: {by: ann, at_least: 2}, as: ann}
  - {received: {by: bob, at_least: 2}, as: bob}

lesson:
  title: Message groups
  scene: |
    Order usually matters only among related messages, such as the changes to one account. The
    sender can put those in a *group*, by giving them the same group id in a header.

    Slow Ann and quick Bob compete again. With `groups: $accounts`, each change belongs to one of
    that many accounts, at random.
  question: What does the ledger see now?
  choices:
    - Each account's changes are in order, and both Ann and Bob did some of the work.
    - Each account's changes are in order, because Ann did all the work.
    - An account's changes can still overtake each other.
  answer: a
  because: |
    The broker gave each group to one consumer, and sent all of that group's messages there. Ann got
    {ann} changes and Bob {bob}. They worked side by side, yet no change overtook another of the
    same account.
  change:
    try: Put every change in the same group.
    set: accounts=1
    expect:
      - out_of_order: {by: ledger, exactly: 0}
      - {received: {by: ann, exactly: 5}, as: ann}
      - received: {by: bob, exactly: 0}
      - {latency: {to: ledger, max: 7.5s..8.5s}, as: wait}
    because: |
      Ann owned the only group and got all {ann} changes. The last took {wait} to reach the ledger,
      while Bob sat idle. No more consumers can be busy than there are groups, so make groups small.
