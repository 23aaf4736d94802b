#include "broker/network/plan.h"

#include "broker/base/fields.h"

static bool read_url(const struct mq_node *node, struct mq_url *url, struct mq_error *error)
{
    char room[sizeof url->query];
    struct mq_tls_files files;
    if (mq_url_parse(node->text, url, error) && mq_url_tls_files(url, room, &files, error) &&
        (url->protocol == MQ_PROTOCOL_OPENWIRE ||
         MQ_FAIL(error, "a link goes to an OpenWire listener, such as tcp://west:61616 or "
                        "ssl://west:61617"))) {
        return true;
    }
    mq_node_locate(node, error);
    return false;
}

static bool read_dial(const struct mq_node *node, struct mq_dial_plan *dial, struct mq_error *error)
{
    static const struct mq_field fields[] = {
        {MQ_FIELD("to", NODE, struct mq_dial_plan, to), .required = true},
        {MQ_FIELD("duplex", FLAG, struct mq_dial_plan, duplex)},
        {0},
    };
    if (!mq_fields_read(node, fields, dial, error)) {
        return false;
    }
    if (!mq_node_count(dial->to)) {
        return MQ_NODE_FAIL(dial->to, error, "`to` needs a URL, or a list of them");
    }
    for (size_t i = 0; i < mq_node_count(dial->to); i++) {
        if (!read_url(mq_node_at(dial->to, i), &MQ_PUSH(dial->urls), error)) {
            return false;
        }
    }
    return true;
}

bool mq_network_plan_read(struct mq_network_plan *plan, const struct mq_node *links,
                          struct mq_error *error)
{
    for (size_t i = 0; i < mq_node_count(links); i++) {
        MQ_PUSH(plan->dials) = (struct mq_dial_plan){0};
        if (!read_dial(mq_node_at(links, i), &MQ_LAST(plan->dials), error)) {
            return false;
        }
    }
    return true;
}

void mq_network_plan_fini(struct mq_network_plan *plan)
{
    MQ_EACH(dial, plan->dials)
    {
        MQ_RELEASE(dial->urls);
    }
    MQ_RELEASE(plan->dials);
}
