/* load.h: the parts of the loader, in the order they run. Each fails with a located message. */
#ifndef MQ_ENGINE_LOAD_H
#define MQ_ENGINE_LOAD_H

#include "broker/base/fields.h"
#include "scenarios/engine/scenario.h"

/* Some checks set each of one kind against each of another. */
enum { MQ_FORWARDERS_MAX = 1000, MQ_FAULTS_MAX = 10000, MQ_EXPECTATIONS_MAX = 10000 };

struct mq_loader {
    struct mq_scenario *scenario;
    struct mq_error *error;
    struct mq_map client_indexes; /* of mq_named */
    struct mq_map replays; /* the shapes of the logs read so far, by how they were asked for */
};

struct mq_named {
    struct mq_map_node in_map;
    uint32_t index;
};

/* How the parts are written. */
extern const struct mq_form mq_scenario_form, mq_broker_form, mq_client_form, mq_timeline_form,
    mq_expect_form, mq_send_form, mq_request_form, mq_receive_form, mq_reply_form, mq_forward_form,
    mq_rate_form;

/* Replaces each $name in the tree by that parameter. */
bool mq_load_params(struct mq_loader *loader, struct mq_node *root, const char *const *settings,
                    size_t setting_count);
bool mq_load_brokers(struct mq_loader *loader, const struct mq_node *brokers);
bool mq_load_clients(struct mq_loader *loader, const struct mq_node *clients,
                     const struct mq_node *defaults);
bool mq_load_timeline(struct mq_loader *loader, const struct mq_node *timeline);
bool mq_load_expectations(struct mq_loader *loader, const struct mq_node *expect);

/* Roles. `defaults` may be NULL, and gives what `node` does not. */
bool mq_load_send(struct mq_loader *loader, const struct mq_node *node,
                  const struct mq_node *defaults, bool is_request, struct mq_send_plan *plan);
bool mq_load_receive(struct mq_loader *loader, const struct mq_node *node,
                     const struct mq_node *defaults, bool is_reply, struct mq_receive_plan *plan);
bool mq_load_forward(struct mq_loader *loader, const struct mq_node *node,
                     const struct mq_node *defaults, struct mq_receive_plan *plan);

/* A `rate` that is a map. The plan's `for_ns` must be set. `wishes` are the defaults for a log. */
bool mq_load_shape(struct mq_loader *loader, const struct mq_node *node,
                   struct mq_log_wishes wishes, struct mq_send_plan *plan);

/* Shared by the parts. */
bool mq_load_address(struct mq_loader *loader, const struct mq_node *node,
                     struct mq_address *address);
uint32_t mq_load_place(struct mq_loader *loader, struct mq_address address);
void mq_load_dead_letters(struct mq_loader *loader, const char *name);

/* `path` as `file` means it: relative to its own folder. The scenario keeps the result. */
const char *mq_load_path_beside(struct mq_loader *loader, const char *file, const char *path);

/* The broker that the node names. `also` is another word that is valid there, or NULL; it yields
 * the count of brokers. */
bool mq_load_broker_name(struct mq_loader *loader, const struct mq_node *node, const char *also,
                         uint32_t *broker);

/* Checks the name of a client or a broker. */
bool mq_load_name(struct mq_loader *loader, const struct mq_node *key);

/* A client, or one of its instances. With `broker` not NULL, a broker's name will do as well, and
 * leaves `*plan` NULL. */
bool mq_load_reference(struct mq_loader *loader, const struct mq_node *node,
                       const struct mq_client_plan **plan, struct mq_clients *clients,
                       uint32_t *broker);

#endif
