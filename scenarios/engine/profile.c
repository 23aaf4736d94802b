#include "scenarios/engine/profile.h"

#include "broker/base/fields.h"

struct profile_keys {
    struct mq_broker_profile profile;
    const struct mq_node *lacks, *protocols[MQ_PROTOCOL_COUNT];
};

struct protocol_keys {
    struct mq_conventions conventions;
    const struct mq_node *lacks;
};

static const struct mq_field profile_fields[] = {
    {MQ_FIELD("name", TEXT, struct profile_keys, profile.name), .required = true},
    {MQ_FIELD("greeting", NODE, struct profile_keys, profile.greetings)},
    {MQ_FIELD("dead_letters", TEXT, struct profile_keys, profile.dead_letters)},
    {MQ_FIELD("lacks", NODE, struct profile_keys, lacks)},
    {MQ_FIELD("stomp", NODE, struct profile_keys, protocols[MQ_PROTOCOL_STOMP])},
    {MQ_FIELD("openwire", NODE, struct profile_keys, protocols[MQ_PROTOCOL_OPENWIRE])},
    {MQ_FIELD("mqtt", NODE, struct profile_keys, protocols[MQ_PROTOCOL_MQTT])},
    {MQ_FIELD("amqp", NODE, struct profile_keys, protocols[MQ_PROTOCOL_AMQP])},
    {MQ_FIELD("rest", NODE, struct profile_keys, protocols[MQ_PROTOCOL_REST])},
    {0},
};

#define HEADER(name) MQ_FIELD(#name, TEXT, struct protocol_keys, conventions.headers.name)

static const struct mq_field other_fields[] = {
    {MQ_FIELD("lacks", NODE, struct protocol_keys, lacks)},
    {0},
};

static const struct mq_field amqp_fields[] = {
    {MQ_FIELD("queue", TEXT, struct protocol_keys, conventions.queue)},
    {MQ_FIELD("topic", TEXT, struct protocol_keys, conventions.topic)},
    {MQ_FIELD("confirms_acks", FLAG, struct protocol_keys, conventions.confirms_acks)},
    {MQ_FIELD("counts_deliveries", FLAG, struct protocol_keys, conventions.counts_deliveries)},
    {MQ_FIELD("lacks", NODE, struct protocol_keys, lacks)},
    {0},
};

static const struct mq_field stomp_fields[] = {
    {HEADER(prefetch)},
    {HEADER(selector)},
    {HEADER(durable)},
    {HEADER(exclusive)},
    {HEADER(consumer_priority)},
    {HEADER(group)},
    {HEADER(close_group)},
    {HEADER(delay)},
    {HEADER(resend_id)},
    {HEADER(reject)},
    {MQ_FIELD("leave_before_deleting", FLAG, struct protocol_keys,
              conventions.leaves_before_deleting)},
    {MQ_FIELD("queue", TEXT, struct protocol_keys, conventions.queue)},
    {MQ_FIELD("topic", TEXT, struct protocol_keys, conventions.topic)},
    {MQ_FIELD("lacks", NODE, struct protocol_keys, lacks)},
    {0},
};

static bool read_lacks(const struct mq_node *node, mq_abilities *lacks, struct mq_error *error)
{
    for (size_t i = 0; i < mq_node_count(node); i++) {
        int ability = mq_node_choose(mq_node_at(node, i), mq_ability_names, "ability", error);
        if (ability < 0) {
            return false;
        }
        *lacks |= UINT32_C(1) << ability;
    }
    return true;
}

bool mq_broker_profiles_add(struct mq_broker_profiles *profiles, const char *path,
                            struct mq_error *error)
{
    const struct mq_node *root = mq_document_load(&profiles->document, path, error);
    struct profile_keys keys = {0};
    if (!root || !mq_node_expect(root, MQ_NODE_MAP, "a broker's profile", error) ||
        !mq_fields_read(root, profile_fields, &keys, error)) {
        return false;
    }
    for (int protocol = 0; protocol < MQ_PROTOCOL_COUNT; protocol++) {
        struct protocol_keys own = {.conventions = mq_usual_conventions(protocol)};
        const struct mq_field *fields = protocol == MQ_PROTOCOL_STOMP  ? stomp_fields
                                        : protocol == MQ_PROTOCOL_AMQP ? amqp_fields
                                                                       : other_fields;
        if (!mq_fields_read(keys.protocols[protocol], fields, &own, error) ||
            !read_lacks(keys.lacks, &own.conventions.lacks, error) ||
            !read_lacks(own.lacks, &own.conventions.lacks, error)) {
            return false;
        }
        keys.profile.conventions[protocol] = own.conventions;
    }
    MQ_PUSH(profiles->all) = keys.profile;
    return true;
}

const struct mq_broker_profile *mq_broker_profiles_pick(const struct mq_broker_profiles *profiles,
                                                        struct mq_slice greeting)
{
    if (profiles->last_is_chosen) {
        return &MQ_LAST(profiles->all);
    }
    MQ_EACH(profile, profiles->all)
    {
        for (size_t i = 0; i < mq_node_count(profile->greetings); i++) {
            if (mq_slice_equal_ignoring_case(greeting, mq_node_at(profile->greetings, i)->text)) {
                return profile;
            }
        }
    }
    return NULL;
}

void mq_broker_profiles_fini(struct mq_broker_profiles *profiles)
{
    MQ_RELEASE(profiles->all);
    mq_document_fini(&profiles->document);
}
