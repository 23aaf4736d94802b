/* replay_windows.h: the parts of a run that its replay shows, which are few and small. */
#ifndef MQ_REPORTS_REPLAY_WINDOWS_H
#define MQ_REPORTS_REPLAY_WINDOWS_H

#include "conformance/result.h"
#include "reports/replay_moves.h"

/* Times are on the scenario's clock. */
struct mq_replay_window {
    int64_t anchor_ns;         /* the moment that it is there for */
    int64_t from_ns, until_ns; /* both included; INT64_MIN and MQ_NEVER are the ends of the run */
    mq_moves moves;            /* all between those, in order */
    int64_t *counts;           /* by place, before the first of them */
    size_t named_count;        /* of its moves */
    size_t bystander_count;    /* named messages that were neither sent nor received in it */
};

struct mq_replay_cut {
    MQ_ARRAY(struct mq_replay_window) windows; /* in the order of their anchors */
    mq_moves lives;                            /* all the moves of some of the named messages */
    const struct mq_result *result;
    int64_t witnessed_ns[MQ_CHECKS];
};

/* `moments` deserve a window each, the first ones most; the start and each witness get one too.
 * A small run is one window. It takes one pass over the history, up to the end of the last. */
void mq_replay_cut_init(struct mq_replay_cut *cut, struct mq_replay_stage *stage,
                        const struct mq_result *result, const mq_times *moments);
void mq_replay_cut_fini(struct mq_replay_cut *cut);

/* Whether a failed check's witness is about this message. */
bool mq_replay_is_witness(const struct mq_result *result, uint32_t message);

#endif
