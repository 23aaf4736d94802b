/* places.h: gives the scenario's queues and topics their rows in the history, one for each
 * realm of brokers that share them, and their names on the wire. On a foreign broker those are the
 * run's own. */
#ifndef MQ_ENGINE_PLACES_H
#define MQ_ENGINE_PLACES_H

#include "scenarios/engine/run.h"

void mq_places_declare(struct mq_run *run);

/* Whether the URL's protocol, and the broker if the user has named it, can do all that the clients
 * need. If not, the run is abandoned. */
bool mq_places_vet_target(struct mq_run *run);

/* To be called with each greeting, before anything is sent or subscribed to. The same for the
 * broker that has now named itself. */
bool mq_places_meet_broker(struct mq_run *run, struct mq_slice server_name);

static inline uint32_t mq_place_row(const struct mq_scenario *scenario, uint32_t broker,
                                    uint32_t place)
{
    uint32_t realms_before = 0;
    for (uint32_t other = 0; other < scenario->brokers.items[broker].realm; other++) {
        realms_before += scenario->brokers.items[other].realm == other;
    }
    return place ? realms_before * (uint32_t)(scenario->places.count - 1) + place : 0;
}

/* One by which the harness can read the broker's queues, if it has any such. */
const struct mq_url *mq_places_queue_url(const struct mq_run *run, uint32_t broker);

/* A new temporary queue, owned by the recorder's connection. */
uint32_t mq_places_add_temporary(struct mq_run *run, const struct mq_recorder *recorder);

#endif
