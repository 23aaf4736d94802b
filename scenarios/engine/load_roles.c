/* What a client does: send, request, receive, reply, forward. */
#include <math.h>

#include "broker/selector/selector.h"
#include "broker/wire/stomp.h"
#include "conformance/client/stamp.h"
#include "scenarios/engine/load.h"

enum { PROPERTIES_MAX = 200 };

struct send_keys {
    struct mq_send_plan plan;
    const struct mq_node *to, *priority, *properties, *reply_to, *rate, *size, *groups;
};

struct receive_keys {
    struct mq_receive_plan plan;
    const struct mq_node *from, *work, *selector, *to, *size;
};

static const char *const arrival_words[] = {"steady", "poisson", "bursts", NULL};
static const char *const doubt_words[] = {"resend", "give_up", NULL};
static const char *const ack_words[] = {"individual", "auto",       "immediate", "dups_ok",
                                        "client",     "transacted", "xa",        NULL};

static const struct mq_field priority_field = {
    .key = "priority", .type = MQ_FIELD_NUMBER, .most = 9};

/* A plain send starts after the keys that only a request has. */
enum { REQUEST_ONLY_KEYS = 2 };
static const struct mq_field request_fields[] = {
    {MQ_FIELD("reply_to", NODE, struct send_keys, reply_to), .form = &mq_text_form},
    {MQ_FIELD("timeout", DURATION, struct send_keys, plan.timeout_ns), .least = 1},
    {MQ_FIELD("to", NODE, struct send_keys, to), .form = &mq_text_form},
    {MQ_FIELD("messages", NUMBER, struct send_keys, plan.messages), .most = MQ_MESSAGES_MAX},
    {MQ_FIELD("for", DURATION, struct send_keys, plan.for_ns)},
    {MQ_FIELD("rate", NODE, struct send_keys, rate), .form = &mq_rate_form},
    {MQ_FIELD("arrivals", CHOICE, struct send_keys, plan.arrivals), .choices = arrival_words},
    {MQ_FIELD("burst", NUMBER, struct send_keys, plan.burst), .least = 1, .most = MQ_MESSAGES_MAX},
    {MQ_FIELD("size", NODE, struct send_keys, size), .form = &mq_distribution_form},
    {MQ_FIELD("persistent", FLAG, struct send_keys, plan.persistent)},
    {MQ_FIELD("window", NUMBER, struct send_keys, plan.window), .least = 1,
     .most = MQ_MESSAGES_MAX},
    {MQ_FIELD("confirm", FLAG, struct send_keys, plan.confirm)},
    {MQ_FIELD("priority", NODE, struct send_keys, priority),
     .form = MQ_FORM(.value = &priority_field, .or_list = true)},
    {MQ_FIELD("expires", DURATION, struct send_keys, plan.expires_ns)},
    {MQ_FIELD("delay", DURATION, struct send_keys, plan.delay_ns)},
    {MQ_FIELD("properties", NODE, struct send_keys, properties),
     .form = MQ_FORM(.named = &mq_texts_form)},
    {MQ_FIELD("groups", NODE, struct send_keys, groups), .form = &mq_groups_form},
    {MQ_FIELD("close_groups", SHARE, struct send_keys, plan.close_groups)},
    {MQ_FIELD("transaction", NUMBER, struct send_keys, plan.transaction), .most = 1e6},
    {MQ_FIELD("in_doubt", CHOICE, struct send_keys, plan.in_doubt), .choices = doubt_words},
    {0},
};

