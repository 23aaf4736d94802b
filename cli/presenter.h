/* presenter.h: gives a result to the user, in the terminal and on disk. */
#ifndef MQ_CLI_PRESENTER_H
#define MQ_CLI_PRESENTER_H

#include "reports/comparison.h"
#include "scenarios/engine/scenario.h"

struct mq_presentation {
    const char *folder;  /* an existing one, or NULL to write no files */
    const char *command; /* that gives the result again */
    const char *subject; /* what `mqlab why` takes to explain it */
    bool as_json;
    bool terse;                         /* there is nothing to show but the trouble */
    struct mq_comparison *comparison;   /* takes the result in place of the terminal; may be NULL */
    const struct mq_scenario *scenario; /* NULL for a history that was only checked */
};

/* `written`: its reports were. */
int mq_exit_for(enum mq_verdict verdict, bool written);

/* Returns the exit status. */
int mq_present(const struct mq_result *result, const struct mq_presentation *presentation);

/* On standard error, for a command that shows no single run's report. */
void mq_present_notes(const struct mq_scenario *scenario);

#endif
