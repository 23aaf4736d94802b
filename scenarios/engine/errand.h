/* errand.h: a short connection of the harness, in a client's name, that puts something in order. */
#ifndef MQ_ENGINE_ERRAND_H
#define MQ_ENGINE_ERRAND_H

#include "scenarios/engine/actor.h"

struct mq_errand {
    struct mq_run *run;
    /* Makes the calls; may be NULL. The errand ends when all have been answered. */
    void (*begin)(struct mq_errand *errand);
    /* May be NULL. `failure` is NULL if all went well. */
    void (*ended)(struct mq_errand *errand, const char *failure);
    struct mq_recorder recorder;
};

/* Set the first three fields. Connecting is enough to finish the actor's XA branches there. */
void mq_errand_start(struct mq_errand *errand, const struct mq_actor *actor, uint32_t store);

static inline bool mq_errand_is_running(const struct mq_errand *errand)
{
    return errand->recorder.client;
}

/* Also safe on a zeroed errand. */
void mq_errand_stop(struct mq_errand *errand);

#endif
