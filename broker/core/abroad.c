/* An outbox is stored as its name, and a paper as one property. */
#include "broker/core/abroad.h"

#include "broker/base/hash.h"
#include "broker/core/dispatch.h"

static struct mq_queue *add_outbox(struct mq_core *core, struct mq_slice name,
                                   struct mq_record *record)
{
    struct mq_outbox *outbox = mq_map_insert(&core->outboxes, name, sizeof *outbox);
    outbox->queue = mq_queue_new(core, MQ_QUEUE_MAILBOX, MQ_SLICE(""));
    outbox->queue->record = record;
    return outbox->queue;
}

struct mq_queue *mq_outbox_obtain(struct mq_core *core, struct mq_slice name)
{
    const struct mq_outbox *outbox = mq_map_find(&core->outboxes, name);
    return outbox ? outbox->queue
                  : add_outbox(core, name, mq_core_put(core, MQ_RECORD_OUTBOX, name, 0));
}

struct mq_slice mq_paper_read(const struct mq_core *core, struct mq_slice key)
{
    const struct mq_paper *paper = mq_map_find(&core->papers, key);
    return paper ? mq_buffer_slice(&paper->bytes) : (struct mq_slice){0};
}

static void fill(struct mq_paper *paper, struct mq_record *record, struct mq_slice bytes)
{
    paper->record = record;
    paper->bytes.size = 0;
    mq_buffer_add_slice(&paper->bytes, bytes);
}

bool mq_paper_write(struct mq_core *core, struct mq_slice key, struct mq_slice bytes)
{
    struct mq_paper *paper = mq_map_obtain(&core->papers, key, sizeof *paper);
    if (paper->record && mq_slice_equal(mq_buffer_slice(&paper->bytes), bytes)) {
        return false;
    }
    struct mq_buffer payload = {0};
    mq_properties_add(&payload, key, (struct mq_value){.type = MQ_TYPE_BYTES, .text = bytes});
    mq_core_release(core, paper->record);
    fill(paper, mq_core_put(core, MQ_RECORD_PAPER, mq_buffer_slice(&payload), 0), bytes);
    mq_buffer_fini(&payload);
    return true;
}

void mq_paper_erase(struct mq_core *core, struct mq_paper *paper)
{
    mq_core_release(core, paper->record);
    mq_buffer_fini(&paper->bytes);
    mq_map_delete(&core->papers, &paper->in_map);
}

bool mq_claim_recall(struct mq_queue *subscription)
{
    const struct mq_tap *tap = MQ_LINKED(subscription->taps.first, struct mq_tap, in_queue);
    if (tap && tap->consumer->is_proxy) {
        mq_consumer_close(tap->consumer, false);
    }
    return subscription->taps.first;
}

void mq_claim_begin(struct mq_queue *subscription)
{
    struct mq_map *claims = &subscription->core->claims;
    uint64_t id = XXH3_64bits(subscription->terms.data, subscription->terms.size);
    while (!id || mq_map_find(claims, MQ_KEY(id))) {
        id++;
    }
    struct mq_claim *claim = mq_map_insert(claims, MQ_KEY(id), sizeof *claim);
    claim->id = id;
    claim->subscription = subscription;
    claim->date = 1;
    subscription->claim = claim;
}

void mq_claim_end(struct mq_queue *subscription)
{
    if (subscription->claim) {
        mq_map_delete(&subscription->core->claims, &subscription->claim->in_map);
    }
}

bool mq_abroad_restore(struct mq_core *core, struct mq_record *record, struct mq_slice payload)
{
    if (record->kind == MQ_RECORD_OUTBOX) {
        if (mq_map_find(&core->outboxes, payload)) {
            return false;
        }
        mq_core_note_restored(core, record, add_outbox(core, payload, record));
        return true;
    }
    struct mq_slice key;
    struct mq_value value;
    if (!mq_properties_next(&payload, &key, &value) || value.type != MQ_TYPE_BYTES) {
        return false;
    }
    /* A salvaged store may have two, and the later one counts. */
    fill(mq_map_obtain(&core->papers, key, sizeof(struct mq_paper)), record, value.text);
    return true;
}

void mq_abroad_free(struct mq_core *core)
{
    MQ_MAP_EACH(struct mq_outbox, outbox, &core->outboxes)
    {
        mq_queue_free(outbox->queue);
    }
    MQ_MAP_EACH(struct mq_paper, paper, &core->papers)
    {
        mq_buffer_fini(&paper->bytes);
    }
    mq_map_clear(&core->outboxes);
    mq_map_clear(&core->papers);
}
