/* replay_moves.h: a history as tokens that move between the places of a stage. */
#ifndef MQ_REPORTS_REPLAY_MOVES_H
#define MQ_REPORTS_REPLAY_MOVES_H

#include "reports/replay_stage.h"

/* The page knows them by the names in mq_move_names. */
enum mq_move_kind {
    MQ_MOVE_CONNECT,
    MQ_MOVE_SUBSCRIBE,
    MQ_MOVE_LEAVE,
    MQ_MOVE_DISCONNECT,
    MQ_MOVE_SEND,
    MQ_MOVE_RESEND,
    MQ_MOVE_CONFIRM,
    MQ_MOVE_REFUSE,
    MQ_MOVE_DOUBT,
    MQ_MOVE_RECEIVE,
    MQ_MOVE_HAND,
    MQ_MOVE_TAKE, /* handed over, with no ack to follow */
    MQ_MOVE_ACK,
    MQ_MOVE_REJECT,
    MQ_MOVE_FIND,
    /* No client saw the rest happen. They are inferred from what came before and after. */
    MQ_MOVE_STORE,
    MQ_MOVE_COPY,
    MQ_MOVE_RELEASE,
    MQ_MOVE_RETURN,
    MQ_MOVE_BURY,
    MQ_MOVE_EXPIRE,
    MQ_MOVE_DROP,
    MQ_MOVE_LOSE,
    MQ_MOVE_MISS, /* never confirmed, and never seen */
    MQ_MOVE_KINDS,
};

/* What sets a move apart from others of its kind; named in mq_nuance_names. */
enum mq_nuance {
    MQ_PLAINLY,
    MQ_IN_TRANSACTION,
    MQ_REDELIVERED,
    MQ_REPLAYED,
    MQ_UNMARKED, /* it came again, without the mark */
    MQ_UNANSWERED,
    MQ_COMMIT_UNANSWERED,
    MQ_IN_OUTAGE,
    MQ_IN_PREFETCH,
    MQ_AFTER_REJECT,
    MQ_AFTER_EXPIRY,
    MQ_UNSWEPT,
    MQ_NUANCES,
};

extern const char *const mq_move_names[MQ_MOVE_KINDS];
extern const char *const mq_nuance_names[MQ_NUANCES];

struct mq_move {
    int64_t time_ns;  /* on the scenario's clock */
    uint32_t message; /* 0 if none, or not named */
    uint32_t order;   /* among the moves of its message */
    uint32_t token;   /* which of its copies */
    uint32_t client, destination;
    uint32_t count;
    uint16_t from, to; /* the same if nothing changes its place */
    uint8_t kind, nuance;
    bool leads; /* it comes before what else happens at its instant, which it may have caused */
};

typedef MQ_TABLE(struct mq_move) mq_moves;

/* Each call has all the moves of one message, or some that concern none. It may change them. */
typedef void mq_life_visitor(void *context, mq_moves *life);

/* Visits at least all that began by `until_ns`, on the scenario's clock. */
void mq_replay_walk(struct mq_replay_stage *stage, int64_t until_ns, mq_life_visitor *visit,
                    void *context);

#endif
