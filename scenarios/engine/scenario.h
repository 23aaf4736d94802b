/* scenario.h: a scenario file, checked and resolved. docs/scenarios.md describes the language. */
#ifndef MQ_ENGINE_SCENARIO_H
#define MQ_ENGINE_SCENARIO_H

#include "broker/base/settings.h"
#include "broker/base/url.h"
#include "conformance/check/check.h"
#include "conformance/client/client.h"
#include "conformance/history/limit.h"
#include "conformance/measure/figures.h"
#include "conformance/measure/situations.h"
#include "scenarios/engine/distribution.h"
#include "scenarios/engine/groups.h"
#include "scenarios/engine/shape.h"

enum { MQ_BROKERS_MAX = 64, MQ_CLIENTS_MAX = 100000 };

enum mq_arrivals { MQ_ARRIVALS_STEADY, MQ_ARRIVALS_POISSON, MQ_ARRIVALS_BURSTS };
enum mq_in_doubt { MQ_DOUBT_RESEND, MQ_DOUBT_GIVE_UP };
enum mq_ack_mode {
    MQ_ACK_INDIVIDUAL,
    MQ_ACK_AUTO,
    MQ_ACK_IMMEDIATE,
    MQ_ACK_DUPS_OK,
    MQ_ACK_CLIENT,
    MQ_ACK_TRANSACTED,
    MQ_ACK_XA,
};

#define MQ_VIRTUAL_PREFIX "VirtualTopic."

/* A queue or a topic. Plans name it by its index in `places`, where 0 is none. */
struct mq_place_plan {
    struct mq_address address; /* the name ends with a NUL */
    bool is_sent_to, takes_dead_letters;
    uint32_t copied_from; /* the virtual topic that fills this queue, or 0 */
};

struct mq_property_plan {
    const char *name;
    const struct mq_node *values; /* one, or a list to draw from */
};

struct mq_send_plan {
    uint32_t to;                  /* 0 if the client has no such role */
    int64_t messages, for_ns;     /* it ends at whichever comes first */
    double rate;                  /* of one instance; the mean, if it has a shape */
    const struct mq_shape *shape; /* NULL for a constant rate */
    uint32_t sharers;             /* the instances that take the shape's messages in turn */
    enum mq_arrivals arrivals;
    int64_t burst, window, expires_ns, delay_ns, transaction;
    struct mq_distribution size; /* this and `groups` give way to the marks of a shape */
    struct mq_groups groups;
    double close_groups; /* the share of messages that close theirs */
    bool persistent, confirm;
    enum mq_in_doubt in_doubt;
    MQ_ARRAY(uint8_t) priorities; /* to draw from */
    MQ_ARRAY(struct mq_property_plan) properties;
    /* Of a request. */
    uint32_t reply_to; /* 0: a temporary queue */
    int64_t timeout_ns;
};

/* The messages that one instance sends, on average: 0 without such a role, and infinite if only
 * time bounds a `max` rate. */
double mq_send_plan_expected_count(const struct mq_send_plan *plan);
/* The mean size of their bodies. */
double mq_send_plan_expected_bytes(const struct mq_send_plan *plan);
/* How long its schedule lasts; 0 for a number of messages at the `max` rate. */
double mq_send_plan_expected_ns(const struct mq_send_plan *plan);

struct mq_receive_plan {
    uint32_t from; /* 0 if the client has no such role */
    enum mq_ack_mode ack;
    int64_t prefetch, priority;
    struct mq_distribution work;
    const char *selector; /* NULL if none */
    bool durable, exclusive, idempotent;
    double reject;
    uint32_t forward_to;
    struct mq_distribution size; /* of what it sends on or back */
    int64_t size_bytes;          /* the mean of that; -1 to keep the size that came */
};

