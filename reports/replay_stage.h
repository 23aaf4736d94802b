/* replay_stage.h: the places where a replay shows messages. Their number is bounded, because many
 * clients are folded into one *party*, and many destinations into one *spot*. */
#ifndef MQ_REPORTS_REPLAY_STAGE_H
#define MQ_REPORTS_REPLAY_STAGE_H

#include "conformance/history/index.h"

enum mq_place_role {
    MQ_AT_NOWHERE,
    MQ_AT_SOURCE,    /* party and spot; it only gives, so its count is below 0 */
    MQ_AT_SENDING,   /* party */
    MQ_AT_PUBLISHED, /* spot */
    MQ_AT_DELAYED,   /* spot */
    MQ_AT_WAITING,   /* spot, and on a topic the party that subscribes */
    MQ_AT_HELD,      /* party */
    MQ_AT_WORKING,   /* party */
    MQ_AT_DONE,      /* party */
    MQ_AT_REFUSED,   /* this and the next four have neither */
    MQ_AT_EXPIRED,
    MQ_AT_DROPPED,
    MQ_AT_LOST,
    MQ_AT_UNSEEN,
    MQ_AT_ONLINE,     /* counts a party's connections, with a broker for a spot */
    MQ_AT_SUBSCRIBED, /* counts a party's subscriptions to a spot */
    MQ_PLACE_ROLES,
};

enum { MQ_PARTIES = 16, MQ_SPOTS = 64, MQ_PLACES = MQ_PLACE_ROLES * MQ_PARTIES * MQ_SPOTS };

static inline uint16_t mq_replay_place(enum mq_place_role role, unsigned party, unsigned spot)
{
    return (uint16_t)((role * MQ_PARTIES + party) * MQ_SPOTS + spot);
}

struct mq_figurant {
    uint32_t first, count; /* of the clients or destinations that it stands for */
    const char *name;      /* NULL if it is named after the first */
};

typedef MQ_ARRAY(struct mq_figurant) mq_figurants;

/* Party 0 and spot 0 are none. */
struct mq_replay_stage {
    const struct mq_index *index;
    mq_figurants parties, spots;
    uint8_t *party_of; /* by client; 0 for one that only swept */
    uint8_t *spot_of;  /* by destination */
    mq_rows brokers;   /* as the history names them */
};

/* Brokers below `broker_count` keep their numbers. */
void mq_replay_stage_init(struct mq_replay_stage *stage, const struct mq_index *index,
                          size_t broker_count);
void mq_replay_stage_fini(struct mq_replay_stage *stage);

/* Its index in `brokers`. Those past the last spot share that. */
unsigned mq_replay_broker(struct mq_replay_stage *stage, uint32_t broker);

static inline struct mq_place_parts {
    enum mq_place_role role;
    unsigned party, spot;
} mq_replay_place_parts(uint16_t place)
{
    return (struct mq_place_parts){place / MQ_SPOTS / MQ_PARTIES, place / MQ_SPOTS % MQ_PARTIES,
                                   place % MQ_SPOTS};
}

#endif
