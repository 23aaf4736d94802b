#include "broker/core/rights.h"

#include "broker/core/destination.h"
#include "broker/core/schedule.h"

/* A JMS client cannot reply without these. */
static bool is_public(struct mq_address address)
{
    return address.kind == MQ_ADDRESS_TOPIC &&
           mq_slice_take(&address.name, MQ_SLICE(MQ_ADVISORY_PREFIX)) &&
           (mq_slice_equal(address.name, MQ_SLICE("TempQueue")) ||
            mq_slice_equal(address.name, MQ_SLICE("TempTopic")));
}

static bool demand(const struct mq_user *user, enum mq_right right, struct mq_address address,
                   struct mq_error *error)
{
    static const char *const verbs[MQ_RIGHTS] = {"read", "write to", "administer"};
    struct mq_slice name = mq_user_name(user).size ? mq_user_name(user) : MQ_SLICE("anonymous");
    return mq_user_may(user, right, address) || (right == MQ_RIGHT_READ && is_public(address)) ||
           (error &&
            MQ_REFUSE(error, FORBIDDEN, "the user '%.*s' may not %s %s%.*s", MQ_SHOW(name),
                      verbs[right], mq_address_prefix(address.kind), MQ_SHOW(address.name)));
}

bool mq_rights_check(const struct mq_user *user, enum mq_right right, struct mq_addresses addresses,
                     struct mq_error *error)
{
    for (struct mq_address address; !user->unlimited && mq_addresses_next(&addresses, &address);) {
        /* The scheduler shows and removes everyone's messages. */
        bool manages = address.kind == MQ_ADDRESS_TOPIC &&
                       mq_slice_equal(address.name, MQ_SLICE(MQ_SCHEDULER_TOPIC));
        /* Naming such a queue is what gets it a copy of the topic. */
        struct mq_address copied = {MQ_ADDRESS_TOPIC, mq_destination_virtual_topic(address.name)};
        if (!demand(user, manages ? MQ_RIGHT_ADMIN : right, address, error) ||
            (address.kind == MQ_ADDRESS_QUEUE && copied.name.data && right != MQ_RIGHT_WRITE &&
             !demand(user, MQ_RIGHT_READ, copied, error))) {
            return false;
        }
    }
    return true;
}
