/* summary.h: the figures and phrases that every form of report shares. */
#ifndef MQ_REPORTS_SUMMARY_H
#define MQ_REPORTS_SUMMARY_H

#include "broker/base/buffer.h"
#include "conformance/result.h"
#include "reports/page.h"

struct mq_latency_summary {
    int64_t mean_ns, p50_ns, p90_ns, p99_ns, p999_ns, max_ns;
};

struct mq_team_summary {
    char *name;
    struct mq_clients clients;
    struct mq_client_figures counts;
    double received_per_s, sent_per_s;
    mq_times latencies;                /* sorted */
    struct mq_latency_summary latency; /* set if there are any */
};

struct mq_scenario;

struct mq_summary {
    const struct mq_result *result;
    const struct mq_scenario *scenario; /* may be NULL */
    MQ_ARRAY(struct mq_team_summary) teams;
    struct mq_client_figures totals;
    char *headline; /* why the verdict is what it is, in a sentence */
};

/* For JSON, and as the end of a sentence that starts with a number. */
extern const char *const mq_allowance_keys[MQ_ALLOWANCES];
extern const char *const mq_allowance_phrases[MQ_ALLOWANCES];

void mq_summary_init(struct mq_summary *summary, const struct mq_result *result);
void mq_summary_fini(struct mq_summary *summary);

/* "crash of main at 2 s for 1 s". The caller frees it. */
char *mq_describe_fault(const struct mq_fault_result *fault);

/* A failed check as plain text: what was promised, what happened, and the proof. */
void mq_describe_violation(const struct mq_result *result, enum mq_check check, const char *indent,
                           struct mq_buffer *text);

#endif
