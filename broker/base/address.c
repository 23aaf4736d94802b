#include "broker/base/address.h"

static const char *const prefixes[MQ_ADDRESS_KINDS] = {"", "queue://", "topic://", "temp-queue://",
                                                       "temp-topic://"};

static const char *fault_of(struct mq_slice name, bool may_be_pattern)
{
    if (!name.data || name.size == 0 || name.size > MQ_NAME_BYTES_MAX) {
        return "a name needs 1 to 1024 bytes";
    }
    return may_be_pattern || !mq_name_is_pattern(name) ? NULL : "wildcards are only for receiving";
}

const char *mq_address_name_fault(struct mq_slice name)
{
    const char *fault = fault_of(name, false);
    return fault || !memchr(name.data, ',', name.size) ? fault
                                                       : "a list of names is not possible here";
}

const char *mq_address_prefix(enum mq_address_kind kind)
{
    return prefixes[kind];
}

struct mq_address mq_address_parse(struct mq_slice text, enum mq_address_kind otherwise)
{
    for (enum mq_address_kind kind = MQ_ADDRESS_QUEUE; kind <= MQ_ADDRESS_TEMPORARY_TOPIC; kind++) {
        if (mq_slice_take(&text, mq_slice_of(prefixes[kind]))) {
            return (struct mq_address){kind, text};
        }
    }
    return (struct mq_address){otherwise, text};
}

bool mq_addresses_next(struct mq_addresses *addresses, struct mq_address *address)
{
    if (!addresses->rest.name.data) {
        return false;
    }
    *address = addresses->rest;
    if (addresses->is_list) {
        *address = mq_address_parse(mq_slice_trim(mq_slice_split(&addresses->rest.name, ',')),
                                    address->kind);
    } else {
        addresses->rest.name.data = NULL;
    }
    return true;
}

const char *mq_addresses_fault(struct mq_addresses addresses, bool may_be_patterns)
{
    const char *fault = addresses.rest.name.data ? NULL : "there is no name";
    struct mq_address address;
    for (int count = 1; !fault && mq_addresses_next(&addresses, &address); count++) {
        fault = count > MQ_LISTED_MAX
                    ? "a list may name 256 destinations"
                    : fault_of(address.name, may_be_patterns && !mq_address_is_temporary(address));
    }
    return fault;
}

bool mq_name_is_pattern(struct mq_slice name)
{
    for (size_t i = 0; i < name.size; i++) {
        if ((name.data[i] == '*' || name.data[i] == '>') && (i == 0 || name.data[i - 1] == '.') &&
            (i + 1 == name.size || name.data[i + 1] == '.')) {
            return true;
        }
    }
    return false;
}

bool mq_name_is_reserved(struct mq_slice name)
{
    return mq_slice_take(&name, MQ_SLICE("$")) ||
           mq_slice_take(&name, MQ_SLICE(MQ_ADVISORY_PREFIX));
}

/* GCC 12, given a literal name, warns of a read on a path that cannot be taken. */
__attribute__((noinline)) bool mq_name_covers(struct mq_slice pattern, struct mq_slice other)
{
    if (!pattern.data || !other.data) {
        return false;
    }
    /* As a name, `other` has a level `>` that only a `>` in the pattern, there or earlier, may
     * match. */
    struct mq_slice wanted = pattern;
    for (struct mq_slice rest = other; rest.data && wanted.data;) {
        struct mq_slice level = mq_slice_split(&wanted, '.');
        if (mq_level_is(level, '>')) {
            break;
        }
        if (mq_level_is(mq_slice_split(&rest, '.'), '>')) {
            return false;
        }
    }
    /* `ActiveMQ.>` reaches the advisories, although it is not their name. */
    struct mq_slice levels = other;
    bool reaches_reserved = mq_slice_take(&levels, MQ_SLICE("ActiveMQ.")) &&
                            mq_name_is_pattern(mq_slice_split(&levels, '.'));
    return mq_name_matches(pattern, other) &&
           (!reaches_reserved || mq_slice_starts(pattern, MQ_SLICE("ActiveMQ.")));
}

bool mq_name_matches(struct mq_slice pattern, struct mq_slice name)
{
    for (bool wild = !mq_name_is_reserved(name); pattern.data; wild = true) {
        struct mq_slice wanted = mq_slice_split(&pattern, '.');
        if (wild && mq_level_is(wanted, '>')) {
            return true;
        }
        if (!name.data || !(mq_slice_equal(mq_slice_split(&name, '.'), wanted) ||
                            (wild && mq_level_is(wanted, '*')))) {
            return false;
        }
    }
    return !name.data;
}