struct mq_client_plan {
    const char *name;
    const struct mq_node *node;
    struct mq_clients rows;               /* its instances, as rows of the history's clients */
    MQ_ARRAY(enum mq_protocol) protocols; /* see mq_client_plan_protocol */
    struct mq_openwire_wishes openwire;
    struct mq_mqtt_wishes mqtt;
    const struct mq_node *protocol_node;       /* NULL if none is given */
    const struct mq_node *needs[MQ_ABILITIES]; /* what asks for each, or NULL; see needs.h */
    mq_rows brokers;
    const struct mq_node *host; /* one, or a list that instances take in turn; or NULL */
    int64_t start_ns, stop_ns, heartbeat_ns;
    struct mq_send_plan send, request;
    struct mq_receive_plan receive, reply;
};

/* By row, so that clients with one instance each take turns too. */
static inline enum mq_protocol mq_client_plan_protocol(const struct mq_client_plan *plan,
                                                       uint32_t row)
{
    return plan->protocols.items[(row - 1) % plan->protocols.count];
}

struct mq_link_plan {
    uint32_t to; /* a primary, whose standbys are tried too */
    bool duplex;
    const struct mq_node *node;
};

struct mq_broker_plan {
    const char *name;
    /* What `settings` were read from, where each link has a simulated URL for each of the crew that
     * it leads to. NULL for the default broker. */
    const struct mq_node *node;
    struct mq_settings settings;
    uint32_t primary; /* whose store it uses: itself, or the broker that it stands by for */
    uint32_t realm;   /* the first of the brokers that standbys and links join it to */
    MQ_ARRAY(struct mq_link_plan) links; /* a standby has those of its primary */
};

enum mq_fault_kind {
    MQ_FAULT_STOP,
    MQ_FAULT_CRASH,
    MQ_FAULT_POWER_CUT,
    MQ_FAULT_PAUSE,
    MQ_FAULT_ISOLATE,
    MQ_FAULT_DISCONNECT,
    MQ_FAULT_SLOW,
    MQ_FAULT_DISK_FULL,
    MQ_FAULT_SYNC_ERROR,
    MQ_FAULT_SKEW,
    MQ_FAULT_PARTITION,
    MQ_FAULT_KINDS,
};

/* What a broker is doing, for a fault to be aimed at. */
enum mq_moment {
    MQ_ANY_MOMENT,
    MQ_BEFORE_SYNC,
    MQ_BEFORE_CONFIRM,
    MQ_DURING_COMMIT,
    MQ_DURING_COMPACTION,
    MQ_DURING_RECOVERY,
    MQ_MOMENTS,
};

/* An aimed fault strikes anyway if its moment has not come by then. */
#define MQ_AIM_NS MQ_SECOND

enum mq_direction { MQ_BOTH_WAYS, MQ_INBOUND, MQ_OUTBOUND };

extern const char *const mq_fault_names[MQ_FAULT_KINDS + 1];
extern const char *const mq_moment_names[MQ_MOMENTS + 1]; /* ended by NULL */

struct mq_fault_plan {
    enum mq_fault_kind kind;
    const char *victim;
    struct mq_clients clients; /* none if the victim is a broker */
    uint32_t broker;
    uint32_t other;          /* the broker on the far side of a `partition` */
    bool of_store;           /* its own store is there instead */
    int64_t at_ns, until_ns; /* MQ_NEVER: for good */
    enum mq_moment when;
    enum mq_direction direction; /* of `isolate` and `partition`, as the victim sees it */
    int64_t latency_ns;          /* of `slow`; both 0 if not given */
    double bandwidth;
    int64_t ahead_ns, behind_ns; /* of `skew` */
    bool torn;                   /* of `power_cut` */
};

enum mq_expect_kind {
    MQ_EXPECT_LATENCY,
    MQ_EXPECT_BACKLOG,
    MQ_EXPECT_THROUGHPUT,
    MQ_EXPECT_RECEIVED,
    MQ_EXPECT_RECOVERY,
    MQ_EXPECT_TALLY,
    MQ_EXPECT_WITNESSED,
    MQ_EXPECT_VIOLATES
};

