/* machine.h: a simulated computer that runs one program, and is that program's environment. It
 * knows nothing of what the program is. */
#ifndef MQ_SIM_MACHINE_H
#define MQ_SIM_MACHINE_H

#include "broker/base/env.h"
#include "sim/network.h"

struct mq_world {
    struct mq_network network;
    int64_t star_latency_ns; /* between any two hosts of a star */
    uint64_t seed;
    bool splits;            /* frames travel in random pieces, and a reset can cut one short */
    struct mq_map machines; /* by name, which is also the host of an endpoint */
    struct mq_buffer log;   /* the first lines that programs wrote */
};

struct mq_machine {
    struct mq_map_node in_map;
    struct mq_env env;
    struct mq_world *world;
    struct mq_host *host;
    struct mq_list ends; /* of its connections; see tcp.h */
    MQ_ARRAY(struct mq_listener *) listeners;
    void (*began_listening)(void *context); /* on its first port; may be NULL */
    void *context;

    struct mq_random splitting;
    uint64_t sent_bytes, received_bytes;
    double bandwidth; /* of its own link; on a platform, of the widest route that it has used */

    /* Faults. After changing one, call mq_tcp_review. */
    unsigned mute, deaf;                           /* while above 0, nothing leaves, or arrives */
    int64_t slow_latency_ns;                       /* its connections have at least this latency */
    double slow_bandwidth;                         /* and, unless 0, at most this bandwidth each */
    MQ_ARRAY(const struct mq_machine *) unreached; /* nothing that it sends gets to these */
    bool dying;                                    /* closing a stream resets it */
};

/* The network must have been initialised. The world owns its machines. */
struct mq_machine *mq_world_add_machine(struct mq_world *world, const char *name,
                                        struct mq_host *host);

/* Every program must have been freed. */
void mq_world_fini(struct mq_world *world);

static inline struct mq_machine *mq_machine_of(struct mq_env *env)
{
    return MQ_OWNER(env, struct mq_machine, env);
}

/* Cuts the machine off, one way or both. Isolations nest. */
void mq_machine_isolate(struct mq_machine *machine, bool inbound, bool outbound, bool isolated);

/* Holds up what one machine sends to another. Partitions nest. */
void mq_machine_partition(struct mq_machine *from, struct mq_machine *to, bool parted);
bool mq_machine_hears(const struct mq_machine *machine, const struct mq_machine *sender);

/* Frees the program, which can send nothing more, and resets all its connections. */
void mq_machine_kill(struct mq_machine *machine, void (*free_program)(void *program),
                     void *program);

#endif
