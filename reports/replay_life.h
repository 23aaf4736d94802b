/* replay_life.h: the moves of one message, for replay_moves.c. */
#ifndef MQ_REPORTS_REPLAY_LIFE_H
#define MQ_REPORTS_REPLAY_LIFE_H

#include "reports/replay_moves.h"

/* One copy of the message, as far as it has been traced. */
struct mq_token {
    struct mq_life *life;
    const struct mq_stream_facts *stream; /* set while it is among `copies` */
    uint32_t number;
    uint16_t place;
    uint32_t client, destination; /* that its next move concerns */
    int64_t since_ns;             /* on the history's clock */
    bool was_rejected, was_found;
};

struct mq_life {
    const struct mq_replay_stage *stage;
    mq_moves moves;
    MQ_ARRAY(struct mq_token) copies;
    uint32_t message, token_count;
    int64_t led_ns;       /* the time of its last move that leads */
    uint32_t dead_letter; /* the delivery that shows it was one, until a copy has ended there */
};

/* `attempts` are the rows that sent it, in order; `streams` are those that may have had it. */
void mq_life_trace(struct mq_life *life, const mq_rows *attempts, const mq_rows *streams);

/* A delivery of something that nobody sent. */
void mq_life_trace_phantom(struct mq_life *life, uint32_t delivery);

#endif
