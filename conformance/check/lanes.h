/* lanes.h: the latest delivery in each lane, within which order is owed. Zeroed is empty.
 *
 * There may be a lane for each sender, receiver and group, and so nearly one for each message. That
 * is why this is not a map: it takes a third of the room, and may spill to disk. */
#ifndef MQ_CHECK_LANES_H
#define MQ_CHECK_LANES_H

#include "broker/base/array.h"

struct mq_lane_key {
    uint32_t viewer, destination, connection, group;
    uint32_t service; /* priority and persistence */
};

struct mq_lane {
    struct mq_lane_key key;
    uint32_t delivery; /* of the latest send so far */
    uint32_t next;     /* in its bucket, counted from 1 */
};

struct mq_lanes {
    MQ_TABLE(struct mq_lane) all;
    uint32_t *buckets;
    size_t bucket_count; /* a power of two */
};

/* Finds the lane, or adds it without a delivery. It stays where it is until the next call. */
struct mq_lane *mq_lanes_obtain(struct mq_lanes *lanes, struct mq_lane_key key);
void mq_lanes_fini(struct mq_lanes *lanes);

#endif