/* One bound on one figure; an entry of `expect` that gives several becomes several of these. */
struct mq_expect_plan {
    enum mq_expect_kind kind;
    const char *key;   /* p99, at_most, ... */
    const char *label; /* by which a lesson's text quotes the figure, or NULL */
    double least, most;
    double quantile; /* of a latency; below 0 for the mean */
    const char *subject_name, *from_name;
    struct mq_clients subject, from; /* `from` may be none */
    bool sending;                    /* the throughput is that of confirmed sends */
    uint32_t index;                  /* the place, tally, situation or check */
    struct mq_window during;
};

/* Consecutive client plans that reports and `expect` take for the instances of one client. */
struct mq_team_plan {
    const char *name;
    uint32_t first_plan, plan_count;
    struct mq_clients rows;
};

struct mq_scenario {
    struct mq_document document; /* owns every text */
    const struct mq_node *root;  /* with its parameters filled in */
    const char *name, *about;
    int64_t seed;
    int64_t patience_ns; /* 0: the target's default */
    int64_t latency_ns;
    double bandwidth;
    bool splits;               /* frames arrive in random pieces */
    bool websocket;            /* carries STOMP and MQTT */
    const char *platform_path; /* NULL for a star */
    const struct mq_node *platform_node;
    MQ_ARRAY(struct mq_broker_plan) brokers;
    MQ_ARRAY(struct mq_client_plan) clients;
    uint32_t client_count; /* of instances */
    MQ_ARRAY(struct mq_place_plan) places;
    struct mq_map place_indexes;
    MQ_ARRAY(struct mq_fault_plan) timeline;
    MQ_ARRAY(struct mq_expect_plan) expectations;

    /* Only a workload file of the OpenMessaging Benchmark gives these. */
    int64_t workload_ns; /* its length, which --set duration changes */
    int64_t warmup_ns;   /* left out of the reported rates and latencies */
    MQ_ARRAY(struct mq_team_plan) teams;
    MQ_ARRAY(const char *) notes; /* for every report */
    struct mq_buffer payload;     /* what bodies start with, but for their stamp */
};

/* `settings` are NAME=VALUE, and replace `params`. Needs mq_scenario_fini even after a failure. */
bool mq_scenario_load(struct mq_scenario *scenario, const char *path, const char *const *settings,
                      size_t setting_count, struct mq_error *error);
/* The same for a file that has been read already. */
bool mq_scenario_read(struct mq_scenario *scenario, const char *path, struct mq_slice yaml,
                      const char *const *settings, size_t setting_count, struct mq_error *error);
/* The same for text that is not in a file. `source` names it in messages. */
bool mq_scenario_parse(struct mq_scenario *scenario, const char *source, struct mq_slice yaml,
                       struct mq_error *error);
void mq_scenario_fini(struct mq_scenario *scenario);

/* Where the file gives a key of a client's role, such as `rate` of `send`: under the client, or
 * else in the defaults. NULL if in neither. */
const struct mq_node *mq_scenario_stated(const struct mq_scenario *scenario,
                                         const struct mq_client_plan *client, const char *role,
                                         const char *key);

/* The place's index; 0 if the scenario does not use it. */
uint32_t mq_scenario_find_place(const struct mq_scenario *scenario, struct mq_address address);

/* The brokers that use the same store as this one: its primary first, then the standbys. */
struct mq_crew {
    uint32_t items[MQ_BROKERS_MAX];
    size_t count;
};

struct mq_crew mq_scenario_crew(const struct mq_scenario *scenario, uint32_t broker);
bool mq_scenario_shares_store(const struct mq_scenario *scenario, uint32_t broker);

/* Whether either broker opens a link to the other when it serves. */
bool mq_scenario_links(const struct mq_scenario *scenario, uint32_t one, uint32_t other);

/* queue/orders, for the caller to free. */
char *mq_place_name(const struct mq_place_plan *place);

#endif
