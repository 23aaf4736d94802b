#include "broker/postgres/record.h"

struct mq_pg_record *mq_pg_record_new(struct mq_list *list, uint64_t id, uint8_t kind,
                                      uint32_t holder_count, uint64_t order)
{
    struct mq_pg_record *made =
        mq_alloc(sizeof *made + (order ? 0 : holder_count * sizeof *made->holders));
    made->record = (struct mq_record){.id = id,
                                      .kind = kind,
                                      .holder_count = holder_count,
                                      .live_count = holder_count,
                                      .is_stowed = order,
                                      .holders = order ? NULL : made->holders};
    made->order = order;
    mq_list_append(list, &made->link);
    return made;
}

struct mq_holder *mq_pg_record_holders(struct mq_record *record)
{
    if (!record->holders) {
        record->holders = mq_alloc(record->holder_count * sizeof *record->holders);
    }
    return record->holders;
}

void mq_pg_records_free(struct mq_list *list)
{
    for (struct mq_link *link; (link = mq_list_shift(list));) {
        struct mq_pg_record *record = MQ_OWNER(link, struct mq_pg_record, link);
        if (record->order) {
            free(record->record.holders);
        }
        free(record);
    }
}
