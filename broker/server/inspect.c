/* The records are restored into a core that never runs, so that they are read as the broker would.
 */
#include "broker/server/inspect.h"

#include <inttypes.h>

#include "broker/base/units.h"
#include "broker/core/abroad.h"
#include "broker/core/branch.h"
#include "broker/core/filter.h"
#include "broker/core/route.h"
#include "broker/core/topic.h"
#include "broker/store/annex.h"
#include "broker/store/journal.h"
#include "broker/store/recovery.h"
#include "broker/store/salvage.h"

struct inspection {
    struct mq_core *core;
    struct mq_store *copy;
    struct mq_catalog catalog;
    struct mq_buffer bulk, losses;
    uint64_t senseless_count;
    uint64_t orphan_count; /* copies for subscriptions whose own record is lost */
};

static bool read_page_file(struct inspection *inspection, const struct mq_record *record,
                           struct mq_error *error)
{
    return mq_annex_read(&inspection->catalog, record, &inspection->bulk, error) &&
           (mq_bundle_image_is_sound(record, mq_buffer_slice(&inspection->bulk)) ||
            MQ_FAIL(error, "page file %" PRIu64 " makes no sense to this version", record->id));
}

static bool restore(void *context, struct mq_record *record, struct mq_slice payload,
                    struct mq_error *error)
{
    struct inspection *inspection = context;
    if (record->is_stowed && !read_page_file(inspection, record, error)) {
        mq_buffer_printf(&inspection->losses, "%" PRIu32 " paged messages, because %s\n",
                         record->live_count, error->message);
        return inspection->copy;
    }
    uint32_t live_count = record->is_stowed;
    for (struct mq_holder *holder = record->holders;
         !record->is_stowed && holder < record->holders + record->holder_count; holder++) {
        if (inspection->copy && !holder->released && record->kind == MQ_RECORD_MESSAGE &&
            holder->id != MQ_HOLDER_QUEUE && holder->id != MQ_HOLDER_RETAINED &&
            !mq_route_restored_subscription(inspection->core, holder->id)) {
            holder->released = true;
            inspection->orphan_count++;
        }
        live_count += !holder->released;
    }
    /* Such as a subscription whose name is taken, because an earlier one's deletion is lost. */
    if (live_count && !mq_core_restore(inspection->core, record, payload, error)) {
        inspection->senseless_count++;
        return inspection->copy;
    }
    if (live_count && inspection->copy) {
        inspection->copy->adopt(inspection->copy, record, mq_journal_order_of(record), payload,
                                &inspection->bulk);
    }
    return true;
}

static void describe_queue(const struct mq_queue *queue, char *name, struct mq_buffer *report)
{
    mq_text_make_printable(name);
    mq_buffer_printf(
        report, "%12s  %10s  %s\n", mq_show_count(queue->backlog.count).text,
        mq_show_size((uint64_t)(queue->backlog.size_bytes + queue->backlog.cold_bytes)).text, name);
    free(name);
}

static void describe(const struct mq_core *core, struct mq_buffer *report)
{
    mq_buffer_printf(report, "%12s  %10s\n", "messages", "size");
    MQ_MAP_EACH(struct mq_queue, queue, &core->queues)
    {
        describe_queue(queue, mq_format("queue %s", mq_map_key(&queue->in_map).data), report);
    }
    MQ_MAP_EACH(struct mq_queue, subscription, &core->durables)
    {
        struct mq_topic_terms terms = mq_durable_terms(mq_buffer_slice(&subscription->terms));
        describe_queue(subscription,
                       mq_format("topic %.*s, subscription %.*s of %.*s",
                                 MQ_SHOW(terms.topics.rest.name), MQ_SHOW(terms.name),
                                 MQ_SHOW(terms.client_id)),
                       report);
    }
    MQ_MAP_EACH(struct mq_mailbox, mailbox, &core->mailboxes)
    {
        describe_queue(mailbox->queue,
                       mq_format("session %.*s, subscriptions: %zu",
                                 MQ_SHOW(mq_map_key(&mailbox->in_map)),
                                 mq_map_count(&mailbox->filters)),
                       report);
    }
    MQ_MAP_EACH(struct mq_share, share, &core->shares)
    {
        struct mq_filter_name name = mq_filter_name_of(mq_map_key(&share->in_map));
        describe_queue(
            share->queue,
            mq_format("topic %.*s, shared by %.*s", MQ_SHOW(name.pattern), MQ_SHOW(name.group)),
            report);
    }
    MQ_MAP_EACH(struct mq_outbox, outbox, &core->outboxes)
    {
        describe_queue(outbox->queue,
                       mq_format("outbox for the broker %s", mq_map_key(&outbox->in_map).data),
                       report);
    }
    if (core->delayed->backlog.count) {
        describe_queue(core->delayed, mq_format("delayed"), report);
    }
    if (core->kept->backlog.count) {
        describe_queue(core->kept, mq_format("retained"), report);
    }
    if (core->branches.head) {
        mq_buffer_printf(report, "Prepared XA transactions: %zu\n", mq_map_count(&core->branches));
    }
}

