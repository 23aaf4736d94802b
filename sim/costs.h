/* costs.h: a cost profile: what the simulation charges for computing, for the disk and for links.
 * docs/capacity.md describes the file. */
#ifndef MQ_COSTS_H
#define MQ_COSTS_H

#include "broker/base/buffer.h"
#include "broker/base/random.h"

enum {
    MQ_SPREAD_MIN,
    MQ_SPREAD_P50,
    MQ_SPREAD_P90,
    MQ_SPREAD_P99,
    MQ_SPREAD_P999,
    MQ_SPREAD_MAX,
    MQ_SPREAD_POINTS
};
enum { MQ_COLD_NS = 400000, MQ_NEW_FILE_BYTES = 16 << 20 };

/* A distribution of times, by its quantiles, between which its logarithm is linear. */
struct mq_spread {
    int64_t at_ns[MQ_SPREAD_POINTS];
};

extern const double mq_spread_shares[MQ_SPREAD_POINTS]; /* from 0 to 1 */

/* What one thread takes for each thing that it does. */
struct mq_processor_costs {
    int64_t message_ns, delivery_ns;
    int64_t stored_ns;             /* more, for a message or an ack that goes to the store */
    int64_t frame_ns, kib_ns;      /* read or written */
    int64_t read_ns, write_ns;     /* one call on a socket */
    int64_t wake_ns, cold_wake_ns; /* after a short sleep, and after one of MQ_COLD_NS or more */
    double jitter;                 /* a turn takes up to this share more, or less */
    int64_t stall_every_ns;        /* the mean time between two stalls; 0 for none */
    struct mq_spread stall;
};

struct mq_costs {
    char name[200];    /* of what was measured; empty for the defaults */
    char protocol[16]; /* that it was measured with; may be empty */
    struct mq_processor_costs broker;
    struct mq_processor_costs clients; /* which all share one thread */
    struct mq_spread sync;
    /* Changes that share a sync, in all and of one connection; infinite for any number. */
    double batch, connection_batch;
    int64_t hold_ns;     /* a sync holds up the broker's thread for this long at most */
    int64_t new_file_ns; /* to make a journal file of MQ_NEW_FILE_BYTES */
    int64_t round_trip_ns;
    double disk_bandwidth, link_bandwidth; /* bytes a second */
};

/* The defaults. */
void mq_costs_init(struct mq_costs *costs);

/* What the file leaves out keeps its default. */
bool mq_costs_load(struct mq_costs *costs, const char *path, struct mq_error *error);

/* Appends the profile as commented YAML. */
void mq_costs_write(const struct mq_costs *costs, struct mq_buffer *yaml);

/* A sentence for reports, which says where the costs come from. The caller frees it. */
char *mq_costs_describe(const struct mq_costs *costs);

/* Multiplies each time by its factor; the last is that of `stored_ns`. Stalls stay as they are. */
enum { MQ_PROCESSOR_TIMES = 9 };
void mq_processor_costs_scale(struct mq_processor_costs *costs,
                              const double factors[MQ_PROCESSOR_TIMES]);

/* A spread of one value. */
struct mq_spread mq_spread_of(int64_t time_ns);
void mq_spread_scale(struct mq_spread *spread, double factor);

int64_t mq_spread_draw(const struct mq_spread *spread, struct mq_random *random);

#endif
