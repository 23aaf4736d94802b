#include "broker/core/kept.h"

#include "broker/core/route.h"
#include "broker/core/topic.h"

/* Recent messages give way to newer ones past this share of the memory. */
enum { KEPT_SHARE = 4 };

struct keeper {
    struct mq_binding binding;
    uint64_t found_in; /* the latest of the core's searches */
    struct mq_entry *retained;
    MQ_ARRAY(struct mq_entry *) recent; /* oldest first */
};

struct replay {
    struct mq_queue *subscription;
    bool recent;
};

static struct mq_slice topic_of(const struct mq_message *message)
{
    return mq_message_part(message, MQ_PART_DESTINATION);
}

static struct keeper *obtain_keeper(struct mq_core *core, struct mq_slice topic)
{
    struct keeper *keeper = mq_tree_find(&core->keepers, topic);
    if (!keeper) {
        keeper = mq_alloc(sizeof *keeper);
        mq_tree_bind(&core->keepers, topic, &keeper->binding, keeper, &core->budget);
    }
    return keeper;
}

/* Takes the entry from its keeper, which goes if that was its last. */
static void unkeep(struct mq_core *core, const struct mq_entry *entry)
{
    struct keeper *keeper = mq_tree_find(&core->keepers, topic_of(entry->message));
    if (keeper->retained == entry) {
        keeper->retained = NULL;
    } else {
        /* It is the oldest, unless a clock has jumped or this is the end. */
        size_t at = 0;
        while (keeper->recent.items[at] != entry) {
            at++;
        }
        memmove(keeper->recent.items + 1, keeper->recent.items, at * sizeof *keeper->recent.items);
        MQ_SHIFT(keeper->recent, 1);
    }
    if (!keeper->retained && !keeper->recent.count) {
        mq_tree_unbind(&keeper->binding, &core->budget);
        MQ_RELEASE(keeper->recent);
        free(keeper);
    }
}

void mq_kept_drop(struct mq_entry *entry)
{
    unkeep(mq_entry_queue(entry)->core, entry);
    mq_entry_consume(entry);
}

void mq_kept_retain(struct mq_entry *entry)
{
    struct mq_core *core = mq_entry_queue(entry)->core;
    struct keeper *keeper = obtain_keeper(core, topic_of(entry->message));
    if (keeper->retained && core->store) {
        mq_entry_consume(keeper->retained);
    } else if (keeper->retained) { /* in a salvaged store, whose record of the change was lost */
        mq_backlog_remove(keeper->retained, &core->budget);
    }
    keeper->retained = entry;
    if (entry->message->head.expires_ms) {
        mq_entry_set_alarm(entry, entry->message->head.expires_ms * MQ_MS);
    }
}

void mq_kept_unretain(struct mq_core *core, struct mq_slice topic)
{
    const struct keeper *keeper = mq_tree_find(&core->keepers, topic);
    if (keeper && keeper->retained) {
        mq_kept_drop(keeper->retained);
    }
}

void mq_kept_discard(struct mq_core *core, struct mq_slice topic)
{
    for (const struct keeper *keeper; (keeper = mq_tree_find(&core->keepers, topic));) {
        mq_kept_drop(keeper->retained ? keeper->retained : keeper->recent.items[0]);
    }
}

void mq_kept_note(struct mq_core *core, struct mq_message *message)
{
    const struct mq_topic_settings *settings = mq_settings_topic(core->settings, topic_of(message));
    if (!settings || message->head.body_kind == MQ_BODY_ADVISORY) {
        return;
    }
    struct keeper *keeper = obtain_keeper(core, topic_of(message));
    struct mq_entry *entry = mq_queue_add(core->kept, message);
    MQ_PUSH(keeper->recent) = entry;
    if (settings->keep_ns) {
        mq_entry_set_alarm(entry, mq_env_wall_ns(core->env) + settings->keep_ns);
    }
    while (keeper->recent.count > 1 &&
           ((settings->keep_count && (int64_t)keeper->recent.count > settings->keep_count) ||
            core->kept->backlog.size_bytes > core->budget.limit_bytes / KEPT_SHARE)) {
        mq_entry_consume(keeper->recent.items[0]);
        MQ_SHIFT(keeper->recent, 1);
    }
}

static void replay_entry(struct mq_queue *subscription, const struct mq_entry *entry)
{
    struct mq_core *core = subscription->core;
    if (mq_entry_expired(entry, core) || !mq_topic_wants(subscription, entry->message, NULL)) {
        return;
    }
    struct mq_draft draft = mq_message_draft(entry->message);
    draft.head.replayed = true;
    struct mq_message *copy = mq_message_new(&draft, &core->budget);
    copy->position = entry->message->position;
    mq_route_to(subscription, copy);
    mq_message_unref(copy, &core->budget);
}

static void replay_keeper(void *context, void *owner)
{
    const struct replay *replay = context;
    struct keeper *keeper = owner;
    if (keeper->found_in == replay->subscription->core->searches) {
        return;
    }
    keeper->found_in = replay->subscription->core->searches;
    bool retained_is_recent = false;
    for (size_t i = 0; replay->recent && keeper->retained && i < keeper->recent.count; i++) {
        retained_is_recent |= keeper->recent.items[i]->message == keeper->retained->message;
    }
    if (keeper->retained && !retained_is_recent) {
        replay_entry(replay->subscription, keeper->retained);
    }
    for (size_t i = 0; replay->recent && i < keeper->recent.count; i++) {
        replay_entry(replay->subscription, keeper->recent.items[i]);
    }
}

void mq_kept_replay(struct mq_queue *subscription, struct mq_addresses topics, bool recent)
{
    subscription->core->searches++;
    for (struct mq_address topic; mq_addresses_next(&topics, &topic);) {
        if (topic.kind == MQ_ADDRESS_TOPIC) {
            mq_tree_match_pattern(&subscription->core->keepers, topic.name, replay_keeper,
                                  &(struct replay){subscription, recent});
        }
    }
}

static void unkeep_visit(void *core, struct mq_entry *entry)
{
    unkeep(core, entry);
}

void mq_kept_free(struct mq_core *core)
{
    mq_backlog_each(&core->kept->backlog, unkeep_visit, core);
    mq_queue_free(core->kept);
}