enum { REPLY_ONLY_KEYS = 1 };
static const struct mq_field reply_fields[] = {
    {MQ_FIELD("size", NODE, struct receive_keys, size), .form = &mq_distribution_form},
    {MQ_FIELD("from", NODE, struct receive_keys, from), .form = &mq_text_form},
    {MQ_FIELD("ack", CHOICE, struct receive_keys, plan.ack), .choices = ack_words},
    {MQ_FIELD("prefetch", NUMBER, struct receive_keys, plan.prefetch), .least = 1, .most = 1e9},
    {MQ_FIELD("work", NODE, struct receive_keys, work), .form = &mq_distribution_form},
    {MQ_FIELD("selector", NODE, struct receive_keys, selector), .form = &mq_text_form},
    {MQ_FIELD("durable", FLAG, struct receive_keys, plan.durable)},
    {MQ_FIELD("exclusive", FLAG, struct receive_keys, plan.exclusive)},
    {MQ_FIELD("idempotent", FLAG, struct receive_keys, plan.idempotent)},
    {MQ_FIELD("priority", NUMBER, struct receive_keys, plan.priority), .most = INT8_MAX},
    {MQ_FIELD("reject", SHARE, struct receive_keys, plan.reject)},
    {0},
};

static const struct mq_field forward_fields[] = {
    {MQ_FIELD("to", NODE, struct receive_keys, to), .form = &mq_text_form},
    {MQ_FIELD("size", NODE, struct receive_keys, size), .form = &mq_distribution_form},
    {0},
};

const struct mq_form mq_request_form = {.keys = request_fields};
const struct mq_form mq_send_form = {.keys = request_fields + REQUEST_ONLY_KEYS};
const struct mq_form mq_reply_form = {.keys = reply_fields};
const struct mq_form mq_receive_form = {.keys = reply_fields + REPLY_ONLY_KEYS};
const struct mq_form mq_forward_form = {.keys = forward_fields};

/* `role` is where to point if the key is missing. */
static bool load_place(struct mq_loader *loader, const struct mq_node *role, const char *key,
                       const struct mq_node *node, bool is_sent_to, uint32_t *place)
{
    struct mq_address address;
    if (!node) {
        return MQ_NODE_FAIL(role, loader->error,
                            "'%s' is missing; add a destination such as %s: queue/orders", key,
                            key);
    }
    if (!mq_load_address(loader, node, &address)) {
        return false;
    }
    *place = mq_load_place(loader, address);
    loader->scenario->places.items[*place].is_sent_to |= is_sent_to;
    return !is_sent_to || !loader->scenario->places.items[*place].copied_from ||
           MQ_NODE_FAIL(node, loader->error,
                        "this queue is filled by its virtual topic; send to that instead");
}

static bool load_priorities(struct mq_loader *loader, const struct mq_node *node,
                            struct mq_send_plan *plan)
{
    for (size_t i = 0; i < MQ_MAX(mq_node_count(node), 1); i++) {
        int64_t priority = 4;
        if (mq_node_count(node) &&
            !mq_field_read(mq_node_at(node, i), &priority_field, &priority, loader->error)) {
            return false;
        }
        MQ_PUSH(plan->priorities) = (uint8_t)priority;
    }
    return true;
}

static bool is_reserved(const char *name)
{
    struct mq_slice rest = mq_slice_of(name);
    return !rest.size || mq_stomp_key_of(rest) != MQ_STOMP_KEYS ||
           mq_slice_take(&rest, MQ_SLICE("JMS")) || mq_slice_take(&rest, MQ_SLICE("AMQ_")) ||
           mq_slice_take(&rest, MQ_SLICE("mqlab_")) || strcmp(name, "transformation") == 0 ||
           strcmp(name, "dlqDeliveryFailureCause") == 0 || strcmp(name, "originalExpiration") == 0;
}