bool mq_inspect_store(struct mq_env *env, struct mq_disk *disk, const struct mq_settings *settings,
                      struct mq_buffer *report, struct mq_error *error)
{
    struct inspection inspection = {.core = mq_core_new(env, settings)};
    struct mq_catalog *catalog = &inspection.catalog;
    catalog->disk = disk;
    struct mq_recovery recovery;
    bool whole =
        mq_recover(catalog, &(struct mq_store_observer){.context = &inspection, .restore = restore},
                   &recovery, error);
    if (whole) {
        mq_buffer_printf(
            report,
            "Journal format %d, segments %" PRIu64 " to %" PRIu64 ", %s of which %s is live.\n%s",
            MQ_JOURNAL_VERSION, recovery.manifest.first_segment, recovery.manifest.last_segment,
            mq_show_size(catalog->total_bytes).text, mq_show_size(catalog->live_bytes).text,
            recovery.crashed ? "The broker did not stop cleanly.\n"
                             : "The broker stopped cleanly.\n");
        if (recovery.torn_bytes) {
            mq_buffer_printf(report,
                             "The next start will cut an unfinished write of %" PRIu64 " bytes.\n",
                             recovery.torn_bytes);
        }
        describe(inspection.core, report);
        mq_recovery_fini(&recovery);
    }
    mq_core_free(inspection.core);
    mq_catalog_fini(catalog);
    mq_buffer_fini(&inspection.bulk);
    mq_buffer_fini(&inspection.losses);
    return whole;
}

bool mq_salvage_store(struct mq_env *env, struct mq_disk *disk, const struct mq_settings *settings,
                      struct mq_store *copy, struct mq_buffer *report, struct mq_error *error)
{
    struct inspection inspection = {.core = mq_core_new(env, settings), .copy = copy};
    struct mq_catalog *catalog = &inspection.catalog;
    catalog->disk = disk;
    struct mq_buffer *losses = &inspection.losses;
    bool ok =
        mq_salvage(catalog, &(struct mq_store_observer){.context = &inspection, .restore = restore},
                   losses, error);
    if (inspection.senseless_count) {
        mq_buffer_printf(losses, "%" PRIu64 " records that make no sense without what is lost\n",
                         inspection.senseless_count);
    }
    if (inspection.orphan_count) {
        mq_buffer_printf(
            losses, "%" PRIu64 " messages for durable subscriptions that are themselves lost\n",
            inspection.orphan_count);
    }
    if (ok) {
        mq_buffer_add_text(report, "Kept, all marked as redelivered:\n");
        describe(inspection.core, report);
        mq_buffer_printf(
            report,
            losses->size
                ? "\nLost:\n%s\nA message whose acknowledgement is lost will be delivered again.\n"
                : "\nNothing is lost.\n%s",
            mq_buffer_text(losses));
    }
    mq_core_free(inspection.core);
    mq_catalog_fini(catalog);
    mq_buffer_fini(&inspection.bulk);
    mq_buffer_fini(&inspection.losses);
    return ok;
}
