/* run_record.h: what a run leaves in its folder for `mqlab why`, in the file `recording`.
 *
 * A simulation leaves its scenario, from which it can be played again, and its history if that is
 * small. A real broker's run cannot be repeated, so it leaves its history and its first traffic. */
#ifndef MQ_CLI_RUN_RECORD_H
#define MQ_CLI_RUN_RECORD_H

#include "cli/run.h"
#include "conformance/client/tap.h"

#define MQ_RECORDING_FORMAT UINT64_C(0x016d716c6162) /* a version, and "mqlab" */

/* Of sends and deliveries together, up to which a run is small. */
enum { MQ_SMALL_RUN_ROWS = 1000000 };

static inline bool mq_run_is_small(const struct mq_history *history)
{
    return history->sends.count + history->deliveries.count <= MQ_SMALL_RUN_ROWS;
}

/* A tap's entries, kept in memory so that no writing disturbs the broker's disk. */
struct mq_traffic {
    struct mq_tap tap;
    size_t bytes_max;
    mq_text_table entries;
};

void mq_traffic_init(struct mq_traffic *traffic, bool keeps_all);
void mq_traffic_fini(struct mq_traffic *traffic);

struct mq_run_record {
    struct mq_run_request request; /* that plays it again, if `request.source.data` */
    struct mq_result result;       /* only its `trace_hash` means anything without a history */
    struct mq_history history;
    struct mq_traffic traffic;
    bool has_history;
    struct mq_document texts; /* owns those of the rest */
};

/* Before a run, so that if it is cut short an earlier one cannot pass for it. */
void mq_run_record_remove(const char *folder);
bool mq_run_record_save(const struct mq_run_request *request, const struct mq_result *result,
                        const struct mq_traffic *traffic, struct mq_error *error);

/* Refuses one that is not of the folder's result.json. The record must not move afterwards, and
 * needs mq_run_record_fini in any case. */
bool mq_run_record_load(struct mq_run_record *record, const char *folder, struct mq_error *error);
void mq_run_record_fini(struct mq_run_record *record);

#endif
