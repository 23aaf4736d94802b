/* A filter is stored as its terms and its key, and a share as that key. */
#include "broker/core/filter.h"

#include "broker/core/abroad.h"

static struct mq_buffer key_of(struct mq_filter_name name)
{
    struct mq_buffer key = {0};
    if (name.group.size) {
        mq_buffer_add_byte(&key, '\0');
        mq_buffer_add_slice(&key, name.group);
        mq_buffer_add_byte(&key, '\0');
    }
    mq_buffer_add_slice(&key, name.pattern);
    return key;
}

struct mq_filter_name mq_filter_name_of(struct mq_slice key)
{
    struct mq_filter_name name = {.pattern = key};
    if (mq_slice_take(&name.pattern, MQ_SLICE("\0"))) {
        name.group = mq_slice_split(&name.pattern, '\0');
    }
    return name;
}

static struct mq_addresses topics_of(struct mq_filter_name name)
{
    return mq_addresses_of((struct mq_address){MQ_ADDRESS_TOPIC, name.pattern}, true);
}

static void bind_source(struct mq_queue *queue, struct mq_source *source, struct mq_slice pattern)
{
    struct mq_core *core = queue->core;
    source->topic = mq_destination_use(core, (struct mq_address){MQ_ADDRESS_TOPIC, pattern});
    mq_tree_bind(&core->subscriptions, pattern, &source->binding, queue, &core->budget);
}

static void unbind_source(struct mq_core *core, struct mq_source *source)
{
    mq_tree_unbind(&source->binding, &core->budget);
    mq_destination_release(core, source->topic);
    source->topic = NULL;
    mq_abroad_note_demand(core);
}

static struct mq_share *obtain_share(struct mq_core *core, struct mq_slice key)
{
    struct mq_share *share = mq_map_obtain(&core->shares, key, sizeof *share);
    if (!share->queue) {
        share->queue = mq_queue_new(core, MQ_QUEUE_MAILBOX, MQ_SLICE(""));
        share->queue->share = share;
    }
    return share;
}

static void drop_unless_held(void *context, struct mq_entry *entry)
{
    (void)context;
    if (entry->state != MQ_ENTRY_HELD) {
        mq_entry_consume(entry);
    }
}

void mq_share_end_if_unused(struct mq_share *share)
{
    struct mq_core *core = share->queue->core;
    if (share->member_count) {
        return;
    }
    unbind_source(core, &share->source);
    if (share->flight_count) {
        mq_queue_discard_cold(share->queue);
        mq_backlog_each(&share->queue->backlog, drop_unless_held, NULL);
    } else {
        mq_queue_destroy(share->queue);
        mq_map_delete(&core->shares, &share->in_map);
    }
}

static struct mq_filter *add(struct mq_mailbox *mailbox, struct mq_slice key)
{
    struct mq_core *core = mailbox->queue->core;
    struct mq_filter_name name = mq_filter_name_of(key);
    struct mq_filter *filter = mq_map_insert(&mailbox->filters, key, sizeof *filter);
    core->budget.used_bytes += (int64_t)(sizeof *filter + key.size);
    if (name.group.size) {
        filter->share = obtain_share(core, key);
        if (filter->share->member_count++ == 0) {
            bind_source(filter->share->queue, &filter->share->source, name.pattern);
        }
        return filter;
    }
    bind_source(mailbox->queue, &filter->source, key);
    if (mq_name_is_pattern(key)) {
        mq_tree_bind(&mailbox->patterns, key, &filter->in_patterns, filter, &core->budget);
    }
    return filter;
}

static void set_terms(struct mq_mailbox *mailbox, struct mq_filter *filter,
                      struct mq_filter_terms terms)
{
    mailbox->reliable_count += (size_t)terms.reliable - filter->terms.reliable;
    filter->terms = terms;
}

static void forget(struct mq_mailbox *mailbox, struct mq_filter *filter)
{
    struct mq_core *core = mailbox->queue->core;
    set_terms(mailbox, filter, (struct mq_filter_terms){0});
    unbind_source(core, &filter->source);
    mq_tree_unbind(&filter->in_patterns, &core->budget);
    core->budget.used_bytes -= (int64_t)(sizeof *filter + mq_map_key(&filter->in_map).size);
    mq_map_delete(&mailbox->filters, &filter->in_map);
}

static void start_consuming(struct mq_mailbox *mailbox, struct mq_filter *filter)
{
    if (filter->share && !filter->consumer) {
        filter->consumer = mq_consumer_on(mailbox->session, filter->share->queue, filter);
    } else if (!filter->share && !mailbox->consumer) {
        mailbox->consumer = mq_consumer_on(mailbox->session, mailbox->queue, NULL);
    }
}

static void store(struct mq_mailbox *mailbox, struct mq_filter *filter)
{
    struct mq_slice key = mq_map_key(&filter->in_map);
    struct mq_queue *shared = filter->share ? filter->share->queue : NULL;
    if (shared && !shared->record) {
        shared->record = mq_core_put(shared->core, MQ_RECORD_SHARE, key, 0);
    }
    struct mq_buffer payload = {0};
    mq_buffer_add_slice(&payload, MQ_KEY(filter->terms));
    mq_buffer_add_slice(&payload, key);
    mq_mailbox_release(mailbox, filter->record);
    filter->record = mq_mailbox_put(mailbox, MQ_RECORD_FILTER, mq_buffer_slice(&payload));
    mq_buffer_fini(&payload);
}

