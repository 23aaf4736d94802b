/* rig.h: a whole broker on a simulated disk, with pipes in memory in place of sockets. */
#ifndef MQ_FUZZ_RIG_H
#define MQ_FUZZ_RIG_H

#include "broker/server/server.h"
#include "conformance/suite/attempt.h"
#include "sim/disk.h"

/* A door is a listener: one for each protocol, and then this. */
enum { RIG_WEBSOCKET = MQ_PROTOCOL_COUNT, RIG_DOORS };

/* A door's port is its number plus one. The last is free for a second broker. */
enum { RIG_PORTS = RIG_DOORS + 2 };

enum rig_event { RIG_CLIENT_SENT, RIG_BROKER_SENT, RIG_CLIENT_LEFT };

struct rig {
    struct mq_loop loop;
    struct mq_env env;
    struct mq_sim_disk disk;
    struct mq_settings settings;
    struct mq_url urls[RIG_DOORS];
    struct mq_listener *listeners[RIG_PORTS];
    struct mq_server *server; /* NULL while it is down */
    struct mq_error error;
    struct mq_list ends; /* of pipes */
    unsigned pipe_count;
    /* Sees the traffic, with the pipes numbered from 0. May be NULL. */
    void (*watch)(struct rig *rig, unsigned pipe, enum rig_event event, struct mq_slice bytes);
};

/* The rig must not move afterwards. */
void rig_init(struct rig *rig);
void rig_fini(struct rig *rig);

/* False, with `error` set, if the broker refuses its store. */
bool rig_start(struct rig *rig);
void rig_crash(struct rig *rig);

/* Lets that much time pass, or less if the broker stays busy for thousands of turns. */
void rig_run(struct rig *rig, int64_t duration_ns);

/* Plays a case, or as much of it as fits into some thousands of turns. */
void rig_play(struct rig *rig, const struct mq_suite *suite, const struct mq_case *item, int door);

#endif