static bool load_properties(struct mq_loader *loader, const struct mq_node *node,
                            struct mq_send_plan *plan)
{
    if (!mq_node_expect(node, MQ_NODE_MAP, "properties", loader->error)) {
        return false;
    }
    if (node->children.count > PROPERTIES_MAX) {
        return MQ_NODE_FAIL(node, loader->error, "a message may have at most %d properties",
                            PROPERTIES_MAX);
    }
    MQ_EACH(pair, node->children)
    {
        if (is_reserved(pair->key->text)) {
            return MQ_NODE_FAIL(
                pair->key, loader->error,
                "'%s' is the name of a header that brokers act on, so a property cannot have it",
                pair->key->text);
        }
        if (!mq_node_count(pair->value)) {
            return MQ_NODE_FAIL(pair->value, loader->error,
                                "the property '%s' needs a value, or a list to draw from",
                                pair->key->text);
        }
        for (size_t i = 0; i < mq_node_count(pair->value); i++) {
            if (!mq_node_expect(mq_node_at(pair->value, i), MQ_NODE_TEXT, "a property",
                                loader->error)) {
                return false;
            }
        }
        MQ_PUSH(plan->properties) = (struct mq_property_plan){pair->key->text, pair->value};
    }
    return true;
}

static bool load_size(struct mq_loader *loader, const struct mq_node *node,
                      struct mq_distribution *size)
{
    static const struct mq_field field = {
        .key = "size", .type = MQ_FIELD_SIZE, .most = MQ_BODY_BYTES_MAX};
    return !node || mq_distribution_read(size, node, &field, MQ_STAMP_BYTES,
                                         &loader->scenario->document, loader->error);
}

/* The rate, the sizes and the groups. A log gives the latter two unless the scenario does. */
static bool load_traffic(struct mq_loader *loader, const struct send_keys *keys,
                         struct mq_send_plan *plan)
{
    if (!load_size(loader, keys->size, &plan->size) ||
        (keys->groups && !mq_groups_read(&plan->groups, keys->groups, loader->error))) {
        return false;
    }
    if (!keys->rate || keys->rate->kind != MQ_NODE_MAP) {
        bool ok = !keys->rate ||
                  mq_field_read(keys->rate, mq_rate_form.value, &plan->rate, loader->error);
        plan->arrivals = isinf(plan->rate) ? MQ_ARRIVALS_STEADY : plan->arrivals;
        return ok;
    }
    struct mq_log_wishes wishes = {
        .columns = {[MQ_LOG_SIZE] = keys->size ? MQ_NO_COLUMN : NULL,
                    [MQ_LOG_GROUP] = keys->groups ? MQ_NO_COLUMN : NULL}};
    if (!mq_load_shape(loader, keys->rate, wishes, plan)) {
        return false;
    }
    plan->arrivals = plan->shape->is_exact ? MQ_ARRIVALS_STEADY : plan->arrivals;
    if (plan->shape->group_count) {
        plan->groups = (struct mq_groups){.count = plan->shape->group_count};
    }
    return true;
}

bool mq_load_send(struct mq_loader *loader, const struct mq_node *node,
                  const struct mq_node *defaults, bool is_request, struct mq_send_plan *plan)
{
    const struct mq_field *fields = (is_request ? mq_request_form : mq_send_form).keys;
    struct send_keys keys = {.plan = {.messages = MQ_NEVER,
                                      .for_ns = MQ_NEVER,
                                      .rate = INFINITY,
                                      .burst = 10,
                                      .size.first = 100,
                                      .sharers = 1,
                                      .window = 100,
                                      .persistent = true,
                                      .confirm = true,
                                      .timeout_ns = 10 * MQ_SECOND}};
    if (!mq_node_expect(node, MQ_NODE_MAP, is_request ? "request" : "send", loader->error) ||
        !mq_fields_read(defaults, fields, &keys, loader->error) ||
        !mq_fields_read(node, fields, &keys, loader->error)) {
        return false;
    }
    *plan = keys.plan;
    if (!load_traffic(loader, &keys, plan)) {
        return false;
    }
    if (plan->close_groups > 0 && !plan->groups.count && mq_node_get(node, "close_groups")) {
        return MQ_NODE_FAIL(mq_node_get(node, "close_groups"), loader->error,
                            "there are no groups to close; add groups: 10, say");
    }
    if (!load_place(loader, node, "to", keys.to, true, &plan->to) ||
        !load_priorities(loader, keys.priority, plan) ||
        (keys.properties && !load_properties(loader, keys.properties, plan))) {
        return false;
    }
    return !keys.reply_to || mq_node_is_empty(keys.reply_to) ||
           strcmp(keys.reply_to->text, "temporary") == 0 ||
           load_place(loader, node, "reply_to", keys.reply_to, true, &plan->reply_to);
}

