#include "broker/core/rights.h"

#include "broker/core/destination.h"
#include "broker/core/schedule.h"

/* Hashing holds up the loop, so it is done only until a user's password has matched once, and for
 * wrong ones this often: a burst, then one a second. */
enum { ATTEMPTS_BURST = 10 };

struct login {
    struct mq_map_node in_map; /* by user name */
    bool matched;
    unsigned char digest[MQ_PASSWORD_HASH_BYTES];
    int64_t spent_until_ns;
};

static bool has_password(struct mq_core *core, const struct mq_user *user, struct mq_slice plain)
{
    struct login *login = mq_map_obtain(&core->logins, mq_user_name(user), sizeof *login);
    if (login->matched) {
        return mq_password_has_digest(&user->password, plain, login->digest);
    }
    int64_t now_ns = mq_env_now_ns(core->env);
    if (!user->password.cost || login->spent_until_ns > now_ns + ATTEMPTS_BURST * MQ_SECOND) {
        return false;
    }
    login->spent_until_ns = MQ_MAX(login->spent_until_ns, now_ns) + MQ_SECOND;
    login->matched = mq_password_matches(&user->password, plain);
    mq_password_digest(&user->password, plain, login->digest);
    return login->matched;
}

const struct mq_user *mq_rights_log_in(struct mq_core *core,
                                       const struct mq_credentials *credentials,
                                       struct mq_error *error)
{
    const struct mq_users *users = &core->settings->users;
    const struct mq_user *certified =
        credentials->certified_name
            ? mq_map_find(&users->named, mq_slice_of(credentials->certified_name))
            : NULL;
    const struct mq_user *named =
        credentials->user.size ? mq_map_find(&users->named, credentials->user) : NULL;
    if (certified && certified->by_certificate && (!credentials->user.size || named == certified)) {
        return certified;
    }
    if (named && has_password(core, named, credentials->password)) {
        return named;
    }
    if (!users->named.head || (users->admits_anonymous && !credentials->user.size)) {
        return &users->anonymous;
    }
    /* An unknown name is not repeated: it may be a password in the wrong field. */
    (void)MQ_REFUSE(error, BAD_LOGIN,
                    credentials->user.size ? "the user name or the password is wrong"
                                           : "this broker needs a user name and a password");
    return NULL;
}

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
