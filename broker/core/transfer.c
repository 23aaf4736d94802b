#include "broker/core/transfer.h"

#include "broker/core/page.h"
#include "broker/core/route.h"
#include "broker/core/send.h"
#include "broker/core/topic.h"

#define FROM "dlqFrom"
#define CLIENT "dlqClientId"
#define SUBSCRIPTION "dlqSubscription"

static void put_from(struct mq_buffer *properties, struct mq_address address)
{
    struct mq_buffer text = {0};
    mq_address_put(&text, address);
    mq_properties_add_text(properties, FROM, mq_buffer_slice(&text));
    mq_buffer_fini(&text);
}

void mq_transfer_put_marks(struct mq_buffer *properties, const struct mq_entry *entry,
                           struct mq_slice cause)
{
    const struct mq_message *message = entry->message;
    const struct mq_queue *queue = mq_entry_queue(entry);
    mq_properties_add_text(properties, MQ_DEAD_LETTER_CAUSE, cause);
    if (message->head.expires_ms) {
        mq_properties_add(properties, MQ_SLICE(MQ_ORIGINAL_EXPIRATION),
                          mq_value_long(message->head.expires_ms));
    }
    /* A copy's original destination is its list or virtual topic. And a sender must not be able to
     * choose where a retry leads: of two properties with one name, the first counts. */
    if (mq_message_part(message, MQ_PART_ORIGINAL_DESTINATION).size ||
        mq_properties_find(mq_message_part(message, MQ_PART_PROPERTIES), MQ_SLICE(FROM)).type) {
        put_from(properties, mq_message_address(message, MQ_PART_DESTINATION));
    }
    if (queue->role == MQ_QUEUE_DURABLE) {
        struct mq_topic_terms terms = mq_durable_terms(mq_buffer_slice(&queue->terms));
        mq_properties_add_text(properties, CLIENT, terms.client_id);
        mq_properties_add_text(properties, SUBSCRIPTION, terms.name);
    }
}

struct mq_address mq_transfer_way_back(const struct mq_message *message)
{
    struct mq_slice properties = mq_message_part(message, MQ_PART_PROPERTIES);
    struct mq_slice from = mq_properties_text(properties, FROM);
    struct mq_address original = mq_message_address(message, MQ_PART_ORIGINAL_DESTINATION);
    if (!original.name.size || !mq_properties_text(properties, MQ_DEAD_LETTER_CAUSE).data) {
        return (struct mq_address){0};
    }
    return from.data ? mq_address_parse(from, MQ_ADDRESS_NONE) : original;
}

/* To the draft's destination, or only to `subscription` if that is not NULL. */
static enum mq_admission transfer(struct mq_entry *entry, struct mq_draft *draft,
                                  struct mq_queue *subscription, struct mq_error *error)
{
    struct mq_core *core = mq_entry_queue(entry)->core;
    draft->head.literal = true;
    draft->head.retain = false;
    enum mq_admission admission = mq_admit(core, draft, error);
    /* One that was not paged out only takes its own place, which a full broker must allow. */
    if (admission != MQ_ADMITTED && (admission != MQ_WAIT_FOR_MEMORY || entry->page->bundle)) {
        return admission;
    }
    struct mq_message *message = mq_message_new(draft, &core->budget);
    if (subscription) {
        mq_route_replace(entry, NULL, 0);
        message->position = core->changed_position;
        mq_route_to(subscription, message);
        mq_message_unref(message, &core->budget);
    } else {
        mq_route_replace(entry, &message, 1);
    }
    return MQ_ADMITTED;
}

enum mq_admission mq_transfer_move(struct mq_entry *entry, struct mq_slice queue_name,
                                   struct mq_error *error)
{
    struct mq_draft draft = mq_message_draft(entry->message);
    mq_draft_set_address(&draft, MQ_PART_DESTINATION,
                         (struct mq_address){MQ_ADDRESS_QUEUE, queue_name});
    return transfer(entry, &draft, NULL, error);
}

static bool is_mark(struct mq_slice name)
{
    static const char *const marks[] = {MQ_DEAD_LETTER_CAUSE, MQ_ORIGINAL_EXPIRATION, FROM, CLIENT,
                                        SUBSCRIPTION};
    bool found = false;
    for (size_t i = 0; i < MQ_COUNT(marks); i++) {
        found |= mq_slice_equal(name, mq_slice_of(marks[i]));
    }
    return found;
}

static bool follows(const struct mq_queue *subscription, struct mq_slice topic)
{
    struct mq_addresses topics = mq_durable_terms(mq_buffer_slice(&subscription->terms)).topics;
    for (struct mq_address one; mq_addresses_next(&topics, &one);) {
        if (mq_name_matches(one.name, topic)) {
            return true;
        }
    }
    return false;
}

/* Sets `*subscription` if the message died in a durable one. */
static bool check_way_back(const struct mq_entry *entry, struct mq_address to,
                           struct mq_queue **subscription, struct mq_error *error)
{
    struct mq_queue *queue = mq_entry_queue(entry);
    struct mq_slice properties = mq_message_part(entry->message, MQ_PART_PROPERTIES);
    struct mq_slice name = mq_properties_text(properties, SUBSCRIPTION);
    const struct mq_destination *destination = mq_destination_find(queue->core, to);
    if (mq_address_is_temporary(to) && !destination) {
        return MQ_REFUSE(error, IN_USE, "the temporary destination that it came from has gone");
    }
    if (destination && destination == queue->destination) {
        return MQ_REFUSE(error, IN_USE, "it already is in the queue that it came from");
    }
    if (to.kind != MQ_ADDRESS_TOPIC || !name.size) {
        return true;
    }
    *subscription = mq_durable_find(queue->core, mq_properties_text(properties, CLIENT), name);
    return (*subscription && follows(*subscription, to.name)) ||
           MQ_REFUSE(error, IN_USE, "the durable subscription '%.*s' that it came from has gone",
                     MQ_SHOW(name));
}

enum mq_admission mq_transfer_retry(struct mq_entry *entry, const struct mq_user *user,
                                    struct mq_error *error)
{
    struct mq_address to = mq_transfer_way_back(entry->message);
    struct mq_queue *subscription = NULL;
    if (!to.kind) {
        mq_error_set(error, "this message is not a dead letter");
        return MQ_REFUSED;
    }
    if (!mq_send_check(user, mq_addresses_of(to, true), error) ||
        !check_way_back(entry, to, &subscription, error)) {
        return MQ_REFUSED;
    }
    struct mq_draft draft = mq_message_draft(entry->message);
    struct mq_address original = mq_draft_address(&draft, MQ_PART_ORIGINAL_DESTINATION);
    if (original.kind == to.kind && mq_slice_equal(original.name, to.name)) {
        mq_draft_set_address(&draft, MQ_PART_ORIGINAL_DESTINATION, (struct mq_address){0});
    }
    mq_draft_set_address(&draft, MQ_PART_DESTINATION, to);
    struct mq_buffer properties = {0};
    struct mq_slice name;
    for (struct mq_value value;
         mq_properties_next(&draft.parts[MQ_PART_PROPERTIES], &name, &value);) {
        if (!is_mark(name)) {
            mq_properties_add(&properties, name, value);
        }
    }
    draft.parts[MQ_PART_PROPERTIES] = mq_buffer_slice(&properties);
    enum mq_admission admission = transfer(entry, &draft, subscription, error);
    mq_buffer_fini(&properties);
    return admission;
}
