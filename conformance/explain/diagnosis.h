/* diagnosis.h: what went wrong in a run, worst first. Every text is printable. */
#ifndef MQ_EXPLAIN_DIAGNOSIS_H
#define MQ_EXPLAIN_DIAGNOSIS_H

#include "conformance/result.h"

enum mq_severity {
    MQ_FAILURE, /* it decided the verdict, or would have had the scenario not meant it */
    MQ_PROBLEM, /* no guarantee broke, but nobody would want it */
    MQ_REMARK,  /* the system coped, or the scenario asked for it */
};

extern const char *const mq_severity_names[];

struct mq_symptom {
    const char *kind; /* one word, as docs/why.md lists them */
    enum mq_severity severity;
    uint64_t count;   /* of the messages that it touched */
    uint32_t example; /* one of those, as a row of sends; or 0 */
    char *headline, *evidence;
    const char *cure;
    size_t rank, order; /* of its kind, and of its finding */
    size_t more;        /* lesser ones of its kind, elsewhere, that are left out */
};

struct mq_diagnosis {
    MQ_ARRAY(struct mq_symptom) symptoms;
    bool is_healthy; /* there is nothing worse than a remark */
};

void mq_diagnose(struct mq_diagnosis *diagnosis, const struct mq_result *result);
void mq_diagnosis_fini(struct mq_diagnosis *diagnosis);

#endif
