/* A user's wrong passwords are looked at in a burst, then one a second; in between, no password is,
 * or the answer would tell a guesser as much. Each host that the user has logged in from has an
 * allowance of its own, so that guesses from elsewhere do not lock it out. */
#include "broker/core/login.h"

enum { GUESSES_BURST = 10, KNOWN_HOSTS_MAX = 100000 };

struct allowance {
    int64_t spent_until_ns;
    /* A client that keeps trying an outdated password learns nothing, and is charged once. */
    unsigned char last_wrong[MQ_PASSWORD_HASH_BYTES];
};

struct login {
    struct mq_map_node in_map; /* by user name; a known host's by the name, NUL and the host */
    struct allowance allowance;
    /* Hashing holds up the loop, so after one match a quick digest is compared instead. */
    bool matched;
    unsigned char right[MQ_PASSWORD_HASH_BYTES];
};

enum verdict { RIGHT, WRONG, NOT_LOOKED_AT };

static enum verdict judge(struct login *login, struct allowance *allowance, int64_t now_ns,
                          const struct mq_password *password, struct mq_slice plain)
{
    if (allowance->spent_until_ns >= now_ns + GUESSES_BURST * MQ_SECOND) {
        return NOT_LOOKED_AT;
    }
    if (login->matched && mq_password_has_digest(password, plain, login->right)) {
        return RIGHT;
    }
    if (mq_password_has_digest(password, plain, allowance->last_wrong)) {
        return WRONG;
    }
    if (!login->matched && mq_password_matches(password, plain)) {
        login->matched = true;
        mq_password_digest(password, plain, login->right);
        return RIGHT;
    }
    allowance->spent_until_ns = MQ_MAX(allowance->spent_until_ns, now_ns) + MQ_SECOND;
    mq_password_digest(password, plain, allowance->last_wrong);
    return WRONG;
}

static enum verdict try_password(struct mq_core *core, const struct mq_user *user,
                                 const struct mq_credentials *credentials)
{
    struct mq_buffer key = {0};
    mq_buffer_add_slice(&key, mq_user_name(user));
    mq_buffer_add_byte(&key, '\0');
    mq_buffer_add_slice(&key, credentials->host);
    struct login *login = mq_map_obtain(&core->logins, mq_user_name(user), sizeof *login);
    struct login *known = mq_map_find(&core->logins, mq_buffer_slice(&key));
    enum verdict verdict = judge(login, known ? &known->allowance : &login->allowance,
                                 mq_env_now_ns(core->env), &user->password, credentials->password);
    if (verdict == RIGHT && !known && mq_map_count(&core->logins) < KNOWN_HOSTS_MAX) {
        mq_map_insert(&core->logins, mq_buffer_slice(&key), sizeof *known);
    }
    mq_buffer_fini(&key);
    return verdict;
}

const struct mq_user *mq_log_in(struct mq_core *core, const struct mq_credentials *credentials,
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
    enum verdict verdict =
        named && named->password.cost ? try_password(core, named, credentials) : WRONG;
    if (verdict == RIGHT) {
        return named;
    }
    if (!users->named.head || (users->admits_anonymous && !credentials->user.size)) {
        return &users->anonymous;
    }
    /* An unknown name is not repeated: it may be a password in the wrong field. */
    const char *reason = credentials->user.size ? "the user name or the password is wrong"
                                                : "this broker needs a user name and a password";
    (void)MQ_REFUSE(error, BAD_LOGIN, "%s",
                    verdict == WRONG ? reason : "too many wrong passwords; try again in a second");
    return NULL;
}
