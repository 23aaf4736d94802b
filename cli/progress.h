/* progress.h: a bar on standard error, if that is a terminal and the work takes a while. */
#ifndef MQ_CLI_PROGRESS_H
#define MQ_CLI_PROGRESS_H

#include "broker/base/memory.h"

/* Zeroed is ready for use. */
struct mq_progress {
    int64_t first_ns, drawn_ns; /* on the real clock */
    bool visible;
};

/* Whether it is time to draw again. Cheap enough to ask often. */
bool mq_progress_due(struct mq_progress *progress);
void mq_progress_draw(struct mq_progress *progress, double share, const char *format, ...)
    MQ_PRINTF(3);
void mq_progress_erase(struct mq_progress *progress);

/* Whether standard output is a terminal, and NO_COLOR (no-color.org) does not forbid it. */
bool mq_output_takes_colour(void);

#endif
