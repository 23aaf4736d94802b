/* A durable subscription is stored as its terms, in the packed form of properties. Its record's id
 * is the holder id of its copies. */
#include "broker/core/topic.h"

#include "broker/core/abroad.h"
#include "broker/core/filter.h"
#include "broker/selector/selector.h"

static struct mq_buffer durable_key(struct mq_slice client_id, struct mq_slice name)
{
    struct mq_buffer key = {0};
    mq_properties_add(&key, client_id, mq_value_text(name));
    return key;
}

static struct mq_buffer pack_terms(const struct mq_topic_terms *terms)
{
    struct mq_buffer packed = {0};
    mq_properties_add_text(&packed, "client", terms->client_id);
    mq_properties_add_text(&packed, "name", terms->name);
    mq_properties_add_text(&packed, "topic", terms->topics.rest.name);
    if (terms->topics.rest.kind != MQ_ADDRESS_TOPIC) {
        mq_properties_add(&packed, MQ_SLICE("kind"), mq_value_long(terms->topics.rest.kind));
    }
    if (terms->topics.is_list) {
        mq_properties_add(&packed, MQ_SLICE("list"), mq_value_boolean(true));
    }
    if (terms->no_local) {
        mq_properties_add(&packed, MQ_SLICE("no_local"), mq_value_boolean(true));
    }
    if (terms->selector.size) {
        mq_properties_add_text(&packed, "selector", terms->selector);
        mq_properties_add(&packed, MQ_SLICE("convert"), mq_value_boolean(terms->convert_text));
    }
    return packed;
}

struct mq_topic_terms mq_durable_terms(struct mq_slice packed)
{
    enum mq_address_kind kind = (enum mq_address_kind)mq_properties_integer(packed, "kind");
    return (struct mq_topic_terms){
        .topics = {{kind ? kind : MQ_ADDRESS_TOPIC, mq_properties_text(packed, "topic")},
                   mq_properties_integer(packed, "list")},
        .selector = mq_properties_text(packed, "selector"),
        .convert_text = mq_properties_integer(packed, "convert"),
        .no_local = mq_properties_integer(packed, "no_local"),
        .client_id = mq_properties_text(packed, "client"),
        .name = mq_properties_text(packed, "name"),
    };
}

struct mq_queue *mq_durable_find(struct mq_core *core, struct mq_slice client_id,
                                 struct mq_slice name)
{
    struct mq_buffer key = durable_key(client_id, name);
    struct mq_queue *subscription = mq_map_find(&core->durables, mq_buffer_slice(&key));
    mq_buffer_fini(&key);
    return subscription;
}

bool mq_durable_check_rights(const struct mq_queue *subscription, const struct mq_session *session,
                             struct mq_error *error)
{
    return mq_rights_check(session->user, MQ_RIGHT_READ,
                           mq_durable_terms(mq_buffer_slice(&subscription->terms)).topics, error);
}

static void bind_topics(struct mq_queue *subscription, struct mq_addresses topics)
{
    struct mq_core *core = subscription->core;
    size_t count = 0;
    struct mq_address topic;
    for (struct mq_addresses rest = topics; mq_addresses_next(&rest, &topic);) {
        count++;
    }
    subscription->sources = mq_alloc(count * sizeof *subscription->sources);
    while (mq_addresses_next(&topics, &topic)) {
        if (mq_address_is_topic(topic)) {
            struct mq_source *source = &subscription->sources[subscription->source_count++];
            source->topic = mq_destination_use(core, topic);
            mq_tree_bind(topic.kind == MQ_ADDRESS_TOPIC ? &core->subscriptions
                                                        : &core->temporary_subscriptions,
                         topic.name, &source->binding, subscription, &core->budget);
            /* A JMS client must hear of a temporary queue before a request names it. */
            subscription->urgent |= mq_slice_take(&topic.name, MQ_SLICE(MQ_ADVISORY_PREFIX));
        }
    }
}

