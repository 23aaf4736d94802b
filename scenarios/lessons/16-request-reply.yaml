about: A hotel takes longer than the website will wait.
params: {timeout: 2s}

clients:
  website:
    request: {to: queue/bookings, messages: 1, timeout: $timeout}
  hotel:
    reply: {from: queue/bookings, work: 3s}

expect:
  - {timed_out: {by: website, exactly: 1}, as: given_up}
  - {sent: {by: hotel, exactly: 1}, as: replies}
  - {latency: {to: website, max: 3s..3.1s}, as: wait}

lesson:
  title: Request and reply
  scene: |
    To ask a question, a client sends a *request* with two headers. *Reply-to* names a queue for the
    answer, usually a temporary one of its own. The *correlation id* is copied into the reply, so
    that the client can tell which of its questions was answered.

    A website asks a hotel to book a room, and waits for at most `timeout: $timeout`. The hotel needs
    three seconds.
  question: What happens to the booking?
  choices:
    - The website waits on, since the hotel has begun.
    - The website gives up, and the broker cancels the request.
    - The website gives up, but the hotel books the room and replies anyway.
  answer: c
  because: |
    The website gave up on {given_up} request, and the hotel never knew. It did the work and sent
    {replies} reply, which came after {wait}, when nobody was waiting for it. A timeout means "I do not
    know", never "it did not happen". Asking again could book a second room.
  change:
    try: Wait longer than the hotel needs.
    set: timeout=5s
    expect:
      - timed_out: {by: website, exactly: 0}
      - {latency: {to: website, max: 3s..3.1s}, as: wait}
    because: |
      The reply came after {wait}, in time, and its correlation id matched it to the request. A
      timeout has to cover the wait in the queue as well as the work.