struct mq_filter *mq_filter_find(const struct mq_mailbox *mailbox, struct mq_filter_name name)
{
    struct mq_buffer key = key_of(name);
    struct mq_filter *filter = mq_map_find(&mailbox->filters, mq_buffer_slice(&key));
    mq_buffer_fini(&key);
    return filter;
}

bool mq_filter_set(struct mq_mailbox *mailbox, struct mq_filter_name name,
                   struct mq_filter_terms terms, struct mq_error *error)
{
    if (!mq_consumer_check(mailbox->session, topics_of(name), error) ||
        !mq_session_may_grow(mailbox->session, error)) {
        return false;
    }
    struct mq_filter *filter = mq_filter_find(mailbox, name);
    if (!filter) {
        struct mq_buffer key = key_of(name);
        filter = add(mailbox, mq_buffer_slice(&key));
        mq_buffer_fini(&key);
    }
    set_terms(mailbox, filter, terms);
    if (mailbox->queue->record) {
        store(mailbox, filter);
    }
    start_consuming(mailbox, filter);
    mq_abroad_note_demand(mailbox->queue->core);
    return true;
}

void mq_filter_remove(struct mq_mailbox *mailbox, struct mq_filter *filter)
{
    struct mq_share *share = filter->share;
    if (filter->consumer) {
        mq_consumer_close(filter->consumer, false);
    }
    mq_mailbox_release(mailbox, filter->record);
    forget(mailbox, filter);
    mailbox->has_strays = mailbox->queue->backlog.count;
    if (share) {
        share->member_count--;
        mq_share_end_if_unused(share);
    }
}

struct visitor {
    void (*visit)(void *context, const struct mq_filter *filter);
    void *context;
};

static void visit_pattern(void *context, void *filter)
{
    const struct visitor *visitor = context;
    visitor->visit(visitor->context, filter);
}

void mq_filters_match(const struct mq_mailbox *mailbox, const struct mq_message *message,
                      void (*visit)(void *context, const struct mq_filter *filter), void *context)
{
    const struct mq_filter *first = (const struct mq_filter *)mailbox->filters.head;
    if (first && !first->in_map.hh.next && !first->share && !mailbox->has_strays) {
        visit(context, first);
        return;
    }
    struct mq_slice topic = mq_message_part(message, MQ_PART_DESTINATION);
    const struct mq_filter *exact = mq_map_find(&mailbox->filters, topic);
    if (exact && !exact->share && !exact->in_patterns.link.list) {
        visit(context, exact);
    }
    mq_tree_match_name(&mailbox->patterns, topic, visit_pattern, &(struct visitor){visit, context});
}

static void note_reliable(void *any, const struct mq_filter *filter)
{
    *(bool *)any |= filter->terms.reliable;
}

bool mq_filters_collect(const struct mq_queue *queue, const struct mq_message *message)
{
    bool reliable = queue->share;
    if (message->head.persistent && queue->mailbox) {
        mq_filters_match(queue->mailbox, message, note_reliable, &reliable);
    }
    return message->head.persistent && reliable;
}

void mq_filters_resume(struct mq_mailbox *mailbox)
{
    MQ_MAP_EACH(struct mq_filter, filter, &mailbox->filters)
    {
        struct mq_error error;
        if (mq_consumer_check(mailbox->session,
                              topics_of(mq_filter_name_of(mq_map_key(&filter->in_map))), &error)) {
            start_consuming(mailbox, filter);
        } else {
            mq_env_log(mailbox->queue->core->env, "removed a subscription: %s", error.message);
            mq_filter_remove(mailbox, filter);
        }
    }
    if (!mailbox->consumer && mailbox->queue->backlog.count) { /* to be rid of the strays */
        mailbox->consumer = mq_consumer_on(mailbox->session, mailbox->queue, NULL);
    }
}

bool mq_filter_restore(struct mq_mailbox *mailbox, struct mq_record *record,
                       struct mq_slice payload)
{
    struct mq_filter_terms terms;
    if (payload.size <= sizeof terms) {
        return false;
    }
    memcpy(&terms, payload.data, sizeof terms);
    struct mq_slice key = mq_slice_from(payload, sizeof terms);
    struct mq_filter_name name = mq_filter_name_of(key);
    if (mq_addresses_fault(topics_of(name), true) || mq_map_find(&mailbox->filters, key) ||
        (name.group.data && !mq_map_find(&mailbox->queue->core->shares, key))) {
        return false;
    }
    struct mq_filter *filter = add(mailbox, key);
    filter->record = record;
    set_terms(mailbox, filter, terms);
    return true;
}

bool mq_share_restore(struct mq_core *core, struct mq_record *record, struct mq_slice payload)
{
    if (!mq_filter_name_of(payload).group.size || mq_map_find(&core->shares, payload)) {
        return false;
    }
    struct mq_queue *queue = obtain_share(core, payload)->queue;
    queue->record = record;
    mq_core_note_restored(core, record, queue);
    return true;
}

void mq_filters_free(struct mq_mailbox *mailbox)
{
    MQ_MAP_EACH(struct mq_filter, filter, &mailbox->filters)
    {
        forget(mailbox, filter);
    }
}

void mq_shares_free(struct mq_core *core)
{
    MQ_MAP_EACH(struct mq_share, share, &core->shares)
    {
        unbind_source(core, &share->source);
        mq_queue_free(share->queue);
    }
    mq_map_clear(&core->shares);
}