/* NULL for a bad selector. */
static struct mq_queue *attach(struct mq_core *core, const struct mq_topic_terms *terms,
                               struct mq_error *error)
{
    struct mq_selector *filter =
        terms->selector.size ? mq_selector_new(terms->selector, terms->convert_text, error) : NULL;
    if (terms->selector.size && !filter) {
        return NULL;
    }
    struct mq_buffer key = durable_key(terms->client_id, terms->name);
    struct mq_queue *subscription = mq_queue_new(
        core, terms->name.size ? MQ_QUEUE_DURABLE : MQ_QUEUE_SUBSCRIPTION, mq_buffer_slice(&key));
    mq_buffer_fini(&key);
    subscription->terms = pack_terms(terms);
    subscription->terms_bytes =
        (int64_t)subscription->terms.size + mq_selector_cost_bytes(terms->selector);
    core->budget.used_bytes += subscription->terms_bytes;
    if (terms->name.size) {
        mq_claim_begin(subscription);
    }
    subscription->filter = filter;
    subscription->no_local = terms->no_local;
    bind_topics(subscription, terms->topics);
    return subscription;
}

static bool has_terms(const struct mq_queue *subscription, const struct mq_topic_terms *terms)
{
    struct mq_topic_terms old = mq_durable_terms(mq_buffer_slice(&subscription->terms));
    return mq_slice_equal(old.topics.rest.name, terms->topics.rest.name) &&
           mq_slice_equal(old.selector, terms->selector) && old.no_local == terms->no_local;
}

struct mq_queue *mq_topic_subscribe(struct mq_session *session, const struct mq_topic_terms *terms,
                                    bool *is_new, struct mq_error *error)
{
    struct mq_core *core = session->core;
    struct mq_queue *old =
        terms->name.size ? mq_durable_find(core, terms->client_id, terms->name) : NULL;
    if (old && mq_claim_recall(old)) {
        (void)MQ_REFUSE(error, IN_USE, "the durable subscription '%.*s' is in use",
                        MQ_SHOW(terms->name));
        return NULL;
    }
    if (old && !mq_durable_check_rights(old, session, error)) {
        return NULL;
    }
    *is_new = !old || !has_terms(old, terms);
    if (!*is_new) {
        return old;
    }
    if (old) {
        mq_env_log(core->env,
                   "durable subscription '%.*s' changed its topic or selector; %zu waiting "
                   "messages are discarded",
                   MQ_SHOW(terms->name), (size_t)old->backlog.count);
        mq_queue_destroy(old);
    }
    struct mq_queue *subscription = attach(core, terms, error);
    if (subscription && terms->name.size) {
        subscription->record =
            mq_core_put(core, MQ_RECORD_SUBSCRIPTION, mq_buffer_slice(&subscription->terms), 0);
    } else if (subscription) {
        subscription->subscriber = session;
    }
    return subscription;
}

static bool is_own(const struct mq_queue *subscription, const struct mq_session *publisher)
{
    if (subscription->subscriber) {
        return subscription->subscriber == publisher;
    }
    return mq_slice_equal(mq_properties_text(mq_buffer_slice(&subscription->terms), "client"),
                          mq_session_client_id(publisher));
}

bool mq_topic_wants(const struct mq_queue *subscription, const struct mq_message *message,
                    const struct mq_session *publisher)
{
    if (subscription->role == MQ_QUEUE_MAILBOX) {
        return subscription->taps.first || mq_filters_collect(subscription, message);
    }
    return !(subscription->no_local && publisher && is_own(subscription, publisher)) &&
           mq_message_matches(message, subscription->filter, 0);
}

bool mq_durable_restore(struct mq_core *core, struct mq_record *record, struct mq_slice payload)
{
    struct mq_topic_terms terms = mq_durable_terms(payload);
    struct mq_error error;
    bool valid = terms.name.size && !mq_addresses_fault(terms.topics, true) &&
                 !mq_durable_find(core, terms.client_id, terms.name);
    struct mq_queue *subscription = valid ? attach(core, &terms, &error) : NULL;
    if (subscription) {
        subscription->record = record;
        mq_core_note_restored(core, record, subscription);
    }
    return subscription;
}
