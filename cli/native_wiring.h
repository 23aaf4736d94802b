/* native_wiring.h: how real brokers reach each other and their database. If the timeline has a
 * fault for those connections, each goes through a relay; otherwise none pays for one. */
#ifndef MQ_CLI_NATIVE_WIRING_H
#define MQ_CLI_NATIVE_WIRING_H

#include "broker/native/native.h"
#include "cli/run_database.h"
#include "scenarios/engine/target.h"

struct mq_wiring {
    const struct mq_scenario *scenario;
    const struct mq_target *target; /* for its URLs */
    struct mq_native *native;
    struct mq_run_database *database; /* NULL if the stores are folders */
    MQ_ARRAY(struct mq_wire *) wires;
};

/* Appends the broker's configuration file, and opens the relays that it names. */
bool mq_wiring_configure(struct mq_wiring *wiring, uint32_t broker, struct mq_buffer *yaml,
                         struct mq_error *error);

/* Whether faults can be done to what travels between a broker and its store. */
bool mq_wiring_reaches_store(const struct mq_wiring *wiring);

/* These two are for the connections that the broker opens. Those that lead to it get the faults of
 * its ports, as a client's do. Call mq_sockets_review after any of the three. */
void mq_wiring_isolate(struct mq_wiring *wiring, uint32_t broker, enum mq_direction direction,
                       bool on);
void mq_wiring_slow(struct mq_wiring *wiring, uint32_t broker, struct mq_slowness slowness);
void mq_wiring_partition(struct mq_wiring *wiring, const struct mq_fault_plan *sides, bool on);

/* Ends every fault, so that a broker can leave its store in order. */
void mq_wiring_mend(struct mq_wiring *wiring);

/* Holds up what the opener of a stream sends (MQ_OUTBOUND), what it receives, or both. */
void mq_link_faults_cut(struct mq_link_faults *faults, enum mq_direction direction, bool on);

/* Before the native environment's own. */
void mq_wiring_fini(struct mq_wiring *wiring);

#endif