static bool load_selector(struct mq_loader *loader, const struct mq_node *node,
                          struct mq_receive_plan *plan)
{
    if (!mq_node_expect(node, MQ_NODE_TEXT, "selector", loader->error)) {
        return false;
    }
    struct mq_slice text = mq_slice_trim(mq_slice_of(node->text));
    if (!text.size || mq_node_is_empty(node)) {
        return true;
    }
    struct mq_selector *selector = mq_selector_new(text, true, loader->error);
    if (!selector) {
        mq_node_locate(node, loader->error);
        return false;
    }
    mq_selector_free(selector);
    plan->selector = mq_document_keep(&loader->scenario->document, mq_slice_copy(text));
    return true;
}

static bool load_onward_size(struct mq_loader *loader, const struct mq_node *node,
                             struct mq_receive_plan *plan)
{
    if (!load_size(loader, node, &plan->size)) {
        return false;
    }
    plan->size_bytes = node ? llround(mq_distribution_mean(&plan->size)) : -1;
    return true;
}

bool mq_load_receive(struct mq_loader *loader, const struct mq_node *node,
                     const struct mq_node *defaults, bool is_reply, struct mq_receive_plan *plan)
{
    const struct mq_field *fields = (is_reply ? mq_reply_form : mq_receive_form).keys;
    struct receive_keys keys = {.plan = {.prefetch = 100}};
    static const struct mq_field work = {.key = "work", .type = MQ_FIELD_DURATION};
    if (!mq_node_expect(node, MQ_NODE_MAP, is_reply ? "reply" : "receive", loader->error) ||
        !mq_fields_read(defaults, fields, &keys, loader->error) ||
        !mq_fields_read(node, fields, &keys, loader->error)) {
        return false;
    }
    *plan = keys.plan;
    if (!load_place(loader, node, "from", keys.from, false, &plan->from) ||
        !load_onward_size(loader, keys.size, plan) ||
        (keys.work && !mq_distribution_read(&plan->work, keys.work, &work, 0,
                                            &loader->scenario->document, loader->error)) ||
        (keys.selector && !load_selector(loader, keys.selector, plan))) {
        return false;
    }
    bool is_topic = loader->scenario->places.items[plan->from].address.kind == MQ_ADDRESS_TOPIC;
    const char *misplaced = is_topic ? "exclusive" : "durable";
    bool *flag = is_topic ? &plan->exclusive : &plan->durable;
    if (*flag && mq_node_get(node, misplaced)) {
        return MQ_NODE_FAIL(mq_node_get(node, misplaced), loader->error, "%s",
                            is_topic ? "only a queue can have an exclusive consumer; every "
                                       "subscriber of a topic gets its own copy"
                                     : "only a subscription to a topic can be durable; a queue "
                                       "keeps its messages anyway");
    }
    *flag = false; /* a default applies where it can */
    return true;
}

bool mq_load_forward(struct mq_loader *loader, const struct mq_node *node,
                     const struct mq_node *defaults, struct mq_receive_plan *plan)
{
    struct receive_keys keys = {.plan = *plan};
    if (!mq_node_expect(node, MQ_NODE_MAP, "forward", loader->error) ||
        !mq_fields_read(defaults, forward_fields, &keys, loader->error) ||
        !mq_fields_read(node, forward_fields, &keys, loader->error)) {
        return false;
    }
    *plan = keys.plan;
    return load_onward_size(loader, keys.size, plan) &&
           load_place(loader, node, "to", keys.to, true, &plan->forward_to);
}
